"""The one place where text files are decoded and cut into lines.

Data is handed on as it arrives, which keeps a pipe interactive.
"""

import codecs
import io
import os
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from mpsg_gensim._io.atomic import local_path
from mpsg_gensim._io.kinds import DamagedError, Kind, Source, open_input, source_name

# Decoding larger blocks fragments the heap by tens of megabytes, and is no faster.
BLOCK_BYTES = 1 << 15
# Only a NUL this near the start marks a file as binary: crawled text has stray ones.
_SNIFFED_BYTES = 4096
_JUDGED_LINES, _JUDGED_CHARACTERS = 300, 1 << 16
# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = {
    "\ufeff".encode(name): name
    for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
}
_LATER_MARKS = re.compile("^\ufeff+", re.MULTILINE)  # Where `cat` has joined files.


@dataclass(frozen=True)
class Span:
    """The bytes of a plain file from its start, or from a line feed, up to `stop`."""

    path: str | os.PathLike[str]
    start: int
    stop: int

    @property
    def name(self) -> str:
        return f"{self.path}, counting from byte {self.start:,}" if self.start else str(self.path)


def check_encoding(encoding: str) -> str:
    """Return the standard name of a text encoding, or raise ValueError if there is none such."""
    try:
        "".encode(encoding)  # unlike lookup(), refuses codecs such as "hex"
        return codecs.lookup(encoding).name
    except (LookupError, TypeError):
        raise ValueError(
            f"unknown encoding {encoding!r}; use a name such as 'utf-8', 'cp1252' or 'utf-16-le'"
        ) from None


def can_start_at_any_line(head: bytes, encoding: str) -> bool:
    """Tell whether a plain file that begins with `head` can be read in spans."""
    encoding = check_encoding(encoding)
    if mark := _mark_of(head):
        return _MARKS[mark] == "utf-8" and encoding.startswith("utf-8")
    return "2022" not in encoding and b"\n".decode(encoding, "ignore") == "\n"


def first_lines(source: Source, encoding: str) -> list[str]:
    """Enough lines to judge a file by. A fault in it is left to the reader."""
    head: list[str] = []
    if look := second_look(source):
        lines, size = read_written_lines(look, encoding, _JUDGED_CHARACTERS), 0
        with closing(lines), suppress(ValueError):
            for line in islice(lines, _JUDGED_LINES):
                head.append(line)
                if (size := size + len(line)) > _JUDGED_CHARACTERS:
                    break
    return head


def second_look(source: Source | Span) -> Source | None:
    """A file, or as much of a stream as has arrived, to read without using it up."""
    if can_reopen(source):
        return source_name(source)
    if isinstance(source, io.BytesIO):
        return io.BytesIO(source.getbuffer()[source.tell() :][:_JUDGED_CHARACTERS])
    return io.BytesIO(source.peek(_JUDGED_CHARACTERS)) if hasattr(source, "peek") else None


def can_reopen(source: Any) -> bool:
    """Tell whether its name opens the same data, and leaves that to be read again."""
    name = source_name(source)
    if not hasattr(source, "read") or getattr(source, "reads_by_name", False):
        return (path := local_path(name)) is None or os.path.isfile(path)
    with suppress(AttributeError, OSError):  # An upload or a zip's member may be a namesake.
        return os.path.isfile(name) and os.path.samefile(source.fileno(), name)
    return False


