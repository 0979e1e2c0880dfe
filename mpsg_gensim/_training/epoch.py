"""One pass over the text, in rounds.

Between two rounds no thread is at work, so the team can merge its weights and a checkpoint can be
saved.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.workers import Workers
from mpsg_gensim._corpus.base import Batch
from mpsg_gensim._kernel.loops import Trainer
from mpsg_gensim._senses.spool import Spool
from mpsg_gensim._senses.team import ProcessTeam
from mpsg_gensim._training.checkpoint import Checkpoints
from mpsg_gensim._training.progress import Listeners, Position, Size, Tally

logger = logging.getLogger(__name__)

# Threads that average their copies of the top of the tree learn it only as fast as one of them
# would. So they share it until each has had this many words, by when it moves slowly.
_WARM_UP_WORDS = 100_000
_FIRST_PRIVATE_LEVELS = 5


class Job(NamedTuple):
    """A batch, with all that decides how it is trained. None of it depends on timing."""

    batch: Batch
    number: int
    seed: int
    alpha: float = 0.0
    private_levels: int = 0


@dataclass
class Epoch:
    """What is left of the epoch at `position`, which it advances. `spool` gets its text."""

    model: Word2Vec
    size: Size
    listeners: Listeners
    team: ProcessTeam
    checkpoints: Checkpoints | None
    position: Position
    spool: Spool | None

    def __post_init__(self) -> None:
        self.started = self._logged_at = perf_counter()

    def run(self, batches: Iterable[tuple[int, Batch]], workers: Workers[Trainer]) -> None:
        jobs, position = self._jobs(batches), self.position
        while True:
            own, numbers = self._train(self._next_round(jobs, workers.count), workers)
            reports = self.team.gather((own, numbers))
            for tally, their_numbers in reports:
                position.current = position.current.plus(tally)
                position.batches.update(their_numbers)
            is_over = not any(tally.batches for tally, _ in reports)
            self.team.merge(ends_epoch=is_over)
            if is_over:
                return
            others = (tally for tally, _ in reports if tally is not own)
            self.model.running_training_loss += sum(tally.loss for tally in others)
            if self.checkpoints and self.checkpoints.is_due:
                self.save_checkpoint()

    def save_checkpoint(self) -> None:
        if self.checkpoints and self.team.leads:
            self.checkpoints.save(self.model, self.position)

    def _jobs(self, batches: Iterable[tuple[int, Batch]]) -> Iterator[Job]:
        seeds = np.random.default_rng([self.position.seed, self.position.epoch, self.team.rank])
        for number, batch in batches:
            job = Job(batch, number, int(seeds.integers(2**63)))
            if number not in self.position.batches:
                yield job
            elif self.spool:  # It was trained before the checkpoint.
                self.spool.append(batch.encode())

    def _next_round(self, jobs: Iterator[Job], threads: int) -> Iterator[Job]:
        read, position = Tally(), self.position
        enough = self.team.round_words(position.finished.words + position.current.words)
        # In a team the length of a round affects the result, so there the clock has no say.
        clock = self.checkpoints if self.team.size == 1 else None
        for job in jobs:
            done, total = self.size.measure(so_far := self._so_far(read))
            alpha = self.model._get_next_alpha(min(done / total, 1), position.epoch)
            levels = _private_levels((position.finished.words + so_far.words) // threads)
            yield job._replace(alpha=alpha, private_levels=levels)
            read = read.plus(Tally(1, job.batch.sentences, job.batch.words))
            if read.words >= enough or (clock and clock.is_due):
                return

    def _train(self, jobs: Iterator[Job], workers: Workers[Trainer]) -> tuple[Tally, list[int]]:
        """What the jobs held and, for a checkpoint, their numbers."""
        own, numbers = Tally(), []
        for number, done, ids in workers.map(_train_batch, jobs):
            own = own.plus(done)
            self.model.running_training_loss += done.loss
            self.team.note(ids)
            if self.checkpoints:
                numbers.append(number)
            if self.spool:
                self.spool.append(ids)
            self._report(self._so_far(own))
        return own, numbers

    def _so_far(self, own: Tally) -> Tally:
        """The epoch so far, if every member has come as far in this round as this one."""
        return self.position.current.plus(own, times=self.team.size)

    def _report(self, so_far: Tally) -> None:
        model, epoch, (done, total) = self.model, self.position.epoch, self.size.measure(so_far)
        loss = so_far.loss / max(so_far.trained_words, 1) if model.compute_loss else None
        self.listeners.tell("words", epoch * total + done, model.epochs * total, loss)
        if (now := perf_counter()) - self._logged_at >= self.listeners.report_delay:
            speed, self._logged_at = so_far.trained_words / (now - self.started), now
            line = "EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s"
            logger.info(line, epoch, 100 * done / total, speed)


def _private_levels(words_per_thread: int) -> int:
    """A node one level down meets half the words, so its warm-up is twice as long."""
    warm_ups = int(words_per_thread) // _WARM_UP_WORDS
    return _FIRST_PRIVATE_LEVELS + warm_ups.bit_length() - 1 if warm_ups else 0


def _train_batch(trainer: Trainer, job: Job) -> tuple[int, Tally, np.ndarray]:
    ids = job.batch.encode()
    trained_words, loss = trainer.train(ids, job.alpha, job.seed, job.private_levels)
    read, known_words = (job.batch.sentences, job.batch.words), int(np.count_nonzero(ids >= 0))
    return job.number, Tally(1, *read, trained_words, loss, known_words), ids
