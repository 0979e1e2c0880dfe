"""Arrays in `.npy` layout. `np.load` can neither map one within a file nor fill one in place."""

import io
import math
import os
import stat
from typing import Any

import numpy as np
from numpy.lib import format as npy

Layout = tuple[tuple[int, ...], str]  # The shape and type of a C-ordered array.
_CHUNK_BYTES = 1 << 20


def write_array(file: Any, array: np.ndarray) -> None:
    npy.write_array(file, np.ascontiguousarray(array), allow_pickle=False)


def read_array(
    file: Any,
    layout: Layout | None = None,
    mmap: Any = None,
    *,
    into: np.ndarray | None = None,
    end: int | None = None,
) -> np.ndarray:
    """Read the array at the file's position.

    Args:
        layout: What the array must be. Without one it may be any numbers, in any order.
        mmap: A mode to map the array in, if `file` is a plain file on disk.
        into: An array to fill, whose layout it must have.
        end: Where the array must end, so that a false header allocates nothing.
    """
    layout = layout if into is None else (into.shape, into.dtype.str)
    npy.read_magic(file)
    shape, is_fortran, dtype = npy.read_array_header_1_0(file)
    found, size = f"{'Fortran-ordered ' * is_fortran}{dtype} of shape {shape}", math.prod(shape)
    if layout and (is_fortran or (shape, dtype.str) != layout):
        wanted = f"{np.dtype(layout[1])} array of shape {layout[0]}"
        raise ValueError(f"expected a C-ordered {wanted}, found {found}")
    if not layout and dtype.kind not in "biuf":
        raise ValueError(f"expected an array of numbers, found {found}")
    size *= dtype.itemsize
    if end is not None and size != end - file.tell():
        raise EOFError(f"an array of {size:,} bytes ends after {end - file.tell():,}")
    if mmap and size and is_on_disk(file):
        mapped = np.memmap(file, dtype, mmap, start := file.tell(), shape)
        file.seek(start + size)
        return mapped
    array = np.empty(shape, dtype, "F" if is_fortran else "C") if into is None else into
    raw = np.frombuffer(array.T if is_fortran else array, np.uint8).data
    count = sum(file.readinto(raw[at : at + _CHUNK_BYTES]) for at in range(0, size, _CHUNK_BYTES))
    if count < size:
        raise EOFError(f"an array of {size:,} bytes ends after {count:,}")
    return array if layout else np.ascontiguousarray(array, dtype.newbyteorder("="))


def is_on_disk(file: object) -> bool:
    """Whether `file` reads a regular file as it is: not a pipe, a download or a decompressor."""
    raw = getattr(file, "raw", None)
    return isinstance(raw, io.FileIO) and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
