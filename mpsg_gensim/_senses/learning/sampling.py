"""A sample of each word's uses, drawn from the text of all members of a team."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from hashlib import blake2b
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.tokens import END
from mpsg_gensim._kernel.loops import WINDOW_WIDTH, count_neighbours
from mpsg_gensim._senses.spool import Spool, Uses
from mpsg_gensim._senses.team import ProcessTeam

DIGESTS = 1 << 64
_USES_PER_JOB = 6000
_BURST_TOKENS = 4000
_THINNING = 3e-5  # As word2vec's `sample`.


class Sample(NamedTuple):
    """Some uses of one word, and how much each tells of what a sense is like."""

    windows: np.ndarray
    weights: np.ndarray

    def taking(self, chosen: np.ndarray) -> "Sample":
        """Some of them, again with a mean weight of 1."""
        weights = self.weights[chosen]
        return Sample(self.windows[chosen], weights * len(weights) / weights.sum())


class Sampler:
    """Every member makes one, and asks it for the same samples in the same order."""

    def __init__(self, text: Spool, team: ProcessTeam, uses_per_scan: int) -> None:
        self._text, self.team, self._uses_per_scan = text, team, uses_per_scan
        counts = team.gather(text.counts)
        self.seen: np.ndarray = sum(counts[1:], counts[0])  # Each word's uses in the whole text.
        self._before = sum(counts[: team.rank], np.zeros_like(self.seen))

    def digest(self, words: Sequence[Any]) -> int:
        """A number that tells this text from any other, whatever the order of its lines.

        That of two texts together is the sum of theirs, modulo `DIGESTS`.
        """
        hashes = b"".join(
            blake2b(ascii(str(word)).encode(), digest_size=16).digest() for word in words
        )
        keys = np.zeros((2, len(words) + 1), np.uint64)  # The last are for the end of a line.
        keys[:, :-1] = np.frombuffer(hashes, "<u8").reshape(-1, 2).T
        total, previous = 0, END
        for _, ids in self._text.blocks():
            total += int(keys[0].take(np.r_[previous, ids[:-1]]) @ keys[1].take(ids))
            previous = ids[-1]
        return sum(self.team.gather(total)) % DIGESTS

    def thinned(self, size: int) -> np.ndarray:
        """Quotas for at most `size` uses of the whole text, with fewer of its frequent words."""
        ratios = _THINNING * self.seen.sum() / self.seen.clip(1)
        wanted = self.seen * np.minimum(np.sqrt(ratios) + ratios, 1)
        wanted = np.minimum(wanted * (size / (wanted.sum() or 1)), self.seen)
        return np.diff(np.cumsum(wanted).round().astype(np.int64), prepend=0).clip(0, self.seen)

    def neighbour_counts(self, ranks: np.ndarray, of_ranks: range, neighbours: int) -> np.ndarray:
        """A row for each of these words: how often each of the commonest stands on either side."""
        counts, previous = np.zeros((len(of_ranks), 2, 1 + neighbours), np.float32), END
        for _, ids in self._text.blocks():
            count_neighbours(previous, ids, ranks, of_ranks.start, counts)
            previous = ids[-1]
        return self.total(counts.reshape(len(of_ranks), -1))

    def total(self, own: np.ndarray) -> np.ndarray:
        """The sum of all members' arrays."""
        return reduce(np.add, self.team.gather(own))

    def draw(self, quotas: np.ndarray) -> Iterator[Uses]:
        """This member's jobs, which between all members hold `quotas[word]` uses of each word."""
        return self.team.pool(self._own_uses(quotas))

    def _own_uses(self, quotas: np.ndarray) -> Iterator[Uses]:
        # Rounding the running totals makes the members' parts add up exactly.
        start, stop = (
            uses * quotas // self.seen.clip(1)
            for uses in (self._before, self._before + self._text.counts)
        )
        own = stop - start
        # The text is scanned once for as many words as fit in memory.
        for scanned in _runs(np.flatnonzero(quotas), quotas, self._uses_per_scan):
            positions = self._text.sample(scanned, own[scanned])
            for some in _runs(scanned, quotas, _USES_PER_JOB):
                offsets = np.r_[0, np.cumsum(own[some])]
                taken, positions = positions[: offsets[-1]].copy(), positions[offsets[-1] :]
                yield Uses(some, offsets, taken, partial(self._text.windows, taken))
            del positions  # Before the next scan allocates its own.


def by_word(uses: Uses) -> dict[int, Sample | None]:
    """Each word of a job, with a sample of its uses that have a context, if any."""
    windows = uses.read_windows()
    rows = np.flatnonzero(has_context(windows))
    owners = np.repeat(np.arange(len(uses.words)), np.diff(uses.offsets))[rows]
    windows = windows[rows] if len(rows) < len(windows) else windows
    weights = _burst_weights(owners, uses.positions[rows])
    ends = owners.searchsorted(np.arange(len(uses.words) + 1)).tolist()
    samples = (Sample(windows[a:b], weights[a:b]) if a < b else None for a, b in pairwise(ends))
    return dict(zip(uses.words.tolist(), samples, strict=True))


def has_context(windows: np.ndarray) -> np.ndarray:
    """Which of these uses have a neighbour."""
    return (windows[:, WINDOW_WIDTH // 2 - 1] >= 0) | (windows[:, WINDOW_WIDTH // 2 + 1] >= 0)


def _runs(words: np.ndarray, quotas: np.ndarray, size: int) -> list[np.ndarray]:
    runs = np.cumsum(quotas[words]) // size
    return np.split(words, np.flatnonzero(np.diff(runs)) + 1) if len(words) else []


def _burst_weights(owners: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 for each word, that make each stretch of text count once.

    One article about Stephen Crane would otherwise outweigh every bird and machine.
    """
    stretches = positions // _BURST_TOKENS
    starts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(stretches, prepend=-1))
    lengths, owners = np.diff(starts, append=len(owners)), owners[starts]
    usual_lengths = np.bincount(owners, lengths)[owners] / np.bincount(owners)[owners]
    return (usual_lengths / lengths).astype(np.float32).repeat(lengths)
