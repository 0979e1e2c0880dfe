"""Each rank's share of the corpus.

The text is cut into pieces, and a piece into batches, in a way that does not depend on the number
of ranks. A checkpoint can so name the batches that are done to a job of any size.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

from mpsg_gensim._corpus.base import Batch, Corpus, Counts

_PIECES = 1024
_MIN_PIECE_BYTES = 1 << 16
_TOLERATED_EXCESS = 1.15  # Of the largest share over an equal one.
_BATCHES_PER_PIECE = 1 << 32


class Share:
    """The part of a corpus that one of `ranks` ranks reads."""

    is_steady = False

    def __init__(self, corpus: Corpus, rank: int, ranks: int) -> None:
        self._corpus, self._rank, self._ranks = corpus, rank, ranks
        self.pieces = corpus.pieces(_PIECES, _MIN_PIECE_BYTES)
        self._owners = deal([piece.size for piece in self.pieces], ranks)
        self._visited = [at for at, owner in enumerate(self._owners) if owner in (rank, None)]
        self._read = corpus.only([self.pieces[at] for at in self._visited])

    def count(self) -> Counts:
        """The words of a corpus of files, each piece of which one rank counts."""
        own = [at for at in self._visited if self._takes(at, turn=at)]
        return self._corpus.only([self.pieces[at] for at in own]).count()

    def numbered(self, key_to_index: dict[Any, int], words: int) -> Iterator[tuple[int, Batch]]:
        """The batches of this rank's pieces, and its turns of those without an owner."""
        turn = 0
        by_piece = self._read.batches_by_piece(key_to_index, words)
        for at, batches in zip(self._visited, by_piece, strict=True):
            for number, batch in enumerate(batches, at * _BATCHES_PER_PIECE):
                if self._takes(at, turn):
                    yield number, batch
                turn += self._owners[at] is None

    def _takes(self, piece: int, turn: int) -> bool:
        """A piece that is visited is this rank's own, or else the ranks take turns."""
        return self._owners[piece] is not None or turn % self._ranks == self._rank


def deal(sizes: Sequence[int], ranks: int) -> list[int | None]:
    """The rank of each piece; None for one so large that the ranks must take turns within it."""
    largest_first = sorted(range(len(sizes)), key=lambda piece: -sizes[piece])
    limit = _TOLERATED_EXCESS * sum(sizes) / ranks
    common = 0.0
    while True:
        owners: list[int | None] = [None] * len(sizes)
        loads = [(common, rank) for rank in range(ranks)]
        for piece in largest_first:
            load, rank = loads[0]
            owners[piece] = rank
            heapq.heapreplace(loads, (load + sizes[piece], rank))
        if max(loads)[0] <= limit:
            return owners
        common += sizes[largest_first.pop(0)] / ranks
