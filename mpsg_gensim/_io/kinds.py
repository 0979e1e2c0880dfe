"""What a file is, told by its first bytes, and what to say if it cannot be read."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum
from typing import IO, Any

import numpy as np
import smart_open
from smart_open.compression import compression_wrapper, get_supported_extensions

from mpsg_gensim._io.atomic import Source, compression_of, local_path

_EXTRACT = "extract its content to a plain file first"
_INSTALL = _EXTRACT + ", or run: pip install --upgrade 'smart_open[{}]'"
# "BZh9" alone could be a word, so the marker of the first block or of the end belongs to it.
_BZIP2 = [b"BZh%d%s" % (n, mark) for n in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90")]


class DamagedError(EOFError, ValueError):
    """A file is cut short or damaged. gensim raises `EOFError` for that."""


class Kind(Enum):
    """A kind of file: what to call it, what to do with it, and how it may begin."""

    GZIP = "a gzip archive", _EXTRACT, b"\x1f\x8b"
    XZ = "an xz archive", _EXTRACT, b"\xfd7zXZ\0"
    BZIP2 = "a bzip2 archive", _EXTRACT, *_BZIP2
    # pzstd begins with a frame of its own.
    ZSTD = "a Zstandard archive", _INSTALL.format("zst"), b"\x28\xb5\x2f\xfd", b"P*M\x18"
    LZ4 = "an LZ4 archive", _INSTALL.format("lz4"), b"\x04\x22\x4d\x18"
    ZIP = "a zip archive or an office document", _EXTRACT, b"PK\x03\x04"
    SEVEN_ZIP = "a 7z archive", _EXTRACT, b"7z\xbc\xaf\x27\x1c"
    PDF = "a PDF document", _EXTRACT, b"%PDF-"
    PICKLE = (
        "a pickle, such as a saved model",
        "if save wrote it and you trust it, use load",
        b"ccopy_reg\n",  # Protocols 0 and 1
        *(b"\x80%c" % protocol for protocol in range(2, 6)),
    )
    FASTTEXT = (
        "a fastText model",
        "use the .vec file that fastText writes beside it, or open it with "
        "gensim.models.fasttext.load_facebook_vectors",
        b"\xba\x16\x4f\x2f",
    )
    NUMPY = "one NumPy array, such as a side file", "name the model's main file", b"\x93NUMPY"
    GIT_LFS = (
        "a Git LFS pointer",
        "fetch the file that it stands for with: git lfs pull",
        b"version https://git-lfs.github.com/spec/",
    )
    PLAIN = (
        "not a saved model",
        "for word2vec's text or binary format, use MultiKeyedVectors.load_word2vec_format",
    )

    def __init__(self, noun: str, remedy: str, *signatures: bytes) -> None:
        self.signatures = signatures
        self.advice = f"this is {noun}; {remedy}"


_SIGNATURES = {signature: kind for kind in Kind for signature in kind.signatures}
_ENDINGS = {"GZIP": ".gz", "XZ": ".xz", "BZIP2": ".bz2", "ZSTD": ".zst", "LZ4": ".lz4"}


def source_name(source: object) -> str:
    """What messages call a path, a stream or a part of a file."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "<stream>"))


@contextmanager
def open_input(source: Source) -> Iterator[tuple[Kind, IO[bytes]]]:
    """The kind of a file's content, and that content, decompressed if need be.

    A reader refuses a kind that is not its own with `kind.advice`. That includes a compression
    whose library is missing. A stream is left open, and a pipe stays interactive under `read1`.
    Compressed data that is cut short or damaged raises `DamagedError`, here or while reading.
    """
    name = source_name(source)
    if isinstance(source, io.TextIOBase):
        raise TypeError(f"{name} is open as text; open it with mode 'rb'")
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            # A compression that a program has registered with smart_open is known by name alone.
            own = compression_of(name) or "disable"
            by_name = "disable" if own in _ENDINGS.values() else own
            path = str(local_path(name) or name)
            source = stack.enter_context(smart_open.open(path, "rb", compression=by_name))
        kind, stream = _sniff(source)
        if (ending := _ENDINGS.get(kind.name)) in get_supported_extensions():
            with suppress(ImportError):
                # smart_open closes what it unpacks, so it gets a stand-in.
                packed = compression_wrapper(io.BufferedReader(_Rewound(b"", stream)), "rb", ending)
                kind, stream = _sniff(_Rewound(b"", stack.enter_context(packed), unpacks=name))
        yield kind, stream


