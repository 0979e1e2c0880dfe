"""The space in which passages are compared; `_kernel/passages.pyx` maps them into it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mpsg_gensim._kernel.passages import Passages
from mpsg_gensim._senses.arrays import word_counts
from mpsg_gensim.keyedvectors import MultiKeyedVectors

_HALF_WEIGHT_FREQUENCY = 3e-4
MAX_RANK = 128
# Added to each variance, as a share of their mean, so that mere noise is not blown up.
_RIDGE = 0.1
_ROWS_PER_BLOCK = 512


class PassageSpace(NamedTuple):
    """The arguments of `Passages` that are learnt, and saved with the model as a dict."""

    mean: np.ndarray
    axes: np.ndarray
    half_weight_count: float

    @classmethod
    def fit(cls, wv: MultiKeyedVectors) -> "PassageSpace":
        """Whiten the unit word vectors, each weighted as in a passage of the corpus."""
        counts = word_counts(wv)
        half_weight_count = _HALF_WEIGHT_FREQUENCY * max(int(counts.sum()), 1)
        weights = half_weight_count / (half_weight_count + counts)
        shares = weights * np.maximum(counts, 1)
        shares /= shares.sum()

        mean, moments = np.zeros(wv.vector_size), np.zeros((wv.vector_size, wv.vector_size))
        for rows, units in _unit_vectors(wv):
            mean += shares[rows] @ units
            moments += (units.T * shares[rows]) @ units
        variances, directions = np.linalg.eigh(moments - np.outer(mean, mean))
        variances, directions = variances[-MAX_RANK:].clip(0), directions[:, -MAX_RANK:]
        whitened = variances / (spread := variances + _RIDGE * variances.mean() + 1e-12)
        # Scaled so that an average word of a passage, weighted, has length 1.
        length = np.sqrt(max(whitened.sum(), 1e-12)) * (shares @ weights)
        axes = directions.T / np.sqrt(spread)[:, np.newaxis] / length
        return cls(
            mean.astype(np.float32), np.ascontiguousarray(axes, np.float32), half_weight_count
        )

    def passages(self, wv: MultiKeyedVectors) -> Passages:
        """A kernel object for one thread."""
        wv.fill_norms()
        norms = np.ascontiguousarray(wv.norms, np.float32)
        return Passages(wv.vectors, norms, word_counts(wv), *self)

    def translate(self, contexts: np.ndarray, earlier: "PassageSpace") -> np.ndarray:
        """Unit directions in an earlier space, as unit directions in this one."""
        moved = contexts @ (self.axes @ np.linalg.pinv(earlier.axes)).T
        return moved / np.linalg.norm(moved, axis=1, keepdims=True).clip(1e-20)


def _unit_vectors(wv: MultiKeyedVectors) -> Iterator[tuple[slice, np.ndarray]]:
    for start in range(0, len(wv), _ROWS_PER_BLOCK):
        rows = slice(start, start + _ROWS_PER_BLOCK)
        vectors = wv.vectors[rows].astype(np.float64)
        yield rows, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
