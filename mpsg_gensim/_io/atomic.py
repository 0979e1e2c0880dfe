"""Writing a file so that it is either complete or untouched."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO
from urllib.request import url2pathname

import smart_open
from smart_open.compression import compression_wrapper, get_supported_extensions

from mpsg_gensim._io.drafts import naming, replacing, writer

StrPath = str | os.PathLike[str]
Source = StrPath | IO[bytes]

_STREAM = re.compile(r"/dev/(stdout|stderr|fd/)|/proc/")
_URI = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_FILE_URI = re.compile(r"file://(localhost(?=/))?", re.IGNORECASE)
_NAMED_FORMATS = {".txt": "text", ".vec": "text", ".bin": "binary", ".npz": "portable"}


def local_path(path: StrPath) -> Path | None:
    """The file on this machine that `path` names, or None for a remote URI."""
    if uri := _FILE_URI.match(name := os.fspath(path)):
        name = url2pathname(name[uri.end() :])
    return None if _URI.match(name) else Path(os.path.expanduser(name))


def compression_of(path: StrPath) -> str | None:
    """The extension by which smart_open compresses `path`, if any."""
    extension = os.path.splitext(path)[1].lower()
    return extension if extension in get_supported_extensions() else None


def format_ending(path: StrPath) -> str:
    """The extension that names the format of `path`, such as ".csv" for "a.CSV.gz"."""
    name = os.fspath(path).lower()
    name = re.split("[?#]", name)[0] if local_path(name) is None else name
    return os.path.splitext(name.removesuffix(compression_of(name) or ""))[1]


def named_format(path: StrPath) -> str | None:
    """The format of a model or vectors that a name implies. "portable" is a promise."""
    return _NAMED_FORMATS.get(format_ending(path))


def replaceable_file(path: StrPath) -> Path | None:
    """The regular file behind `path`, present or future; None for a URI, pipe or device."""
    local = local_path(path)
    if local is None or _STREAM.match(str(local)) or (local.exists() and not local.is_file()):
        return None
    return Path(os.path.realpath(local))


@contextmanager
def atomic_write(path: StrPath) -> Iterator[IO[bytes]]:
    """Open `path` for writing bytes; it is replaced only when the block ends without error.

    The extension selects compression. A symbolic link is followed, and an existing file keeps its
    permissions. A smart_open URI is uploaded once all is written, and a pipe or device is written
    directly.
    """
    with ExitStack() as stack:
        if (target := replaceable_file(path)) is not None:
            file = stack.enter_context(replacing(target)).file
        elif (device := local_path(path)) is not None:
            file = stack.enter_context(open(device, "ab"))
            file = stack.enter_context(writer(file, device))
        else:
            file = stack.enter_context(_uploading(os.fspath(path)))
        yield stack.enter_context(compressing(file, path)) if compression_of(path) else file


def writing(destination: Source) -> AbstractContextManager[IO[bytes]]:
    """`atomic_write` for a path. An open file is passed through."""
    if isinstance(destination, str | os.PathLike):
        return atomic_write(destination)
    return nullcontext(destination)


def compressing(file: IO[bytes], path: StrPath) -> IO[bytes]:
    """`file` behind the compressor that the extension of `path` selects."""
    extension = compression_of(path)
    try:
        return compression_wrapper(file, "wb", compression=extension or "disable")
    except ImportError as error:
        raise ValueError(
            f"cannot write {os.fspath(path)}: {error}; choose another ending, such as .gz, or "
            f"run: pip install 'smart_open[{str(extension)[1:]}]'"
        ) from error


@contextmanager
def _uploading(uri: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as draft:
        with writer(draft, f"the copy of {uri} in {tempfile.gettempdir()}") as handle:
            yield handle
        draft.seek(0)
        with naming(uri), smart_open.open(uri, "wb", compression="disable") as remote:
            shutil.copyfileobj(draft, remote)
