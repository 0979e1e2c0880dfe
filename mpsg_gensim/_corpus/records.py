"""Fields: how they are found by name in rows of any kind, and what counts as their text."""

import ast
import logging
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

logger = logging.getLogger(__name__)

_LISTED_FIELDS = 30
_ROWS_TO_SHOW_A_FIELD = 10_000
_ARROW_ROWS = 256  # At a time; each may be a book.
_ABSENT: Any = object()
_STRING = r"""'(?:[^'\\\n]|\\['\\nrtxuU])*'|"(?:[^"\\\n]|\\["\\nrtxuU])*\""""
_PRINTED_LIST = re.compile(rf"\[(?:(?:{_STRING})(?:,\s*|\s+|(?=\])))*\]")


@lru_cache(maxsize=1024)
def say_once(message: str) -> None:
    """Tell the user how a file is read, however many passes there are."""
    logger.warning("%s", message)


@lru_cache(maxsize=1024, typed=True)
def as_typed(name: Any) -> str:
    """A heading or label without the case, Unicode form and spacing that typing varies."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(c for c in folded if c.isprintable() and not c.isspace())


class Row(NamedTuple):
    """The values of the wanted columns, and the row's place."""

    values: Sequence[Any]
    table: str
    number: int | None = None
    line: int | None = None

    def error(self, problem: object) -> ValueError:
        line = "" if self.line is None else f", line {self.line}"
        row = "" if self.number is None else f", row {self.number} (from 0)"
        return ValueError(f"{self.table}{line}{row}: {problem}")

    def text(self, column: int) -> str:
        """A value as text. A list of tokens, even as pandas prints one, is joined by spaces."""
        value = self.values[column]
        if isinstance(value, str):
            if value[:1] != "[" or not _PRINTED_LIST.fullmatch(value):
                return value
            try:
                value = list(map(ast.literal_eval, re.findall(_STRING, value)))
            except (SyntaxError, ValueError):
                return value
        if is_missing(value):
            return ""
        if isinstance(value, Real):  # A spreadsheet makes a number of the text "42".
            return str(value)
        if isinstance(value, list | tuple | np.ndarray) and all(isinstance(t, str) for t in value):
            return " ".join(value)
        raise self.error(
            f"a field holds {reprlib.repr(value)}, which is not text; name a field of strings, "
            "and one within another as in data.body"
        )


class MissingFieldError(ValueError):
    """A table lacks a column, and has these `headings`."""

    headings: Sequence[Any] = ()


class Column(NamedTuple):
    """A field to read: the names that it may have, the best first, and what to do without it."""

    names: tuple[Any, ...]
    remedy: str = "Give a column that heading"

    def matches(self, headings: Sequence[Any]) -> list[int]:
        """Where it is: as it is spelt, or else in any case."""
        for name in self.names:
            if found := [at for at, heading in enumerate(headings) if heading == name] or [
                at for at, heading in enumerate(headings) if as_typed(heading) == as_typed(name)
            ]:
                return found
        return []

    def place(self, headings: Sequence[Any], header: Row) -> int:
        """Where it is, if that is just one place."""
        if len(found := self.matches(headings)) > 1:
            raise header.error(f"several fields are called {self.names[0]!r}; rename all but one")
        if not found:
            raise self.missing(headings, header)
        return found[0]

    def missing(self, headings: Sequence[Any], header: Row) -> MissingFieldError:
        """The error for a table that has only these."""
        listed = ", ".join(map(reprlib.repr, headings[:_LISTED_FIELDS])) or "none"
        listed += ", ..." * (len(headings) > _LISTED_FIELDS)
        problem = f"there is no field {self.names[0]!r}; the fields are {listed}. {self.remedy}"
        error = MissingFieldError(*header.error(problem).args)
        error.headings = headings
        return error

    def value(self, row: Any) -> Any:
        """Its value in a mapping, in which dots lead to a field within another."""
        if not isinstance(row, Mapping):
            return _ABSENT
        if self.names[0] in row:
            return row[self.names[0]]
        if found := self.matches(keys := list(row)):
            return row[keys[found[0]]]
        outer, dot, inner = str(self.names[0]).partition(".")
        return Column((inner,)).value(Column((outer,)).value(row)) if dot else _ABSENT


