"""From a string to the tokens that a model knows, and to where each of them stands."""

import re
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from mpsg_gensim._base.settings import CUSTOM, check_tokenizer
from mpsg_gensim._corpus.prose import LATEST_REVISION, prose_spans, prose_words

Spans = list[tuple[int, int]]

_WRITTEN_WORD = re.compile(r"\S+")
_PUNCTUATION = re.compile(r"[\W_]*")


@dataclass(frozen=True)
class Tokenizer:
    """A model's `tokenizer`, which is a name or the user's function, and its revision."""

    rule: str | Callable[[str], Iterable[Any]] = "whitespace"
    revision: int = LATEST_REVISION

    def __post_init__(self) -> None:
        check_tokenizer("tokenizer", self.rule)

    @property
    def is_prose(self) -> bool:
        """Whether it is one of ours for raw text."""
        return self.rule in ("prose", "cased")

    @property
    def is_cased(self) -> bool:
        """Whether it is that which keeps the case of raw text."""
        return self.rule == "cased"

    @property
    def takes_raw_text(self) -> bool:
        """Whether a string may stand for a list of tokens."""
        return self.rule != "whitespace"

    def split(self, text: str) -> list[str]:
        """The tokens of a text."""
        if self.is_prose:
            return prose_words(text, self.revision, self.is_cased).split()
        return self.locate(text)[0] if self.takes_raw_text else text.split()

    def locate(self, text: str) -> tuple[list[str], Callable[[], Spans]]:
        """The tokens, and a function for their spans, which most callers never need."""
        if self.is_prose:
            return self.split(text), lambda: prose_spans(text, self.revision, self.is_cased)
        if not self.takes_raw_text:
            return text.split(), lambda: word_spans(text)
        if not callable(self.rule):
            raise ValueError(
                f"this model's tokenizer is {CUSTOM!r}: a function, which no file holds. Hand it "
                "back in Python with `model.tokenizer = your_function`, or pass lists of tokens"
            )
        return given_tokens(self.rule(text), text)


def word_spans(text: str) -> Spans:
    """The spans of `text.split()`."""
    return [match.span() for match in _WRITTEN_WORD.finditer(text)]


def given_tokens(items: Iterable[Any], text: str) -> tuple[list[str], Callable[[], Spans]]:
    """`Tokenizer.locate` for strings, `(token, start, end)` triples or spaCy's tokens."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise TypeError(f"a tokenizer must return a list of tokens, not {reprlib.repr(items)}")
    kept = [(token, span) for token, span in map(_token_and_span, items) if token.strip()]

    def spans() -> Spans:
        if len(given := [span for _, span in kept if span]) < len(kept):
            return _find([token.strip() for token, _ in kept], text)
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
    """Find tokens in order and in any case: in an unbroken run, or else as whole words."""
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
            raise ValueError(
                f"the token {tokens[number]!r} is not written in {reprlib.repr(text[end:])}, so "
                "its place is unknown; let the tokenizer give (token, start, end)"
            )
        spans.append((start, end := stop))
    return spans


def _fold(text: str) -> str:
    """Lower case with as many characters as before."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")
