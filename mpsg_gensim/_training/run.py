"""One call of `train`: its epochs, its callbacks, and the senses that it ends with."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

from gensim.models import Word2Vec

from mpsg_gensim._base.revision import Revision
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.workers import SHORT_JOBS, Workers
from mpsg_gensim._corpus.base import Batch
from mpsg_gensim._kernel.loops import Trainer
from mpsg_gensim._model.upgrade import upgrade
from mpsg_gensim._senses.joint import JointSenses
from mpsg_gensim._senses.learning.induction import Induction
from mpsg_gensim._senses.network import Network, word_locks
from mpsg_gensim._senses.spool import SHORT_TEXT, Spool
from mpsg_gensim._senses.state import ModelState, make_writable
from mpsg_gensim._senses.team import ProcessTeam
from mpsg_gensim._training.checkpoint import Checkpoints
from mpsg_gensim._training.epoch import Epoch
from mpsg_gensim._training.fingerprint import fingerprint_of
from mpsg_gensim._training.progress import Listeners, Position, Size, Tally

logger = logging.getLogger(__name__)

_Numbered = tuple[int, Batch]
_NO_KNOWN_WORD = "the corpus is empty, or has no word of the model; check its case and tokenizer"


class SensesNotLearntError(OSError):
    """It holds the `model`, which a constructor that raises could not return."""

    def __init__(self, failure: OSError, model: Word2Vec) -> None:
        super().__init__(
            failure.errno,
            f"{failure.strerror}. The word vectors are trained, and are kept as this error's "
            "`model`: MultiPrototypeWord2Vec.from_word2vec(model, corpus) adds the senses",
        )
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        return OSError, self.args


@dataclass
class Training:
    """The checked arguments of `train`.

    It calls the hooks that gensim's own `train` calls. Callbacks may change the model between
    epochs. The sense method holds a draft of the model, and so acts only within `_revision`.
    """

    model: Word2Vec
    corpus: Any  # A `Corpus`, or a rank's share of one.
    size: Size
    listeners: Listeners
    queue_factor: int = 2
    checkpoints: Checkpoints | None = None
    team: ProcessTeam = field(default_factory=ProcessTeam)

    def __post_init__(self) -> None:
        self._revision = Revision(self.model)
        self._induction: Induction | None = None
        self._joint: JointSenses | None = None

    def run(self) -> Tally:
        """Train for `model.epochs` epochs, or for what a checkpoint has left of them."""
        model, started = self.model, perf_counter()
        position = self._begin()
        try:
            model._in_training = True  # No edits now: the method holds the senses.
            self._run_epochs(position)
        finally:
            vars(model).pop("_in_training", None)
        total, elapsed = position.finished, perf_counter() - started
        if total.known_words and not total.trained_words:
            logger.warning("nothing was trained: sub-sampling dropped every word; set sample=0")
        model.total_train_time += elapsed
        model.train_count += 1
        model._log_train_end(total.words, total.trained_words, elapsed, total.batches)
        model._clear_post_train()
        self.listeners.announce("on_train_end", model)
        return total

    def run_for_senses(self) -> None:
        """Read the corpus once and learn senses, leaving everything else as it is."""
        words = 0
        self.listeners.announce("on_train_begin", self.model)
        with Spool(len(self.model.wv)) as spool:
            for _, batch in self._batches():
                spool.append(batch.encode())
                if spool.failure:
                    break
                words += batch.words
                self.listeners.tell("words", words, max(self.size.words or 0, words))
            with self._revision as draft:
                induction = Induction(draft, self._new_seed(), self.team)
            if failure := self._learn_senses(induction, spool):
                raise failure
            if not spool.counts.any():
                raise ValueError(_NO_KNOWN_WORD)
        self.listeners.announce("on_train_end", self.model)

    def _begin(self) -> Position:
        """Bring every member to the start, or to where the checkpoint was saved."""
        model, team, saved = self.model, self.team, None
        if self.checkpoints:
            fingerprint = fingerprint_of(model, self._batches(), self.size, team)
            saved = team.broadcast(self.checkpoints.find(fingerprint) if team.leads else None)
        seed = team.broadcast(self._new_seed())
        position = saved or Position(seed)
        model.running_training_loss = 0.0
        make_writable(model)
        self.listeners.announce("on_train_begin", model)
        with self._revision as draft:
            if (e_step := draft.e_step) == "passage":
                self._induction = Induction(draft, position.seed, team)
                self._step = Network.of(draft).architecture
            else:
                self._joint, self._step = JointSenses(draft, position.seed), e_step
            state = ModelState.of(draft)
            if saved and self.checkpoints and team.leads:
                state = self.checkpoints.restore(state.weights)
            team.leaders_state(state).give_to(draft)
            upgrade(draft)  # A checkpoint may be from an earlier release.
        return position

    def _run_epochs(self, position: Position) -> None:
        model, listeners, team, induction = self.model, self.listeners, self.team, self._induction
        is_watched = any(team.gather(listeners.watch_epochs))
        kept: list[_Numbered] = []
        may_keep = self.corpus.is_steady and (self.size.words or 0) <= SHORT_TEXT
        for number in range(first := position.epoch, model.epochs):
            listeners.announce("on_epoch_begin", model)
            is_due = is_watched or number == model.epochs - 1
            learns_senses = is_due and induction and induction.reads_text
            with Spool(len(model.wv)) if learns_senses else nullcontext() as spool:
                epoch = Epoch(model, self.size, listeners, team, self.checkpoints, position, spool)
                batches: Iterable[_Numbered] = kept or self._batches()
                if may_keep and number == first and not is_due:
                    batches = _keeping(batches, kept)
                self._train_epoch(epoch, batches)
                if is_due:  # Senses need the room.
                    kept.clear()
                self._check_text_was_of_use(number, position.current)
                if spool:  # Learning the senses takes a while.
                    epoch.save_checkpoint()
                self._end_epoch(number, position.current, perf_counter() - epoch.started)
                failure = self._learn_senses(induction, spool) if induction and spool else None
                if failure and number == model.epochs - 1:
                    raise SensesNotLearntError(failure, model)
            listeners.announce("on_epoch_end", model)
            position.finish_epoch()
            epoch.save_checkpoint()

    def _train_epoch(self, epoch: Epoch, batches: Iterable[_Numbered]) -> None:
        model, settings = self.model, Settings.of(self.model)
        self.team.begin_epoch(ModelState.of(model), with_senses=bool(self._joint))
        new_trainer = trainer_factory(Network.of(model), settings, self._step)
        try:
            with Workers(settings.workers, new_trainer, self.queue_factor, SHORT_JOBS) as workers:
                epoch.run(batches, workers)
            if not ModelState.of(model).is_finite():
                raise FloatingPointError
        except FloatingPointError:
            raise FloatingPointError(
                f"training diverged in epoch {epoch.position.epoch + 1}: some vectors are NaN or "
                f"infinite. Start again with a smaller alpha than {model.alpha} (0.025 is usual), "
                "and check any vectors that were set by hand"
            ) from None
        finally:  # After Ctrl-C too, the model answers queries and can be saved.
            with self._revision as draft:
                if self._joint:
                    self._joint.end_epoch()
                draft.wv.norms = None

    def _check_text_was_of_use(self, epoch: int, tally: Tally) -> None:
        """A stream of updates may hold a useless text, but the first text must teach something."""
        if tally.known_words or tally.trained_words:  # An old checkpoint has only the second.
            return
        if not any(layer.any() for layer in Network.of(self.model).layers.values()):
            raise ValueError(f"nothing was trained: {_NO_KNOWN_WORD}")
        logger.warning("EPOCH %i: nothing was trained: %s", epoch, _NO_KNOWN_WORD)

    def _learn_senses(self, induction: Induction, spool: Spool) -> OSError | None:
        """Learn them, unless some member could not keep its text; then return why."""
        spool.finish()
        if failure := next(filter(None, self.team.gather(spool.failure)), None):
            return failure
        with self._revision:
            induction.learn(spool, partial(self.listeners.tell, "senses"))
        return None

    def _end_epoch(self, epoch: int, tally: Tally, elapsed: float) -> None:
        if self.model.compute_loss:
            self.model.loss_history.append(tally.loss)
        read = tally.sentences, self.size.sentences, tally.words, self.size.words
        self.model._log_epoch_end(epoch, *read, tally.trained_words, elapsed, False)

    def _new_seed(self) -> int:
        return int.from_bytes(self.model.random.bytes(7), "little")

    def _batches(self) -> Iterator[_Numbered]:
        return self.corpus.numbered(self.model.wv.key_to_index, self.model.batch_words)


def _keeping(batches: Iterable[_Numbered], kept: list[_Numbered]) -> Iterator[_Numbered]:
    """The batches, which are left in `kept`, looked up, unless the text proves to be long."""
    words = 0
    for number, batch in batches:
        if (words := words + batch.words) > SHORT_TEXT:
            kept.clear()
        else:
            batch = batch._replace(encode=batch.encode().view)
            kept.append((number, batch))
        yield number, batch


def trainer_factory(network: Network, settings: Settings, step: str) -> Callable[[], Trainer]:
    """A function that makes a thread's `Trainer` for the network's arrays."""
    return partial(
        Trainer,
        network.inputs(),
        network.outputs,
        method=step,
        window=settings.window,
        shrink_windows=settings.shrink_windows,
        keep_thresholds=network.keep_thresholds,
        locks=word_locks(network.wv),
        wants_loss=settings.compute_loss,
        workers=settings.workers,
        prior_rate=settings.prior_rate,
    )
