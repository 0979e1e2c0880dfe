"""The one check that tokens are words. It judges what came out, whatever the text or the cause."""

import logging
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, filterfalse, islice
from numbers import Integral
from typing import Any

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.prose import LATEST_REVISION, prose_words

logger = logging.getLogger(__name__)

_FEWEST_TOKENS = 20
_JUDGED_TYPES = 20_000  # The first to appear, which make up most of any text.
WATCHED_TOKENS = 5000
_LONG = 25  # In letters. A wide character, as in Chinese, counts for five.
_PUNCTUATED_SHARE = 0.03  # Raw prose has about 0.1, and tokenised text's abbreviations 0.01.
_DISTINCT_SHARE, _TOKENS_TO_REPEAT = 0.8, 5000


def warn_unless_words(counts: Mapping[Any, int], known: Container[Any] | None = None) -> None:
    if fault := fault_in(counts, known):
        logger.warning("%s", fault)


def fault_in(counts: Mapping[Any, int], known: Container[Any] | None = None) -> str | None:
    """What is wrong with the counted tokens, and the remedy. `known` words are above suspicion."""
    judged = dict(islice(counts.items(), _JUDGED_TYPES))
    if (total := sum(judged.values())) < _FEWEST_TOKENS:
        return None
    suspects = [token for token in judged if known is None or token not in known]
    strings = [token for token in suspects if isinstance(token, str)]

    def share(tokens: list[Any]) -> float:
        return sum(judged[token] for token in tokens) / total

    def example(tokens: list[Any]) -> str:
        return reprlib.repr(max(tokens, key=judged.__getitem__))

    objects = [token for token in suspects if not isinstance(token, str | Integral)]
    if share(objects) > 0.5:
        return (
            f"the tokens are {type(objects[0]).__name__} objects, such as {example(objects)}, "
            "which no word will match; pass strings, as in [str(token) for token in sentence]"
        )
    if share(sentences := [token for token in strings if len(token.split()) > 2]) > 0.5:
        return (
            f"the tokens are whole sentences, such as {example(sentences)}; split each into its "
            "words, or pass the strings themselves with tokenizer='prose'"
        )
    if long := _unsegmented(judged, strings):
        return long
    if punctuated := _prose_marks(judged, strings):
        other_way = "" if known is None else "split it as the training corpus was split, or "
        return (
            f"the text looks like raw prose, and {example(punctuated)} counts as a word; "
            f"{other_way}train on strings or files with tokenizer='prose' (--tokenizer prose), "
            "which removes case and punctuation"
        )
    if known is not None and share(suspects) > 0.5:
        return (
            f"{share(suspects):.0%} of the tokens are not in the vocabulary, such as "
            f"{example(suspects)}; check that the text has the language, case, encoding and "
            "tokenisation of the training corpus"
        )
    if total >= _TOKENS_TO_REPEAT and len(judged) > _DISTINCT_SHARE * total:
        return (
            f"the tokens, such as {example(list(judged))}, hardly ever repeat; check that this is "
            "running text with spaces between its words"
        )
    return None


def start_of(passages: Iterable[Passage], tokens: int = WATCHED_TOKENS) -> Iterator[Passage]:
    """The first passages, until they hold so many tokens."""
    for passage in map(Passage.opening, passages):
        yield passage
        if (tokens := tokens - len(passage.tokens) - 1) <= 0:
            return


def is_raw_prose(passages: Iterable[Passage]) -> bool:
    """Tell whether text that was split at whitespace has punctuation on its words."""
    counts = _written_tokens(passages)
    if counts.total() >= _FEWEST_TOKENS and (fault := _unsegmented(counts, counts)):
        raise ValueError(f"{fault} ('whitespace' takes it as it is)")
    return bool(_prose_marks(counts, counts))


def refuse_raw_prose(passages: Iterable[Passage], known: Mapping[Any, int]) -> None:
    """Raise `ValueError` if a model of tokenised text would miss its words in these passages."""
    counts = _written_tokens(passages)
    missed = [
        token
        for token in _prose_marks(counts, (token for token in counts if token not in known))
        if token[:-1] in known or prose_words(token, LATEST_REVISION).strip() in known
    ]
    if sum(map(counts.__getitem__, missed)) < 2:
        return
    own = {word: 1 for word in islice(known, WATCHED_TOKENS) if isinstance(word, str)}
    if not _prose_marks(own, own):  # Or it was trained on just such text.
        raise ValueError(
            f"the text is raw prose, in which a model of tokenised text would miss words such as "
            f"{max(missed, key=counts.__getitem__)!r}. Say how to split it: --tokenizer prose, or "
            "model.tokenizer = 'prose' ('cased' or a function if that suits its words better)"
        )


def _written_tokens(passages: Iterable[Passage]) -> Counter[str]:
    return Counter(chain.from_iterable(p.opening().tokens for p in passages if p.text))


def _prose_marks(counts: Mapping[Any, int], suspects: Iterable[str]) -> list[str]:
    """The punctuated suspects, unless they are so few as to be abbreviations."""
    punctuated = list(filter(_is_punctuated, filterfalse(str.isalnum, suspects)))
    detached = counts.get(".", 0) + counts.get(",", 0)
    least = max(_PUNCTUATED_SHARE * sum(counts.values()), detached)
    return punctuated if sum(counts[token] for token in punctuated) > least else []


def _unsegmented(counts: Mapping[Any, int], suspects: Iterable[str]) -> str | None:
    def characters(tokens: Iterable[Any]) -> int:
        return sum(len(token) * counts[token] for token in tokens if isinstance(token, str))

    long = list(filter(_is_long, suspects))
    if not long or characters(long) <= characters(counts) / 2:
        return None
    return (
        "most of the text is in tokens too long for words, such as "
        f"{reprlib.repr(max(long, key=counts.__getitem__))}; segment it first, so that spaces "
        "separate the words, or pass a segmenter as tokenizer"
    )


def _is_long(token: str) -> bool:
    if token.isascii() or len(token) >= _LONG:
        return len(token) >= _LONG
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in token)
    return len(token) + 4 * wide >= _LONG


def _is_punctuated(token: str) -> bool:
    """Tell a word with a stop, comma, quotation mark or bracket of any script at its end."""
    if len(token) < 3 or not token[0].isalpha() or token[-1] in "#%&*/@\\":
        return False
    return unicodedata.category(token[-1]) in ("Po", "Pe", "Pf")


@contextmanager
def watching(known: Container[Any]) -> Iterator[Callable[[list[Any]], list[Any]]]:
    """A function to pass sentences through, which judges their start: once long enough, or last."""
    start: list[Any] = []

    def see(tokens: list[Any]) -> list[Any]:
        if len(start) < WATCHED_TOKENS:
            start.extend(tokens[:WATCHED_TOKENS])
            if len(start) >= WATCHED_TOKENS:
                judge_start([start], known)
        return tokens

    yield see
    if len(start) < WATCHED_TOKENS:
        judge_start([start], known)


def judge_start(sentences: Iterable[list[Any]], known: Container[Any]) -> None:
    """Warn if the first tokens of a text that a trained model reads cannot be its words."""
    warn_unless_words(Counter(islice(chain.from_iterable(sentences), WATCHED_TOKENS)), known)


def watch(sentences: Iterable[list[Any]], known: Container[Any]) -> Iterator[list[Any]]:
    with watching(known) as see:
        yield from map(see, sentences)
