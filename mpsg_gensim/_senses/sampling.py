"""A sample of each word's uses, drawn from the text of all members of a team."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mpsg_gensim._senses.spool import Spool, Uses
from mpsg_gensim._senses.team import Team

_USES_PER_JOB = 3000
_BURST_TOKENS = 4000


class Sampler:
    """Every member makes one, and asks it for the same samples in the same order.

    Attributes:
        seen: Each word's uses in the whole text.
    """

    def __init__(self, text: Spool, team: Team, seed: int, uses_per_scan: int) -> None:
        self._text, self._team, self._seed, self._uses_per_scan = text, team, seed, uses_per_scan
        counts = team.gather(text.counts)
        self.seen: np.ndarray = sum(counts[1:], counts[0])
        self._before = sum(counts[: team.rank], np.zeros_like(self.seen))

    def draw(self, quotas: np.ndarray) -> Iterator[Uses]:
        """This member's jobs, which between all members hold `quotas[word]` uses of each word."""
        return self._team.pool(self._own_uses(quotas))

    def _own_uses(self, quotas: np.ndarray) -> Iterator[Uses]:
        # Rounding the running totals makes the members' parts add up exactly.
        start, stop = (
            uses * quotas // self.seen.clip(1)
            for uses in (self._before, self._before + self._text.counts)
        )
        own = stop - start
        # The text is scanned once for as many words as fit in memory.
        for scanned in _runs(np.flatnonzero(quotas), quotas, self._uses_per_scan):
            positions = self._text.sample(scanned, own[scanned], self._seed)
            for some in _runs(scanned, quotas, _USES_PER_JOB):
                offsets = np.r_[0, np.cumsum(own[some])]
                taken, positions = positions[: offsets[-1]].copy(), positions[offsets[-1] :]
                yield Uses(some, offsets, taken, partial(self._text.windows, taken))
            del positions  # Before the next scan allocates its own.


def by_word(uses: Uses) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each word of a job, with its windows and their weights."""
    windows = uses.read_windows()
    for word, start, stop in zip(uses.words.tolist(), uses.offsets, uses.offsets[1:], strict=False):
        yield word, windows[start:stop], _burst_weights(uses.positions[start:stop])


def _runs(words: np.ndarray, quotas: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut `words` into runs of about `size` uses."""
    runs = np.cumsum(quotas[words]) // size
    return np.split(words, np.flatnonzero(np.diff(runs)) + 1) if len(words) else []


def _burst_weights(positions: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 that make each stretch of text count once.

    One article about Stephen Crane would otherwise outweigh every bird and machine.
    """
    stretches = positions // _BURST_TOKENS
    weights = 1 / (stretches.searchsorted(stretches, "right") - stretches.searchsorted(stretches))
    return (weights * (len(weights) / weights.sum())).astype(np.float32)
