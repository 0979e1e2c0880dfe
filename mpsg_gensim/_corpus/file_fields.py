"""Fields that a whole file has: from a pattern for its name, and from a table of metadata."""

import os
import re
from collections import defaultdict
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from mpsg_gensim._corpus import records
from mpsg_gensim._corpus.records import Column, MissingFieldError, Row, as_typed, is_frame
from mpsg_gensim._corpus.tables import read_table, table_format
from mpsg_gensim._corpus.text import first_lines
from mpsg_gensim._io.atomic import local_path

_FILE = Column(("file",), "The metadata needs a column of that name, with each file's name in it")


def compiled(name_pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    """The pattern, which must give at least one field."""
    problem = "names no field"
    try:
        if (pattern := re.compile(name_pattern)).groupindex:
            return pattern
    except re.error as error:
        problem = f"is no regular expression ({error})"
    raise ValueError(rf"the name pattern '{name_pattern}' {problem}; write it as (?P<year>\d{{4}})")


class Metadata:
    """A table with a row for each file, which it names with or without its folders and ending."""

    def __init__(self, source: Any, encoding: str) -> None:
        self._name = "the metadata" if is_frame(source) else source
        read: Any = partial(records.frame_rows, source)
        if not is_frame(source):
            format = table_format(source, first_lines(source, encoding), [_FILE]) or ".csv"
            read = partial(read_table, source, encoding=encoding, format=format)
        self._headings = []
        try:
            list(read([_FILE, Column((object(),))]))
        except MissingFieldError as error:  # Readers of all formats list their fields in this.
            self._headings = [h for h in error.headings if as_typed(h) and not _FILE.matches([h])]
        self._rows: dict[str, list[Row]] = defaultdict(list)
        for row in read([_FILE, *(Column((heading,)) for heading in self._headings)]):
            values = [value.strip() if isinstance(value, str) else value for value in row.values]
            path = PurePosixPath(row.text(0).strip().replace("\\", "/"))
            self._rows[as_typed(path)].append(row._replace(values=[str(path), *values[1:]]))

    def fields_of(self, name: str) -> dict[str, Any]:
        path = PurePosixPath(name.replace(os.sep, "/"))
        whole = os.path.abspath(name).replace(os.sep, "/") if local_path(name) else path
        parts = PurePosixPath(whole).parts
        tails = [path, *(PurePosixPath(*parts[at:]) for at in range(len(parts)))]
        for key in map(str, [*tails, *(tail.parent / tail.stem for tail in tails)]):
            if rows := self._rows.get(as_typed(key)):
                first, *others = [row for row in rows if row.values[0] == key] or rows
                for row in others:
                    if str(row.values[1:]) != str(first.values[1:]):
                        raise row.error(f"an earlier row says otherwise of {key}; remove one")
                return dict(zip(map(str, self._headings), first.values[1:], strict=True))
        raise ValueError(
            f"{self._name} has no row for {name}; add one with {path.name} in the column 'file', "
            "or leave that file out"
        )


def fields_of_file(
    name: str, pattern: re.Pattern[str] | None, metadata: Metadata | None
) -> dict[str, Any]:
    """A file that the pattern or the metadata misses is an error."""
    fields, path = {}, name.replace(os.sep, "/")
    if pattern:
        if not (match := pattern.search(path if "/" in pattern.pattern else path.split("/")[-1])):
            raise ValueError(
                f"the name pattern '{pattern.pattern}' is not found in the name of {name}; change "
                "the pattern, or leave that file out"
            )
        fields = match.groupdict()
    for field, value in metadata.fields_of(name).items() if metadata else ():
        if str(fields.setdefault(field, value)) != str(value):
            raise ValueError(
                f"{name} has the {field} {fields[field]!r} by its name, but {value!r} in the "
                "metadata; correct one, or give the two fields different names"
            )
    return fields
