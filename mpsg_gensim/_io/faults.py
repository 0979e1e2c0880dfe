"""Saying why a saved file cannot be loaded."""

from collections.abc import Iterator
from contextlib import contextmanager

_REMEDY = (
    "Restore it from a copy; or, if it is in word2vec's text or binary format, use "
    "MultiKeyedVectors.load_word2vec_format."
)


@contextmanager
def explaining(name: str, kind: str = "a saved model", remedy: str = _REMEDY) -> Iterator[None]:
    """Name the file and the remedy: a damaged pickle can raise nearly any exception."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except ImportError as error:
        raise ValueError(
            f"Cannot load {name}: {error}. Install or upgrade the package that saved it."
        ) from error
    except Exception as error:
        raise ValueError(
            f"Cannot load {name}: it is truncated, damaged or not {kind} "
            f"({type(error).__name__}: {error}). {remedy}"
        ) from error


def check_version(version: object, newest: int, name: str) -> None:
    """Raise `ValueError` unless this package can read a file of that format version."""
    if version not in range(1, newest + 1):
        raise ValueError(
            f"{name} has format version {version!r}, and this mpsg_gensim reads up to {newest}. "
            "In a newer clone of it, run: pip install --upgrade ."
        )
