"""A corpus of text files."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from mpsg_gensim._corpus.base import Batch, Corpus, Passage, Piece
from mpsg_gensim._corpus.prose import tokenize, tokenize_blocks
from mpsg_gensim._corpus.sources import cut
from mpsg_gensim._corpus.text import name_of, read_blocks, read_lines
from mpsg_gensim._corpus.tokens import MAX_SENTENCE_TOKENS, BatchCutter, WordTable, plain_spaces

MAX_TOKEN_BYTES = 1 << 20
_LONGEST_PASSAGE = 1 << 16


class FileCorpus(Corpus):
    """Files with a sentence on each line, split and looked up in compiled code."""

    def __init__(
        self, sources: Sequence[Any], encoding: str, tokenizer: str, revision: int
    ) -> None:
        self._sources = sources
        self._encoding = encoding
        self._tokenizer, self._revision = tokenizer, revision
        self._table = WordTable({})
        self._table_contents: tuple[list[Any], list[int]] = ([], [])

    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        return self._batches(self._sources, self._table_for(key_to_index), batch_words)

    def batches_by_piece(
        self, key_to_index: dict[Any, int], batch_words: int
    ) -> Iterator[Iterator[Batch]]:
        table = self._table_for(key_to_index)
        return (self._batches([source], table, batch_words) for source in self._sources)

    def pieces(self, wanted: int, least_bytes: int) -> list[Piece]:
        return cut(self._sources, self._encoding, wanted, least_bytes)

    def only(self, pieces: Sequence[Piece]) -> Corpus:
        sources = [piece.source for piece in pieces]
        return FileCorpus(sources, self._encoding, self._tokenizer, self._revision)

    def passages(self) -> Iterator[Passage]:
        for source in self._sources:
            for _, line in read_lines(source, self._encoding, longest=_LONGEST_PASSAGE):
                yield Passage(tokenize(line, self._tokenizer, self._revision), line)

    def sentences(self) -> Iterator[list[Any]]:
        tokens: list[str] = []
        for text in self._plain_text(self._sources):
            for number, line in enumerate(text.decode("utf-8", "surrogatepass").split("\n")):
                if number and tokens:
                    yield tokens
                    tokens = []
                tokens += line.split()
                while len(tokens) >= MAX_SENTENCE_TOKENS:
                    yield tokens[:MAX_SENTENCE_TOKENS]
                    del tokens[:MAX_SENTENCE_TOKENS]

    def preview(self) -> Iterator[list[Any]]:
        first = self._sources[0]
        if isinstance(first, str | os.PathLike) and os.path.isfile(first):
            yield from self.only([Piece(0, None, first)]).sentences()

    def fill_counter(self, max_size: int) -> Iterator[tuple[WordTable, bool]]:
        table = WordTable({})
        yield table, False
        for text in self._plain_text(self._sources):
            start = 0
            while 0 <= start < len(text):
                start = table.count(text, start, max_size)
                yield table, start >= 0

    def _batches(
        self, sources: Sequence[Any], table: WordTable, batch_words: int
    ) -> Iterator[Batch]:
        cutter = BatchCutter(int(batch_words))
        parts: list[bytes] = []

        def take_batch() -> Batch:
            words, sentences = cutter.words, cutter.sentences
            encode = partial(table.encode, b"".join(parts), words + sentences)
            cutter.words = cutter.sentences = 0
            parts.clear()
            return Batch(words, sentences, encode)

        for text in self._plain_text(sources):
            start = 0
            while start < len(text) and (stop := cutter.advance(text, start)) >= 0:
                parts.append(text[start:stop])
                yield take_batch()
                start = stop
            parts.append(text[start:])
        if cutter.words:
            yield take_batch()

    def _table_for(self, key_to_index: dict[Any, int]) -> WordTable:
        # By contents, not identity: a callback may change the vocabulary between passes.
        contents = list(key_to_index), list(key_to_index.values())
        if contents != self._table_contents:
            self._table, self._table_contents = WordTable(key_to_index), contents
        return self._table

    def _plain_text(self, sources: Sequence[Any]) -> Iterator[bytes]:
        """Yield blocks of whole tokens, each followed by spaces or LF; every file ends in LF."""
        for source in sources:
            blocks = read_blocks(source, self._encoding)
            if self._tokenizer == "prose":
                blocks = tokenize_blocks(blocks, MAX_TOKEN_BYTES, self._revision)
            unfinished = b""
            for line, block in blocks:
                text = unfinished + plain_spaces(block)
                # Blocks are shorter than the limit, so such a token began on this block's line.
                if len(text) > MAX_TOKEN_BYTES and any(
                    len(token) > MAX_TOKEN_BYTES for token in text.split()
                ):
                    raise ValueError(
                        f"{name_of(source)}, line {line}: a token is longer than the limit of "
                        f"{MAX_TOKEN_BYTES:,} bytes; put spaces between the words, or remove it"
                    )
                end = max(text.rfind(b" "), text.rfind(b"\n")) + 1
                text, unfinished = text[:end], text[end:]
                if text.isspace():  # or a long blank stretch would pile up in one batch
                    yield b"\n" if b"\n" in text else b" "
                elif text:
                    yield text
            yield unfinished + b"\n"
