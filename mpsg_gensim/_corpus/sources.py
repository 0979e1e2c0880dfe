"""The files that `corpus_file` stands for."""

import os
import re
import reprlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mpsg_gensim._corpus.tables import is_parquet
from mpsg_gensim._io.atomic import local_path
from mpsg_gensim._io.kinds import Source, source_name

_HIDDEN_ON_WINDOWS = ("desktop.ini", "thumbs.db")
# What Spark, pyarrow and Hugging Face keep beside the parts of a table.
_PART = re.compile(r"part-\d+.*|.*\.(parquet|arrow)")
_BOOKKEEPING = re.compile(r"_.*|README\.md|(dataset_(infos?|dict)|state)\.json|cache-\w+\.arrow")


def find_sources(corpus_file: Any, passes: int) -> list[Source]:
    """Return the files, URIs and streams that `corpus_file` stands for, in reading order."""
    is_one = isinstance(corpus_file, str | bytes) or is_stream(corpus_file)
    items = corpus_file if isinstance(corpus_file, Iterable) and not is_one else [corpus_file]
    sources = [source for item in items for source in _expand(item, passes)]
    if not sources:
        raise TypeError("corpus_file is an empty list; name at least one file")
    return sources


def is_stream(item: Any) -> bool:
    """Tell an open file, and not a DataFrame with a column called `read`."""
    return callable(getattr(item, "read", None))


def _expand(item: Any, passes: int) -> list[Source]:
    if isinstance(item, str | bytes | os.PathLike):
        if not (path := local_path(name := os.fsdecode(item))):
            return [name]
        name = str(path) if "://" in name else os.path.expanduser(name)  # Spelt as it was given.
        if os.path.isdir(name):
            if files := _data_files(path):
                return files
            raise TypeError(f"corpus_file {name!r} is a folder with no visible files in it")
        if not os.path.exists(name):
            raise TypeError(f"corpus_file must be an existing file or folder, got {name!r}")
        if os.path.isfile(name):
            return [name]
        item = name
    elif not is_stream(item):
        raise TypeError(
            f"corpus_file must be a path or a list of paths, got {reprlib.repr(item)}; "
            "token lists belong in sentences"
        )
    if passes > 1:
        raise TypeError(
            f"{source_name(item)} is a pipe or an open stream, but the corpus is read {passes} "
            "times; save it to a file and pass that file's name"
        )
    return [item]


def _data_files(folder: Path) -> list[Source]:
    files = list(_walk(folder))
    if any(_PART.fullmatch(file.name) for file in files) or any(map(is_parquet, files[:1])):
        parts = (file.relative_to(folder).parts for file in files)
        return [folder.joinpath(*p) for p in parts if not any(map(_BOOKKEEPING.fullmatch, p))]
    return [*files]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the visible files under a folder, in the same order on every system."""
    if (real := folder.resolve()) in above:  # a link back up
        return
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if name.startswith(".") or name.lower() in _HIDDEN_ON_WINDOWS:
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file():
            yield path
        elif not path.exists():
            raise TypeError(f"{path} is a link to a missing file; repair or remove it")
