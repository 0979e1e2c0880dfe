"""Finding out that a result could not be written, or would replace something better."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import smart_open
from smart_open.transport import get_transport

from mpsg_gensim._io.atomic import StrPath, compressing, local_path, replaceable_file
from mpsg_gensim._io.drafts import replacing
from mpsg_gensim._io.kinds import Kind, Source, open_input

# Any other failure to read, such as of a key that is not there yet, says nothing about writing.
_S3_REFUSALS = re.compile("NoSuchBucket|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken")
# Of no known kind, but no corpus: nothing, the zeros of a crash, or word2vec's text or binary rows.
_NOT_TEXT = re.compile(rb"\Z|\0{8}|\d+ \d+\s+\S+ (-?\d+[.e]|.*[\0-\x08])", re.DOTALL)


def check_output(path: StrPath, inputs: Iterable[object] = ()) -> None:
    """Raise `ValueError` if `atomic_write` would fail on `path`, or would replace an input."""
    name = os.fspath(path)
    compressing(io.BytesIO(), name).close()
    if (replaced := _identity(name)) and replaced in map(_identity, inputs):
        raise ValueError(f"{name} is also an input, which would be lost; write elsewhere")
    if (local := local_path(name)) is None:
        _check_uri(name)
    elif local.is_dir() or name.endswith(("/", os.sep)):
        raise ValueError(f"cannot write {name}: it is a folder; name a file in it")
    elif (target := replaceable_file(name)) is not None:
        if not target.parent.is_dir():
            raise ValueError(
                f"cannot write {name}: there is no folder {local.parent}; create it first"
            )
        _check_file(name, target)


def check_distinct(paths: Sequence[Any]) -> None:
    """Raise `ValueError` if one of these outputs would replace another."""
    files = list(filter(None, (_identity(p) for p in paths if isinstance(p, str | os.PathLike))))
    if len(set(files)) < len(files):
        raise ValueError(f"two outputs are the same file, among {paths}; give each its own name")


def check_not_emptied(path: StrPath, blank: bytes = b"") -> None:
    """Raise `ValueError` if `blank`, an output without results, would replace anything else."""
    if earlier_start(path, len(blank) + 1)[1] not in (b"", blank):
        raise ValueError(
            f"the result is empty, so {os.fspath(path)} was left as it is; check the input, or "
            "remove that file first"
        )


def check_not_text(destination: Source) -> None:
    """Raise `ValueError` if a model would replace a corpus, or any other text but vectors."""
    kind, start = earlier_start(destination, 4096)
    if kind is Kind.PLAIN and not _NOT_TEXT.match(start):
        raise ValueError(
            f"{destination} holds text or other data, not a model, and would be lost; save under "
            "another name, or remove that file first"
        )


def earlier_start(path: Source, size: int) -> tuple[Kind | None, bytes]:
    """The kind and the first bytes of what an output would replace, if anything."""
    with suppress(Exception):  # Each store has its own error for a missing file.
        if isinstance(path, str | os.PathLike) and _identity(path):
            with open_input(path) as (kind, file):
                return kind, file.read(size)
    return None, b""


def _identity(source: Any) -> object:
    """What all names and handles of a file share. None for pipes and such: nothing is lost."""
    with suppress(AttributeError, OSError, ValueError):
        if not isinstance(source, str | os.PathLike):
            status = os.fstat(source.fileno())
        elif (file := replaceable_file(source)) and file.exists():
            status = file.stat()
        else:
            return file if local_path(source) else source
        return status.st_dev, status.st_ino
    return None


class _TrialOverError(Exception):
    """Ends a trial write before it replaces anything."""


def _check_file(name: str, target: Path) -> None:
    if target.exists() and target.suffix == ".npy":
        raise ValueError(f"{name} may be a model's side file, which would be lost; write elsewhere")
    if target.exists() and not os.access(target, os.W_OK):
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
