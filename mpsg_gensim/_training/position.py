"""How far a call of `train` has come."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Tally:
    """What some batches held."""

    batches: int = 0
    sentences: int = 0
    words: int = 0
    trained_words: int = 0
    loss: float = 0.0
    known_words: int = 0

    def add(self, other: "Tally") -> None:
        """Count `other` in."""
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


class Size(NamedTuple):
    """That of the corpus, as far as the caller of `train` knows it.

    Attributes:
        is_counted: Whether both are the model's own counts, and so of one text.
    """

    sentences: int | None
    words: int | None
    is_counted: bool = False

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
    """With the weights, all that it takes to go on. It counts the work of the whole team.

    Attributes:
        seed: That of the call.
        epoch: The number of finished epochs.
        finished: What they held.
        current: What has been trained of the next.
        batches: The numbers of those batches, if there are checkpoints.
    """

    seed: int
    epoch: int = 0
    finished: Tally = field(default_factory=Tally)
    current: Tally = field(default_factory=Tally)
    batches: set[int] = field(default_factory=set)

    def finish_epoch(self) -> None:
        """Move to the start of the next epoch."""
        self.finished.add(self.current)
        self.epoch, self.current, self.batches = self.epoch + 1, Tally(), set()