def _sniff(stream: Any) -> tuple[Kind, IO[bytes]]:
    """Read no more than it takes to know the kind; return it, and a stream from the start."""
    if hasattr(stream, "peek") and (kind := _kind_of(stream.peek(1))):
        return kind, stream
    head = b""
    while not (kind := _kind_of(head)) and (byte := stream.read(1)):
        head += byte
    # A download may offer to seek too, but then needs a second request or fails.
    if isinstance(stream, io.BytesIO | io.FileIO | io.BufferedReader) and stream.seekable():
        stream.seek(-len(head), os.SEEK_CUR)
    else:
        stream = io.BufferedReader(_Rewound(head, stream))
    return kind or Kind.PLAIN, stream


def _kind_of(head: bytes) -> Kind | None:
    """The kind of a file that begins so, or None if that depends on what follows."""
    if any(mark.startswith(head) and mark != head for mark in _SIGNATURES):
        return None
    return next((kind for mark, kind in _SIGNATURES.items() if head.startswith(mark)), Kind.PLAIN)


class _Rewound(io.RawIOBase):
    """A stream with the bytes put back that were read from it.

    If it `unpacks` the file of some name, it raises `DamagedError` for any decompressor's own.
    """

    def __init__(self, head: bytes, stream: Any, unpacks: str | None = None) -> None:
        self._head, self._unpacks = io.BytesIO(head), unpacks
        # read1() returns what has arrived, where read() would wait for a whole block.
        inherited = getattr(type(stream), "read1", None) is io.BufferedIOBase.read1
        self._read = stream.read if inherited else getattr(stream, "read1", stream.read)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._head.read(len(buffer)) or self._read(len(buffer))
        except Exception as error:
            if not self._unpacks or getattr(error, "errno", None):  # The disk or network failed.
                raise
            raise DamagedError(
                f"{self._unpacks}: the compressed data is cut short or damaged ({error}); "
                "copy or download it again"
            ) from error
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Name the file, the cause and the remedy: a damaged file can raise nearly any exception."""
    try:
        yield
    except Exception as error:
        # The disk or the network failed. But zipfile seeks wherever a damaged file tells it to.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise ValueError(f"Cannot load {name}: {_diagnosis(error)}") from error


def _diagnosis(error: Exception) -> str:
    module = (error.name or "") if isinstance(error, ImportError) else ""
    if "BitGenerator" in str(error) or module.startswith("numpy."):
        return (
            f"it was saved under a newer NumPy than this one, {np.__version__} ({error}). Upgrade "
            "NumPy; or, where it was made, load it with MultiPrototypeWord2Vec and save it again."
        )
    if isinstance(error, ImportError):
        return f"{error}. Define that, or install or upgrade the package that saved it."
    if isinstance(error, MemoryError):
        return "it asks for more memory than there is. If it is that large, pass mmap='r'."
    return f"it is truncated or damaged ({type(error).__name__}: {error}). Restore it from a copy."


def check_version(version: object, newest: int, name: str) -> None:
    """Raise `ValueError` unless this package can read a file of that format version."""
    if version not in range(1, newest + 1):
        raise ValueError(
            f"{name} has format version {version!r}, and this mpsg_gensim reads up to {newest}. "
            "In a newer clone of it, run: pip install --upgrade ."
        )
