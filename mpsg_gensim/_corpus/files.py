"""A corpus of files: plain text and tables."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import Any

from mpsg_gensim._corpus.base import Batch, Corpus, Passage, Piece
from mpsg_gensim._corpus.layout import File
from mpsg_gensim._corpus.letters import last_separator
from mpsg_gensim._corpus.records import say_once
from mpsg_gensim._corpus.text import BLOCK_BYTES, can_reopen, read_runs, second_look
from mpsg_gensim._corpus.token_checks import WATCHED_TOKENS, start_of
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._corpus.tokens import MAX_SENTENCE_TOKENS, BatchCutter, WordTable, plain_spaces

MAX_TOKEN_BYTES = 1 << 20
_PREVIEWED_FILES = 20


@dataclass
class FileCorpus(Corpus):
    """Files, whose passages become lines that are split and looked up in compiled code."""

    files: list[File]
    tokenizer: Tokenizer
    inputs: list[str]
    all_words: Callable[[], dict[Any, int]] = dict

    is_divisible = True

    def __post_init__(self) -> None:
        self.is_steady = self.tokenizer.is_built_in

    @classmethod
    def of(cls, files: list[File], tokenizer: Tokenizer, *other_inputs: str) -> "FileCorpus":
        for file in files:
            file.recognise()
        _check_plain_files(files)

        @cache
        def all_words() -> dict[Any, int]:
            """Those that attest a broken word. It takes a pass, so it waits for the first one."""
            again = [replace(f, source=f.name, unwrap=True) for f in files if can_reopen(f.source)]
            return cls(again, tokenizer, []).count().vocab

        return cls(files, tokenizer, [*(file.name for file in files), *other_inputs], all_words)

    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        return _batches(self._plain_text(self.files), WordTable(key_to_index), batch_words)

    def batches_by_piece(
        self, key_to_index: dict[Any, int], batch_words: int
    ) -> Iterator[Iterator[Batch]]:
        table = WordTable(key_to_index)
        return (_batches(self._plain_text([file]), table, batch_words) for file in self.files)

    def pieces(self, wanted: int, least_bytes: int) -> list[Piece]:
        size = sum(os.path.getsize(file.name) for file in self.files if os.path.isfile(file.name))
        step = max(size // wanted, least_bytes)
        return [piece for file in self.files for piece in file.pieces(step, least_bytes)]

    def only(self, pieces: Sequence[Piece]) -> Corpus:
        return replace(self, files=[piece.source for piece in pieces])

    def passages(self) -> Iterator[Passage]:
        self._say_what_is_joined()
        row_numbers = count()
        for file in self.files:
            yield from file.passages(self.tokenizer, row_numbers)

    def sentences(self) -> Iterator[list[Any]]:
        for file in self._line_for_line():
            if file.format:  # One for each row, so that answers line up with them.
                yield from (passage.tokens for passage in file.passages(self.tokenizer, count()))
            else:
                yield from _sentences(self._plain_text([file]))

    def preview(self) -> Iterator[Passage]:
        files = self.files[:: len(self.files) // _PREVIEWED_FILES + 1]
        for file in files:
            if look := second_look(file.source):
                with suppress(ValueError):  # A fault is left to the reader.
                    passages = replace(file, source=look).passages(self.tokenizer, count())
                    yield from start_of(passages, WATCHED_TOKENS // len(files))

    def fill_counter(self, max_size: int) -> Iterator[tuple[WordTable, bool]]:
        self._say_what_is_joined()
        table = WordTable({})
        yield table, False
        for text in self._plain_text(self.files):
            start = 0
            while 0 <= start < len(text):
                start = table.count(text, start, max_size)
                yield table, start >= 0

    def runs(self, longest: int | None) -> Iterator[str]:
        """Yield the untokenised text with a passage on each line, in the runs of `read_runs`."""
        return (run for file in self._line_for_line() for _, run in self._blocks(file, longest))

    def _line_for_line(self) -> list[File]:
        """The files, for a caller that answers each line, unless it was asked to join them."""
        return [file if file.unwrap else replace(file, is_wrapped=False) for file in self.files]

    def _say_what_is_joined(self) -> None:
        if joined := [file for file in self.files if file.is_wrapped and not file.unwrap]:
            say_once(
                f"{_some(joined)} is hard-wrapped, so its lines are joined into paragraphs; "
                "Documents(..., unwrap=False) or --no-unwrap keeps them apart"
            )

    def _blocks(self, file: File, longest: int | None) -> Iterator[tuple[int, str]]:
        """Numbered blocks with a passage on each line."""
        if not (file.format or file.is_wrapped):
            return read_runs(file.source, file.encoding, longest)
        is_known = self.tokenizer.is_word
        mender = replace(self.tokenizer, is_word=lambda w: is_known(w) or w in self.all_words())
        passages = file.passages(self.tokenizer, count())
        return _as_lines((mender.mend(p.written), p.line, p.goes_on) for p in passages)

    def _plain_text(self, files: list[File]) -> Iterator[bytes]:
        """Yield blocks of whole tokens, each followed by spaces or LF; every file ends in LF."""
        tokenizer = self.tokenizer
        for file in files:
            if tokenizer.is_built_in:
                blocks = self._blocks(file, BLOCK_BYTES)
            else:
                passages = file.passages(tokenizer, count())
                blocks = _as_lines((" ".join(p.tokens), p.line, False) for p in passages)
            for line, block in _in_whole_tokens(blocks, tokenizer):
                text = plain_spaces(block.encode("utf-8", "surrogatepass"))
                # Blocks are shorter than the limit, so such a token began on this block's line.
                suspects = text.split() if len(text) > MAX_TOKEN_BYTES else ()
                if any(len(token) > MAX_TOKEN_BYTES for token in suspects):
                    raise ValueError(
                        f"{file.name}, line {line}: a token is longer than the limit of "
                        f"{MAX_TOKEN_BYTES:,} bytes; put spaces in it, or remove it"
                    )
                if text.isspace():  # or a long blank stretch would pile up in one batch
                    yield b"\n" if b"\n" in text else b" "
                elif text:
                    yield text


def _check_plain_files(files: list[File]) -> None:
    """Plain text lacks any fields that were named, and is a surprise among tables."""
    if not (plain := [file for file in files if not file.format]):
        return
    file, has_tables = plain[0], len(plain) < len(files)
    if lacking := file.fields.others or (() if has_tables else file.fields.named):
        listed = ", ".join(map(repr, file.own_fields)) or "none"
        raise ValueError(
            f"{file.name} has no field {lacking[0]!r}; its fields are {listed}. It is read as "
            "plain text, which gets them from name_pattern= or metadata= of Documents, or from "
            "--name-pattern or --metadata. If it is a table, end its name in .csv, .tsv, .jsonl or "
            ".parquet; if it is among tables, leave it out"
        )
    if has_tables:
        say_once(f"{_some(plain)} is no table, and is read as plain text")


def _as_lines(texts: Iterable[tuple[str, int | None, bool]]) -> Iterator[tuple[int, str]]:
    """Blocks with each numbered text on one line, which ends unless the text goes on.

    A block's number is its last text's, which may be long.
    """
    block = ""
    for row, (text, line, goes_on) in enumerate(texts, 1):
        block += text.replace("\n", " ") + (" " if goes_on else "\n")
        number = line or row
        if len(block) >= BLOCK_BYTES:
            yield number, block
            block = ""
    if block:
        yield number, block


def _in_whole_tokens(
    blocks: Iterable[tuple[int, str]], tokenizer: Tokenizer
) -> Iterator[tuple[int, str]]:
    """Numbered blocks as tokens between spaces. An unfinished one waits for the next block."""
    tail = ""
    for line, block in blocks:
        text = tail + block
        tail = text.rsplit(maxsplit=1)[-1] if text[-1:].strip() else ""
        # Punctuation is the second choice because lower-casing a sigma looks across some of it.
        if tokenizer.is_prose and len(tail) > MAX_TOKEN_BYTES // 4:
            tail = tail[last_separator(tail, tokenizer.revision) + 1 :]
        if len(tail) > MAX_TOKEN_BYTES:  # It is handed on, to be refused.
            text, tail = f"{text} ", ""
        yield line, tokenizer.words(text.removesuffix(tail))


def _batches(plain_text: Iterable[bytes], table: WordTable, batch_words: int) -> Iterator[Batch]:
    cutter = BatchCutter(int(batch_words))
    parts: list[bytes] = []

    def take_batch() -> Batch:
        words, sentences = cutter.words, cutter.sentences
        encode = partial(table.encode, b"".join(parts), words + sentences)
        cutter.words = cutter.sentences = 0
        parts.clear()
        return Batch(words, sentences, encode)

    for text in plain_text:
        start = 0
        while start < len(text) and (stop := cutter.advance(text, start)) >= 0:
            parts.append(text[start:stop])
            yield take_batch()
            start = stop
        parts.append(text[start:])
    if cutter.words:
        yield take_batch()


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


def _some(files: list[File]) -> str:
    return files[0].name + (f" (like {len(files) - 1:,} more)" if len(files) > 1 else "")
