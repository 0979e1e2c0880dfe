"""The one place where text files are decoded and cut into lines.

Data is handed on as it arrives, which keeps a pipe interactive.
"""

import codecs
import io
import os
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

from mpsg_gensim._io.kinds import DamagedError, Kind, Source, open_input, source_name

# Decoding larger blocks fragments the heap by tens of megabytes, and is no faster.
BLOCK_BYTES = 1 << 15
# Only a NUL this near the start marks a file as binary: crawled text has stray ones.
_SNIFFED_BYTES = 4096

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Files joined with `cat` have a mark at the start of later lines too.
_MARKS_AFTER_NEWLINE = re.compile(b"\n(?:%s)+" % codecs.BOM_UTF8)


@dataclass(frozen=True)
class Span:
    """The bytes of a plain file from its start, or from a line feed, up to `stop`."""

    path: str | os.PathLike[str]
    start: int
    stop: int

    @property
    def name(self) -> str:
        """What messages call it."""
        return f"{self.path}, counting from byte {self.start:,}" if self.start else str(self.path)


def name_of(source: Source | Span) -> str:
    """Return what messages call a file or a part of one."""
    return source.name if isinstance(source, Span) else source_name(source)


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
    if marked := _marked_encoding(head):
        return marked == "utf-8" and encoding.startswith("utf-8")
    return "2022" not in encoding and b"\n".decode(encoding, "ignore") == "\n"


def read_lines(
    source: Source,
    encoding: str = "utf-8",
    errors: str = "strict",
    longest: int | None = None,
    verbatim: bool = False,
) -> Iterator[tuple[int, str]]:
    """Yield each line of `read_runs`, without its ending, after its number from 1."""
    number = 1
    for run in read_runs(source, encoding, errors, longest, verbatim):
        yield from enumerate(run.removesuffix("\n").split("\n"), number)
        number += run.count("\n")


def read_written_lines(
    source: Source | Span, encoding: str, longest: int | None = None
) -> Generator[str, None, None]:
    """Yield each line of `read_runs` with its own ending, so that characters can be counted."""
    for run in read_runs(source, encoding, longest=longest, as_written=True):
        yield from io.StringIO(run, newline="")


def read_runs(
    source: Source | Span,
    encoding: str = "utf-8",
    errors: str = "strict",
    longest: int | None = None,
    verbatim: bool = False,
    as_written: bool = False,
) -> Iterator[str]:
    """Yield runs of whole lines as soon as they arrive, each line with an LF at its end.

    A line of over `longest` characters, such as all of text8, comes in parts that end at a space.
    The other arguments and the errors are those of `read_blocks`.
    """
    held, in_line = "", False
    for _, block in read_blocks(source, encoding, errors, verbatim, as_written):
        text = block.decode("utf-8", "surrogatepass")
        # A CR at the very end may be half of a CRLF.
        end, length = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1, len(held) + len(text)
        if not end and longest and length > longest:
            end = text.rfind(" ") + 1 or (len(text) if length > 16 * longest else 0)
        if end:
            yield held + text[:end]
            held = ""
        held += text[end:]
        in_line = not text.endswith("\n")
    if in_line:
        yield held + "\n"


