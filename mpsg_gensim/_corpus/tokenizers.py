"""From a string to the tokens that a model knows, and to where each of them stands."""

import re
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from mpsg_gensim._base.settings import CUSTOM, check_tokenizer
from mpsg_gensim._corpus.prose import LATEST_REVISION, mend, prose_spans, prose_words

Spans = list[tuple[int, int]]

_WRITTEN_WORD = re.compile(r"\S+")
_PUNCTUATION = re.compile(r"[\W_]*")


@dataclass(frozen=True)
class Tokenizer:
    """A model's `tokenizer`, which is a name or the user's function, and its revision."""

    rule: str | Callable[[str], Iterable[Any]] = "whitespace"
    revision: int = LATEST_REVISION
    is_word: Callable[[str], bool] = frozenset().__contains__  # For words broken at a line's end.

    def __post_init__(self) -> None:
        check_tokenizer("tokenizer", self.rule)

    @property
    def is_prose(self) -> bool:
        """Whether it is one of ours for raw text."""
        return self.rule in ("prose", "cased")

    def words(self, text: str) -> str:
        """The tokens between spaces, with the text's line feeds; unless the rule is the user's."""
        return prose_words(text, self.revision, self.rule == "cased") if self.is_prose else text

    def spans(self, text: str) -> Spans:
        """Where each of those `words` stands."""
        is_cased = self.rule == "cased"
        return prose_spans(text, self.revision, is_cased) if self.is_prose else word_spans(text)

    @property
    def is_built_in(self) -> bool:
        return self.is_prose or not self.takes_raw_text

    @property
    def takes_raw_text(self) -> bool:
        """Whether a string may stand for a list of tokens."""
        return self.rule != "whitespace"

    def mend(self, text: str) -> str:
        """The text, just as long, with the words whole that were broken at the end of a line."""
        if self.is_prose and self.revision > 2:
            return mend(text, lambda part: self.words(part).split(), self.is_word)
        return text

    def split(self, text: str) -> list[str]:
        return self.locate(text)[0]

    def locate(self, text: str) -> tuple[list[str], Callable[[], Spans]]:
        """The tokens, and a function for their spans, which most callers never need."""
        if self.is_built_in:
            return self.words(text := self.mend(text)).split(), lambda: self.spans(text)
        if not callable(self.rule):
            raise ValueError(
                f"this model's tokenizer is {CUSTOM!r}: a function, which no file holds. Hand it "
                "back with `model.tokenizer = function` or --tokenizer module:function, or pass "
                "lists of tokens"
            )
        return given_tokens(self.rule(text), text, self.split)


def word_spans(text: str) -> Spans:
    return [match.span() for match in _WRITTEN_WORD.finditer(text)]


def given_tokens(
    items: Iterable[Any], text: str, split: Callable[[str], list[str]] = str.split
) -> tuple[list[str], Callable[[], Spans]]:
    """`Tokenizer.locate` for strings, `(token, start, end)` triples or spaCy's tokens."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise TypeError(f"a tokenizer must return a list of tokens, not {reprlib.repr(items)}")
    kept = [(token, span) for token, span in map(_token_and_span, items) if token.strip()]

    def spans() -> Spans:
        if len(given := [span for _, span in kept if span]) < len(kept):
            tokens = [token.strip() for token, _ in kept]
            return _find(tokens, text) or _align(tokens, text, split)
        if wrong := [span for span in given if not 0 <= span[0] <= span[1] <= len(text)]:
            raise ValueError(
                f"the tokenizer put a token at {wrong[0]}, outside the {len(text)} characters of "
                f"{reprlib.repr(text)}; start and end must count characters, not bytes"
            )
        return given

    # Files of vectors and tagged text have no way to hold a space within a word.
    return ["_".join(token.split()) for token, _ in kept], spans


def _token_and_span(item: Any) -> tuple[str, tuple[int, int] | None]:
    match item:
        case str():
            return item, None
        case (str(token), start, end):
            return token, (int(start), int(end))
        case object(text=str(token), idx=int(start)):
            return token, (start, start + len(token))
    raise TypeError(
        f"a tokenizer must give strings or (token, start, end), not {reprlib.repr(item)}"
    )


def _find(tokens: list[str], text: str) -> Spans:
    """Find tokens in order and in any case: in an unbroken run, or else as whole words.

    Returns no spans if some token is not written there.
    """
    folded, wanted, spans, end = _fold(text), [*map(_fold, tokens), ""], [], 0

    def is_edge(at: int) -> bool:
        return not (0 < at < len(text) and text[at - 1].isalpha() and text[at].isalpha())

    for number, token in enumerate(wanted[:-1]):
        start, after = folded.find(token, end), wanted[number + 1]
        while start >= 0:
            stop = start + len(token)
            begins = is_edge(start) or _PUNCTUATION.fullmatch(text, end, start)
            if begins and (is_edge(stop) or (after and folded.startswith(after, stop))):
                break
            start = folded.find(token, start + 1)
        else:
            return []
        spans.append((start, end := stop))
    return spans


def _align(tokens: list[str], text: str, split: Callable[[str], list[str]]) -> Spans:
    """Place tokens such as lemmas by what the tokenizer makes of each written word alone."""
    alone: list[str] = []
    places: Spans = []
    for start, end in word_spans(text):
        own = split(written := text[start:end])
        runs = [run.span() for run in re.finditer(r"\w+", written)] or [(0, end - start)]
        whole = runs if len(runs) == len(own) else [(runs[0][0], runs[-1][1])] * len(own)
        alone += own
        places += [(start + a, start + b) for a, b in _find(own, written) or whole]
    if alone == tokens:
        return places
    # A tokenizer that reads the context differs here and there.
    places = places or [(0, len(text))]
    return [
        places[min(start + step, max(stop - 1, start), len(places) - 1)]
        for _, first, last, start, stop in SequenceMatcher(None, tokens, alone).get_opcodes()
        for step in range(last - first)
    ]


def _fold(text: str) -> str:
    """Lower case with as many characters as before."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")
