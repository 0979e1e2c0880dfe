"""The one place where text files are opened, decompressed and decoded.

Compression and byte order marks are recognised by content, so a file's name does not matter.
Data is handed on as it arrives, which keeps a pipe interactive.
"""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import IO, Any

import smart_open

Source = str | os.PathLike[str] | IO[bytes]

# Decoding larger blocks fragments the heap by tens of megabytes, and is no faster.
BLOCK_BYTES = 1 << 15
# Only a NUL this near the start marks a file as binary: crawled text has stray ones.
_SNIFFED_BYTES = 4096

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    # "BZh9" alone could be a word, so the marker of the first block or of the end belongs to it.
    **{
        b"BZh%d%s" % (level, marker): bz2.open
        for level in range(1, 10)
        for marker in (b"1AY&SY", b"\x17rE8P\x90")
    },
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or an office document",
    b"7z\xbc\xaf\x27\x1c": "a 7z archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"\x04\x22\x4d\x18": "an LZ4 archive",
    b"%PDF-": "a PDF document",
}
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


def source_name(source: Source) -> str:
    """Return what error messages call a path or stream."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "<stream>"))


def check_encoding(encoding: str) -> str:
    """Return the standard name of a text encoding, or raise ValueError if there is none such."""
    try:
        "".encode(encoding)  # unlike lookup(), refuses codecs such as "hex"
        return codecs.lookup(encoding).name
    except (LookupError, TypeError):
        raise ValueError(
            f"unknown encoding {encoding!r}; use a name such as 'utf-8', 'cp1252' or 'utf-16-le'"
        ) from None


def read_lines(
    path: Source, encoding: str = "utf-8", errors: str = "strict"
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text without the ending.

    Lines end at LF, CR or CRLF only. Arguments and errors are those of `read_numbered_blocks`.
    """
    number = 0
    unfinished: list[str] = []
    for block in read_blocks(path, encoding, errors):
        *lines, rest = block.decode("utf-8", "surrogatepass").split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from enumerate(lines, number + 1)
            number += len(lines)
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield number + 1, last


def read_blocks(path: Source, encoding: str = "utf-8", errors: str = "strict") -> Iterator[bytes]:
    """Yield the blocks of `read_numbered_blocks` without their numbers."""
    for _, block in read_numbered_blocks(path, encoding, errors):
        yield block


def read_numbered_blocks(
    path: Source, encoding: str = "utf-8", errors: str = "strict"
) -> Iterator[tuple[int, bytes]]:
    """Yield a file as UTF-8 blocks of bounded size, each with the number of its first line.

    Every line ending becomes LF. A block may end inside a word, but never inside a character.

    Args:
        path: A path, a smart_open URI, or an open binary stream, which is left open.
        encoding: The file's encoding. A byte order mark overrules it.
        errors: What to do with bytes that do not decode, as in `bytes.decode`.

    Raises:
        ValueError: The file is not text, is in another encoding, or is a damaged archive.
        OSError: The file cannot be read.
    """
    encoding = check_encoding(encoding)
    name = source_name(path)
    line = 1
    size = 0
    try:
        for block in _unify_newlines(_transcode(_read_bytes(path), encoding, errors)):
            if (nul := block.find(b"\0", 0, max(_SNIFFED_BYTES - size, 0))) >= 0:
                line += block.count(b"\n", 0, nul)
                raise _UnreadableError(
                    "found a NUL byte, as in a binary file or UTF-16 without a byte order mark; "
                    "save it as UTF-8 text without NULs, or set the encoding option to "
                    "'utf-16-le' or 'utf-16-be'"
                )
            yield line, block
            size += len(block)
            line += block.count(b"\n")
    except _UnreadableError as error:
        raise ValueError(f"{name}, line {line}: {error}") from error.__cause__


class _UnreadableError(Exception):
    """A fault in the data, to which `read_numbered_blocks` adds the file and the line."""


def _read_bytes(source: Source) -> Iterator[bytes]:
    """Yield the bytes of a source, decompressed if need be."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(
                smart_open.open(os.fspath(source), "rb", compression="disable")
            )
        elif isinstance(source, io.TextIOBase):
            raise TypeError(f"{source_name(source)} is open as text; open it with mode 'rb'")
        head, chunks = _peek(_chunks(source), _DECOMPRESSORS)
        for signature, decompress in _DECOMPRESSORS.items():
            if head.startswith(signature):
                yield from _decompress(chunks, decompress)
                return
        yield from chunks


def _chunks(stream: Any) -> Iterator[bytes]:
    # read1() returns what has arrived, where read() would wait for a whole block.
    has_read1 = getattr(type(stream), "read1", None) is not io.BufferedIOBase.read1
    read = getattr(stream, "read1", stream.read) if has_read1 else stream.read
    return iter(partial(read, BLOCK_BYTES), b"")


def _peek(chunks: Iterator[bytes], signatures: Collection[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Read no more than it takes to tell the signatures apart; return that, and all chunks."""
    head = b""
    for chunk in chunks:
        head += chunk
        if not any(signature.startswith(head) for signature in signatures):
            break
    return head, chain([head] if head else [], chunks)


class _ChunkStream(io.RawIOBase):
    """Chunks as a stream, for the decompressors: a pipe cannot be rewound after a peek."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def _decompress(chunks: Iterator[bytes], decompress: Callable[[IO[bytes]], Any]) -> Iterator[bytes]:
    try:
        with decompress(io.BufferedReader(_ChunkStream(chunks))) as stream:
            yield from _chunks(stream)
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "errno", None):  # the disk or the network failed, not the data
            raise
        raise _UnreadableError(
            f"the compressed data is cut short or damaged ({error}); copy or download it again"
        ) from error


def _transcode(chunks: Iterator[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    """Yield the chunks as whole UTF-8 characters, up to the first fault."""
    head, chunks = _peek(chunks, [*_BYTE_ORDER_MARKS, *_OTHER_FORMATS])
    for signature, kind in _OTHER_FORMATS.items():
        if head.startswith(signature):
            raise _UnreadableError(f"this is {kind}; extract its text to a plain file first")
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)
    if marked:
        encoding = marked
    elif encoding == "utf-8-sig":
        encoding = "utf-8"
    elif encoding in ("utf-16", "utf-32"):
        encoding += "-be" if head.startswith(b"\0") else "-le"

    decoder = codecs.getincrementaldecoder(encoding)(errors)
    only_validate = encoding == "utf-8" and errors == "strict"
    for chunk in chain(chunks, [b""]):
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
    """Turn CR and CRLF into LF, and drop byte order marks and empty blocks."""
    after_cr = False
    at_line_start = True
    for block in filter(None, blocks):
        if after_cr:
            block = block.removeprefix(b"\n")
        after_cr = block.endswith(b"\r")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if codecs.BOM_UTF8[0] in block:
            before = b"\n" if at_line_start else b" "
            block = _MARKS_AFTER_NEWLINE.sub(b"\n", before + block)[1:]
        if block:
            at_line_start = block.endswith(b"\n")
            yield block