class Fields(NamedTuple):
    """The fields of `Documents` that the user named. The `others` go with each document."""

    text: Any = None
    id: Any = None
    others: tuple[Any, ...] = ()

    @property
    def named(self) -> tuple[Any, ...]:
        """All that were given. If there is one, the user expects a table."""
        return tuple(name for name in (self.text, self.id, *self.others) if name is not None)

    @property
    def columns(self) -> list[Column]:
        """That of the text, then any for the id, then the others."""
        names = {"text": "text" if self.text is None else self.text, "id": self.id}
        return [
            Column((name,), f"Name one with Documents(..., {role}=NAME) or --{role}-field NAME")
            for role, name in names.items()
            if name is not None
        ] + [Column((name,), "Name one of those") for name in self.others]

    def id_of(self, row: Row, number: int) -> Any:
        return number if self.id is None else row.values[1]

    def of(self, row: Row) -> dict[str, Any]:
        """The `others` in such a row."""
        return {str(name): row.values[at] for at, name in enumerate(self.others, -len(self.others))}


def is_missing(value: Any) -> bool:
    """Tell JSON's null, and the ways in which pandas marks an empty cell."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ == "NAType"


def mapped_rows(
    mappings: Iterable[tuple[Any, int | None]], columns: Sequence[Column], table: str
) -> Iterator[Row]:
    """The rows of mappings, each with its line. One may leave out a field that others have."""
    mappings, head, unseen = iter(mappings), [], list(columns)
    for mapping, line in islice(mappings, _ROWS_TO_SHOW_A_FIELD):
        mapping = {} if is_missing(mapping) else mapping
        head.append((mapping, line))
        unseen = [column for column in unseen if column.value(mapping) is _ABSENT]
        if not (unseen and isinstance(mapping, Mapping)):
            break
    else:
        if head:
            present = dict.fromkeys(name for mapping, _ in head for name in _field_names(mapping))
            raise unseen[0].missing(list(present), Row((), table))
    for number, (mapping, line) in enumerate(chain(head, mappings)):
        if not (isinstance(mapping, Mapping) or is_missing(mapping)):
            problem = f'{reprlib.repr(mapping)} has no fields; write it as in {{"text": "..."}}'
            raise Row((), table, number, line).error(problem)
        values = [column.value(mapping) for column in columns]
        if values[0] is _ABSENT:
            say_once(f"{table}: rows without the field {columns[0].names[0]!r} are read as empty")
        yield Row([None if value is _ABSENT else value for value in values], table, number, line)


def _field_names(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    for name, value in mapping.items():
        if isinstance(value, Mapping) and value:
            yield from (f"{name}.{inner}" for inner in value)
        else:
            yield name


def is_frame(rows: Any) -> bool:
    """Tell a DataFrame or Arrow table, without importing either. Iterating gives no rows."""
    return hasattr(type(rows), "columns") and hasattr(type(rows), "shape")


def frame_rows(frame: Any, columns: Sequence[Column]) -> Iterator[Row]:
    """The rows of a DataFrame or Arrow table. A named index is a field too."""
    if hasattr(type(frame), "to_batches"):
        return arrow_rows(
            frame.schema, lambda columns: frame.to_batches(), {}, columns, "the table"
        )
    index = getattr(frame, "index", None)
    levels = [name for name in getattr(index, "names", ()) if name not in (None, *frame.columns)]
    names = _outer_names([*frame.columns, *levels], columns, "the DataFrame")
    series = [frame.index.get_level_values(n) if n in levels else frame[n] for n in names]
    mappings = ((dict(zip(names, row, strict=True)), None) for row in zip(*series, strict=True))
    return mapped_rows(mappings, columns, "the DataFrame")


def arrow_rows(
    schema: Any, read: Any, constants: dict[str, Any], columns: Sequence[Column], table: str
) -> Iterator[Row]:
    """The rows of the batches that `read(columns=...)` gives. Each also has `constants`."""
    indices = (schema.pandas_metadata or {}).get("index_columns", ())
    ranges = {index["name"]: index for index in indices if isinstance(index, dict)}
    headings = [*schema.names, *(n for n in (*ranges, *constants) if n and n not in schema.names)]
    stored = [name for name in _outer_names(headings, columns, table) if name in schema.names]
    rows = (
        row
        for batch in read(columns=stored)
        for start in range(0, len(batch), _ARROW_ROWS)
        for row in batch.select(stored).slice(start, _ARROW_ROWS).to_pylist()
    )
    mappings = (
        constants | {name: r["start"] + number * r["step"] for name, r in ranges.items()} | row
        for number, row in enumerate(rows)
    )
    return mapped_rows(((mapping, None) for mapping in mappings), columns, table)


def _outer_names(headings: list[Any], columns: Sequence[Column], table: str) -> list[Any]:
    """The headings of the columns, or of those that they lie within."""
    outer = (c._replace(names=(*c.names, str(c.names[0]).partition(".")[0])) for c in columns)
    return list(dict.fromkeys(headings[c.place(headings, Row((), table))] for c in outer))
