"""Rows of a tab-separated file, each knowing its place so that an error can name it."""

from __future__ import annotations

import csv
import math
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mpsg_gensim._corpus.text import read_lines

_Records = Iterable[tuple[int, list[str]]]  # Each one's first line, and its fields.


@dataclass(frozen=True)
class Row:
    """The fields of one line, without the empty ones at its end."""

    path: Path
    line: int
    fields: list[str]

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line}: {problem}")

    def expect(self, lengths: Container[int], layout: str) -> None:
        if len(self.fields) not in lengths:
            raise self.error(
                f"found {len(self.fields)} field(s), but a row holds {layout}, separated by tabs"
            )

    def number(self, column: int, meaning: str) -> float:
        try:
            value = float(self.fields[column].replace(",", "."))  # a decimal comma
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{meaning} must be a number, not {brief(self.fields[column])}")
        return value


def read_rows(path: Path, encoding: str) -> Iterator[Row]:
    """Yield the rows of a tab-separated file that are not blank, a line each."""
    return _rows(path, _tab_separated(read_lines(path, encoding)))


def read_table(header: Row, encoding: str, delimiter: str) -> Iterator[Row]:
    """Yield the rows from the header on. A quoted field may hold the delimiter or a line break."""
    lines = [line for line in read_lines(header.path, encoding) if line[0] >= header.line]
    records = _csv(header.path, lines, delimiter)
    if delimiter == "\t":
        # Bare quotation marks are common here, so they quote only where that mends the table.
        quoted, records = records, list(_tab_separated(lines))
        with suppress(ValueError):
            if not _is_rectangular(records) and _is_rectangular(mended := list(quoted)):
                records = mended
    return _rows(header.path, records)


def _is_rectangular(records: _Records) -> bool:
    return len({len(fields) for _, fields in records if "".join(fields).strip()}) == 1


def _rows(path: Path, records: _Records) -> Iterator[Row]:
    for line, fields in records:
        fields = [field.strip() for field in fields]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            yield Row(path, line, fields)


def brief(field: str) -> str:
    """Quote a field for an error message."""
    return repr(field if len(field) <= 40 else field[:40] + "...")


def split_fields(line: str) -> list[str]:
    # The published files hold bare quotation marks, so a CSV parser would run rows together.
    # A spreadsheet's quoting is undone one field at a time instead.
    return [_unquote(field.strip()) for field in line.split("\t")]


def _tab_separated(lines: Iterable[tuple[int, str]]) -> _Records:
    return ((number, split_fields(line)) for number, line in lines)


def _unquote(field: str) -> str:
    quoted = len(field) > 1 and field[0] == field[-1] == '"'
    # A space inside the marks means that they are tokens of the sentence, and count as positions.
    inner = field[1:-1]
    if quoted and inner == inner.strip() and '"' not in inner.replace('""', ""):
        return inner.replace('""', '"')
    return field


def _csv(path: Path, lines: list[tuple[int, str]], delimiter: str) -> _Records:
    texts = (text + "\n" for _, text in lines)
    reader = csv.reader(texts, delimiter=delimiter, strict=True, skipinitialspace=True)
    start = first = lines[0][0]
    try:
        for fields in reader:
            yield start, fields
            start = first + reader.line_num
    except csv.Error as error:
        raise Row(path, start, []).error(f"{error}; check the row's quotation marks") from None
