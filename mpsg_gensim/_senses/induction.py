"""Senses that are learnt after the word vectors, word by word, from a sample of each one's uses."""

import heapq
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.workers import Workers
from mpsg_gensim._kernel.senses import SenseLearner
from mpsg_gensim._senses.arrays import keep_thresholds, output_layer, word_counts, word_locks
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.passage_space import PassageSpace
from mpsg_gensim._senses.spool import Spool, Uses
from mpsg_gensim._senses.team import Team
from mpsg_gensim._vectors.table import SenseTable

logger = logging.getLogger(__name__)

MAX_USES = 1000
_MIN_USES = 32  # Enough for two senses.
_BURST_TOKENS = 4000
_USES_PER_JOB = 3000
_USES_PER_SCAN = 1 << 18


class Senses(NamedTuple):
    """The rows of one word."""

    vectors: np.ndarray
    priors: np.ndarray
    contexts: np.ndarray


class Induction:
    """Made before training starts, so that it knows the senses from earlier text."""

    def __init__(self, model: Word2Vec, seed: int, team: Team) -> None:
        self._model, self._seed, self._team = model, seed, team
        self._limits = sense_limits(model)
        self._earlier_space = model._passage_space and PassageSpace(**model._passage_space)
        table = model.wv.sense_table
        # As offsets from the word's vector, which is about to move.
        self._earlier = table._replace(vectors=table.vectors - model.wv.vectors[table.owners()])

    @property
    def is_needed(self) -> bool:
        """Whether any word has senses or may get them."""
        return bool(len(self._earlier.priors) or self._limits.max() > 1)

    def learn(self, spool: Spool, on_progress: Callable[[int, int], None]) -> None:
        """Replace the model's senses, given the text of one epoch. All or nothing."""
        model, wv = self._model, self._model.wv
        wv.norms = None
        wv.fill_norms()
        space = self._team.broadcast(PassageSpace.fit(wv))
        seen, own_quotas = self._share_quotas(spool)
        earlier = self._surviving_senses(space, seen)
        words = self._words_to_learn(earlier, seen)
        quotas = np.minimum(seen, MAX_USES)
        samples = self._team.pool(self._samples(spool, words, quotas, own_quotas))

        def learn_some(learner: SenseLearner, uses: Uses) -> tuple[int, dict[int, Senses]]:
            return len(uses.positions), self._learn_words(learner, uses, seen, earlier)

        def in_word_order(workers: Workers[SenseLearner]) -> Iterator[tuple[int, Senses]]:
            done, total = 0, int(quotas[words].sum())
            for count, some in workers.map(learn_some, samples):
                yield from some.items()
                done = min(done + count * self._team.size, total)
                on_progress(done, total)

        revised = set(earlier).intersection(words.tolist())
        kept = [(word, senses) for word, senses in earlier.items() if word not in revised]
        with Workers(model.workers, self._learner_factory(space)) as workers:
            parts: list[Any] = [in_word_order(workers)]
            if self._team.size > 1:
                parts = self._team.gather(list(parts[0]))
            senses = heapq.merge(kept, *parts, key=itemgetter(0))
            room = self._most_rows(words, quotas)
            table = _table_of(senses, room, wv.vectors.shape, len(space.axes))
        wv.replace_senses(table)
        model._passage_space = space._asdict()
        logger.info("learnt %i senses, having examined %i words", len(table.priors), len(words))

    def _learner_factory(self, space: PassageSpace) -> Callable[[], SenseLearner]:
        model, layer = self._model, output_layer(self._model)
        settings: dict[str, Any] = {
            "method": architecture(model),
            "window": model.window,
            "shrink_windows": model.shrink_windows,
            "keep_thresholds": keep_thresholds(model),
            "max_uses": MAX_USES,
            "max_senses": int(max(self._limits.max(), np.diff(self._earlier.offsets).max())),
        }
        return lambda: SenseLearner(space.passages(model.wv), layer, **settings)

    def _most_rows(self, words: np.ndarray, quotas: np.ndarray) -> int:
        """A bound on the rows of the new table: no sense is found in under eight uses."""
        fewest, most = self._limits[words].T
        return len(self._earlier.priors) + int(np.clip(quotas[words] // 8, fewest, most).sum())

    def _share_quotas(self, spool: Spool) -> tuple[np.ndarray, np.ndarray]:
        """Each word's uses in the whole text, and how many of its sample this process draws."""
        counts = self._team.gather(spool.counts)
        seen = sum(counts[1:], counts[0])
        before = sum(counts[: self._team.rank], np.zeros_like(seen))
        # Rounding the running totals makes the parts add up exactly.
        start, stop = (
            uses * np.minimum(seen, MAX_USES) // seen.clip(1)
            for uses in (before, before + spool.counts)
        )
        return seen, stop - start

    def _surviving_senses(self, space: PassageSpace, seen: np.ndarray) -> dict[int, Senses]:
        """The earlier senses. They go if this is the vocabulary's whole text, read once more."""
        wv, table = self._model.wv, self._earlier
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

    def _words_to_learn(self, earlier: dict[int, Senses], seen: np.ndarray) -> np.ndarray:
        fewest, most = self._limits.T
        chosen = np.where(fewest > 1, seen > 0, (most > 1) & (seen >= _MIN_USES))
        known = list(earlier)
        chosen[known] = (seen[known] >= _MIN_USES) & (word_locks(self._model.wv)[known] != 0)
        return np.flatnonzero(chosen)

    def _samples(
        self, spool: Spool, words: np.ndarray, quotas: np.ndarray, own_quotas: np.ndarray
    ) -> Iterator[Uses]:
        """Jobs for the workers. The text is scanned once for as many words as fit in memory."""
        uses_per_scan = max(_USES_PER_SCAN, self._model.wv.vectors.size // 16)
        for scanned in _runs(words, quotas, uses_per_scan):
            positions = spool.sample(scanned, own_quotas[scanned], self._seed)
            for some in _runs(scanned, quotas, _USES_PER_JOB):
                offsets = np.r_[0, np.cumsum(own_quotas[some])]
                taken, positions = positions[: offsets[-1]].copy(), positions[offsets[-1] :]
                yield Uses(some, offsets, taken, partial(spool.windows, taken))
            del positions  # Before the next scan allocates its own.

    def _learn_words(
        self, learner: SenseLearner, uses: Uses, seen: np.ndarray, earlier: dict[int, Senses]
    ) -> dict[int, Senses]:
        windows, learnt = uses.read_windows(), {}
        counts = word_counts(self._model.wv)
        for word, start, stop in zip(
            uses.words.tolist(), uses.offsets, uses.offsets[1:], strict=False
        ):
            sample = windows[start:stop], _burst_weights(uses.positions[start:stop])
            if (old := earlier.get(word)) is None:
                fewest, most = self._limits[word]
                found = learner.discover(*sample, fewest, most, self._model.granularity, self._seed)
            else:
                # The vocabulary's counts tell how much text came before, if it was updated.
                before = max(counts[word] - seen[word], counts[word] / 2, 1)
                old_uses = (old.priors * (before * (stop - start) / seen[word])).astype(np.float32)
                found = learner.revise(*sample, old.vectors, old_uses, old.contexts, self._seed)
            if found:
                learnt[word] = Senses(*found)
        return learnt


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


def architecture(model: Word2Vec) -> str:
    """The kernel's name for how the model's word vectors are trained."""
    return "skip-gram" if model.sg else "cbow-mean" if model.cbow_mean else "cbow-sum"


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