def read_lines(source: Source, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Yield each line, without its ending, after its number from 1."""
    runs = (run.removesuffix("\n").split("\n") for _, run in read_runs(source, encoding))
    return enumerate(chain.from_iterable(runs), 1)


def read_written_lines(
    source: Source | Span, encoding: str, longest: int | None = None, errors: str | None = None
) -> Generator[str, None, None]:
    """Yield each line of `read_runs` with its own ending, so that characters can be counted."""
    for _, run in read_runs(source, encoding, longest, errors, as_written=True):
        yield from io.StringIO(run, newline="").readlines()  # Frees its copy of a huge line.


def read_runs(
    source: Source | Span,
    encoding: str = "utf-8",
    longest: int | None = None,
    errors: str | None = None,
    as_written: bool = False,
) -> Iterator[tuple[int, str]]:
    """Yield runs of whole lines as they arrive, each after the number of its first line.

    Args:
        source: A path, a smart_open URI, or an open binary stream, which is left open.
        encoding: The file's encoding. A byte order mark overrules it.
        longest: A longer line, such as all of text8, comes in parts that end at a space.
        errors: As in `bytes.decode`. None is "strict", and refuses binary files too.
        as_written: Keep CRs, and any byte order marks after the first.
    """
    held, line, text = "", 1, "\n"
    try:
        for text in filter(None, _decoded(source, encoding, errors, translate=not as_written)):
            end, length = max(text.rfind("\n"), text.rfind("\r")) + 1, len(held) + len(text)
            if not end and longest and length > longest:
                end = text.rfind(" ") + 1 or (len(text) if length > 16 * longest else 0)
            if end:
                run, held = held + text[:end], ""
                yield line, run if as_written or "\ufeff" not in run else _LATER_MARKS.sub("", run)
            held += text[end:]
            line += text.count("\n")
    except (_UnreadableError, DamagedError) as error:
        problem, before = (*error.args, "")[:2]
        name, line = source_name(source), line + len(re.findall("\r\n?|\n", before))
        problem = problem.removeprefix(f"{name}: ")
        raise ValueError(f"{name}, line {line}: {problem}") from error.__cause__
    if not text.endswith(("\n", "\r")):
        held += "\n"
        yield line, held if as_written else held.lstrip("\ufeff")


class _UnreadableError(Exception):
    """A fault in the data, and the text of its block that comes before it."""


def _decoded(
    source: Source | Span, encoding: str, errors: str | None, translate: bool
) -> Iterator[str]:
    chunks, head = _read_bytes(source), b""
    while any(mark.startswith(head) for mark in _MARKS) and (more := next(chunks, b"")):
        head += more
    encoding = _MARKS[mark] if (mark := _mark_of(head)) else check_encoding(encoding)
    is_judged = errors is None and not (isinstance(source, Span) and source.start)
    if is_judged and "\0" in (start := head[:_SNIFFED_BYTES].decode(encoding, "replace")):
        raise _UnreadableError(
            "found a NUL byte, as in a binary file or UTF-16 without a byte order mark; save it as "
            "UTF-8 text without NULs, or set the encoding option to 'utf-16-le' or 'utf-16-be'",
            start.partition("\0")[0],
        )
    characters = codecs.getincrementaldecoder(encoding)(errors or "strict")
    decoder = io.IncrementalNewlineDecoder(characters, translate)
    try:
        yield from map(decoder.decode, chain([head.removeprefix(mark)], chunks))
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:  # Before Python 3.13, a missing mark has no place.
        data, at = getattr(error, "object", head), getattr(error, "start", 0)
        remedy = (
            "the file's byte order mark promises that encoding, so repair or save it again"
            if mark
            else "if this is a text file, save it as UTF-8 or name its encoding with the "
            "encoding option, such as 'cp1252', 'latin-1' or 'utf-16-le'"
        )
        problem = f"byte 0x{data[at]:02x} is not valid {encoding}; {remedy}"
        raise _UnreadableError(problem, data[:at].decode(encoding, "replace")) from error


def _mark_of(head: bytes) -> bytes:
    return next(filter(head.startswith, _MARKS), b"")


def _read_bytes(source: Source | Span) -> Iterator[bytes]:
    if isinstance(source, Span):
        with open(source.path, "rb") as file:
            file.seek(source.start)
            yield from iter(lambda: file.read(min(BLOCK_BYTES, source.stop - file.tell())), b"")
        return
    with open_input(source) as (kind, stream):
        if kind is not Kind.PLAIN:
            raise _UnreadableError(kind.advice)
        yield from iter(partial(stream.read1, BLOCK_BYTES), b"")  # type: ignore[attr-defined]
