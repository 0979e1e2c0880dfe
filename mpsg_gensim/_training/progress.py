"""How far a call of `train` has come, and the callbacks that hear of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from mpsg_gensim._base.checks import real_number


class Tally(NamedTuple):
    """What some batches held."""

    batches: int = 0
    sentences: int = 0
    words: int = 0
    trained_words: int = 0
    loss: float = 0.0
    known_words: int = 0

    def plus(self, other: "Tally", times: int = 1) -> "Tally":
        return Tally._make(ours + times * theirs for ours, theirs in zip(self, other, strict=True))


class Size(NamedTuple):
    """That of the corpus, as far as it is known. It `is_counted` if both are the model's own."""

    sentences: int | None
    words: int | None
    is_counted: bool = False

    @classmethod
    def given(cls, model: Word2Vec, sentences: Any, words: Any) -> "Size":
        """The learning rate falls with the share that is done, so one total must be known."""
        for name, total in (("total_examples", sentences), ("total_words", words)):
            if total is not None:
                real_number(name, total, 0)
        if not (sentences or words):
            raise ValueError(
                "total_examples or total_words must be above 0; pass the size of this corpus, such "
                "as total_examples=len(sentences), or model.corpus_count after build_vocab on it"
            )
        counted = model.corpus_count, model.corpus_total_words
        return cls(sentences, words, (sentences, words) == counted)

    def measure(self, tally: Tally) -> tuple[int, int]:
        """How much of an epoch `tally` is, of how much.

        As in gensim, sentences rule if both are given. But where the two are known to agree, words
        are the better measure: they do not depend on blank lines, or on how a long one was cut.
        """
        if self.words and (self.is_counted or not self.sentences):
            return tally.words, self.words
        return tally.sentences, self.sentences or 1


@dataclass
class Position:
    """With the weights, all that it takes to go on. It counts the work of the whole team."""

    seed: int  # That of the call.
    epoch: int = 0  # The number of finished epochs.
    finished: Tally = field(default_factory=Tally)  # What they held.
    current: Tally = field(default_factory=Tally)  # What has been trained of the next.
    batches: set[int] = field(default_factory=set)  # Those batches' numbers, for checkpoints.

    def finish_epoch(self) -> None:
        self.finished = self.finished.plus(self.current)
        self.epoch, self.current, self.batches = self.epoch + 1, Tally(), set()


class Progress(NamedTuple):
    """How far training has come.

    Attributes:
        stage: `"words"` while the corpus is read, and `"senses"` while senses are learnt.
        done: In the first, raw words over all epochs, or sentences if `train` was told only their
            number. In the second, sampled uses.
        total: What `done` will reach in this stage.
        loss_per_word: That of the epoch so far, with `compute_loss`.
    """

    stage: str
    done: int
    total: int
    loss_per_word: float | None = None


class ProgressCallback(CallbackAny2Vec):
    """One of training's `callbacks` that hears its `Progress`, in the thread that called `train`.

    Give it a function, or override `on_progress`. Unlike gensim's epoch events, this does not make
    senses be learnt after every epoch.
    """

    def __init__(self, function: Callable[[Progress], object] | None = None) -> None:
        self._function = function

    def on_progress(self, progress: Progress) -> None:
        """Called after each batch of work."""
        if self._function:
            self._function(progress)


class Listeners:
    """The callbacks of one call, and the seconds between two lines of progress in the log."""

    def __init__(self, callbacks: Iterable[Any] | None = (), report_delay: float = 1.0) -> None:
        self._callbacks, self.report_delay = list(callbacks or ()), report_delay

    @property
    def watch_epochs(self) -> bool:
        """Whether a callback can see the model between epochs, and so needs senses there."""
        return any(
            getattr(getattr(callback, event), "__func__", None)
            is not getattr(CallbackAny2Vec, event)
            for callback in self._callbacks
            for event in ("on_epoch_begin", "on_epoch_end")
        )

    def announce(self, event: str, model: Word2Vec) -> None:
        """Call one of gensim's four methods on each callback."""
        for callback in self._callbacks:
            getattr(callback, event)(model)

    def tell(self, stage: str, done: int, total: int, loss: float | None = None) -> None:
        for callback in self._callbacks:
            if isinstance(callback, ProgressCallback):
                callback.on_progress(Progress(stage, done, total, loss))
