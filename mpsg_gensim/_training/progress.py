"""Who hears how training goes: the callbacks and the log."""

import logging
from collections.abc import Iterable
from time import perf_counter
from typing import Any, NamedTuple

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    """What a callback's `_on_progress` hears, if it has one.

    In the "words" stage `done` and `total` count raw words over all epochs (or sentences, if
    those are the measure); in the "senses" stage they count sampled uses.
    """

    stage: str
    done: int
    total: int
    loss_per_word: float | None = None


class Listeners:
    """The callbacks of one call, and the log, which hears every `report_delay` seconds."""

    def __init__(self, callbacks: Iterable[Any] | None = (), report_delay: float = 1.0) -> None:
        self._callbacks, self._report_delay = list(callbacks or ()), report_delay
        self.start_clock()

    @property
    def watch_epochs(self) -> bool:
        """Whether a callback can see the model between epochs, and so needs senses there."""
        return any(
            getattr(getattr(callback, event), "__func__", None)
            is not getattr(CallbackAny2Vec, event)
            for callback in self._callbacks
            for event in ("on_epoch_begin", "on_epoch_end")
        )

    @property
    def elapsed(self) -> float:
        """The seconds since `start_clock`."""
        return perf_counter() - self._started

    def start_clock(self) -> None:
        """Note that an epoch starts."""
        self._started, self._next_report = perf_counter(), self._report_delay

    def announce(self, event: str, model: Word2Vec) -> None:
        """Call one of gensim's four methods on each callback."""
        for callback in self._callbacks:
            getattr(callback, event)(model)

    def tell(self, progress: Progress) -> None:
        """Pass it to the callbacks that want it."""
        self._offer("_on_progress", progress)

    def senses_lost(self, error: OSError) -> None:
        """Say why no senses were learnt. A callback that can save the model may raise `error`."""
        self._offer("_on_senses_lost", error)
        logger.warning(
            "the word vectors are trained, but NO SENSES WERE LEARNT: %s. Then "
            "MultiPrototypeWord2Vec.from_word2vec(model, corpus) learns them in one pass",
            error.strerror,
        )

    def log(self, epoch: int, share_done: float, trained_words: int) -> None:
        """Write gensim's line of progress, if one is due."""
        if (elapsed := self.elapsed) >= self._next_report:
            line = "EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s"
            logger.info(line, epoch, 100 * share_done, trained_words / elapsed)
            self._next_report = elapsed + self._report_delay

    def _offer(self, method: str, news: object) -> None:
        for callback in self._callbacks:
            if listen := getattr(callback, method, None):
                listen(news)
