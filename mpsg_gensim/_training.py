"""One call of `train`: its epochs, its callbacks, and the senses that it ends with."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from mpsg_gensim import _arrays, _joint_senses
from mpsg_gensim._corpus import Batch, Corpus
from mpsg_gensim._induction import Induction, architecture
from mpsg_gensim._kernel.train import Trainer
from mpsg_gensim._sense_budget import sense_limits
from mpsg_gensim._spool import Spool
from mpsg_gensim._workers import Workers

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


@dataclass
class Tally:
    """What some batches held."""

    batches: int = 0
    sentences: int = 0
    words: int = 0
    trained_words: int = 0
    loss: float = 0.0

    def add(self, other: "Tally") -> None:
        """Count `other` in."""
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


class Job(NamedTuple):
    """A batch, with all that decides how it is trained."""

    batch: Batch
    alpha: float
    seed: int


@dataclass
class Training:
    """The arguments of `train`, which the model has checked."""

    model: Word2Vec
    corpus: Corpus
    total_examples: int | None
    total_words: int | None
    callbacks: Sequence[Any] = ()
    queue_factor: int = 2
    report_delay: float = 1.0

    def run(self) -> Tally:
        """Train for `model.epochs` epochs."""
        model, total, started = self.model, Tally(), perf_counter()
        seed = new_seed(model)
        model.running_training_loss = 0.0
        _arrays.make_writable(model)
        self._call_back("on_train_begin")
        induction = self._prepare_senses(seed)
        for epoch in range(model.epochs):
            self._call_back("on_epoch_begin")
            last = epoch == model.epochs - 1
            learns_senses = induction and (last or any(map(_watches_epochs, self.callbacks)))
            with Spool(len(model.wv)) if learns_senses else nullcontext() as spool:
                total.add(self._epoch(epoch, seed, spool))
                if induction and spool:
                    self._learn_senses(induction, spool)
            self._call_back("on_epoch_end")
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
            self._learn_senses(Induction(model, new_seed(model)), spool)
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
            induction = Induction(model, seed)
            return induction if induction.is_needed else None
        _joint_senses.add_senses(model.wv, sense_limits(model)[:, 1], np.random.default_rng(seed))
        model._passage_space = None
        return None

    def _epoch(self, epoch: int, seed: int, spool: Spool | None) -> Tally:
        model, tally, started = self.model, Tally(), perf_counter()
        next_report = started + self.report_delay
        jobs = self._jobs(epoch, seed)
        try:
            with Workers(model.workers, trainer_factory(model), self.queue_factor) as workers:
                for done, ids in workers.map(_train_batch, jobs):
                    tally.add(done)
                    model.running_training_loss += done.loss
                    if spool:
                        spool.append(ids)
                    self._tell(self._progress(epoch, tally))
                    if (now := perf_counter()) >= next_report:
                        self._log_progress(epoch, tally, now - started)
                        next_report = now + self.report_delay
            _check_finite(model)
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
            model.wv._forget_norms()
        self._end_epoch(epoch, tally, perf_counter() - started)
        return tally

    def _jobs(self, epoch: int, seed: int) -> Iterator[Job]:
        """A job depends on the text and the seed alone, never on threads or timing."""
        model, read = self.model, Tally()
        seeds = np.random.default_rng([seed, epoch])
        for batch in self.corpus.batches(model.wv.key_to_index, model.batch_words):
            done, total = self._measure(read)
            alpha = model._get_next_alpha(min(done / total, 1), epoch)
            yield Job(batch, alpha, int(seeds.integers(2**63)))
            read.add(Tally(1, batch.sentences, batch.words))

    def _measure(self, tally: Tally) -> tuple[int, int]:
        """How much of an epoch is done, of how much."""
        if self.total_words:
            return tally.words, self.total_words
        return tally.sentences, self.total_examples or 1

    def _progress(self, epoch: int, tally: Tally) -> Progress:
        done, total = self._measure(tally)
        loss = tally.loss / max(tally.trained_words, 1) if self.model.compute_loss else None
        return Progress("words", epoch * total + done, self.model.epochs * total, loss)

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


def _train_batch(trainer: Trainer, job: Job) -> tuple[Tally, np.ndarray]:
    ids = job.batch.encode()
    trained_words, loss = trainer.train(ids, job.alpha, job.seed)
    return Tally(1, job.batch.sentences, job.batch.words, trained_words, loss), ids


def _watches_epochs(callback: Any) -> bool:
    """Whether a callback can see the model between epochs, and so needs senses there."""
    return any(
        getattr(getattr(callback, event), "__func__", None) is not getattr(CallbackAny2Vec, event)
        for event in ("on_epoch_begin", "on_epoch_end")
    )


def _check_finite(model: Word2Vec) -> None:
    layers: Iterable[Any] = (getattr(model, name, None) for name in ("syn1", "syn1neg"))
    for array in (model.wv.vectors, model.wv.sense_vectors, *layers):
        with np.errstate(all="ignore"):
            if array is not None and not np.isfinite(np.einsum("ij,ij->i", array, array)).all():
                raise FloatingPointError