def read_blocks(
    source: Source | Span,
    encoding: str = "utf-8",
    errors: str = "strict",
    verbatim: bool = False,
    as_written: bool = False,
) -> Iterator[tuple[int, bytes]]:
    """Yield a file as UTF-8 blocks of bounded size, each after the number of its first line.

    CR and CRLF become LF. A block may end inside a word, but never inside a character.

    Args:
        source: A path, a smart_open URI, or an open binary stream, which is left open.
        encoding: The file's encoding. A byte order mark overrules it.
        errors: What to do with bytes that do not decode, as in `bytes.decode`.
        verbatim: After the first line, NULs and byte order marks are text, as in a vector's key.
        as_written: Keep CRs, and any byte order marks after the first.

    Raises:
        ValueError: The file is not text, is in another encoding, or is a damaged archive.
        OSError: The file cannot be read.
    """
    encoding, name = check_encoding(encoding), name_of(source)
    line, position = 1, source.start if isinstance(source, Span) else 0
    try:
        blocks = _transcode(_read_bytes(source), encoding, errors)
        blocks = filter(None, blocks) if as_written else _unify_newlines(blocks)
        for block in _drop_marks(blocks, verbatim or as_written):
            nul = block.find(b"\0", 0, max(_SNIFFED_BYTES - position, 0))
            if nul >= 0 and not (verbatim and (line > 1 or b"\n" in block[:nul])):
                line += block.count(b"\n", 0, nul)
                raise _UnreadableError(
                    "found a NUL byte, as in a binary file or UTF-16 without a byte order mark; "
                    "save it as UTF-8 text without NULs, or set the encoding option to "
                    "'utf-16-le' or 'utf-16-be'"
                )
            yield line, block
            position += len(block)
            line += block.count(b"\n")
    except (_UnreadableError, DamagedError) as error:
        problem = str(error).removeprefix(f"{name}: ")
        raise ValueError(f"{name}, line {line}: {problem}") from error.__cause__


class _UnreadableError(Exception):
    """A fault in the data, to which `read_blocks` adds the file and the line."""


def _read_bytes(source: Source | Span) -> Iterator[bytes]:
    if isinstance(source, Span):
        with open(source.path, "rb") as file:
            file.seek(source.start)
            while chunk := file.read(min(BLOCK_BYTES, source.stop - file.tell())):
                yield chunk
        return
    with open_input(source) as (kind, stream):
        if kind is not Kind.PLAIN:
            raise _UnreadableError(kind.advice)
        yield from iter(partial(stream.read1, BLOCK_BYTES), b"")  # type: ignore[attr-defined]


def _marked_encoding(head: bytes) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def _transcode(chunks: Iterator[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    """Yield the chunks as whole UTF-8 characters, up to the first fault."""
    head = b""
    while any(mark.startswith(head) for mark in _BYTE_ORDER_MARKS) and (more := next(chunks, b"")):
        head += more
    if marked := _marked_encoding(head):
        encoding = marked
    elif encoding == "utf-8-sig":
        encoding = "utf-8"
    elif encoding in ("utf-16", "utf-32"):
        encoding += "-be" if head.startswith(b"\0") else "-le"

    decoder = codecs.getincrementaldecoder(encoding)(errors)
    only_validate = encoding == "utf-8" and errors == "strict"
    for chunk in chain([head], chunks, [b""]):
        held, _ = decoder.getstate()
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            # The text before the fault is what tells the caller its line.
            yield error.object[: error.start].decode(encoding, "replace").encode()
            remedy = (
                "the file's byte order mark promises that encoding, so repair or save it again"
                if marked
                else "if this is a text file, save it as UTF-8 or name its encoding with the "
                "encoding option, such as 'cp1252', 'latin-1' or 'utf-16-le'"
            )
            raise _UnreadableError(
                f"byte 0x{error.object[error.start]:02x} is not valid {encoding}; {remedy}"
            ) from error
        if only_validate:
            data = held + chunk
            yield data[: len(data) - len(decoder.getstate()[0])]
        else:
            yield text.encode("utf-8", "surrogatepass")


def _unify_newlines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Turn CR and CRLF into LF, and drop empty blocks."""
    after_cr = False
    for block in filter(None, blocks):
        if after_cr:
            block = block.removeprefix(b"\n")
        after_cr = block.endswith(b"\r")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if block:
            yield block


def _drop_marks(blocks: Iterator[bytes], only_first: bool) -> Iterator[bytes]:
    """Drop the byte order marks that begin lines, and the blocks that they leave empty."""
    if only_first:
        yield from filter(None, chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks))
        return
    at_line_start = True
    for block in blocks:
        if codecs.BOM_UTF8[0] in block:
            before = b"\n" if at_line_start else b" "
            block = _MARKS_AFTER_NEWLINE.sub(b"\n", before + block)[1:]
        if block:
            at_line_start = block.endswith(b"\n")
            yield block
