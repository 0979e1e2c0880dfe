"""Saying why a saved file cannot be loaded, without calling a whole file damaged."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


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
