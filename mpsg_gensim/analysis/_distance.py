"""How far a word's mean use has moved between two sets of documents.

The uses in one document resemble each other, so the document is the unit of evidence. The squared
distance between two sample means overstates the true one by the means' variance, which is what
each document's product with itself adds; only products of different documents are kept.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mpsg_gensim._base.units import squared_lengths

MOST_USES = 1000  # Of a word, on one side.
# Thousands of words are ranked, and the rare ones would fill the top by chance alone.
_STANDARD_ERRORS = 3
_RESAMPLES, _CONFIDENCE = 200, 0.95
_STYLE_RIDGE = 20  # In words: a class of fewer has little say in its own style.


class Sample(NamedTuple):
    """A word on one side: its mean use in each document, and their weights, which add up to 1."""

    means: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, uses: np.ndarray, documents: np.ndarray) -> "Sample":
        """From uses in the order of their documents' numbers."""
        _, starts, counts = np.unique(documents, return_index=True, return_counts=True)
        sizes = counts.astype(np.float32)
        weights = np.sqrt(sizes)  # Between one vote for a document and one for each use.
        return cls(np.add.reduceat(uses, starts) / sizes[:, np.newaxis], weights / weights.sum())

    @property
    def mean(self) -> np.ndarray:
        return self.weights @ self.means

    def errors(self) -> np.ndarray:
        """Rows whose outer products add up to the covariance of `mean`."""
        scales = self.weights / np.sqrt(1 - self.weights @ self.weights)
        return (self.means - self.mean) * scales[:, np.newaxis]

    def resampled(self, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row of new weights, the mean's deviation, and its unbiased square."""
        weights = draws[:, : len(self.weights)] * self.weights
        weights /= weights.sum(axis=1, keepdims=True)
        centred, own = self.means - self.mean, weights**2
        deviations = weights @ centred
        squares = squared_lengths(deviations) - own @ squared_lengths(centred)
        return deviations, squares / (1 - own.sum(axis=1))


class Style:
    """The shift that a word shares with all words, and with those of its class.

    It is a regression of words' shifts on their class vectors, in which a word counts the less the
    further it has moved, so that changes of meaning stay out of it.
    """

    def __init__(self, classes: Sequence[np.ndarray], shifts: Sequence[np.ndarray]) -> None:
        features, squares = np.c_[np.ones(len(classes)), classes], squared_lengths(np.array(shifts))
        weights = 1 / (squares + np.median(squares) + 1e-9)
        weighted = features.T * weights / weights.mean()
        ridge = _STYLE_RIDGE * np.eye(features.shape[1])
        self._map = np.linalg.solve(weighted @ features + ridge, weighted @ shifts)

    def without(self, word_class: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """A word's shift, less as much of the shared one as it has followed."""
        shared = self._map[0] + word_class @ self._map[1:]
        followed = np.clip(shift @ shared / (shared @ shared + 1e-12), 0, 1)
        return (shift - followed * shared).astype(np.float32)


def beyond_chance(shift: np.ndarray, first: Sample, second: Sample) -> float:
    """The unbiased square of `shift`, less what it might be by chance. It may be negative."""
    errors = np.vstack((first.errors(), second.errors()))
    # Both products have the covariance's eigenvalues; this is the smaller.
    products = errors @ errors.T if len(errors) < errors.shape[1] else errors.T @ errors
    standard_error = np.sqrt(2) * np.linalg.norm(products)  # If nothing has changed.
    return float(shift @ shift - np.trace(products) - _STANDARD_ERRORS * standard_error)


def interval(shift: np.ndarray, first: Sample, second: Sample) -> tuple[float, float]:
    """Bounds on the true square of `shift`, by the Bayesian bootstrap over documents."""
    (one, one_squared), (two, two_squared) = map(Sample.resampled, (first, second), _draws())
    squares = shift @ shift + 2 * (two - one) @ shift
    squares += one_squared + two_squared - 2 * np.einsum("ij,ij->i", one, two)
    tail = round(_RESAMPLES * (1 - _CONFIDENCE) / 2)
    low, high = np.sort(squares)[[tail - 1, -tail]].tolist()
    return low, high


@cache
def _draws() -> np.ndarray:
    shape = 2, _RESAMPLES, MOST_USES
    return np.random.default_rng(0).standard_exponential(shape, np.float32)
