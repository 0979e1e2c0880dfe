"""From a path to a dataset: which kind it is, and which files make it up."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from mpsg_gensim._corpus.delimited import split_line
from mpsg_gensim._corpus.documents import Documents
from mpsg_gensim._corpus.records import Fields, MissingFieldError
from mpsg_gensim._corpus.tables import one_spelling, table_format
from mpsg_gensim._corpus.text import first_lines
from mpsg_gensim.evaluation import _readers
from mpsg_gensim.evaluation._readers import Use, find_file

KINDS = ("scws", "wic", "coarsewsd", "labelled", "text")

_READERS: dict[str, Callable[[Path, str], Iterable[Any]]] = {
    "scws": _readers.read_scws,
    "wic": _readers.read_wic,
    "coarsewsd": _readers.read_coarsewsd,
    "labelled": _readers.read_labelled,
}
_DEFAULT_SPLITS = {"wic": "dev", "coarsewsd": "test"}
_SOLE_FILES = {"scws": "ratings.txt", "labelled": "instances.tsv"}
_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    """An evaluation set, read once by `read_dataset` to score any number of models.

    Attributes:
        kind: One of `KINDS`.
        path: Where it was read from.
        items: What is scored. Pairs have an `id`: SCWS's own, or WiC's row number.
        train: What WiC's threshold, or the mapping from senses to labels, is fitted on.
    """

    kind: str
    path: Path
    items: Iterable[Any] = field(repr=False)
    train: Sequence[Any] = field(default=(), repr=False)


def read_dataset(
    path: str | os.PathLike[str],
    kind: str | None = None,
    *,
    split: str | None = None,
    train: str | os.PathLike[str] | None = None,
    encoding: str = "utf-8",
) -> Dataset:
    """Recognise and read an evaluation set.

    Args:
        path: A data file, or a folder as the dataset's authors publish it.
        kind: One of `KINDS`. By default it is recognised from the contents.
        split: The part of a WiC or CoarseWSD-20 folder to score; "dev" and "test" by default.
        train: Training data of the same kind. WiC's and CoarseWSD-20's are found unaided.
        encoding: The files' encoding, unless they start with a byte order mark.

    Raises:
        FileNotFoundError: A file that the dataset needs is missing.
        ValueError: The kind is not recognised, or a row is malformed (named by file and line).
    """
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    path = _existing(path)
    if kind != "text" and path.is_file() and ".gold." in path.name:
        path = _readers.partner(path, "data")
    kind = kind or _recognise(path, encoding)
    if split is not None and not (kind in _DEFAULT_SPLITS and path.is_dir()):
        raise ValueError(f"split chooses within a WiC or CoarseWSD-20 folder; {path} is not one")
    if train is not None and kind in ("scws", "text"):
        raise ValueError(f"{path} is {kind} data, which has no use for a train file; leave it out")

    files = _files(path, kind, split)
    if kind == "text":
        return Dataset(kind, path, Documents(files[0], encoding=encoding))
    beside = filter(None, map(_train_beside, files)) if kind in _DEFAULT_SPLITS else ()
    train_files = beside if train is None else _files(_existing(train), kind, "train")
    sets = [_read(each, kind, encoding) for each in (files, train_files)]
    if spelt := one_spelling(use.label for uses in sets for use in uses if isinstance(use, Use)):
        sets = [[replace(use, label=spelt[use.label]) for use in uses] for uses in sets]
    return Dataset(kind, path, *sets)


def _existing(path: str | os.PathLike[str]) -> Path:
    found = Path(path).expanduser()
    if not found.exists():
        raise FileNotFoundError(f"there is no file or folder at {found}")
    return found


def _read(files: Iterable[Path], kind: str, encoding: str) -> list[Any]:
    items: list[Any] = []
    for file in files:
        if not (found := list(_READERS[kind](file, encoding))):
            raise ValueError(f"{file} holds no rows of data")
        items += found
    return items


def _recognise(path: Path, encoding: str) -> str:
    if path.is_dir():
        for kind, name in _SOLE_FILES.items():
            if find_file(path, name):
                return kind
        for split in ("test", "dev", "train"):
            if files := _split_files(path, split):
                return _recognise(files[0], encoding)
        raise ValueError(
            f"{path} is not an SCWS, WiC or CoarseWSD-20 folder: it holds no ratings.txt or "
            "SPLIT.data.txt. Give the path of a data file"
        )
    if _readers.is_labelled(path, encoding):
        return "labelled"
    # One well-formed row is enough, so that a malformed first row gets its reader's error.
    head = first_lines(path, encoding)
    lines = islice(filter(str.strip, head), _SAMPLE_ROWS)
    rows = [[cell.strip() for cell in split_line(line.rstrip(), "\t")] for line in lines]
    for fields in rows:
        if fields[0].lstrip('"')[:1].isdecimal() and sum(f.count("</b>") for f in fields) == 2:
            return "scws"
        if len(fields) == 5 and _readers.WIC_POSITIONS.fullmatch(fields[2]):
            return "wic"
        if len(fields) == 2 and fields[0].isdecimal() and "data" in path.name:
            return "coarsewsd"
    if table_format(path, head, Fields().columns) and ".data." not in path.name:
        with suppress(MissingFieldError):
            if any(Documents(path, encoding=encoding)):
                return "text"
    elif not rows:
        raise ValueError(f"{path} is empty")
    elif not (all(len(fields) > 1 for fields in rows) or ".data." in path.name):
        return "text"
    raise ValueError(
        f"{path} looks like a table, but not of a known kind. A labelled file needs the header "
        f"{', '.join(_readers.LABELLED_COLUMNS)}; otherwise give its kind: {', '.join(KINDS)}"
    )


def _files(path: Path, kind: str, split: str | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    if kind in _DEFAULT_SPLITS:
        # WiC's own folders are named for the one split that they hold.
        own_split = path.absolute().name if path.absolute().name in ("train", "test") else None
        split = split or own_split or _DEFAULT_SPLITS[kind]
        if files := _split_files(path, split):
            return files
        raise FileNotFoundError(f"there is no {split}.data.txt in {path} or its folders")
    if kind in _SOLE_FILES and (file := find_file(path, _SOLE_FILES[kind])):
        return [file]
    raise ValueError(f"{path} is a folder; give the path of the {kind} file")


def _split_files(folder: Path, split: str) -> list[Path]:
    name = f"{split}.data.txt"
    if file := find_file(folder, name):
        return [file]
    return [file for inner in sorted(folder.iterdir()) if (file := find_file(inner, name))]


def _train_beside(file: Path) -> Path | None:
    sibling = file.absolute().parent.parent / "train"
    return find_file(file.parent, "train.data.txt") or find_file(sibling, "train.data.txt")
