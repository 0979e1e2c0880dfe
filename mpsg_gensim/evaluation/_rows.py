"""Rows of a tab-separated file, each knowing its place so that an error can name it."""

from __future__ import annotations

import csv
import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

from mpsg_gensim._corpus.text import read_lines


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


def read_rows(path: Path, encoding: str, delimiter: str = "\t") -> Iterator[Row]:
    """Yield the rows that are not blank."""
    records = (
        _tab_separated(path, encoding) if delimiter == "\t" else _csv(path, encoding, delimiter)
    )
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


def _tab_separated(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    return ((number, split_fields(line)) for number, line in read_lines(path, encoding))


def _unquote(field: str) -> str:
    quoted = len(field) > 1 and field[0] == field[-1] == '"'
    # A space inside the marks means that they are tokens of the sentence, and count as positions.
    inner = field[1:-1]
    if quoted and inner == inner.strip() and '"' not in inner.replace('""', ""):
        return inner.replace('""', '"')
    return field


def _csv(path: Path, encoding: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line + "\n" for _, line in read_lines(path, encoding=encoding))
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    start = 1
    try:
        for fields in reader:
            yield start, fields
            start = reader.line_num + 1
    except csv.Error as error:
        raise Row(path, start, []).error(f"{error}; check the row's quotation marks") from None
