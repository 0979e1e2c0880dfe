"""The space in which passages are compared; `_kernel/passages.pyx` maps them into it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mpsg_gensim._base.checks import check_array, real_number
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._kernel.passages import Passages
from mpsg_gensim._senses.constants import Constants
from mpsg_gensim._senses.network import word_counts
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

    def check(self, vector_size: int, rank: int) -> None:
        """Raise `ValueError` unless it fits these vectors, and contexts of this rank if not 0."""
        check_array("the passage mean", self.mean, np.float32, (vector_size,))
        check_array(
            "the passage axes", self.axes, np.float32, (rank or len(self.axes), vector_size)
        )
        real_number("half_weight_count", self.half_weight_count, 0)

    def passages(self, wv: MultiKeyedVectors, constants: Constants) -> Passages:
        """A kernel object for one thread."""
        wv.fill_norms()
        norms = np.ascontiguousarray(wv.norms, np.float32)
        nearness = 1 / (np.arange(1, constants.reach + 1) ** constants.decay).astype(np.float32)
        return Passages(wv.vectors, norms, word_counts(wv), *self, nearness, constants.doubt)

    def translate(self, contexts: np.ndarray, earlier: "PassageSpace") -> np.ndarray:
        """Unit directions in an earlier space, as unit directions in this one."""
        moved = contexts @ (self.axes @ np.linalg.pinv(earlier.axes)).T
        return unit_rows(moved)


def _unit_vectors(wv: MultiKeyedVectors) -> Iterator[tuple[slice, np.ndarray]]:
    for start in range(0, len(wv), _ROWS_PER_BLOCK):
        rows = slice(start, start + _ROWS_PER_BLOCK)
        yield rows, unit_rows(wv.vectors[rows].astype(np.float64))
