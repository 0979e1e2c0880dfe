"""A corpus of files: plain text and tables."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from mpsg_gensim._corpus.base import Batch, Corpus, Passage, Piece
from mpsg_gensim._corpus.layout import File, Layout
from mpsg_gensim._corpus.lines import as_lines, stretches, unwrapped_blocks
from mpsg_gensim._corpus.prose import tokenize_blocks
from mpsg_gensim._corpus.sources import cut
from mpsg_gensim._corpus.tables import Table
from mpsg_gensim._corpus.text import name_of, read_blocks, read_runs
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._corpus.tokens import MAX_SENTENCE_TOKENS, BatchCutter, WordTable, plain_spaces
from mpsg_gensim._io.kinds import Source

MAX_TOKEN_BYTES = 1 << 20


class FileCorpus(Corpus):
    """Files, whose passages become lines that are split and looked up in compiled code."""

    is_divisible = True

    def __init__(self, files: Sequence[File], layout: Layout, tokenizer: Tokenizer) -> None:
        self._files, self._layout, self._tokenizer = files, layout, tokenizer
        self._table = WordTable({})
        self._table_contents: tuple[list[Any], list[int]] = ([], [])

    @classmethod
    def of(cls, sources: Sequence[Source], layout: Layout, tokenizer: Tokenizer) -> "FileCorpus":
        """The corpus of whole files."""
        return cls(layout.files(sources), layout, tokenizer)

    @property
    def file_names(self) -> list[str]:
        return [name_of(_source(file)) for file in self._files]

    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        return self._batches(self._files, self._table_for(key_to_index), batch_words)

    def batches_by_piece(
        self, key_to_index: dict[Any, int], batch_words: int
    ) -> Iterator[Iterator[Batch]]:
        table = self._table_for(key_to_index)
        return (self._batches([file], table, batch_words) for file in self._files)

    def pieces(self, wanted: int, least_bytes: int) -> list[Piece]:
        files, layout = self._files, self._layout
        by_line = [
            f.has_a_record_a_line if isinstance(f, Table) else not layout.unwrap for f in files
        ]
        cuts = cut(list(map(_source, files)), by_line, layout.encoding, wanted, least_bytes)
        return [
            piece._replace(source=replace(file, source=piece.source))
            if isinstance(file, Table)
            else piece
            for file, pieces in zip(files, cuts, strict=True)
            for piece in pieces
        ]

    def only(self, pieces: Sequence[Piece]) -> Corpus:
        return FileCorpus([piece.source for piece in pieces], self._layout, self._tokenizer)

    def passages(self) -> Iterator[Passage]:
        self._layout.warn_of_misreading(self._files)
        rows = count()
        for file in self._files:
            yield from self._passages(file, rows)

    def sentences(self) -> Iterator[list[Any]]:
        self._layout.warn_of_misreading(self._files)
        for file in self._files:
            if isinstance(file, Table):  # One for each row, so that answers line up with them.
                yield from (passage.tokens for passage in self._passages(file, count()))
            else:
                yield from _sentences(self._plain_text([file]))

    def preview(self) -> Iterator[list[Any]]:
        first = _source(self._files[0])
        if isinstance(first, str | os.PathLike) and os.path.isfile(first):
            yield from self.only([Piece(0, None, self._files[0])]).sentences()

    def fill_counter(self, max_size: int) -> Iterator[tuple[WordTable, bool]]:
        self._layout.warn_of_misreading(self._files)
        table = WordTable({})
        yield table, False
        for text in self._plain_text(self._files):
            start = 0
            while 0 <= start < len(text):
                start = table.count(text, start, max_size)
                yield table, start >= 0

    def runs(self, longest: int | None) -> Iterator[str]:
        """Yield the untokenised text with a passage on each line, in the runs of `read_runs`."""
        self._layout.warn_of_misreading(self._files)
        encoding = self._layout.encoding
        for file in self._files:
            if isinstance(file, Table):
                texts = ((text, line) for text, _, line in file.records(encoding))
            elif self._layout.unwrap:
                texts = ((text, line) for text, _, line in stretches(file, encoding, unwrap=True))
            else:
                yield from read_runs(file, encoding, longest=longest)
                continue
            yield from (block.decode("utf-8", "surrogatepass") for _, block in as_lines(texts))

    def _batches(
        self, files: Sequence[File], table: WordTable, batch_words: int
    ) -> Iterator[Batch]:
        cutter = BatchCutter(int(batch_words))
        parts: list[bytes] = []

        def take_batch() -> Batch:
            words, sentences = cutter.words, cutter.sentences
            encode = partial(table.encode, b"".join(parts), words + sentences)
            cutter.words = cutter.sentences = 0
            parts.clear()
            return Batch(words, sentences, encode)

        for text in self._plain_text(files):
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

    def _passages(self, file: File, rows: Iterator[int]) -> Iterator[Passage]:
        layout, locate, name = self._layout, self._tokenizer.locate, name_of(_source(file))
        if isinstance(file, Table):
            for (text, id, line), row in zip(file.records(layout.encoding), rows, strict=False):
                tokens, spans = locate(text)
                yield Passage(
                    tokens, text, row if layout.fields.id is None else id, 0, name, line, spans
                )
        else:
            for text, start, line in stretches(file, layout.encoding, bool(layout.unwrap)):
                tokens, spans = locate(text)
                yield Passage(tokens, text, name, start, name, line, spans)

    def _blocks(self, file: File) -> Iterator[tuple[int, bytes]]:
        """Numbered blocks of UTF-8: a passage on each line, with spaces between its tokens."""
        tokenizer, encoding = self._tokenizer, self._layout.encoding
        if tokenizer.takes_raw_text and not tokenizer.is_prose:
            return as_lines((" ".join(p.tokens), p.line) for p in self._passages(file, count()))
        if isinstance(file, Table):
            blocks = as_lines((text, line) for text, _, line in file.records(encoding))
        else:
            blocks = (unwrapped_blocks if self._layout.unwrap else read_blocks)(file, encoding)
        if tokenizer.is_prose:
            return tokenize_blocks(blocks, MAX_TOKEN_BYTES, tokenizer.revision, tokenizer.is_cased)
        return blocks

    def _plain_text(self, files: Sequence[File]) -> Iterator[bytes]:
        """Yield blocks of whole tokens, each followed by spaces or LF; every file ends in LF."""
        for file in files:
            unfinished = b""
            for line, block in self._blocks(file):
                text = unfinished + plain_spaces(block)
                # Blocks are shorter than the limit, so such a token began on this block's line.
                if len(text) > MAX_TOKEN_BYTES and any(
                    len(token) > MAX_TOKEN_BYTES for token in text.split()
                ):
                    raise ValueError(
                        f"{name_of(_source(file))}, line {line}: a token is longer than the limit "
                        f"of {MAX_TOKEN_BYTES:,} bytes; put spaces between the words, or remove it"
                    )
                end = max(text.rfind(b" "), text.rfind(b"\n")) + 1
                text, unfinished = text[:end], text[end:]
                if text.isspace():  # or a long blank stretch would pile up in one batch
                    yield b"\n" if b"\n" in text else b" "
                elif text:
                    yield text
            yield unfinished + b"\n"


def _source(file: File) -> Any:
    return file.source if isinstance(file, Table) else file


def _sentences(plain_text: Iterable[bytes]) -> Iterator[list[str]]:
    tokens: list[str] = []
    for text in plain_text:
        for number, line in enumerate(text.decode("utf-8", "surrogatepass").split("\n")):
            if number and tokens:
                yield tokens
                tokens = []
            tokens += line.split()
            while len(tokens) >= MAX_SENTENCE_TOKENS:
                yield tokens[:MAX_SENTENCE_TOKENS]
                del tokens[:MAX_SENTENCE_TOKENS]
