"""The flat arrays that hold the senses of a vocabulary."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mpsg_gensim._base.checks import check_array

_PRIOR_TOLERANCE = 1e-3
# The type and the number of axes of each array that a table may lack.
_OF_ROWS = {"lengths": (np.float32, 1), "labels": (np.uint8, 2), "given": (np.bool_, 1)}
_OF_WORDS = {
    "word_classes": (np.float32, 2),
    "word_contexts": (np.float16, 2),
    "word_uses": (np.float32, 1),
    "word_edited": (np.bool_, 1),
}
_ROW_FIELDS = ("vectors", "priors", "contexts", *_OF_ROWS)


class SenseTable(NamedTuple):
    """Word `i` owns rows `offsets[i]:offsets[i + 1]` of the next six arrays.

    A word with one meaning owns none. Any other owns two or more, most probable first. The
    `word_` arrays have a row for each word, and may end early where the rest would be zero.
    """

    offsets: np.ndarray
    vectors: np.ndarray
    priors: np.ndarray
    contexts: np.ndarray  # The direction of the mean of the sense's uses.
    lengths: np.ndarray | None = None  # The length of that mean.
    labels: np.ndarray | None = None  # In UTF-8, padded with zeros.
    given: np.ndarray | None = None  # Whether a person chose that label.
    word_classes: np.ndarray | None = None  # What kinds of words stand beside the word.
    word_contexts: np.ndarray | None = None  # The mean of the uses of a word that has one sense.
    word_uses: np.ndarray | None = None  # How many uses the word's senses, or that mean, stand for.
    word_edited: np.ndarray | None = None  # Whether a person chose the word's senses.

    @classmethod
    def empty(cls, num_words: int, vector_size: int) -> "SenseTable":
        """A table in which every word has one meaning."""
        return cls.converted(np.zeros(num_words + 1), np.zeros((0, vector_size)), [])

    @classmethod
    def converted(cls, offsets: ArrayLike, vectors: ArrayLike, priors: ArrayLike) -> "SenseTable":
        """A table of these values in the stored types, without contexts and not yet checked."""
        rows, shares = (np.ascontiguousarray(values, np.float32) for values in (vectors, priors))
        return cls(np.array(offsets, np.int64), rows, shares, np.zeros((shares.size, 0), "f"))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "SenseTable":
        """The reverse of `arrays`, not yet checked. Other entries are ignored."""
        return cls._make(map(arrays.get, ARRAY_NAMES))

    def arrays(self) -> dict[str, np.ndarray]:
        """Those that it has, under the names that they have in the vectors and in files."""
        return {name: x for name, x in zip(ARRAY_NAMES, self, strict=True) if x is not None}

    def owners(self) -> np.ndarray:
        """The word of each row."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def of_all_words(self, field: str) -> np.ndarray:
        """`word_uses` or `word_edited`, as a copy with an entry for every word."""
        values: np.ndarray = np.zeros(len(self.offsets) - 1, _OF_WORDS[field][0])
        if (stored := getattr(self, field)) is not None:
            values[: len(stored)] = stored
        return values

    def of_edited_words(self) -> "SenseTable":
        """A copy in which only the words that a person chose senses for have any."""
        is_edited = self.of_all_words("word_edited")
        kept = self.for_words(np.where(is_edited, np.arange(len(is_edited)), -1))
        return kept._replace(word_classes=self.word_classes)

    def check(self, num_words: int, vector_size: int) -> None:
        """Raise `ValueError` unless the table fits such a vocabulary. Reads no vectors."""
        check_array("sense_offsets", self.offsets, np.int64, (num_words + 1,))
        counts = np.diff(self.offsets)
        if self.offsets[0] != 0 or (counts < 0).any() or (counts == 1).any():
            raise ValueError("sense_offsets must start at 0 and give a word 0, 2 or more rows")
        num_rows = int(self.offsets[-1])
        check_array("sense_vectors", self.vectors, np.float32, (num_rows, vector_size))
        check_array("sense_priors", self.priors, np.float32, (num_rows,))
        for field, (dtype, axes) in ({"contexts": (np.float32, 2)} | _OF_ROWS | _OF_WORDS).items():
            if (array := getattr(self, field)) is not None or field == "contexts":
                length, width = (*np.shape(array), 0, 0)[:2]
                length = min(length, num_words) if field in _OF_WORDS else num_rows
                check_array(f"sense_{field}", array, dtype, (length, width)[:axes])
        sums = np.bincount(self.owners(), self.priors, num_words)[counts > 0]
        if not ((self.priors >= 0).all() and (abs(sums - 1) < _PRIOR_TOLERANCE).all()):
            raise ValueError("each word's sense_priors must be non-negative and sum to 1")

    def most_probable_first(self) -> "SenseTable":
        """A copy with each word's rows by descending prior; ties keep their order."""
        return self._taking(np.lexsort((-self.priors, self.owners())), _ROW_FIELDS)

    def for_words(self, sources: np.ndarray) -> "SenseTable":
        """A copy in which word `i` has the senses of word `sources[i]`, or none for -1."""
        counts = np.append(np.diff(self.offsets), 0)[sources]
        offsets = np.concatenate(([0], np.cumsum(counts)), dtype=np.int64)
        shifts = np.repeat(self.offsets[sources] - offsets[:-1], counts)
        table = self._taking(np.arange(offsets[-1]) + shifts, _ROW_FIELDS)
        of_words: dict[str, Any] = {
            field: np.insert(rows, len(rows), 0, axis=0)[np.minimum(sources, len(rows))]
            for field in _OF_WORDS
            if (rows := getattr(self, field)) is not None
        }
        return table._replace(offsets=offsets, **of_words)

    def edited(self, word: int, own: "SenseTable") -> "SenseTable":
        """A copy in which a person gave `word` the rows of `own`, or none if that has just one."""
        start, stop = self.offsets[word : word + 2]
        count = len(own.priors) if len(own.priors) > 1 else 0
        offsets, word_edited = self.offsets.copy(), self.of_all_words("word_edited")
        offsets[word + 1 :] += count - (stop - start)
        word_edited[word] = True
        columns: dict[str, Any] = {}
        for field in _ROW_FIELDS:
            rows, new = getattr(self, field), getattr(own, field)
            if field == "given" and rows is None:
                rows = np.zeros(len(self.priors), bool)
            if field == "labels":
                rows = np.zeros((len(self.priors), 0), np.uint8) if rows is None else rows
                width = max(rows.shape[1], new.shape[1])
                rows, new = (np.pad(x, ((0, 0), (0, width - x.shape[1]))) for x in (rows, new))
            if rows is not None:
                parts = rows[:start], new[:count], rows[stop:]
                columns[field] = np.concatenate(parts, dtype=rows.dtype)
        return self._replace(offsets=offsets, word_edited=word_edited, **columns)

    def resized(self, num_words: int) -> "SenseTable":
        """The table for a vocabulary that grew or shrank at its end; the rows are not copied."""
        missing = max(num_words + 1 - len(self.offsets), 0)
        offsets = np.pad(self.offsets[: num_words + 1], (0, missing), mode="edge")
        table = self._taking(slice(offsets[-1]), _ROW_FIELDS)._taking(slice(num_words), _OF_WORDS)
        return table._replace(offsets=offsets)

    def _taking(self, rows: np.ndarray | slice, fields: Any) -> "SenseTable":
        arrays = {field: getattr(self, field) for field in fields}
        return self._replace(**{field: x[rows] for field, x in arrays.items() if x is not None})


ARRAY_NAMES = tuple(f"sense_{field}" for field in SenseTable._fields)


def in_sense_order(offsets: np.ndarray) -> np.ndarray:
    """Of the word rows followed by the sense rows, those that are senses, word by word."""
    plain_words = np.flatnonzero(np.diff(offsets) == 0)
    sense_rows = len(offsets) - 1 + np.arange(offsets[-1])
    return np.insert(sense_rows, offsets[plain_words], plain_words)
