"""The files of `save`: gensim's pickle, and side files that a manifest within it lists.

Each is followed by its CRC-32. Up to version 2, arrays could follow the pickle too.
"""

import logging
import os
import pickle
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import reduce
from typing import IO, Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from mpsg_gensim._io import array_io
from mpsg_gensim._io.atomic import atomic_write, compression_of, local_path, replaceable_file
from mpsg_gensim._io.drafts import replacing
from mpsg_gensim._io.kinds import Kind, Source, check_version, explaining, open_input, source_name

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3
MANIFEST = "_mpsg_manifest"
_SUM_DIGITS, _WAIVED = 8, b"writable"


class _Summing:
    """Passes one part to or from `file`, and sums the bytes on their way. All else is `file`'s."""

    def __init__(self, file: Any) -> None:
        self._file, self._sum = file, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def write(self, data: Any) -> int:
        # A copy, or a thread that still trains could change the bytes after they were summed.
        fixed = data if isinstance(data, bytes) else memoryview(data).tobytes("A")
        return self._file.write(self._add(fixed))

    def read(self, size: int = -1) -> bytes:
        return self._add(self._file.read(size))

    def readline(self, size: int = -1) -> bytes:
        return self._add(self._file.readline(size))

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        self._add(memoryview(buffer)[:count])
        return count

    def write_sum(self) -> None:
        self._file.write(b"%08x" % self._sum)

    def check_sum(self, part: str, mmap: str | None = None) -> None:
        """Raise `ValueError` unless the part that was read is the one that was written.

        A part that is mapped was not read. If it can be written to, its sum is waived for good.
        """
        if len(found := self._file.read(_SUM_DIGITS)) < _SUM_DIGITS:
            raise EOFError("the file ends before its checksum")
        if mmap == "r+":
            self._file.seek(-_SUM_DIGITS, os.SEEK_CUR)
            self._file.write(_WAIVED)
        elif not mmap and found not in (b"%08x" % self._sum, _WAIVED):
            raise ValueError(f"{part} fails its CRC")

    def _add(self, data: Any) -> Any:
        self._sum = zlib.crc32(data, self._sum)
        return data


def parts(whole: SaveLoad, prefix: str = "") -> Iterator[tuple[str, SaveLoad]]:
    """`whole` and the saveable objects within it, each with the prefix of its attribute names."""
    yield prefix, whole
    for name, value in vars(whole).items():
        if isinstance(value, SaveLoad):
            yield from parts(value, f"{prefix}{name}.")


def drop_bookkeeping(part: SaveLoad) -> None:
    """Remove gensim's list of the side files of some earlier save."""
    for name in ("__numpys", "__scipys", "__ignoreds", "__recursive_saveloads"):
        vars(part).pop(name, None)


def write(
    shell: SaveLoad,
    destination: Source,
    separately: Iterable[str] | None,
    sep_limit: int,
    protocol: int,
) -> None:
    """Save `shell`, a copy that arrays may be taken out of."""
    manifest: Any = {"version": FORMAT_VERSION, "beside": {}, "tag": "", "checksums": False}
    vars(shell)[MANIFEST] = manifest
    if not isinstance(destination, str | os.PathLike):
        # No checksum: whoever opened the file may expect nothing but a pickle in it.
        pickle.dump(shell, destination, protocol)
        return
    with ExitStack() as stack:
        if (target := replaceable_file(destination)) and not compression_of(destination):
            draft = stack.enter_context(replacing(target))
            file, manifest["tag"] = draft.file, draft.tag
            for name, array in _take_arrays(shell, separately, sep_limit):
                manifest["beside"][name] = array.shape, array.dtype.str
                with draft.side_file(f"{name}.npy") as side_file:
                    array_io.write_array(part := _Summing(side_file), array)
                    part.write_sum()
        else:
            file = stack.enter_context(atomic_write(destination))
        manifest["checksums"] = True
        pickle.dump(shell, part := _Summing(file), protocol)
        part.write_sum()
    logger.info("saved %s", destination)


