"""One sense of a word, and the list of them that `senses` returns."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

Word = str | int | np.integer

_NEIGHBOURS_SHOWN = 8


def sense_key(word: Word, index: int) -> str:
    """The key of a word's sense, such as `bank#1`."""
    return f"{word}#{index}"


def split_sense_key(key: str) -> tuple[str, int] | None:
    """The word and index that `key` spells, or None if it is not spelt like a sense key."""
    word, mark, digits = key.rpartition("#")
    if mark and digits.isdecimal() and len(digits) < 10 and str(int(digits)) == digits:
        return word, int(digits)
    return None


@dataclass(frozen=True, eq=False, repr=False)
class Sense:
    """One meaning of a word, as it was when asked for. It goes wherever a word goes in a query.

    Attributes:
        word: The word.
        index: Its place in `senses(word)`; 0 is the most probable.
        prior: The share of the word's occurrences that have this sense.
        vector: Its vector, read-only.
    """

    word: Word
    index: int
    prior: float
    vector: np.ndarray

    @property
    def key(self) -> str:
        """The word and index in one string, such as `bank#1`."""
        return sense_key(self.word, self.index)

    def __repr__(self) -> str:
        return f"Sense({self.key!r}, prior={self.prior:.3f})"

    def __str__(self) -> str:
        return self.key

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sense):
            return NotImplemented
        same_place = (self.word, self.index, self.prior) == (other.word, other.index, other.prior)
        return same_place and np.array_equal(self.vector, other.vector)

    def __hash__(self) -> int:
        return hash((self.word, self.index))


class SenseList(list[Sense]):
    """A list of senses that a notebook shows as a table, with their neighbours."""

    def __init__(self, senses: Iterable[Sense] = (), vectors: Any = None) -> None:
        super().__init__(senses)
        # Weak, so that a notebook's output history does not keep a whole model in memory.
        self._vectors = None if vectors is None else weakref.ref(vectors)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{escape(sense.key)}</td><td>{sense.prior:.3f}</td>"
            f'<td style="text-align: left">{escape(self._neighbours(sense))}</td></tr>'
            for sense in self
        )
        head = '<tr><th>sense</th><th>prior</th><th style="text-align: left">neighbours</th></tr>'
        # The classes keep MathJax from reading "$" in a word as the start of a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{head}</thead><tbody>{rows}</tbody></table>"
        )

    def _neighbours(self, sense: Sense) -> str:
        vectors = None if self._vectors is None else self._vectors()
        if vectors is None or sense not in vectors:
            return ""
        nearest = vectors.most_similar_senses(sense, topn=_NEIGHBOURS_SHOWN)
        return ", ".join(key for key, _ in nearest)
