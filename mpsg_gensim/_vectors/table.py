"""The flat arrays that hold the senses of a vocabulary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mpsg_gensim._base.checks import check_array

_PRIOR_TOLERANCE = 1e-3


class SenseTable(NamedTuple):
    """Word `i` owns rows `offsets[i]:offsets[i + 1]` of the other arrays.

    A word with one meaning owns none. Any other owns two or more, most probable first.
    """

    offsets: np.ndarray
    vectors: np.ndarray
    priors: np.ndarray
    contexts: np.ndarray

    @classmethod
    def empty(cls, num_words: int, vector_size: int) -> "SenseTable":
        """A table in which every word has one meaning."""
        return cls(
            np.zeros(num_words + 1, np.int64),
            np.zeros((0, vector_size), np.float32),
            np.zeros(0, np.float32),
            np.zeros((0, 0), np.float32),
        )

    @classmethod
    def converted(
        cls, offsets: ArrayLike, vectors: ArrayLike, priors: ArrayLike, contexts: ArrayLike | None
    ) -> "SenseTable":
        """A table of these values in the stored types, not yet checked."""
        priors = np.ascontiguousarray(priors, np.float32)
        return cls(
            np.array(offsets, np.int64),
            np.ascontiguousarray(vectors, np.float32),
            priors,
            np.ascontiguousarray(
                np.zeros((len(priors), 0)) if contexts is None else contexts, np.float32
            ),
        )

    def owners(self) -> np.ndarray:
        """The word of each row."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def check(self, num_words: int, vector_size: int) -> None:
        """Raise `ValueError` unless the table fits such a vocabulary. Reads no vectors."""
        check_array("sense_offsets", self.offsets, np.int64, (num_words + 1,))
        counts = np.diff(self.offsets)
        if self.offsets[0] != 0 or (counts < 0).any() or (counts == 1).any():
            raise ValueError("sense_offsets must start at 0 and give a word 0, 2 or more rows")
        num_rows = int(self.offsets[-1])
        check_array("sense_vectors", self.vectors, np.float32, (num_rows, vector_size))
        check_array("sense_priors", self.priors, np.float32, (num_rows,))
        width = np.shape(self.contexts)[-1:] or (0,)
        check_array("sense_contexts", self.contexts, np.float32, (num_rows, *width))
        sums = np.bincount(self.owners(), self.priors, num_words)[counts > 0]
        if not ((self.priors >= 0).all() and (abs(sums - 1) < _PRIOR_TOLERANCE).all()):
            raise ValueError("each word's sense_priors must be non-negative and sum to 1")

    def most_probable_first(self) -> "SenseTable":
        """A copy with each word's rows by descending prior; ties keep their order."""
        return self._with_rows(self.offsets, np.lexsort((-self.priors, self.owners())))

    def for_words(self, sources: np.ndarray) -> "SenseTable":
        """A copy in which word `i` has the senses of word `sources[i]`, or none for -1."""
        counts = np.append(np.diff(self.offsets), 0)[sources]
        offsets = np.concatenate(([0], np.cumsum(counts)), dtype=np.int64)
        shifts = np.repeat(self.offsets[sources] - offsets[:-1], counts)
        return self._with_rows(offsets, np.arange(offsets[-1]) + shifts)

    def resized(self, num_words: int) -> "SenseTable":
        """The table for a vocabulary that grew or shrank at its end; the rows are not copied."""
        missing = max(num_words + 1 - len(self.offsets), 0)
        offsets = np.pad(self.offsets[: num_words + 1], (0, missing), mode="edge")
        return self._with_rows(offsets, slice(offsets[-1]))

    def _with_rows(self, offsets: np.ndarray, rows: np.ndarray | slice) -> "SenseTable":
        return SenseTable(offsets, self.vectors[rows], self.priors[rows], self.contexts[rows])
