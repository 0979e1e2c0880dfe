"""Each rank's share of the corpus.

The text is cut into pieces, and a piece into batches, in a way that does not depend on the number
of ranks. A checkpoint can so name the batches that are done to a job of any size.
"""

import codecs
import heapq
import io
import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from mpsg_gensim._corpus import text as _text
from mpsg_gensim._corpus.corpus import Batch, Corpus, Counts, _FileCorpus
from mpsg_gensim._corpus.tokens import WordTable

_PIECES = 1024
_MIN_PIECE_BYTES = 1 << 16
_COMPRESSION = 3  # A guess; only the balance between plain and compressed files depends on it.
_TOLERATED_EXCESS = 1.15  # Of the largest share over an equal one.
_BATCHES_PER_PIECE = 1 << 32


class Piece(NamedTuple):
    """About `size` bytes of text: a whole source, or the bytes of a file in `span`."""

    source: Any
    size: int
    span: tuple[int, int] | None = None

    def open(self) -> Any:
        """Something to read once, as a corpus file."""
        return self.source if self.span is None else _Span(self.source, *self.span)


class Share:
    """The part of a corpus that one of `ranks` ranks reads."""

    def __init__(self, corpus: Corpus, rank: int, ranks: int) -> None:
        self._corpus, self._rank, self._ranks = corpus, rank, ranks
        self._files, self.pieces = None, [Piece(None, 1)]
        if isinstance(corpus, _FileCorpus):
            self._files, self.pieces = _PieceReader(corpus), cut(corpus._sources, corpus._encoding)
        self._owners = deal([piece.size for piece in self.pieces], ranks)

    def count(self) -> Counts:
        """The words of the files' pieces, each of which one rank counts."""
        assert self._files
        pieces = [
            piece
            for index, (piece, owner) in enumerate(zip(self.pieces, self._owners, strict=True))
            if self._rank == (index % self._ranks if owner is None else owner)
        ]
        return self._files.reading(pieces).count()

    def batches(
        self, key_to_index: dict[Any, int], batch_words: int
    ) -> Iterator[tuple[int, Batch]]:
        """The numbered batches of this rank's pieces, and its turns of those without an owner."""
        turn = 0
        for index, (piece, owner) in enumerate(zip(self.pieces, self._owners, strict=True)):
            if owner not in (None, self._rank):
                continue
            corpus = self._files.reading([piece]) if self._files else self._corpus
            batches = corpus.batches(key_to_index, batch_words)
            for number, batch in enumerate(batches, index * _BATCHES_PER_PIECE):
                if owner is not None or turn % self._ranks == self._rank:
                    yield number, batch
                turn += owner is None


def cut(sources: Sequence[Any], encoding: str) -> list[Piece]:
    """Cut plain files at line ends. Any other source is one piece."""
    sizes = [os.path.getsize(source) if os.path.isfile(source) else None for source in sources]
    step = max(sum(filter(None, sizes)) // _PIECES, _MIN_PIECE_BYTES)
    pieces = []
    for source, size in zip(sources, sizes, strict=True):
        if size is None:
            pieces.append(Piece(source, step))
            continue
        with open(source, "rb") as file:
            head = file.read(16)
            if head.startswith(tuple(_text._DECOMPRESSORS)):
                pieces.append(Piece(source, size * _COMPRESSION))
            elif not _can_start_at_any_line(head, encoding):
                pieces.append(Piece(source, size))
            else:
                spans = pairwise([0, *_line_ends(file, size, step), size])
                pieces += [Piece(source, stop - start, (start, stop)) for start, stop in spans]
    return pieces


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


def _can_start_at_any_line(head: bytes, encoding: str) -> bool:
    encoding = _text.check_encoding(encoding)
    if head.startswith(codecs.BOM_UTF8) and encoding.startswith("utf-8"):
        return True
    has_state = head.startswith(tuple(_text._BYTE_ORDER_MARKS)) or "2022" in encoding
    return not has_state and b"\n".decode(encoding, "ignore") == "\n"


def _line_ends(file: io.BufferedReader, size: int, step: int) -> Iterator[int]:
    """The position of the first line feed after each multiple of `step`, if one is near."""
    for start in range(step, size, step):
        file.seek(start)
        if file.readline(_MIN_PIECE_BYTES).endswith(b"\n"):
            yield file.tell() - 1


class _PieceReader(_FileCorpus):
    """Reads one list of pieces after another, with a single table of the vocabulary."""

    def __init__(self, whole: _FileCorpus) -> None:
        super().__init__([], whole._encoding, whole._tokenizer)
        self._vocabulary: dict[Any, int] | None = None

    def reading(self, pieces: Sequence[Piece]) -> "_PieceReader":
        self._sources = [piece.open() for piece in pieces]
        return self

    def _table_for(self, key_to_index: dict[Any, int]) -> WordTable:
        if key_to_index is not self._vocabulary:
            self._table, self._vocabulary = WordTable(key_to_index), key_to_index
        return self._table


class _Span:
    """Part of a file, as a stream that has the file open only while it is being read."""

    def __init__(self, path: Any, start: int, stop: int) -> None:
        self.name = f"{path}, counting from byte {start:,}" if start else os.fspath(path)
        self._chunks = self._read(path, start, stop)

    def read(self, size: int) -> bytes:
        return next(self._chunks, b"")

    @staticmethod
    def _read(path: Any, start: int, stop: int) -> Iterator[bytes]:
        if start:  # The reader tells a file's format by its first bytes, which these are not.
            yield b" " * _text._SNIFFED_BYTES
        with open(path, "rb") as file:
            file.seek(start)
            while chunk := file.read(min(_text.BLOCK_BYTES, stop - file.tell())):
                yield chunk
