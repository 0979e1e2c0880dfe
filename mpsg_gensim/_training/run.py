"""One call of `train`: its epochs, its callbacks, and the senses that it ends with."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from mpsg_gensim._base.workers import Workers
from mpsg_gensim._corpus.corpus import Batch
from mpsg_gensim._kernel.train import Trainer
from mpsg_gensim._senses import arrays as _arrays
from mpsg_gensim._senses import joint as _joint_senses
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.induction import Induction, architecture
from mpsg_gensim._senses.spool import Spool
from mpsg_gensim._senses.team import Team
from mpsg_gensim._training.checkpoint import Checkpoints
from mpsg_gensim._training.fingerprint import Fingerprint
from mpsg_gensim._training.position import Position, Tally

logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    """What a callback's `_on_progress` hears, if it has one.

    In the "words" stage `done` and `total` count raw words over all epochs (sentences, if only
    their number is known); in the "senses" stage they count sampled uses.
    """

    stage: str
    done: int
    total: int
    loss_per_word: float | None = None


class Job(NamedTuple):
    """A batch, with all that decides how it is trained."""

    batch: Batch
    number: int
    seed: int
    alpha: float = 0.0


@dataclass
class Training:
    """The arguments of `train`, which the model has checked.

    An epoch is made of rounds. Between two, no thread is at work, so the team can merge its
    weights and a checkpoint can be saved.
    """

    model: Word2Vec
    corpus: Any  # Whatever `team.batches` takes: for one process, a `Corpus`.
    total_examples: int | None
    total_words: int | None
    callbacks: Sequence[Any] = ()
    queue_factor: int = 2
    report_delay: float = 1.0
    checkpoints: Checkpoints | None = None
    team: Team = field(default_factory=Team)
    _next_report: float = field(default=0.0, init=False)

    def run(self) -> Tally:
        """Train for `model.epochs` epochs, or for what a checkpoint has left of them."""
        model, started = self.model, perf_counter()
        saved = self._find_checkpoint()
        seed = self.team.broadcast(new_seed(model))
        position = saved or Position(seed)
        model.running_training_loss = 0.0
        _arrays.make_writable(model)
        self._call_back("on_train_begin")
        induction = self._prepare_senses(position.seed)
        if saved and self.checkpoints and self.team.leads:
            self.checkpoints.restore(model)
        self.team.start_from_leader(model)
        is_watched = any(self.team.gather(any(map(_watches_epochs, self.callbacks))))
        for epoch in range(position.epoch, model.epochs):
            self._call_back("on_epoch_begin")
            learns_senses = induction and (is_watched or epoch == model.epochs - 1)
            with Spool(len(model.wv)) if learns_senses else nullcontext() as spool:
                self._epoch(position, spool)
                if induction and spool:
                    self._learn_senses(induction, spool)
            self._call_back("on_epoch_end")
            position.finish_epoch()
            self._save_checkpoint(position)
        total = position.finished
        elapsed = perf_counter() - started
        model.total_train_time += elapsed
        model.train_count += 1
        model._log_train_end(total.words, total.trained_words, elapsed, total.batches)
        model._clear_post_train()
        self._call_back("on_train_end")
        return total

    def run_for_senses(self) -> None:
        """Read the corpus once and learn senses, leaving everything else as it is."""
        model, tally = self.model, Tally()
        self._call_back("on_train_begin")
        with Spool(len(model.wv)) as spool:
            for batch in self.corpus.batches(model.wv.key_to_index, model.batch_words):
                spool.append(batch.encode())
                tally.add(Tally(1, batch.sentences, batch.words))
                self._tell(Progress("words", tally.words, max(self.total_words or 0, tally.words)))
            self._learn_senses(Induction(model, new_seed(model), self.team), spool)
            if not spool.counts.any():
                raise ValueError(
                    "the corpus is empty, or has no word of the model; check its case and tokenizer"
                )
        self._call_back("on_train_end")

    def _learn_senses(self, induction: Induction, spool: Spool) -> None:
        """Learn senses from the text that has been spooled."""
        spool.finish()
        induction.learn(spool, lambda done, total: self._tell(Progress("senses", done, total)))

    def _prepare_senses(self, seed: int) -> Induction | None:
        model = self.model
        if model.e_step == "passage":
            induction = Induction(model, seed, self.team)
            return induction if induction.is_needed else None
        _joint_senses.add_senses(model.wv, sense_limits(model)[:, 1], np.random.default_rng(seed))
        model._passage_space = None
        return None

    def _find_checkpoint(self) -> Position | None:
        if not self.checkpoints:
            return None
        totals = {"total_examples": self.total_examples, "total_words": self.total_words}
        fingerprint = Fingerprint.take(self.model, self.corpus, totals, self.team)
        return self.team.broadcast(self.checkpoints.find(fingerprint) if self.team.leads else None)

    def _save_checkpoint(self, position: Position) -> None:
        # A good checkpoint must not give way to that of a model that has diverged.
        if self.checkpoints and self.team.leads and _is_finite(self.model):
            self.checkpoints.save(self.model, position)

    def _epoch(self, position: Position, spool: Spool | None) -> None:
        model, epoch, started = self.model, position.epoch, perf_counter()
        self._next_report = started + self.report_delay
        self.team.begin_epoch(model)
        jobs = self._jobs(position, spool)
        try:
            with Workers(model.workers, trainer_factory(model), self.queue_factor) as workers:
                while self._round(workers, jobs, position, spool, started):
                    if self.checkpoints and self.checkpoints.is_due:
                        self._save_checkpoint(position)
            if not _is_finite(model):
                raise FloatingPointError
            if spool:  # Learning the senses takes a while.
                self._save_checkpoint(position)
        except FloatingPointError:
            raise FloatingPointError(
                f"training diverged in epoch {epoch + 1}: some vectors are NaN or infinite. Start "
                f"again with a smaller alpha than {model.alpha} (0.025 is usual), and check any "
                "vectors that were set by hand"
            ) from None
        finally:  # After Ctrl-C too, the model answers queries and can be saved.
            if model.e_step != "passage":
                with np.errstate(invalid="ignore", over="ignore"):
                    _joint_senses.settle(model.wv)
            model.wv.norms = None
        self._end_epoch(epoch, position.current, perf_counter() - started)

    def _round(
        self,
        workers: Workers[Trainer],
        jobs: Iterator[Job],
        position: Position,
        spool: Spool | None,
        epoch_started: float,
    ) -> bool:
        """Train some jobs and merge the result. Returns whether any member had a job left."""
        model, tally, numbers = self.model, Tally(), []
        for number, done, ids in workers.map(_train_batch, self._take_round(jobs, position)):
            tally.add(done)
            model.running_training_loss += done.loss
            self.team.note(ids)
            if self.checkpoints:
                numbers.append(number)
            if spool:
                spool.append(ids)
            self._report(position.epoch, self._estimate(position, tally), epoch_started)

        reports = self.team.gather((tally, numbers))
        for their_tally, their_numbers in reports:
            position.current.add(their_tally)
            position.batches.update(their_numbers)
            if their_tally is not tally:
                model.running_training_loss += their_tally.loss
        had_jobs = any(their_tally.batches for their_tally, _ in reports)
        self.team.merge(ends_epoch=not had_jobs)
        return had_jobs

    def _jobs(self, position: Position, spool: Spool | None) -> Iterator[Job]:
        """What is left of the epoch. A job depends on the text and the seed, never on timing."""
        seeds = np.random.default_rng([position.seed, position.epoch, self.team.rank])
        for number, batch in self.team.batches(self.corpus, self.model):
            job = Job(batch, number, int(seeds.integers(2**63)))
            if number not in position.batches:
                yield job
            elif spool:
                spool.append(batch.encode())

    def _take_round(self, jobs: Iterator[Job], position: Position) -> Iterator[Job]:
        """The next round's jobs, with their learning rates."""
        read = Tally()
        enough = self.team.round_words(position.finished.words + position.current.words)
        # In a team the length of a round affects the result, so there the clock has no say.
        clock = self.checkpoints if self.team.size == 1 else None
        for job in jobs:
            done, total = self._measure(self._estimate(position, read))
            alpha = self.model._get_next_alpha(min(done / total, 1), position.epoch)
            yield job._replace(alpha=alpha)
            read.add(Tally(1, job.batch.sentences, job.batch.words))
            if read.words >= enough or (clock and clock.is_due):
                return

    def _estimate(self, position: Position, own: Tally) -> Tally:
        """The epoch so far, if every member has come as far in this round as this one."""
        before = vars(position.current)
        return Tally(**{name: before[name] + self.team.size * x for name, x in vars(own).items()})

    def _measure(self, tally: Tally) -> tuple[int, int]:
        """How much of an epoch is done, of how much."""
        if self.total_words:
            return tally.words, self.total_words
        return tally.sentences, self.total_examples or 1

    def _report(self, epoch: int, tally: Tally, epoch_started: float) -> None:
        done, total = self._measure(tally)
        loss = tally.loss / max(tally.trained_words, 1) if self.model.compute_loss else None
        self._tell(Progress("words", epoch * total + done, self.model.epochs * total, loss))
        if (now := perf_counter()) >= self._next_report:
            self._log_progress(epoch, tally, now - epoch_started)
            self._next_report = now + self.report_delay

    def _log_progress(self, epoch: int, tally: Tally, elapsed: float) -> None:
        done, total = self._measure(tally)
        logger.info(
            "EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s",
            epoch,
            100 * done / total,
            tally.trained_words / elapsed,
        )

    def _end_epoch(self, epoch: int, tally: Tally, elapsed: float) -> None:
        model = self.model
        if not tally.words:
            logger.warning("EPOCH %i: the corpus was empty, so nothing was trained", epoch)
        if model.compute_loss:
            model.loss_history.append(tally.loss)
        model._log_epoch_end(
            epoch,
            tally.sentences,
            self.total_examples,
            tally.words,
            self.total_words,
            tally.trained_words,
            elapsed,
            is_corpus_file_mode=False,
        )

    def _call_back(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self.model)

    def _tell(self, progress: Progress) -> None:
        for callback in self.callbacks:
            if listen := getattr(callback, "_on_progress", None):
                listen(progress)


