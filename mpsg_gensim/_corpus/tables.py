"""The one reader of tables in files, and how a table is told from prose."""

import html
import json
import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

import smart_open

from mpsg_gensim._base.checks import needing_extra
from mpsg_gensim._corpus.delimited import HEADER_LINES, delimited_rows, is_delimited
from mpsg_gensim._corpus.records import Column, Row, arrow_rows, as_typed, mapped_rows
from mpsg_gensim._corpus.text import Span, can_reopen, first_lines, read_written_lines
from mpsg_gensim._io.atomic import format_ending
from mpsg_gensim._io.kinds import Source, source_name

_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_ARTICLE_START = re.compile(r'<doc(?: \w+="[^\n]*")+>\s')
_PARTITION = re.compile(r"([^/\\=]+)=([^/\\]*)(?=[/\\])")
_JSON = json.JSONDecoder(strict=False)  # A tab in a string harms nobody.
_STOPS = ".,;"  # With which a typed label may end.
_SPACE = re.compile(r"[\s\ufeff]*")


def table_format(source: Source, head: list[str], columns: Sequence[Column]) -> str | None:
    """The usual ending of the table that a file is, by name or by first lines; None for prose."""
    name, start = source_name(source), "".join(head[:HEADER_LINES])
    ending = format_ending(name)
    if ending in (".parquet", ".arrow", ".csv", ".tsv"):
        return ending
    if ending in (".json", ".jsonl", ".ndjson") or _JSON_START.match(start):
        # A file of one object may hold a whole table, unless its name says otherwise.
        lines = [line.strip() for line in head if line.strip()][:2]
        are_objects = all(line[0] == "{" and not _goes_on(line) for line in lines)
        is_one_of_many = len(lines) > 1 or ending in (".jsonl", ".ndjson")
        return ".jsonl" if are_objects and is_one_of_many else ".json"
    if _ARTICLE_START.match(start):
        return ".xml"
    if not head and can_reopen(source) and is_parquet(name):
        return ".parquet"
    return ".csv" if is_delimited(head, columns) else None


def is_parquet(name: str | os.PathLike[str]) -> bool:
    """Tell a Parquet file on disk, whatever its name."""
    if not os.path.isfile(name):
        return False
    with open(name, "rb") as file:
        return file.read(5) == b"PAR1\x15"


def read_table(
    source: Any, columns: Sequence[Column], encoding: str, format: str, needs_header: bool = True
) -> Iterator[Row]:
    """Read these columns once. A fault is a `ValueError` that names its place."""
    if format in (".parquet", ".arrow"):
        return _arrow(source, format, columns)
    lines, name = read_written_lines(source, encoding), source_name(source)
    if format in (".csv", ".tsv"):
        return delimited_rows(lines, columns, name, format == ".tsv", needs_header)
    values = _articles(lines, name) if format == ".xml" else _json_values(lines, name)
    if format == ".json":
        head = list(islice(values, 2))
        if len(head) == 1:
            head = [(row, None) for row in _rows_within(head[0][0], columns[0])]
        values = chain(head, values)
    return mapped_rows(values, columns, name)


def labelled_rows(
    source: Source, columns: Sequence[Column], encoding: str, needs_header: bool = True
) -> Iterator[Row]:
    """The rows that hold anything, as texts without spaces around them.

    Unless it `needs_header`, a CSV or TSV without one may have just these columns, in order.
    """
    format = table_format(source, first_lines(source, encoding), columns) or ".tsv"
    for row in read_table(source, columns, encoding, format, needs_header):
        texts = [row.text(at).strip() for at in range(len(columns))]
        # Files that were joined end to end repeat the header.
        is_header = all(column.matches([text]) for column, text in zip(columns, texts, strict=True))
        if any(texts) and not is_header:
            yield row._replace(values=texts, number=None if row.line else row.number)


