"""Writing a file so that it is either complete or untouched."""

import errno
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import smart_open
from smart_open.compression import compression_wrapper, get_supported_extensions

StrPath = str | os.PathLike[str]

_STREAM = re.compile(r"/dev/(stdout|stderr|fd/)|/proc/")
_SAVE_TAG = r"\.save-[0-9a-f]{12}\."


def local_path(path: StrPath) -> Path | None:
    """The file on this machine that `path` names, or None for a remote URI."""
    name = os.fspath(path).removeprefix("file://")
    return None if "://" in name else Path(os.path.expanduser(name))


def compression_of(path: StrPath) -> str | None:
    """The extension by which smart_open compresses `path`, if any."""
    extension = os.path.splitext(path)[1].lower()
    return extension if extension in get_supported_extensions() else None


def replaceable_file(path: StrPath) -> Path | None:
    """The regular file behind `path`, present or future; None for a URI, pipe or device."""
    local = local_path(path)
    if local is None or _STREAM.match(str(local)) or (local.exists() and not local.is_file()):
        return None
    return Path(os.path.realpath(local))


def new_save_tag() -> str:
    """A suffix that marks the files of one save apart from those of any other."""
    return f".save-{secrets.token_hex(6)}."


def tagged_files(target: Path) -> list[Path]:
    """The side files and unfinished copies that saves to `target` have left beside it."""
    tagged = re.compile(re.escape(target.name) + _SAVE_TAG)
    try:
        return [file for file in target.parent.iterdir() if tagged.match(file.name)]
    except OSError:
        return []


@contextmanager
def atomic_write(path: StrPath, *, permissions_of: Path | None = None) -> Iterator[IO[bytes]]:
    """Open `path` for writing bytes; it is replaced only when the block ends without error.

    The extension selects compression (`.gz`, `.bz2`, `.xz`). A symbolic link is followed, and an
    existing file keeps its permissions. A smart_open URI is uploaded once all is written, and a
    pipe or device is written directly.

    Args:
        path: Where to write.
        permissions_of: A file to take permissions from, in place of `path` itself.
    """
    if (target := replaceable_file(path)) is not None:
        destination = _replacing(target, permissions_of or target)
    elif (device := local_path(path)) is not None:
        destination = _streaming(device)
    else:
        destination = _uploading(os.fspath(path))
    with destination as handle:
        if compression := compression_of(path):
            with compression_wrapper(handle, "wb", compression=compression) as compressing:
                yield compressing
        else:
            yield handle


@contextmanager
def one_writer_in(folder: Path) -> Iterator[None]:
    """Make other saves into `folder` wait, where the system offers a lock for that."""
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                # Closing is not enough: a process forked meanwhile would keep the lock.
                held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


@contextmanager
def _replacing(target: Path, permissions_of: Path) -> Iterator[IO[bytes]]:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    stem = os.fsencode(target.name)[:230].decode(errors="ignore")  # Names end at 255 bytes.
    draft = target.with_name(f"{stem}{new_save_tag()}tmp")
    try:
        file = open(draft, "xb")  # noqa: SIM115
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    try:
        with file:
            _copy_permissions(permissions_of, draft)
            # A second handle, because compressors close theirs and we still have to sync.
            with open(file.fileno(), "wb", closefd=False) as handle:
                yield handle
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(target.parent)


@contextmanager
def _streaming(device: Path) -> Iterator[IO[bytes]]:
    with open(device, "ab") as handle:
        yield handle


@contextmanager
def _uploading(uri: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as draft:
        with open(draft.fileno(), "wb", closefd=False) as handle:
            yield handle
        draft.seek(0)
        with smart_open.open(uri, "wb", compression="disable") as remote:
            shutil.copyfileobj(draft, remote)


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, on the systems that let a folder be opened."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _copy_permissions(source: Path, destination: Path) -> None:
    with suppress(OSError):  # No earlier file, or a file system without permissions.
        status = source.stat()
        destination.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
