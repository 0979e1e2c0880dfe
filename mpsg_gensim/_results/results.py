"""What every report returns: records, which are dataclasses or named tuples of one kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from itertools import islice, tee
from operator import itemgetter
from typing import Any, TypeVar

from mpsg_gensim._corpus.printable import fitted, width_of
from mpsg_gensim._corpus.records import as_typed
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._io.outputs import check_output
from mpsg_gensim._io.record_files import check_record_file, write_records
from mpsg_gensim._results.pages import as_text, html_table, write_page

_Record = TypeVar("_Record")
_PAGE_ENDINGS = ".html", ".htm"
_SHOWN, _MORE = 50, "... and more, which a loop or save() reads"


class Results(list[_Record]):
    """A list of records that prints, is a table in a notebook, goes into pandas, and saves.

    A slice of it is the same. Records print as a table, unless they have a `__str__` of their own.
    """

    _style = _script = ""  # What its page adds to the common ones.

    def __init__(self, records: Iterable[_Record], kind: type, inputs: Sequence[str] = ()) -> None:
        super().__init__(records)
        self._kind, self._inputs = type(self[0]) if self else kind, inputs  # It may have fields.

    def save(self, path: StrPath) -> None:
        """Write a `.csv`, `.tsv` or `.jsonl` file, or an `.html` page, whole or not at all.

        In CSV and TSV, a cell that a spreadsheet would run as a formula gets a `'` before it.
        """
        self._save(path, self._page)

    def _save(self, path: StrPath, page: Callable[[], tuple[str, str]]) -> None:
        check_output(path, self._inputs)
        if is_page(path):
            title, body = page()
            write_page(path, title, f"<main>{body}</main>", not self, self._style, self._script)
        else:
            write_records(path, columns_of(self._kind), _rows(self, self._kind))

    def _page(self) -> tuple[str, str]:
        """A page's title, and the HTML of what it holds."""
        return "Results", self._repr_html_()

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return super().__getitem__(index)
        part = copy(self)
        part[:] = super().__getitem__(index)
        return part

    def __str__(self) -> str:
        if "__str__" in vars(self._kind):
            texts = list(map(str, self))
            return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)
        columns, rows = self._table()
        lines = [columns, *([" ".join(as_text(cell).split()) for cell in row] for row in rows)]
        widths = [max(map(width_of, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(fitted, line, widths)).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        return html_table(*self._table())

    def _table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        """The headings and rows for a person."""
        columns = columns_of(self._kind)
        return columns, ([getattr(record, name) for name in columns] for record in self)


class ResultStream(Iterator[_Record]):
    """Records that are made as they are read, once: by a loop, `save` or `pandas.DataFrame`.

    Printing shows the next few, and uses up none.
    """

    def __init__(
        self,
        records: Iterator[_Record],
        kind: type,
        inputs: Sequence[str] = (),
        shown_as: type[Results[_Record]] = Results,
    ) -> None:
        self._records, self._kind, self._inputs = records, kind, inputs
        self._shown_as, self._is_begun = shown_as, False

    def __next__(self) -> _Record:
        self._is_begun = True
        return next(self._records)

    def save(self, path: StrPath) -> None:
        """Write a file as `Results` does; and unless it is a page, in bounded memory."""
        if self._is_begun:
            raise ValueError(
                f"these records can be read only once, and some already were, so {path} would "
                "lack them; make the call again"
            )
        check_output(path, self._inputs)
        if is_page(path):
            self._shown_as(self, self._kind).save(path)
            return
        columns, self._is_begun = self.columns, True
        write_records(path, columns, _rows(self._records, self._kind))

    @property
    def columns(self) -> Sequence[str]:
        """The names of the records' columns, with the documents' fields."""
        return columns_of(next(map(type, self._peek(1)), self._kind))

    def __str__(self) -> str:
        head = self._shown_as(self._peek(_SHOWN + 1), self._kind)
        return str(head[:_SHOWN]) + f"\n{_MORE}" * (len(head) > _SHOWN)

    def _repr_html_(self) -> str:
        head = self._shown_as(self._peek(_SHOWN + 1), self._kind)
        return f"{head[:_SHOWN]._repr_html_()}" + f"<p>{_MORE}</p>" * (len(head) > _SHOWN)

    def _peek(self, most: int) -> list[_Record]:
        """The next records, which are still to be read."""
        records, ahead = tee(self._records)
        self._records = iter(_refuse_the_rest, None)  # It stays if this fails, or at Ctrl-C.
        head = list(islice(ahead, most))
        self._records = records
        return head


def _refuse_the_rest() -> Any:
    raise ValueError("an error or Ctrl-C has cut these records short; make the call again")


@cache
def with_fields(kind: Any, names: tuple[str, ...]) -> Any:
    """A subclass of a named tuple with more columns, of any name. Make one with `_make`.

    A field whose name the record has already, such as `label`, is called `field_label`.
    """
    if not names:
        return kind
    columns = list(kind._fields)
    for name in names:
        while name.startswith("_") or as_typed(name) in map(as_typed, columns):
            name = f"field_{name}"
        columns.append(name)
    members = {name: property(itemgetter(at)) for at, name in enumerate(columns)}
    return type(
        kind.__name__,
        (kind,),
        {
            **members,
            "__slots__": (),
            "_fields": tuple(columns),
            "_make": classmethod(tuple.__new__),
            "_replace": lambda self, **new: self._make((self._asdict() | new).values()),
            "__repr__": lambda self: f"{kind.__name__}({self._asdict()})",
            "__reduce__": lambda self: (_unpickled, (kind, names, tuple(self))),
        },
    )


def _unpickled(kind: Any, names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return with_fields(kind, names)._make(values)


def is_page(path: StrPath) -> bool:
    """Whether the name is that of a page, not of a table. `ValueError` if it is neither."""
    return check_record_file(path, *_PAGE_ENDINGS) in _PAGE_ENDINGS


def columns_of(kind: Any) -> Sequence[str]:
    return [field.name for field in fields(kind)] if is_dataclass(kind) else kind._fields


def _rows(records: Iterable[Any], kind: type) -> Iterable[Sequence[Any]]:
    if not is_dataclass(kind):
        return records
    return ([_plain(getattr(record, name)) for name in columns_of(kind)] for record in records)


def _plain(value: Any) -> Any:
    """Records in a list, such as examples, keep their fields; a `Sense` is written as its key."""
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return list(map(asdict, value))
    return value
