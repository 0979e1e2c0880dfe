"""The stretch of text around one use of a word, as it was written."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim.analysis._descriptions import Example

_REACH = 12  # Written words on each side.
_MOST_CHARACTERS = 200  # On each side, for scripts without spaces.
_ELLIPSIS = "..."
# A short capitalised word before a full stop is more likely "Mr." or "J." than a sentence's end.
_SENTENCE_END = re.compile(
    r"""(?:\w{4}|\b[a-z]{2,3}|[)"'\u201d])[.!?]["'\u201d\u2019)]* (?=\W?[A-Z])"""
)


class Use(NamedTuple):
    """Text around a token, which is number `position` among the tokens of `written`."""

    before: str
    written: str
    after: str
    position: int
    context: tuple[Any, ...]


class Snippets:
    """Cuts uses out of passages cheaply, and makes examples of the few that are chosen.

    Both tokenizers split at spaces first, so each written word can be tokenised by itself.
    """

    def __init__(self, tokenize: Callable[[str], list[str]]) -> None:
        self._tokenize = tokenize
        self._num_tokens = lru_cache(1 << 16)(lambda written: len(tokenize(written)))
        self._passage: Passage | None = None

    def cut(self, passage: Passage, position: int) -> Use:
        """The use at `passage.tokens[position]`."""
        if passage is not self._passage:
            self._align(passage)
        written, at = self._written, bisect_right(self._starts, position) - 1
        before, after = written[max(at - _REACH, 0) : at], written[at + 1 : at + 1 + _REACH]
        return Use(
            " ".join([_ELLIPSIS] * (at > _REACH) + before + [""]),
            written[at],
            " ".join([""] + after + [_ELLIPSIS] * (at + 1 + _REACH < len(written))),
            position - self._starts[at],
            tuple(passage.tokens[max(position - _REACH, 0) : position + 1 + _REACH]),
        )

    def example(self, use: Use, word: Any) -> Example:
        """The use of `word`, within its own sentence."""
        start, end = self._span(use, str(word))
        text = use.before + use.written + use.after
        start, end = start + len(use.before), end + len(use.before)
        breaks = [match.end() for match in _SENTENCE_END.finditer(text)]
        first = max([at for at in breaks if at <= start] + [0, start - _MOST_CHARACTERS])
        last = min([at - 1 for at in breaks if at > end] + [end + _MOST_CHARACTERS])
        return Example(text[first:last], start - first, end - first)

    def _align(self, passage: Passage) -> None:
        """Find the written words, and the number of tokens before each."""
        self._passage = passage
        self._starts: range | list[int] = range(len(passage.tokens))
        if passage.text is None:
            self._written = list(map(str, passage.tokens))
        else:
            self._written = passage.text.split()
            if self._written != passage.tokens:
                self._starts = list(accumulate(map(self._num_tokens, self._written), initial=0))

    def _span(self, use: Use, word: str) -> tuple[int, int]:
        """Where the token stands within a written word such as `(T-Cell's`."""
        text, wanted = use.written, [word]
        if text == word:
            return 0, len(text)

        def count(end: int) -> int:
            return len(self._tokenize(text[:end]))

        start = bisect_right(range(len(text) + 1), use.position, key=count) - 1
        ends = range(start + 1, len(text) + 1)
        end = next((end for end in ends if self._tokenize(text[start:end]) == wanted), None)
        return (0, len(text)) if end is None else (start, end)
