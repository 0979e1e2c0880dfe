"""CSV and TSV, as programs write them and as people type them.

The `csv` module would need its limit on a cell raised for the whole process, and takes a quotation
mark that opens someone's speech for one that opens a cell.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, islice, tee
from typing import NamedTuple

from mpsg_gensim._corpus.records import Column, Row, say_once

_DELIMITERS = ",;\t|"
HEADER_LINES = 30  # How far down a header is looked for.

_TITLE_LINES = 3
_OPENING = re.compile(r' *"')
_EXCELS_HINT = re.compile(r'"?sep=(.)"?\W*')
_NO_ROW = re.compile(r"\s*|```\w*")  # A table that was copied may bring its code fence.
_PHRASE = re.compile(r" \w+ \w+ \w")
_HEADING = re.compile(r"(?:[^\W\d][\w .()#/-]{0,29}(?<!\.))?")
# The text within quotation marks, and an escape in it: the standard's, then Spark's.
_QUOTINGS = [
    (re.compile(r'[^"]*(?:""[^"]*)*'), re.compile(r'"(")')),
    (re.compile(r'[^"\\]*(?:\\.?[^"\\]*)*', re.DOTALL), re.compile(r'\\(["\\])')),
]


class Header(NamedTuple):
    """A table's headings, its delimiter, and the numbers of the header's first and last lines."""

    headings: list[str]
    delimiter: str
    line: int
    end: int

    @property
    def filled(self) -> int:
        return sum(bool(heading.strip()) for heading in self.headings)

    @property
    def is_padded(self) -> bool:
        """Whether a space follows a delimiter, as in a typed table or in prose."""
        return any(heading.startswith(" ") for heading in self.headings[1:])

    @property
    def is_plausible(self) -> bool:
        """Whether these could be the names of columns, and not a row, a title or a sentence."""
        names = [heading.strip() for heading in self.headings]
        most_words = 3 if self.filled > 1 else 1
        return all(_HEADING.fullmatch(name) and len(name.split()) <= most_words for name in names)


def is_delimited(head: list[str], columns: Sequence[Column]) -> bool:
    """Tell headings with rows of their width below. Without the columns, it takes more rows."""
    head = head[:HEADER_LINES]
    lines = "".join(line for line in head if "\t" in line or not _PHRASE.search(line))
    delimiters = "".join(filter(lines.__contains__, _DELIMITERS))  # None, in nearly all prose.
    if not (header := _find_header(head, delimiters, columns)) or header.filled < 2:
        return False
    rows = [cells for _, cells in _records(head[header.end :], header) if cells]
    whole = [cells for cells in rows if len(cells) == len(header.headings)]
    if all(column.matches(header.headings) for column in columns):
        return 2 * len(whole) > len(rows) and (header.delimiter == "\t" or header.is_plausible)
    # Prose has a space after its commas, and tokens between tabs hold no running text.
    has_text = any(len(cell.split()) > 3 for cells in whole for cell in cells)
    is_even = len(whole) == len(rows) > 4 if header.is_padded else len(whole) > 0.8 * len(rows) > 2
    return header.is_plausible and has_text and is_even


def _find_header(head: list[str], delimiters: str, columns: Sequence[Column]) -> Header | None:
    """The first line that names most of the columns, and has no more than a title above it."""
    hint = _EXCELS_HINT.fullmatch(head[0]) if head else None

    def merit(header: Header) -> tuple[int, ...]:
        named = sum(bool(column.matches(header.headings)) for column in columns)
        # Several names go before a title that happens to be one, and before a row's stray comma.
        is_wide = header.filled > 1 and (header.line == 1 or not header.is_padded)
        is_likely = is_wide and bool(named or header.is_plausible)
        return named, is_likely, -header.line, len(header.headings)

    found = (_candidates(head, bool(hint), each) for each in (hint[1] if hint else delimiters))
    best = max(chain.from_iterable(found), key=merit, default=None)
    if best and len(best.headings) == 1 and best.delimiter != "\t":
        return best._replace(delimiter="\n")  # Nothing in a line separates, whatever the locale.
    return best


def _candidates(head: list[str], start: int, delimiter: str) -> Iterator[Header]:
    """Lines wider than all above them, or as wide as a few lines that are no header."""
    above: list[Header] = []
    for at in range(start, len(head)):
        cells, length = next(_readings(iter(head[at:]), delimiter), ([], 0))
        header = Header(cells, delimiter, at + 1, at + length)
        if not header.filled:
            continue
        widest = [line for line in above if line.filled >= header.filled]
        if not widest or (
            len(above) <= _TITLE_LINES
            and header.is_plausible
            and not header.is_padded
            and not any(line.is_plausible and not line.is_padded for line in widest)
        ):
            yield header
        if not head[at].startswith("#"):
            above.append(header)


def delimited_rows(
    lines: Iterator[str], columns: Sequence[Column], table: str, has_tabs: bool, needs_header: bool
) -> Iterator[Row]:
    """The rows of a table. Unless it `needs_header`, one without may have just these columns."""
    head = list(islice(lines, HEADER_LINES))
    if not (first := next(filter(str.strip, head), "")):
        return
    header = _find_header(head, "\t" * has_tabs + _DELIMITERS, columns)
    if header and not (needs_header or any(column.matches(header.headings) for column in columns)):
        delimiter = next((c for c in "\t" * ("\t" in first) + first if c in _DELIMITERS), "\t")
        header = Header([column.names[0] for column in columns], delimiter, 0, 0)
    yield from _rows_under(header or Header([], ",", 1, 1), chain(head, lines), columns, table)


def _rows_under(
    header: Header, lines: Iterable[str], columns: Sequence[Column], table: str
) -> Iterator[Row]:
    """A blank line is a row only between the rows of a single column."""
    headings = [heading.strip() for heading in header.headings]
    places = [column.place(headings, Row((), table, None, header.line)) for column in columns]
    width, is_padded = len(headings), header.is_padded
    number, short, blanks = 0, 0, list[int]()
    for line, cells in _records(islice(lines, header.end, None), header):
        if cells is not None and len(cells) < width and _NO_ROW.fullmatch("".join(cells)):
            blanks += [line] * (width == 1)
            continue
        for blank in blanks:
            yield Row([""] * len(places), table, number, blank)
            number += 1
        blanks.clear()
        if cells is None:
            raise Row((), table, number, line).error(
                "a cell that begins with a quotation mark must end with one, and those inside it "
                "must be doubled"
            )
        # A lone phrase where the first column is not wanted is the rest of the row above.
        is_stray = len(cells) == 1 <= min(places) and len(cells[0].split()) > 1
        if is_stray or "".join(cells[width:]).strip():
            raise Row((), table, number, line).error(
                f"there are {len(cells)} cell(s) for the fields {', '.join(map(repr, headings))}; "
                "put quotation marks around a text that holds the delimiter or a line break"
            )
        if len(cells) < width:
            short = short or line
            cells += [""] * (width - len(cells))
        values = [cells[at].strip(" ") if is_padded else cells[at] for at in places]
        yield Row(values, table, number, line)
        number += 1
    if short and header.line:
        say_once(f"{table}, line {short}: the last cells of a short row are read as empty")


def _records(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's first line and its cells, which are None if its quotation marks are amiss."""
    (rest,), number = tee(lines, 1), header.end + 1
    delimiter, width, has_quoted = header.delimiter, len(header.headings), False
    while True:
        ahead = copy(rest)
        if (line := next(rest, None)) is None:
            return
        cells: list[str] | None = split_line(line, delimiter)
        length = 1
        if '"' in line:
            readings = list(_readings(ahead, delimiter, width))
            if delimiter == "\t":  # Most programs that write TSV never quote.
                readings = [
                    (some, n)
                    for some, n in readings
                    if len(some) == width
                    and ((has_quoted and n > 1) or not _are_rows(islice(copy(ahead), n), width))
                ] or [(split_line(line, delimiter), 1)]
            cells, length = min(readings, key=lambda r: len(r[0]) != width, default=(None, 1))
            has_quoted |= length > 1
            list(islice(rest, length - 1))
        yield number, cells
        number += length


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of a line in which every delimiter counts."""
    if not (line := line.rstrip("\r\n").lstrip("\ufeff")):
        return []
    return list(map(_unquoted, line.split(delimiter))) if '"' in line else line.split(delimiter)


def _unquoted(cell: str) -> str:
    bare = cell.strip(" ")
    # With spaces inside them, the marks are tokens of the text.
    if len(bare) > 1 and bare[0] == bare[-1] == '"' and not bare[1] == bare[-2] == " ":
        for text, escape in _QUOTINGS:
            if text.fullmatch(bare, 1, len(bare) - 1):
                return escape.sub(r"\1", bare[1:-1])
    return cell


def _are_rows(lines: Iterable[str], width: int) -> bool:
    """Tell whether lines of a TSV have the header's number of cells, but for the odd short row."""
    whole = [line.count("\t") + 1 == width for line in lines if line.strip("\r\n")]
    return 3 * sum(whole) > 2 * len(whole)


