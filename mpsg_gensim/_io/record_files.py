"""Writing records as CSV, TSV or JSONL, in bounded memory."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import IO, Any

from mpsg_gensim._io.atomic import StrPath, atomic_write, format_ending
from mpsg_gensim._io.json_text import json_text, plain
from mpsg_gensim._io.outputs import check_not_emptied

Records = Iterable[Sequence[Any]]  # Each has a value for each column.

_ROWS_AT_ONCE = 500
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_ENDINGS = (*_DELIMITERS, ".jsonl", ".ndjson")
# A spreadsheet runs a cell that begins so as a formula, even if quoted. A NUL marks each start.
_FORMULA = re.compile(r"\0(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_SIGNED_NUMBER = re.compile(r" *[+-](([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)? *")


def check_record_file(path: StrPath, *others: str) -> str:
    """Return the ending that selects the format of `path`, or raise `ValueError`."""
    if (ending := format_ending(path)) not in (*_ENDINGS, *others):
        endings = f", .jsonl or {others[0]}" if others else " or .jsonl"
        raise ValueError(f"the name {path} implies no format; end it in .csv, .tsv{endings}")
    return ending


def write_records(path: StrPath, columns: Sequence[str], records: Records) -> None:
    """Write these columns in the format that the name implies: all of the file, or nothing."""
    ending, records = check_record_file(path), iter(records)

    def write(file: IO[bytes], rows: Records) -> None:
        if ending in _DELIMITERS:
            write_csv(file, columns, rows, _DELIMITERS[ending])
        else:
            lines = (json_text(dict(zip(columns, row, strict=True))) for row in rows)
            file.writelines(f"{line}\n".encode("utf-8", "backslashreplace") for line in lines)

    if not (first := list(islice(records, 1))):
        write(blank := io.BytesIO(), [])
        check_not_emptied(path, blank.getvalue())
    with atomic_write(path) as file:
        write(file, chain(first, records))


def write_csv(
    file: IO[bytes], columns: Sequence[str], records: Records, delimiter: str = ","
) -> None:
    """Write a header and rows in UTF-8. A list or a dict becomes a cell of JSON."""
    records, rows = iter(records), [columns]
    while rows:
        writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
        writer.writerows(zip(*map(_cells, zip(*rows, strict=True)), strict=True))
        file.write(text.getvalue().encode("utf-8", "backslashreplace"))
        rows = list(islice(records, _ROWS_AT_ONCE))


def _cells(column: Sequence[Any]) -> Iterable[Any]:
    """Most columns are fit as they are, which is quicker to see for all values at once."""
    kinds = set(map(type, column))
    if kinds == {str}:
        is_fit = not _FORMULA.search("\0".join(("", *column)))
    else:
        is_fit = kinds == {int} or (kinds == {float} and math.isfinite(sum(column)))
    return column if is_fit else map(_cell, column)


def _cell(value: Any) -> Any:
    if isinstance(value := plain(value), list | dict):
        return json_text(value)
    is_formula = isinstance(value, str) and _FORMULA.match(f"\0{value}")
    return f"'{value}" if is_formula and not _SIGNED_NUMBER.fullmatch(value) else value