def new_seed(model: Word2Vec) -> int:
    """The seed of one call, drawn from the model's own generator."""
    return int.from_bytes(model.random.bytes(7), "little")


def trainer_factory(model: Word2Vec) -> Any:
    """A function that makes a thread's `Trainer` for the model's arrays as they are now."""
    arrays = _arrays.input_vectors(model.wv), _arrays.output_layer(model)
    settings = {
        "method": architecture(model) if model.e_step == "passage" else model.e_step,
        "window": model.window,
        "shrink_windows": model.shrink_windows,
        "keep_thresholds": _arrays.keep_thresholds(model),
        "locks": _arrays.word_locks(model.wv),
        "wants_loss": model.compute_loss,
        "workers": model.workers,
    }
    return lambda: Trainer(*arrays, **settings)


def _train_batch(trainer: Trainer, job: Job) -> tuple[int, Tally, np.ndarray]:
    ids = job.batch.encode()
    trained_words, loss = trainer.train(ids, job.alpha, job.seed)
    return job.number, Tally(1, job.batch.sentences, job.batch.words, trained_words, loss), ids


def _watches_epochs(callback: Any) -> bool:
    """Whether a callback can see the model between epochs, and so needs senses there."""
    return any(
        getattr(getattr(callback, event), "__func__", None) is not getattr(CallbackAny2Vec, event)
        for event in ("on_epoch_begin", "on_epoch_end")
    )


def _is_finite(model: Word2Vec) -> bool:
    layers: Iterable[Any] = (getattr(model, name, None) for name in ("syn1", "syn1neg"))
    for array in (model.wv.vectors, model.wv.sense_vectors, *layers):
        with np.errstate(all="ignore"):
            if array is not None and not np.isfinite(np.einsum("ij,ij->i", array, array)).all():
                return False
    return True
