"""How the ranks' work becomes one model. These are pure functions, and know nothing of MPI."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpsg_gensim._base.units import blocks, squared_lengths

# Most rows are still far from their optimum after a round, so equal changes should count for more
# than one. From 2 on, a row that every rank has brought to its optimum would never settle.
_OVERSTEP = 1.5


class Rows(NamedTuple):
    """Some rows of an array, each at most once."""

    indices: np.ndarray
    values: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.values.nbytes


def add_up(parts: Sequence[Rows]) -> Rows:
    """The sum for each row that is in any part, by ascending index."""
    is_present = np.bincount(np.concatenate([part.indices for part in parts])) > 0
    indices, places = np.flatnonzero(is_present), np.cumsum(is_present) - 1
    total = np.zeros((len(indices), *parts[0].values.shape[1:]), parts[0].values.dtype)
    for part in parts:
        for block in blocks(part.indices):
            total[places[part.indices[block]]] += part.values[block]
    return Rows(indices, total)


def merge_changes(changes: Sequence[Rows]) -> Rows:
    """One change for each row, from those that the ranks made to the same starting point.

    Ranks that moved a row the same way have learnt the same thing, and their sum would overshoot.
    Ranks that moved it in unrelated ways have not, and their mean would waste the work. So, in
    the spirit of Adasum, the sum is scaled by `sum(|change|^2) / |sum(change)|^2`, which is 1 / n
    for n equal changes and 1 for orthogonal ones, times `_OVERSTEP`. It is never scaled up.
    """
    indices, total = add_up(changes)
    apart = add_up([Rows(part.indices, squared_lengths(part.values)) for part in changes]).values
    apart *= _OVERSTEP
    together = np.maximum(squared_lengths(total), apart)
    total *= np.divide(apart, together, out=np.ones_like(apart), where=together > 0)[:, np.newaxis]
    return Rows(indices, total)


def merge_priors(priors: np.ndarray, by_rank: Sequence[np.ndarray], owners: np.ndarray) -> None:
    """Set the priors of the words that were met, from counts; `owners` has each sense's word."""
    counts = np.sum(by_rank, axis=0)
    totals = np.bincount(owners, counts)[owners]
    np.divide(counts, totals, out=priors, where=totals > 0)
