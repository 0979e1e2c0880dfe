"""The team of several ranks: what they send each other, and when."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np

from mpsg_gensim._base.units import blocks
from mpsg_gensim._senses.spool import Uses
from mpsg_gensim._senses.state import ModelState
from mpsg_gensim._senses.team import ProcessTeam
from mpsg_gensim._vectors.table import SenseTable
from mpsg_gensim.distributed._merge import Rows, merge_changes, merge_priors
from mpsg_gensim.distributed._ranks import Ranks

logger = logging.getLogger(__name__)

# Ranks that start from random vectors soon go separate ways, so the first rounds are shorter: at
# most this share of all the words before them, or one rank's share if that is more.
_WARM_UP = 0.25
_ROWS_PER_MESSAGE = 1 << 16
_POSITIONS_PER_RANK = 1 << 48


def rounds_per_epoch(ranks: int) -> int:
    """The more ranks, the more of a round's text each one misses, so the more often they meet.

    An exchange costs at most the size of the model, so its share of the time falls as text grows.
    """
    return min(3 * max(ranks - 1, 1), 20)


class Cluster(ProcessTeam):
    """Every rank has the whole model, and trains it on its own share of the text."""

    def __init__(self, ranks: Ranks, corpus_words: int) -> None:
        self._ranks, self.rank, self.size = ranks, ranks.rank, ranks.size
        self._longest_round = corpus_words / rounds_per_epoch(ranks.size)
        self._replicas: list[_Replica] = []
        self._priors: _Priors | None = None

    def gather(self, value: Any) -> list[Any]:
        return self._ranks.gather(value)

    def leaders_state(self, own: ModelState) -> ModelState:
        for array in own.weights.values():
            for block in blocks(array, _ROWS_PER_MESSAGE):
                array[block] = self.broadcast(array[block])
        return replace(self.broadcast(replace(own, weights={})), weights=own.weights)

    def begin_epoch(self, state: ModelState, with_senses: bool) -> None:
        self._replicas = [_Replica(array) for array in state.weights.values()]
        if with_senses:
            self._replicas.append(_Replica(state.senses.vectors))
            self._priors = _Priors(state.senses)

    def round_words(self, words_so_far: int) -> float:
        warm_up = max(_WARM_UP, 1 / self.size) * words_so_far
        return min(self._longest_round, warm_up) / self.size

    def note(self, ids: np.ndarray) -> None:
        if self._priors:
            self._priors.note(ids)

    def merge(self, *, ends_epoch: bool) -> None:
        started = perf_counter()
        sent = sum(replica.merge(self._ranks, exact=ends_epoch) for replica in self._replicas)
        if self._priors:
            sent += self._priors.merge(self._ranks)
        if ends_epoch:
            self._replicas = []
        else:
            logger.debug("exchange: sent %i bytes in %.3f s", sent, perf_counter() - started)

    def pool(self, samples: Iterator[Uses]) -> Iterator[Uses]:
        sent = 0
        while jobs := list(islice(samples, self.size)):
            parts: list[Any] = [
                (job.offsets, job.positions + self.rank * _POSITIONS_PER_RANK, job.read_windows())
                for job in jobs
            ]
            for rank, part in enumerate(parts):
                sent += sum(array.nbytes for array in part) * (rank != self.rank)
            parts = self._ranks.swap(parts + [None] * (self.size - len(jobs)))
            if self.rank < len(jobs):
                yield _joined(jobs[self.rank].words, parts)
        logger.debug("senses: sent %i bytes", sent)


class _Replica:
    """This rank's copy of an array, and the values that all ranks last agreed on."""

    def __init__(self, array: np.ndarray) -> None:
        self._array, self._agreed = array, array.copy()

    def merge(self, ranks: Ranks, *, exact: bool) -> int:
        """Agree on the rows that changed anywhere. Returns the bytes sent.

        Each row is merged by one rank, so all get the same bits, and the traffic of a rank hardly
        grows with their number.
        """
        changed = self._changed_rows(exact)
        with np.errstate(all="ignore"):  # Training reports divergence, with the remedy.
            changes = [self._changes(changed[changed % ranks.size == r]) for r in range(ranks.size)]
            merged = merge_changes(ranks.swap(changes))
            for block in blocks(merged.indices):
                merged.values[block] += self._agreed.take(merged.indices[block], axis=0)
        for indices, values in ranks.gather(merged):
            for block in blocks(indices):
                self._array[indices[block]] = self._agreed[indices[block]] = values[block]
        del changes[ranks.rank]
        return sum(rows.nbytes for rows in changes) + (ranks.size - 1) * merged.nbytes

    def _changed_rows(self, exact: bool) -> np.ndarray:
        array, agreed = self._array, self._agreed
        if not exact:  # A step moves a whole row. One too small to show here can wait.
            return np.flatnonzero(array[:, 0] != agreed[:, 0])
        differs = np.zeros(len(array), bool)
        for block in blocks(array):
            differs[block] = (array[block] != agreed[block]).any(axis=1)
        return np.flatnonzero(differs)

    def _changes(self, indices: np.ndarray) -> Rows:
        values = self._array.take(indices, axis=0)
        for block in blocks(indices):
            values[block] -= self._agreed.take(indices[block], axis=0)
        return Rows(indices, values)


class _Priors:
    """The priors of senses that are trained from the start, each a running mean of posteriors."""

    def __init__(self, senses: SenseTable) -> None:
        self._priors, self._owners = senses.priors, senses.owners()
        self._uses = np.zeros(len(senses.offsets) - 1, np.int64)

    def note(self, ids: np.ndarray) -> None:
        np.add.at(self._uses, ids[ids >= 0], 1)

    def merge(self, ranks: Ranks) -> int:
        """Sum how often each rank has met each sense in this round. Returns the bytes sent."""
        counts = self._uses[self._owners] * self._priors
        merge_priors(self._priors, ranks.gather(counts), self._owners)
        self._uses[:] = 0
        return (ranks.size - 1) * counts.nbytes


def _joined(words: np.ndarray, parts: Sequence[tuple[np.ndarray, ...]]) -> Uses:
    """One sample of `words`, from each rank's offsets, positions and windows."""
    offsets, positions, windows = zip(*parts, strict=True)
    word_of_use = np.concatenate([np.repeat(words, np.diff(own)) for own in offsets])
    order = np.argsort(word_of_use, kind="stable")
    sample = np.sum(offsets, axis=0), np.concatenate(positions)[order]
    return Uses(words, *sample, lambda: np.concatenate(windows)[order])
