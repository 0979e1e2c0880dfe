"""Uses put by in a temporary file, so that only those chosen in the end are ever quoted."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from typing import Any

import numpy as np

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._io.drafts import naming
from mpsg_gensim._uses.blocks import Block, built_in_tokenizer, spans_of
from mpsg_gensim._uses.use import Use

Choice = Callable[[list[Use]], Iterable[Use]]


class Scratch:
    """Objects in a temporary file: `append` them all, and then iterate."""

    def __init__(self) -> None:
        self._file, self._length = tempfile.TemporaryFile(prefix="mpsg-"), 0  # noqa: SIM115

    def close(self) -> None:
        with suppress(OSError):  # Closing tries again to write to a full disk.
            self._file.close()

    def append(self, item: Any) -> None:
        with naming(f"a temporary file in {tempfile.gettempdir()}"):
            pickle.dump(item, self._file)
            self._file.flush()
        self._length += 1

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._length))


class Shelf(AbstractContextManager["Shelf"]):
    """In a `with` block, `add` uses as the text goes by, and then `order` some quotations.

    All orders are filled as the block ends, so each passage is read and split just once.
    """

    def __init__(self) -> None:
        self._file, self._tickets = Scratch(), 0
        self._block: Block | None = None
        self._waiting: list[np.ndarray] = []  # Positions in that block.
        self._tokenizer: Any = None  # It holds the vocabulary, so it stays out of the file.
        self._orders: list[tuple[list[int], Choice, list[Use]]] = []

    def __exit__(self, error: type | None, *details: Any) -> None:
        with closing(self._file):
            if not error:
                taken = self.take({ticket for some, _, _ in self._orders for ticket in some})
                uses = {ticket: Use.of(text, *spans[0].tolist()) for ticket, text, spans in taken}
                for tickets, choose, chosen in self._orders:
                    chosen += choose([uses[ticket] for ticket in tickets])

    def add(self, block: Block, positions: np.ndarray) -> np.ndarray:
        """Return a ticket for each position. Tickets count up from 0."""
        if block is not self._block:
            self._write()
        self._block, self._tickets = block, self._tickets + len(positions)
        self._waiting.append(positions)
        return np.arange(self._tickets - len(positions), self._tickets)

    def order(self, tickets: Iterable[int], choose: Choice = list) -> list[Use]:
        """An empty list, which will get these uses, or those of them that `choose` returns."""
        self._orders.append((list(map(int, tickets)), choose, chosen := list[Use]()))
        return chosen

    def take(self, tickets: Iterable[int]) -> Iterator[tuple[int, Passage, np.ndarray]]:
        """Each ticket in ascending order, its passage, and its tokens' spans from the use on."""
        self._write()
        blocks, end = iter(self._file), 0
        for ticket in sorted(tickets):
            while ticket >= end:
                positions, starts, packed = next(blocks)
                end, unpacked = end + len(positions), {}
            number = starts.searchsorted(position := positions[ticket - end], "right") - 1
            if number not in unpacked:
                spans, *parts = packed[number]
                passage = Passage(self._tokenizer, *parts)
                unpacked[number] = passage, spans_of(passage) if spans is None else spans
            passage, spans = unpacked[number]
            yield ticket, passage, spans[position - starts[number] :]

    def _write(self) -> None:
        if block := self._block:
            positions = np.concatenate(self._waiting).astype(np.int32)
            held = np.unique(block.numbers(positions))
            packed = [self._packed(block.passages[number]) for number in held.tolist()]
            self._file.append((positions, block.starts[held], packed))
        self._block, self._waiting = None, []

    def _packed(self, passage: Passage) -> tuple[Any, ...]:
        """With spans only if they cannot be worked out later."""
        tokenizer = built_in_tokenizer(passage)
        self._tokenizer = tokenizer or self._tokenizer
        place = passage.id, passage.start, passage.source, passage.line
        return None if tokenizer else spans_of(passage), passage.written, *place, passage.fields