def one_spelling(labels: Iterable[str]) -> dict[str, str]:
    """For each way to type a label, the commonest; among equals a plain one, or else the first."""
    counts, best = Counter(labels), dict[str, str]()
    ranked = sorted(counts, key=lambda s: (-counts[s], s != normalize("NFKC", s).rstrip(_STOPS)))
    return {label: best.setdefault(as_typed(label).rstrip(_STOPS), label) for label in ranked}


def _json_values(lines: Iterator[str], name: str) -> Iterator[tuple[Any, int | None]]:
    """Each value with its line. From one that spans lines on, the file is read whole."""
    for number, text in enumerate(lines, 1):
        if _goes_on(text) or text.lstrip().startswith("["):
            text += "".join(lines)
        at = 0
        try:
            while (start := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
                value, end = _JSON.raw_decode(text, start)
                yield value, number + text.count("\n", at, start)
                number, at = number + text.count("\n", at, end), end
        except (ValueError, RecursionError) as error:
            line = number + text.rstrip().count("\n", at, getattr(error, "pos", at))
            raise Row((), name, None, line).error(
                f"this is not valid JSON ({getattr(error, 'msg', error)}): "
                f"{reprlib.repr(text[at:].strip())}; write one array, or an object on each line"
            ) from None


def _goes_on(line: str) -> bool:
    return line.rstrip().endswith(("{", "[", ",", ":")) and line.count("{") > line.count("}")


def _rows_within(whole: Any, column: Column) -> list[Any]:
    """The rows of a file's only value: an array, a row, or a table as pandas writes one."""
    if not isinstance(whole, Mapping):
        return whole if isinstance(whole, list) else [whole]
    if whole.keys() >= {"columns", "data"}:
        return [dict(zip(whole["columns"], row, strict=False)) for row in whole["data"]]
    value, parts = column.value(whole), list(whole.values())
    if isinstance(value, list) and all(isinstance(p, list) and len(p) == len(value) for p in parts):
        return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, Mapping) for part in parts):
        if isinstance(value, Mapping):
            return [{name: part.get(key) for name, part in whole.items()} for key in value]
        if not isinstance(value, str):
            return parts
    arrays = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], Mapping)]
    return arrays[0] if len(arrays) == 1 and not isinstance(value, str) else [whole]


def _articles(lines: Iterator[str], name: str) -> Iterator[tuple[Any, int | None]]:
    """wikiextractor's own format: `<doc id="1" title="...">`, the text, and `</doc>`."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if _ARTICLE_START.match(line):
            text = "".join(takewhile(lambda s: s.strip() != "</doc>", (s for _, s in numbered)))
            fields = re.findall(r'(\w+)="(.*?)"(?= \w+="|>)', line)
            yield {key: html.unescape(value) for key, value in fields} | {"text": text}, number
        elif line.strip():
            raise Row((), name, None, number).error("expected <doc ...>")


def _arrow(source: Source | Span, format: str, columns: Sequence[Column]) -> Iterator[Row]:
    with needing_extra("parquet", name := source_name(source), "pyarrow"):
        import pyarrow.parquet
    # A folder such as year=1990 holds a field of all the rows within it.
    keys = {k: int(x) if x.isdecimal() else unquote(x) for k, x in _PARTITION.findall(name)}
    is_named = isinstance(source, str) or can_reopen(source)  # The reader must be able to seek.
    with smart_open.open(name, "rb") if is_named else nullcontext(source) as file:
        try:
            if format == ".arrow":  # As Hugging Face's `save_to_disk` writes it.
                stream = pyarrow.ipc.open_stream(file)
                yield from arrow_rows(stream.schema, lambda columns: stream, keys, columns, name)
            else:
                table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                batches = partial(table.iter_batches, 256, use_threads=False)
                yield from arrow_rows(table.schema_arrow, batches, keys, columns, name)
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(
                f"{name} cannot be read as {format[1:].title()} ({error}); copy or save it again"
            ) from error
