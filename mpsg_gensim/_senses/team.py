"""What training needs to know of the other processes that take part. Usually there are none."""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from mpsg_gensim._senses.spool import Uses
from mpsg_gensim._senses.state import ModelState

_T = TypeVar("_T")


class ProcessTeam:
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
        message: Any = value if self.leads else None
        return self.gather(message)[0]

    def leaders_state(self, own: ModelState) -> ModelState:
        """The leader's state, with its weights copied into those of `own`."""
        return own

    def begin_epoch(self, state: ModelState, with_senses: bool) -> None:
        """Note the weights, and any senses to be trained, which all members now have in common."""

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