def _readings(
    lines: Iterator[str], delimiter: str, width: int | None = None
) -> Iterator[tuple[list[str], int]]:
    """Ways to read the next record, with the lines that each takes, until one has this width."""
    (lines,) = tee(lines, 1)
    for text, escape in _QUOTINGS:
        if reading := _quoted(copy(lines), delimiter, text, escape):
            yield reading
            if len(reading[0]) == width:
                return
    cells = split_line(next(copy(lines)), delimiter)
    if all(cell.count('"') > 1 for cell in cells if _OPENING.match(cell)):  # As in: "Yes" he said
        yield cells, 1


def _quoted(
    lines: Iterator[str], delimiter: str, text: re.Pattern[str], escape: re.Pattern[str]
) -> tuple[list[str], int] | None:
    line, cells, at, length = next(lines).lstrip("\ufeff"), [], 0, 1
    while True:
        parts = []
        if opening := _OPENING.match(line, at):
            at = opening.end()
            while (end := text.match(line, at).end()) == len(line):  # type: ignore[union-attr]
                parts.append(line[at:])
                if not (line := next(lines, "")):
                    return None
                at, length = 0, length + 1
            parts.append(line[at:end])
            at = end + 1
        end = line.find(delimiter, at)
        cell = line[at : end if end >= 0 else None].rstrip("\r\n")
        if opening and cell.strip():
            return None
        cells.append(escape.sub(r"\1", "".join(parts)) if opening else cell)
        if end < 0 or delimiter == "\n":
            return cells, length
        at = end + 1
