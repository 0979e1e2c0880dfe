"""Portable files and checkpoints: a `.npz` with one JSON document, and never a pickle."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from typing import IO, Any, TypeVar

import numpy as np

from mpsg_gensim._io import array_io
from mpsg_gensim._io.atomic import Source, writing
from mpsg_gensim._io.kinds import check_version, explaining
from mpsg_gensim._io.outputs import check_not_text

_DOCUMENT = "model.json"
_ENTRY_MARK = b"PK\x01\x02"
_FORMAT = "mpsg_gensim"
_VERSION = 3
HEADER = {"format": _FORMAT, "version": _VERSION}  # Every document begins with it.

_Built = TypeVar("_Built")
Document = dict[str, Any]
Arrays = dict[str, np.ndarray]


class Archive(zipfile.ZipFile):
    """One to read from. Each member's checksum is compared as it is read."""

    def document(self) -> Any:
        """None if this is some other zip file."""
        return json.loads(self.read(_DOCUMENT)) if _DOCUMENT in self.namelist() else None

    def array(self, name: str, into: np.ndarray | None = None) -> np.ndarray:
        with self.open(entry := self.getinfo(f"{name}.npy")) as member:
            return array_io.read_array(member, into=into, end=entry.file_size)

    def arrays(self, into: Mapping[str, np.ndarray] = {}) -> Arrays:
        """All arrays. Those that `into` has fill its own."""
        # The list of members has no checksum. Opening one compares its name with a second copy.
        for entry in self.infolist():
            self.open(entry).close()
            if _ENTRY_MARK in entry.extra + entry.comment:
                raise ValueError(f"the entry of {entry.filename} runs into the next")
        names = (name.removesuffix(".npy") for name in self.namelist() if name.endswith(".npy"))
        return {name: self.array(name, into.get(name)) for name in names}


class _ForwardOnly(io.RawIOBase):
    """Keeps `zipfile` from seeking, which compressors offer and then refuse."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, data: Any) -> int:
        self._file.write(data)
        return len(data)


def write_portable(destination: Source, document: Document, arrays: Arrays) -> None:
    """Write all of the file or nothing. It has no date: the same content gives the same bytes."""
    check_not_text(destination)
    text = json.dumps(document, allow_nan=False, default=_plain_number)
    with writing(destination) as file, zipfile.ZipFile(_ForwardOnly(file), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                array_io.write_array(member, array)


def _plain_number(value: object) -> Any:
    if isinstance(value, np.number | np.bool_):
        return value.item()
    raise TypeError(f"the portable format cannot hold {value!r}; use save, which pickles")


def read(file: IO[bytes], name: str, build: Callable[[Document, Arrays], _Built]) -> _Built:
    """What `build` makes of the content of a portable file."""
    with explaining(name), Archive(file if file.seekable() else io.BytesIO(file.read())) as archive:
        document = archive.document()
        arrays = {} if document is None else archive.arrays()
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(
            f"Cannot load {name}: it is not a model that save_portable wrote. "
            "If this zip archive holds a model or vectors, extract them first."
        )
    check_version(document.get("version"), _VERSION, name)
    with explaining(name):
        return build(document, arrays)


def split_group(group: str, values: Mapping[str, Any], arrays: Arrays) -> Document:
    """Move the numeric arrays among `values` to `arrays`, and return the rest."""
    rest = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[f"{group}.{name}"] = value
        else:
            rest[name] = value.tolist() if isinstance(value, np.ndarray) else value
    return rest


def joined_group(group: str, document: Document, arrays: Arrays) -> dict[str, Any]:
    """The reverse of `split_group`."""
    prefix = f"{group}."
    moved = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    return document[group] | moved
