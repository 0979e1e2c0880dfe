"""Files of records: JSONL, CSV, TSV and Parquet, each known by the ending of its name."""

import csv
import json
import os
import reprlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, tee

import smart_open

from mpsg_gensim._corpus.records import Fields, Record, RowError, records_in
from mpsg_gensim._corpus.text import Span, name_of, read_written_lines
from mpsg_gensim._io.atomic import format_ending
from mpsg_gensim._io.kinds import Source, source_name

_Records = Generator[Record, None, None]
_Rows = Iterator[tuple[int, list[str]]]  # How many lines each takes, and its cells.

_LONGEST_CELL = 2**31 - 1
_PARQUET_ROWS = 256  # At a time; each may be a book.


@dataclass(frozen=True)
class Table:
    """A file of records, or some lines of one."""

    source: Source | Span
    ending: str
    fields: Fields

    @classmethod
    def named(cls, source: Source, fields: Fields) -> "Table | None":
        """The table that a file is by its name, if any."""
        ending = format_ending(source_name(source))
        return cls(source, ending, fields) if ending in _READERS else None

    @property
    def has_a_record_a_line(self) -> bool:
        """Whether it can be read from any line."""
        return _READERS[self.ending] is _json_lines

    @property
    def is_text(self) -> bool:
        """Whether it could be read as plain text too."""
        return _READERS[self.ending] is not _parquet

    def records(self, encoding: str) -> _Records:
        """Read it once. A fault is a `ValueError` that names its place."""
        return _READERS[self.ending](self.source, encoding, self.fields)

    def lacks_text_field(self, encoding: str) -> bool:
        """Tell from its first line whether the text field is missing."""
        with closing(read_written_lines(self.source, encoding, longest=1 << 24)) as lines:
            if self.has_a_record_a_line:
                with suppress(RowError):
                    first = next(filter(str.strip, lines), None)
                    return first is not None and self.fields.text_name not in _json_object(first)
                return True
            _, header, _ = _header(lines, _DELIMITERS[self.ending], self.fields)
            return bool(header) and self.fields.text_name not in header


def _json_lines(source: Source | Span, encoding: str, fields: Fields) -> _Records:
    row = 0
    for number, line in enumerate(read_written_lines(source, encoding), 1):
        if not line.isspace():
            try:
                yield fields.record(_json_object(line), number)
            except RowError as error:
                raise error.at(name_of(source), row, number) from None
            row += 1


_decode_json = json.JSONDecoder(strict=False).decode  # A tab in a string harms nobody.


def _json_object(line: str) -> dict[str, object]:
    try:
        row = _decode_json(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        problem = f"this is not valid JSON ({getattr(error, 'msg', error)})"
    else:
        if isinstance(row, dict):
            return row
        problem = "this is not a JSON object"
    raise RowError(
        f"{problem}: {reprlib.repr(line.strip())}; each line must be one whole object, as in "
        '{"text": "..."}. `jq -c ".[]"` turns a JSON array into such lines'
    )


def _delimited(delimiters: str, source: Source | Span, encoding: str, fields: Fields) -> _Records:
    lines, name = read_written_lines(source, encoding), name_of(source)
    line, header, delimiter = _header(lines, delimiters, fields)
    row = None
    try:
        if header:
            fields.check(header)
        row, width = 0, len(header)
        columns = [header.index(name) for name in fields.names if header]
        line += 1
        for length, cells in (
            _tab_rows(lines, width) if delimiter == "\t" else _rows(lines, delimiter)
        ):
            if len(cells) != width and "".join(cells).strip():
                _check_width(cells, header)
            if len(cells) >= width:
                id = None if fields.id is None else cells[columns[1]]
                yield Record(cells[columns[0]], id, line)
                row += 1
            line += length
    except RowError as error:
        raise error.at(name, row, line) from None


def _header(lines: Iterator[str], delimiters: str, fields: Fields) -> tuple[int, list[str], str]:
    """Its line, its names, and the delimiter: the one that sets the text field apart."""
    csv.field_size_limit(_LONGEST_CELL)
    for number, line in enumerate(lines, 1):
        # Excel obeys a first line such as "sep=;".
        if line.strip() and not (line.startswith("sep=") and len(line.rstrip("\r\n")) == 5):
            readings = [
                (
                    [
                        name.strip()
                        for name in next(csv.reader([line], delimiter=each, skipinitialspace=True))
                    ],
                    each,
                )
                for each in delimiters
            ]
            names, delimiter = max(readings, key=lambda r: (fields.text_name in r[0], len(r[0])))
            return number, names, delimiter
    return 0, [], delimiters[0]


def _rows(lines: Iterator[str], delimiter: str) -> _Rows:
    reader, done = csv.reader(lines, delimiter=delimiter, strict=True), 0
    try:
        for cells in reader:
            yield reader.line_num - done, cells
            done = reader.line_num
    except csv.Error as error:
        raise RowError(
            f"{error}; a cell that begins with a quotation mark must end with one, and those "
            "inside it must be doubled"
        ) from None


def _tab_rows(lines: Iterator[str], width: int) -> _Rows:
    """Spreadsheets quote a TSV's cells and other programs do not, so quotes count if they fit."""
    while line := next(lines, ""):
        if line.startswith('"') or '\t"' in line:
            lines, ahead = tee(lines)
            with suppress(RowError):
                length, cells = next(_rows(chain([line], ahead), "\t"))
                if len(cells) == width:
                    lines = ahead
                    yield length, cells
                    continue
            del ahead
        yield 1, bare.split("\t") if (bare := line.rstrip("\r\n")) else []


def _check_width(cells: list[str], header: list[str]) -> None:
    if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
        raise RowError(
            f"there are {len(cells)} cell(s) for the fields {', '.join(map(repr, header))}; put "
            "quotation marks around a text that holds the delimiter or a line break"
        )


def _parquet(source: Source | Span, encoding: str, fields: Fields) -> _Records:
    name = name_of(source)
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise ImportError(
            f'{name} needs pyarrow. In your clone of mpsg_gensim, run: pip install ".[parquet]"'
        ) from error
    with ExitStack() as stack:
        if isinstance(source, str) or os.path.isfile(name):  # The reader must be able to seek.
            source = stack.enter_context(smart_open.open(name, "rb"))
        try:
            file = pyarrow.parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
            fields.check(file.schema_arrow.names)
            batches = file.iter_batches(_PARQUET_ROWS, columns=fields.names, use_threads=False)
            yield from records_in(
                (row for some in batches for row in some.to_pylist()), fields, name
            )
        except RowError as error:
            raise error.at(name) from None
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(
                f"{name} cannot be read as Parquet ({error}); copy or save it again"
            ) from error


# Where a comma is the decimal mark, spreadsheets save CSV with semicolons.
_DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}
_READERS: dict[str, Callable[[Source | Span, str, Fields], _Records]] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _json_lines),
    **{ending: partial(_delimited, delimiters) for ending, delimiters in _DELIMITERS.items()},
    ".parquet": _parquet,
}
ENDINGS = ", ".join(_READERS)