def _take_arrays(
    shell: SaveLoad, separately: Iterable[str] | None, sep_limit: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Remove the arrays for side files, and yield each after its name, such as "wv.vectors"."""
    chosen = None if separately is None else set(separately)
    for prefix, part in list(parts(shell)):
        for name, value in list(vars(part).items()):
            if type(value) is not np.ndarray or value.dtype.kind not in "biufc" or not value.ndim:
                continue
            # As in gensim, `separately` speaks only for the outermost object.
            if value.size >= sep_limit if chosen is None or prefix else name in chosen:
                yield prefix + name, vars(part).pop(name)


def name_of(source: Source) -> str:
    """The name of a saved file, which is also the stem of its side files."""
    is_path = isinstance(source, str | os.PathLike)
    return str((is_path and local_path(source_name(source))) or source_name(source))


@contextmanager
def opened(source: Source, mmap: str | None) -> Iterator[tuple[Kind, IO[bytes]]]:
    """`open_input` for a saved file, whose arrays may be mapped in the given mode."""
    name = name_of(source)
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            is_written = mmap == "r+" and not compression_of(name) and local_path(name)
            source = stack.enter_context(open(name, "r+b")) if is_written else name
        kind, file = stack.enter_context(open_input(source))
        yield kind, file
        if source is name:
            with explaining(name):
                file.read(1)  # A decompressor compares its checksum only at the end.


def read(file: IO[bytes], name: str, mmap: str | None) -> SaveLoad:
    """Unpickle a file, ours or gensim's, and give the object its arrays back."""
    with explaining(name):
        # latin1 as in gensim, for Python 2's files.
        loaded = _Unpickler(summed := _Summing(file), encoding="latin1").load()
    if not isinstance(loaded, SaveLoad):
        raise ValueError(f"Cannot load {name}: it holds a {type(loaded).__name__}, not a model")
    if (manifest := vars(loaded).pop(MANIFEST, None)) is not None:
        _restore_arrays(loaded, manifest, summed, file, name, mmap)
        if mmap and not array_io.is_on_disk(file):
            logger.warning("%s was read into memory: only plain files can be mapped", name)
    with explaining(name):
        _finish_as_gensim(loaded, name, mmap)
    return loaded


class _Unpickler(pickle.Unpickler):
    """Tells a class or function that this program lacks from damage."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except AttributeError as error:
            raise ImportError(f"{module} has no {name}", name=module) from error


def _finish_as_gensim(loaded: SaveLoad, name: str, mmap: str | None) -> None:
    """Run gensim's own step, which reads its side files and upgrades what old versions saved."""
    compressed, side_file = SaveLoad._adapt_by_suffix(name)

    def checked_side_file(*parts: str) -> str:
        path = side_file(*parts)
        if not compressed:
            np.load(path, mmap_mode="r")  # Refuses a false header before anything is allocated.
        return path

    arguments = name, None if compressed else mmap, compressed, checked_side_file
    state = vars(loaded)
    if "layer1_size" in state and "vocab" in state and "wv" not in state:  # gensim < 0.13.4
        SaveLoad._load_specials(loaded, *arguments)
        drop_bookkeeping(loaded)
        loaded.wv = KeyedVectors.__new__(KeyedVectors)
        vars(loaded.wv).update({key: state.pop(key) for key in ("vocab", "index2word", "syn0")})
        loaded.wv._load_specials(*arguments)
    loaded._load_specials(*arguments)
    for _, part in parts(loaded):
        drop_bookkeeping(part)


def _restore_arrays(
    loaded: SaveLoad, manifest: Any, summed: _Summing, file: IO[bytes], name: str, mmap: str | None
) -> None:
    def restore(attribute: str, layout: array_io.Layout, source: IO[bytes]) -> None:
        array = array_io.read_array(part := _Summing(source), layout, mmap)
        if has_sums:
            part.check_sum(attribute, mmap if isinstance(array, np.memmap) else None)
        *owners, last = attribute.split(".")
        vars(reduce(getattr, owners, loaded))[last] = array

    with explaining(name):
        version = manifest["version"]
    check_version(version, FORMAT_VERSION, name)
    with explaining(name):
        if has_sums := version > 1 and manifest["checksums"]:
            summed.check_sum("the pickle")
        for attribute, layout in manifest.get("within", {}).items():
            file.read(ord(file.read(1)))  # The padding, which begins with its length.
            restore(attribute, layout, file)
        tag, beside = manifest["tag"], manifest["beside"]
    for attribute, layout in beside.items():
        path = _find_side_file(name, f"{tag}{attribute}.npy")
        with opened(path, mmap) as (_, side_file), explaining(path):
            restore(attribute, layout, side_file)


def _find_side_file(main: str, suffix: str) -> str:
    if local_path(main) is None:
        return main + suffix
    homes = [os.path.realpath(main), main]
    if compression_of(main):  # Compressed by hand, after it was saved.
        homes.append(os.path.splitext(main)[0])
    for home in homes:
        if os.path.exists(home + suffix):
            return home + suffix
    raise FileNotFoundError(
        f"{main} needs its side file {main + suffix}, which is missing. "
        "Copy, move or rename a model's files together."
    )
