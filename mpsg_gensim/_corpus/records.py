"""Records, which have a text and an id, and how they are found in rows of any kind."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

DEFAULT_FIELD = "text"
_LISTED_FIELDS = 30


class Record(NamedTuple):
    """A row's text, its id if a field for that was named, and its first line if it has lines."""

    text: str
    id: Any = None
    line: int | None = None


class RowError(Exception):
    """A fault in one row, to which the reader adds the row's place."""

    def at(self, name: str, row: int | None = None, line: int | None = None) -> ValueError:
        """The error for the user."""
        place = name if line is None else f"{name}, line {line}"
        return ValueError(place + ("" if row is None else f", row {row} (from 0)") + f": {self}")


@dataclass(frozen=True)
class Fields:
    """The fields that the user named."""

    text: Any = None
    id: Any = None

    @property
    def are_named(self) -> bool:
        """Whether the user expects a table."""
        return self.text is not None or self.id is not None

    @property
    def text_name(self) -> Any:
        """The field to read the text from."""
        return DEFAULT_FIELD if self.text is None else self.text

    @property
    def names(self) -> list[Any]:
        """The fields to read: that of the text, then any for the id."""
        return [self.text_name] if self.id is None else [self.text_name, self.id]

    def check(self, present: Iterable[Any]) -> None:
        """Raise `RowError` unless each of `names` is present just once."""
        present = list(present)
        for name, option in zip(self.names, ("text", "id"), strict=False):
            if present.count(name) > 1:
                raise RowError(f"several fields are called {name!r}; rename all but one")
            if name not in present:
                listed = ", ".join(map(reprlib.repr, present[:_LISTED_FIELDS])) or "none"
                raise RowError(
                    f"there is no field {name!r}; the fields are {listed}"
                    f"{', ...' * (len(present) > _LISTED_FIELDS)}. Name one with "
                    f"Documents(..., {option}=NAME) or --{option}-field NAME"
                )

    def record(self, row: Mapping[Any, Any], line: int | None = None) -> Record:
        """The record in a row, or `RowError`."""
        try:
            text, id = row[self.text_name], None if self.id is None else row[self.id]
        except KeyError:
            self.check(row)
            raise
        return Record(text if type(text) is str else self._as_text(text), id, line)

    def _as_text(self, value: Any) -> str:
        if is_missing(value):
            return ""
        if isinstance(value, str | Real):  # A spreadsheet makes a number of the text "42".
            return str(value)
        raise RowError(
            f"the field {self.text_name!r} holds {reprlib.repr(value)}, which is not text; name "
            "a field of strings"
        )


def is_missing(value: Any) -> bool:
    """Tell JSON's null, and the ways in which pandas marks an empty cell."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ == "NAType"


def is_frame(rows: Any) -> bool:
    """Tell a DataFrame, without importing pandas. Iterating over one gives no rows."""
    return hasattr(type(rows), "columns") and hasattr(type(rows), "shape")


def frame_rows(frame: Any, fields: Fields) -> Iterator[dict[Any, Any]]:
    """The wanted fields of a DataFrame's rows. The id may be its named index."""
    index = getattr(frame, "index", None)
    by_index = fields.id is not None and fields.id == getattr(index, "name", None)
    try:
        Fields(fields.text, None if by_index else fields.id).check(frame.columns)
    except RowError as error:
        raise error.at("the DataFrame") from None
    columns: list[Any] = [frame[name] if name in frame.columns else index for name in fields.names]
    return (dict(zip(fields.names, row, strict=True)) for row in zip(*columns, strict=True))


def records_in(rows: Iterable[Mapping[Any, Any]], fields: Fields, name: str) -> Iterator[Record]:
    """The record in each row of a table without lines."""
    for number, row in enumerate(rows):
        try:
            yield fields.record(row)
        except RowError as error:
            raise error.at(name, number) from None
