"""One file of a corpus, whose passages are rows, lines or hard-wrapped paragraphs."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from mpsg_gensim._corpus.base import Passage, Piece
from mpsg_gensim._corpus.prose import HYPHENS
from mpsg_gensim._corpus.records import Fields
from mpsg_gensim._corpus.tables import read_table, table_format
from mpsg_gensim._corpus.text import Span, can_start_at_any_line, first_lines, read_written_lines
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._io.kinds import Kind, Source, source_name

_COMPRESSION = 3  # A guess; only the balance between plain and compressed files depends on it.
_LONGEST_PASSAGE = 1 << 16
_FEWEST_LINES = 3
_WIDTHS = range(30, 133)
_STOP_WITHIN = re.compile(r"[.!?,;\u0964\u060c](?<=\w.)['\"\u201d]? +\W?\w")
_SENTENCE_END = re.compile(r"[.!?\u0964\u061f]\W?$")

_Stretch = tuple[str, int, int, bool]  # The `text`, `start`, `line` and `goes_on` of a passage.


@dataclass
class File:
    """A file, or some lines of one."""

    source: Any
    encoding: str
    unwrap: bool | None  # What the user said, where `is_wrapped` may be a guess.
    fields: Fields  # Those to read, if it is a table.
    own_fields: dict[str, Any]  # Those that all of it has.
    format: str | None = None  # That of a table, or None for plain text.
    is_wrapped: bool = False

    def recognise(self) -> None:
        """Find out what it is, by its name and its first lines."""
        head = first_lines(self.source, self.encoding)
        self.format = table_format(self.source, head, self.fields.columns)
        if not self.format:
            self.is_wrapped = _seems_wrapped(head) if self.unwrap is None else self.unwrap

    @property
    def name(self) -> str:
        return source_name(self.source)

    def passages(self, tokenizer: Tokenizer, row_numbers: Iterator[int]) -> Iterator[Passage]:
        name, own = self.name, self.own_fields
        if self.format:
            rows = read_table(self.source, self.fields.columns, self.encoding, self.format)
            for row, number in zip(rows, row_numbers, strict=False):
                id = self.fields.id_of(row, number)
                fields = self.fields.of(row) | own if self.fields.others else own
                yield Passage(tokenizer, row.text(0), id, 0, name, row.line, fields)
        else:
            lines = _lines(self.source, self.encoding)
            for text, start, line, goes_on in _paragraphs(lines) if self.is_wrapped else lines:
                text = text.rstrip("\r\n")
                yield Passage(tokenizer, text, name, start, name, line, own, goes_on=goes_on)

    def pieces(self, step: int, reach: int) -> list[Piece]:
        """Uncompressed lines are cut at a line feed near each `step`. Anything else stays whole."""
        if not os.path.isfile(self.source):
            return [Piece(step, self)]
        with open(self.source, "rb") as file:
            head, size, ends = file.read(16), os.path.getsize(self.source), []
            if any(head.startswith(kind.signatures) for kind in Kind):
                return [Piece(size * _COMPRESSION, self)]
            has_lines = self.format in (None, ".jsonl") and not self.is_wrapped
            if not (has_lines and can_start_at_any_line(head, self.encoding)):
                return [Piece(size, self)]
            for start in range(step, size, step):
                file.seek(start)
                if file.readline(reach).endswith(b"\n"):
                    ends.append(file.tell() - 1)
        spans = pairwise([0, *ends, size])
        return [Piece(b - a, replace(self, source=Span(self.source, a, b))) for a, b in spans]


def _lines(source: Source | Span, encoding: str) -> Iterator[_Stretch]:
    end, number = 0, 1
    for line in read_written_lines(source, encoding, _LONGEST_PASSAGE):
        text = line.lstrip("\ufeff")  # Left by `cat`.
        end += len(line)
        yield text, end - len(text), number, False
        number += line.endswith(("\n", "\r"))


def _paragraphs(lines: Iterator[_Stretch]) -> Iterator[_Stretch]:
    text, start, first = "", 0, 0
    for line, line_start, number, _ in lines:
        is_blank = not line.strip()
        is_full = len(text) > _LONGEST_PASSAGE * (2 if text[-9:].rstrip()[-1:] in HYPHENS else 1)
        if text and (is_blank or is_full or line_start > start + len(text)):
            yield text, start, first, not is_blank
            text = ""
        if not is_blank:
            if not text:
                start, first = line_start, number
            text += line
    if text:
        yield text, start, first, False


def _seems_wrapped(head: list[str]) -> bool:
    """Tell whether a file begins with sentences that run on wherever a line is full."""
    lines = [line.rstrip()[: _WIDTHS.stop] for line in head]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after.strip()]
    if len(pairs) < _FEWEST_LINES:
        return False
    width = sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10]
    # Only a line within a sentence is evidence; in short paragraphs most lines end one.
    run_on = [
        (line, after)
        for line, after in pairs
        if not (_SENTENCE_END.search(line[-2:]) or (line[:2].istitle() and after[:2].istitle()))
    ]
    full = sum(len(f"{line} {after.split()[0]}") >= 0.9 * width for line, after in run_on)
    stops = sum(bool(_STOP_WITHIN.search(line)) for line, _ in pairs)
    is_filled = full > max(0.75 * len(run_on), 0.4 * len(pairs), _FEWEST_LINES - 1)
    return width in _WIDTHS and is_filled and stops > 0.05 * len(pairs)
