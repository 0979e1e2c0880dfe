"""Finding out before the work that its result could not be written."""

import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import smart_open
from smart_open.transport import get_transport

from mpsg_gensim._io.atomic import StrPath, compressing, local_path, replaceable_file
from mpsg_gensim._io.drafts import replacing

# Any other failure to read, such as of a key that is not there yet, says nothing about writing.
_S3_REFUSALS = re.compile("NoSuchBucket|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken")


def check_output(path: StrPath, inputs: Iterable[object] = ()) -> None:
    """Raise `ValueError` if `atomic_write` would fail on `path`, or would replace an input."""
    name = os.fspath(path)
    compressing(io.BytesIO(), name).close()
    if (local := local_path(name)) is None:
        _check_uri(name)
    elif local.is_dir() or name.endswith(("/", os.sep)):
        raise ValueError(f"cannot write {name}: it is a folder; name a file in it")
    elif (target := replaceable_file(name)) is not None:
        if not target.parent.is_dir():
            raise ValueError(
                f"cannot write {name}: there is no folder {local.parent}; create it first"
            )
        _check_file(name, target, inputs)


class _TrialOverError(Exception):
    """Ends a trial write before it replaces anything."""


def _check_file(name: str, target: Path, inputs: Iterable[object]) -> None:
    if target.exists():
        for source in inputs:
            file = local_path(source) if isinstance(source, str | os.PathLike) else None
            if file and file.exists() and target.samefile(file):
                raise ValueError(f"{name} is also an input, which would be lost; write elsewhere")
        if not os.access(target, os.W_OK):
            raise ValueError(f"cannot write {name}: it is read-only; choose another name")
    try:
        # Not `tempfile`, which on Windows keeps trying other names in a read-only folder.
        with suppress(_TrialOverError), replacing(target):
            raise _TrialOverError
    except OSError as error:
        raise ValueError(f"cannot write {name}: {error.strerror}; choose another folder") from error


def _check_uri(uri: str) -> None:
    scheme = uri.partition("://")[0].lower()
    if scheme in ("http", "https"):
        raise ValueError(f"cannot write {uri}: a web address can only be read; name a file")
    try:
        # The store's library must be there. A trial write could empty the object, so there is none.
        if get_transport(scheme).__name__ == "smart_open.s3":
            smart_open.open(uri, "rb", compression="disable").close()
    except Exception as error:  # Each store's library has its own kinds.
        if not isinstance(error, OSError) or _S3_REFUSALS.search(str(error)):
            raise ValueError(f"cannot write {uri}: {' '.join(str(error).split())}") from error
