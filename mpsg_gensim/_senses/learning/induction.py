"""The default method: senses are learnt after the word vectors, word by word, from their uses."""

import heapq
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.workers import SHORT_JOBS, Workers
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.context.space import Space
from mpsg_gensim._senses.learning.earlier import EarlierSenses
from mpsg_gensim._senses.learning.learner import Learner, Task
from mpsg_gensim._senses.learning.recipe import MAX_USES
from mpsg_gensim._senses.learning.rows import Senses, table_of
from mpsg_gensim._senses.learning.sampling import Sampler, by_word
from mpsg_gensim._senses.network import Network, word_locks
from mpsg_gensim._senses.spool import Spool, Uses
from mpsg_gensim._senses.team import ProcessTeam
from mpsg_gensim._vectors.labels import with_labels

logger = logging.getLogger(__name__)

_MIN_USES_PER_SCAN = 1 << 18

_Found = tuple[int, Senses]
_OnProgress = Callable[[int, int], None]


class Induction:
    """Its part in one call of `train`. It is made before the first epoch, from a draft model."""

    def __init__(self, model: Word2Vec, seed: int, team: ProcessTeam) -> None:
        self._model, self._wv = model, model.wv
        self._network, self._settings = Network.of(model), Settings.of(model)
        self._seed, self._team, self._limits = seed, team, sense_limits(model.wv, self._settings)
        self._wv.fill_labels()  # While the vectors are those that a user may have seen.
        self._earlier = EarlierSenses(model)
        self._is_edited = self._earlier.table.of_all_words("word_edited")

    @property
    def reads_text(self) -> bool:
        """Whether there is anything for `learn` to do."""
        has_senses = len(self._wv.sense_priors) or len(self._earlier.table.priors)
        return bool(has_senses or self._settings.num_senses > 1 or self._limits.max() > 1)

    def learn(self, text: Spool, on_progress: _OnProgress) -> None:
        """Replace the draft's senses and their space, given the text of one epoch."""
        wv, earlier, team, limits = self._wv, self._earlier, self._team, self._limits
        sampler = Sampler(text, team, max(_MIN_USES_PER_SCAN, wv.vectors.size // 16))
        wv.fill_norms(force=True)
        space = earlier.space_for(wv, sampler, self._settings.workers)
        self._weights = earlier.uses / sampler.seen.clip(1)

        # The size of each word's sample, 0 if it is left as it is, and the senses it can end with.
        had, may_split = np.diff(earlier.table.offsets), (limits[:, 1] > 1) & ~self._is_edited
        quotas = np.where(had, word_locks(wv) != 0, may_split) * np.minimum(sampler.seen, MAX_USES)
        room = had + np.clip(quotas // 4 + 1, *limits.T) * (quotas > 0)

        with closing(self._learn_words(space, sampler, quotas, on_progress)) as learnt:
            of_members: Any = [learnt] if team.size == 1 else team.gather(list(learnt))
            senses = heapq.merge(self._kept(quotas), *of_members, key=itemgetter(0))
            table = table_of(senses, room, wv.vector_size, space.width)

        # Labels for those that the text gave none, and what the next update will need.
        table = table._replace(
            labels=team.broadcast(with_labels(table, wv).labels if team.leads else None),
            word_classes=space.classes if space.classes.size else None,
            word_uses=earlier.uses + sampler.seen.astype(np.float32),
            word_edited=earlier.table.word_edited,
        )
        wv.replace_senses(table)
        vars(self._model).update(space.attributes(), _learnt_texts={"digests": earlier.texts})
        examined = np.count_nonzero(quotas)
        logger.info("learnt %i senses, having examined %i words", len(table.priors), examined)

    def _learn_words(
        self, space: Space, sampler: Sampler, quotas: np.ndarray, on_progress: _OnProgress
    ) -> Generator[_Found, None, None]:
        """The senses that this member of the team finds, in word order."""
        _ = self._network.outputs  # Built once, and not by each thread.
        most = int(max(self._limits.max(), np.diff(self._earlier.table.offsets).max()))
        settings, done, total = self._settings, 0, int(quotas.sum())
        new_learner = partial(Learner, self._network, space.tabled(), settings.granularity, most)
        with Workers(settings.workers, new_learner, burst=SHORT_JOBS) as workers:
            for uses, found in workers.map(self._learn_some, sampler.draw(quotas)):
                yield from found
                done = min(done + uses * self._team.size, total)
                on_progress(done, total)

    def _learn_some(self, learner: Learner, uses: Uses) -> tuple[int, list[_Found]]:
        """The number of a job's uses, and the senses of its words."""
        found = []
        for word, sample in by_word(uses).items():
            task = self._task(word)
            if senses := learner.learn(task, sample, self._seed) if sample else task.earlier:
                found.append((word, senses))
        return len(uses.positions), found

    def _task(self, word: int) -> Task:
        space, (fewest, most) = self._earlier.space, self._limits[word].tolist()
        senses = self._earlier.senses(word, self._wv.vectors[word])
        count, weight = len(senses.priors) if senses else 1, float(self._weights[word])
        if self._is_edited[word]:
            return Task(word, count, count, senses, weight or float(bool(space)))
        # Means of passages alone cannot be compared with new usages.
        if count > 1 and weight and (most == 1 or not (space and len(space.projection))):
            return Task(word, count, count, senses, weight)
        return Task(word, fewest, max(most, count) if weight else most, senses, weight)

    def _kept(self, quotas: np.ndarray) -> Iterator[_Found]:
        """The earlier senses of the words that have no quota."""
        if self._earlier.space or self._is_edited.any():
            for word in np.flatnonzero(quotas == 0).tolist():
                if senses := self._earlier.senses(word, self._wv.vectors[word]):
                    yield word, senses
