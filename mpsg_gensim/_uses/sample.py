"""The one sampler: a bounded number of uses from each group, in one pass."""

from typing import NamedTuple

import numpy as np

from mpsg_gensim._uses.scan import Found
from mpsg_gensim._uses.shelf import Shelf

_GOLDEN = np.uint64(0x9E3779B97F4A7 << 12)  # The golden section of 2 ** 64.


class Drawn(NamedTuple):
    """Some uses, as columns."""

    groups: np.ndarray
    ranks: np.ndarray
    tickets: np.ndarray  # What the shelf quotes them by. They ascend with the text.
    positions: np.ndarray  # In the whole text.
    senses: np.ndarray
    probabilities: np.ndarray
    around: np.ndarray  # The ids of the tokens around them, of shape (uses, 2 * reach + 1).

    def taking(self, chosen: np.ndarray) -> "Drawn":
        return Drawn(*(column[chosen] for column in self))


class UseSampler:
    """Keeps the `size` uses of each group that rank lowest, with `reach` tokens on each side."""

    def __init__(self, shelf: Shelf, size: int, reach: int = 0) -> None:
        self._shelf, self._size, self._reach = shelf, size, reach
        self._bars = np.zeros(0)  # By group, the rank to beat once it is full.
        nothing = [np.zeros(0, np.int64)] * 6
        self._parts, self._new = [Drawn._make([*nothing, np.zeros((0, 2 * reach + 1), "i4")])], 0

    def offer(self, found: Found, groups: np.ndarray, ranks: np.ndarray | None = None) -> None:
        """Put each use in a group, from 0 up. By default, they rank by their `chances`."""
        ranks = chances(found) if ranks is None else ranks
        if (more := groups.max(initial=0) + 1 - len(self._bars)) > 0:
            self._bars = np.r_[self._bars, np.full(more, np.inf)]
        if self._size and (kept := ranks < self._bars[groups]).any():
            block, positions = found.block, found.positions[kept]
            places = self._shelf.add(block, positions), block.offset + positions
            readings = found.senses[kept], found.probabilities[kept]
            around = block.around(positions, self._reach)
            self._parts.append(Drawn(groups[kept], ranks[kept], *places, *readings, around))
            self._new += len(positions)
            if self._new > max(self._size, len(self._parts[0].groups) // 2):
                self._thin()

    def of(self, *groups: int) -> Drawn:
        """The sample of one group, or of several together, by ascending rank."""
        if self._new:
            self._thin()
        [drawn] = self._parts
        runs = (range(*drawn.groups.searchsorted([group, group + 1])) for group in groups)
        own = drawn.taking(np.array([row for run in runs for row in run], int))
        return own.taking(np.lexsort((own.tickets, own.ranks))[: self._size])

    def _thin(self) -> None:
        drawn = Drawn(*map(np.concatenate, zip(*self._parts, strict=True)))
        self._parts.clear()
        groups = drawn.groups[order := np.lexsort((drawn.ranks, drawn.groups))]
        places = np.arange(len(groups)) - groups.searchsorted(groups)
        last = order[places == self._size - 1]
        self._bars[drawn.groups[last]] = drawn.ranks[last]
        self._parts, self._new = [drawn.taking(order[places < self._size])], 0


def chances(found: Found) -> np.ndarray:
    """Ranks from 0 to 1 that spread a sample evenly over the text, whatever else is sought."""
    return (found.block.offset + found.positions).astype(np.uint64) * _GOLDEN / 2.0**64
