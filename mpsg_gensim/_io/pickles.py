"""The files of `save`: gensim's pickle, with its large arrays taken out and listed in a manifest.

The arrays follow the pickle in the same file, where they can be mapped, or from `sep_limit`
elements up go to side files. Side files are named after the save that wrote them, and the main
file is replaced last, so the earlier model stays whole until the new one is.
"""

import logging
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import IO, Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from mpsg_gensim._io import array_io
from mpsg_gensim._io.atomic import (
    atomic_write,
    compression_of,
    local_path,
    new_save_tag,
    one_writer_in,
    replaceable_file,
    tagged_files,
)
from mpsg_gensim._io.faults import check_version, explaining
from mpsg_gensim._io.kinds import Kind, Source, open_input, source_name

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST = "_mpsg_manifest"

_MAPPABLE_BYTES = 1 << 18  # Smaller arrays stay in the pickle.
_ALIGNMENT = 64

_Arrays = dict[str, np.ndarray]  # By dotted attribute name, such as "wv.vectors".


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
    if not isinstance(destination, str | os.PathLike):
        _write_main_file(destination, shell, {}, {}, "", protocol)
        return
    target, tag = replaceable_file(destination), new_save_tag()
    is_plain = target and not compression_of(destination)
    beside, within = _take_arrays(shell, separately, sep_limit) if is_plain else ({}, {})
    with _side_files(target, tag, beside), atomic_write(destination) as file:
        _write_main_file(file, shell, within, beside, tag, protocol)
    logger.info("saved %s", destination)


def _take_arrays(
    shell: SaveLoad, separately: Iterable[str] | None, sep_limit: int
) -> tuple[_Arrays, _Arrays]:
    """Remove and return the arrays for side files, and those that follow the pickle."""
    chosen = None if separately is None else set(separately)
    beside, within = {}, {}
    for prefix, part in list(parts(shell)):
        for name, value in list(vars(part).items()):
            if type(value) is not np.ndarray or value.dtype.kind not in "biufc" or not value.ndim:
                continue
            # As in gensim, `separately` speaks only for the outermost object.
            if value.size >= sep_limit if chosen is None or prefix else name in chosen:
                beside[prefix + name] = vars(part).pop(name)
            elif value.nbytes >= _MAPPABLE_BYTES:
                within[prefix + name] = vars(part).pop(name)
    return beside, within


@contextmanager
def _side_files(target: Path | None, tag: str, arrays: _Arrays) -> Iterator[None]:
    """Write side files for the block to commit, then remove whichever are not in use."""
    if target is None:
        yield
        return
    with one_writer_in(target.parent):
        earlier_files, earlier_main = tagged_files(target), _identity(target)
        files = [Path(f"{target}{tag}{name}.npy") for name in arrays]
        try:
            for path, array in zip(files, arrays.values(), strict=True):
                with atomic_write(path, permissions_of=target) as file:
                    array_io.write_array(file, array)
            yield
        finally:
            # Ask the disk: Ctrl-C can arrive just after the main file was replaced.
            committed = _identity(target) != earlier_main
            for path in earlier_files if committed else files:
                with suppress(OSError):
                    path.unlink()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _write_main_file(
    file: IO[bytes], shell: SaveLoad, within: _Arrays, beside: _Arrays, tag: str, protocol: int
) -> None:
    vars(shell)[MANIFEST] = {
        "version": FORMAT_VERSION,
        "within": {name: array_io.layout_of(array) for name, array in within.items()},
        "beside": {name: array_io.layout_of(array) for name, array in beside.items()},
        "tag": tag,
    }
    pickle.dump(shell, file, protocol)
    for array in within.values():
        padding = -(file.tell() + 1) % _ALIGNMENT
        file.write(bytes([padding]) + bytes(padding))
        array_io.write_array(file, array)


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
        loaded = pickle.load(file, encoding="latin1")  # As gensim, for Python 2's files.
    if not isinstance(loaded, SaveLoad):
        raise ValueError(f"Cannot load {name}: it holds a {type(loaded).__name__}, not a model")
    if (manifest := vars(loaded).pop(MANIFEST, None)) is not None:
        _read_arrays(loaded, manifest, file, name, mmap)
        if mmap and not array_io.is_on_disk(file):
            logger.warning("%s was read into memory: only plain files can be mapped", name)
    with explaining(name):
        _finish_as_gensim(loaded, name, mmap)
    return loaded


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


def _read_arrays(
    loaded: SaveLoad, manifest: dict[str, Any], file: IO[bytes], name: str, mmap: str | None
) -> None:
    with explaining(name):
        version = manifest["version"]
    check_version(version, FORMAT_VERSION, name)

    def restore(attribute: str, array: np.ndarray) -> None:
        *owners, last = attribute.split(".")
        vars(reduce(getattr, owners, loaded))[last] = array

    with explaining(name):
        for attribute, layout in manifest["within"].items():
            file.read(ord(file.read(1)))  # The padding, which begins with its length.
            restore(attribute, array_io.read_array(file, layout, mmap))
        beside, tag = manifest["beside"].items(), manifest["tag"]
    for attribute, layout in beside:
        path = _find_side_file(name, f"{tag}{attribute}.npy")
        with opened(path, mmap) as (_, side_file), explaining(path):
            restore(attribute, array_io.read_array(side_file, layout, mmap))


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
