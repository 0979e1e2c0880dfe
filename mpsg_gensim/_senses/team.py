"""What training needs to know of the other processes that take part. Usually there are none."""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._corpus.corpus import Batch
from mpsg_gensim._senses.spool import Uses

_T = TypeVar("_T")


class Team:
    """A process on its own. `mpsg_gensim.distributed` has the subclass for several.

    All members run the same code, and so must reach the methods that communicate in one order.
    """

    rank = 0
    size = 1

    @property
    def leads(self) -> bool:
        """Whether this member does what only one may, such as writing checkpoints."""
        return self.rank == 0

    def gather(self, value: _T) -> list[_T]:
        """Every member's value, by rank."""
        return [value]

    def broadcast(self, value: _T) -> _T:
        """The leader's value."""
        return value

    def batches(self, corpus: Any, model: Word2Vec) -> Iterator[tuple[int, Batch]]:
        """This member's batches, with numbers that do not depend on the size of the team."""
        return enumerate(corpus.batches(model.wv.key_to_index, model.batch_words))

    def start_from_leader(self, model: Word2Vec) -> None:
        """Give every member the leader's weights and senses."""

    def begin_epoch(self, model: Word2Vec) -> None:
        """Note the weights, which all members have in common at this point."""

    def round_words(self, words_so_far: int) -> float:
        """How many words each member may train before the next `merge`."""
        return math.inf

    def note(self, ids: np.ndarray) -> None:
        """Hear of a batch that this member has trained."""

    def merge(self, *, ends_epoch: bool) -> None:
        """Combine what the members have learnt since they last had the same weights."""

    def pool(self, samples: Iterator[Uses]) -> Iterator[Uses]:
        """Turn each member's uses of all words into all members' uses of this one's words."""
        return samples
