"""Senses that are learnt after the word vectors, word by word, from a sample of each one's uses."""

import heapq
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.workers import Workers
from mpsg_gensim._kernel.senses import SenseLearner
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.constants import CURRENT
from mpsg_gensim._senses.method import OnProgress, SenseMethod
from mpsg_gensim._senses.network import word_counts, word_locks
from mpsg_gensim._senses.passage_space import MAX_RANK, PassageSpace
from mpsg_gensim._senses.sampling import Sampler, by_word
from mpsg_gensim._senses.spool import Spool, Uses
from mpsg_gensim._vectors.table import SenseTable

logger = logging.getLogger(__name__)

MAX_USES = 1000
_MIN_USES = 32  # Enough for two senses.
_USES_PER_SCAN = 1 << 18


class Senses(NamedTuple):
    """The rows of one word."""

    vectors: np.ndarray
    priors: np.ndarray
    contexts: np.ndarray


class Induction(SenseMethod):
    """Epochs train plain word vectors. It remembers the senses from before they move."""

    trains_senses_in_epochs = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._wv = wv = self._network.wv
        self._limits = sense_limits(wv, self._settings)
        space, table = self.reading["passage_space"], wv.sense_table
        self._earlier_space = PassageSpace(**space) if space else None
        # As offsets from the word's vector, which is about to move.
        self._earlier = table._replace(vectors=table.vectors - wv.vectors[table.owners()])

    @property
    def step(self) -> str:
        return self._network.architecture

    @property
    def reads_text(self) -> bool:
        return bool(len(self._earlier.priors) or self._limits.max() > 1)

    def learn(self, text: Spool, on_progress: OnProgress) -> None:
        wv = self._wv
        wv.norms = None
        wv.fill_norms()
        space = self._team.broadcast(PassageSpace.fit(wv))
        sampler = Sampler(text, self._team, self._seed, max(_USES_PER_SCAN, wv.vectors.size // 16))
        earlier = self._surviving_senses(space, sampler.seen)
        quotas = self._quotas(earlier, sampler.seen)
        kept = [(word, senses) for word, senses in earlier.items() if not quotas[word]]
        learn_words = partial(self._learn_words, seen=sampler.seen, earlier=earlier)
        with Workers(self._settings.workers, self._learner_factory(space)) as workers:
            jobs = workers.map(learn_words, sampler.draw(quotas))
            learnt = self._collect(jobs, int(quotas.sum()), on_progress)
            senses = heapq.merge(kept, *learnt, key=itemgetter(0))
            table = _table_of(senses, self._most_rows(quotas), wv.vectors.shape, len(space.axes))
        wv.replace_senses(table)
        self.reading = {"passage_space": space._asdict(), "constants": vars(CURRENT).copy()}
        examined = np.count_nonzero(quotas)
        logger.info("learnt %i senses, having examined %i words", len(table.priors), examined)

    @staticmethod
    def rows_per_word(settings: Settings) -> float:
        return 0.9  # Most keep one sense, which takes no row.

    @staticmethod
    def context_width(settings: Settings) -> int:
        return min(settings.vector_size, MAX_RANK)

    @staticmethod
    def working_bytes(settings: Settings, vocab_size: int) -> int:
        return 6_000_000 + settings.workers * 2_000_000

    def _collect(
        self, jobs: Iterator[tuple[int, dict[int, Senses]]], total: int, on_progress: OnProgress
    ) -> list[Any]:
        """The senses that each member finds, in word order."""

        def own() -> Iterator[tuple[int, Senses]]:
            done = 0
            for uses, some in jobs:
                yield from some.items()
                done = min(done + uses * self._team.size, total)
                on_progress(done, total)

        return [own()] if self._team.size == 1 else self._team.gather(list(own()))

    def _learner_factory(self, space: PassageSpace) -> Callable[[], SenseLearner]:
        network, layer = self._network, self._network.outputs
        settings: dict[str, Any] = {
            "method": network.architecture,
            "window": network.window,
            "shrink_windows": network.shrink_windows,
            "keep_thresholds": network.keep_thresholds,
            "max_uses": MAX_USES,
            "max_senses": int(max(self._limits.max(), np.diff(self._earlier.offsets).max())),
        }
        return lambda: SenseLearner(space.passages(self._wv, CURRENT), layer, **settings)

    def _most_rows(self, quotas: np.ndarray) -> int:
        """A bound on the rows of the new table: no sense is found in under eight uses."""
        return len(self._earlier.priors) + int(
            np.clip(quotas // 8, *self._limits.T)[quotas > 0].sum()
        )

    def _surviving_senses(self, space: PassageSpace, seen: np.ndarray) -> dict[int, Senses]:
        """The earlier senses. They go if this is the vocabulary's whole text, read once more."""
        wv, table = self._wv, self._earlier
        if not self._earlier_space or not table.contexts.size:
            return {}
        survives = np.diff(table.offsets) > 0
        if np.array_equal(seen, word_counts(wv)):
            survives &= word_locks(wv) == 0
        contexts = space.translate(table.contexts, self._earlier_space)
        senses = {}
        for word in np.flatnonzero(survives).tolist():
            rows = slice(table.offsets[word], table.offsets[word + 1])
            vectors = table.vectors[rows] + wv.vectors[word]
            senses[word] = Senses(vectors, table.priors[rows], contexts[rows])
        return senses

    def _quotas(self, earlier: dict[int, Senses], seen: np.ndarray) -> np.ndarray:
        fewest, most = self._limits.T
        chosen = np.where(fewest > 1, seen > 0, (most > 1) & (seen >= _MIN_USES))
        known = list(earlier)
        chosen[known] = (seen[known] >= _MIN_USES) & (word_locks(self._wv)[known] != 0)
        return chosen * np.minimum(seen, MAX_USES)

    def _learn_words(
        self, learner: SenseLearner, uses: Uses, seen: np.ndarray, earlier: dict[int, Senses]
    ) -> tuple[int, dict[int, Senses]]:
        learnt, counts = {}, word_counts(self._wv)
        for word, windows, weights in by_word(uses):
            if (old := earlier.get(word)) is None:
                fewest, most = self._limits[word]
                found = learner.discover(
                    windows, weights, fewest, most, self._settings.granularity, self._seed
                )
            else:
                # The vocabulary's counts tell how much text came before, if it was updated.
                before = max(counts[word] - seen[word], counts[word] / 2, 1)
                old_uses = (old.priors * (before * len(windows) / seen[word])).astype(np.float32)
                found = learner.revise(
                    windows, weights, old.vectors, old_uses, old.contexts, self._seed
                )
            if found:
                learnt[word] = Senses(*found)
        return len(uses.positions), learnt


def _table_of(
    senses: Iterable[tuple[int, Senses]], room: int, shape: tuple[int, int], rank: int
) -> SenseTable:
    """Collect senses that come in word order. The `room` that stays untouched costs no memory."""
    (num_words, size), rows = shape, 0
    counts = np.zeros(num_words + 1, np.int64)
    columns = [np.empty((room, *width), np.float32) for width in ((size,), (), (rank,))]
    for word, found in senses:
        counts[word + 1] = count = len(found.priors)
        order = np.argsort(-found.priors, kind="stable")
        for column, values in zip(columns, found, strict=True):
            column[rows : rows + count] = values[order]
        rows += count
    return SenseTable(np.cumsum(counts), *(column[:rows] for column in columns))
