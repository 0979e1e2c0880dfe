"""Arrays in `.npy` layout, read so that they can be mapped and a false header costs nothing."""

import io
import math
import os
import stat
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from mpsg_gensim._io.checksums import Summing

Layout = tuple[tuple[int, ...], str]
"""The shape and type of a C-ordered array."""

_CHUNK_BYTES = 1 << 20


def layout_of(array: np.ndarray) -> Layout:
    """What `read_array` can be told to expect."""
    return array.shape, array.dtype.str


def write_array(file: IO[bytes] | Summing, array: np.ndarray) -> None:
    """Write `array` in C order. `np.save` would bypass a compressor and hide why a write failed."""
    array = np.ascontiguousarray(array)
    npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
    for chunk in _chunks(array):
        file.write(chunk.tobytes())  # A copy, so a checksum holds even while a thread trains.


def read_array(
    file: IO[bytes] | Summing,
    layout: Layout | None = None,
    mmap: Any = None,
    *,
    into: np.ndarray | None = None,
) -> np.ndarray:
    """Read the array at the file's position, in C order.

    Args:
        file: Any binary stream.
        layout: What the array must be. Without one it may be any numbers, in any order.
        mmap: A mode to map the array in, if `file` is a plain file on disk.
        into: A C-ordered array of the same layout, to fill a little at a time.
    """
    npy.read_magic(file)
    shape, fortran_order, dtype = npy.read_array_header_1_0(file)
    if (layout := layout if into is None else layout_of(into)) is None:
        if dtype.kind not in "biuf" or min(shape, default=0) < 0:
            raise ValueError(f"expected an array of numbers, found {dtype} of shape {shape}")
    elif fortran_order or (shape, dtype.str) != layout:
        raise ValueError(
            f"expected a C-ordered {np.dtype(layout[1])} array of shape {layout[0]}, found "
            f"{'Fortran-ordered ' if fortran_order else ''}{dtype} of shape {shape}"
        )
    size = math.prod(shape) * dtype.itemsize

    if into is None and layout and size and is_on_disk(file):
        start = file.tell()
        _check_size(size, os.fstat(file.fileno()).st_size - start)
        if mmap:
            mapped = np.memmap(file, dtype, mmap, start, shape)
            file.seek(start + size)
            return mapped
        into = np.empty(shape, dtype)
    if into is not None:
        counts = [file.readinto(chunk) for chunk in _chunks(into)]  # type: ignore[union-attr]
        _check_size(size, sum(counts))
        return into
    _check_size(size, len(data := read_up_to(file, size)))
    array = np.frombuffer(data, dtype).reshape(shape, order="F" if fortran_order else "C")
    return np.ascontiguousarray(array, dtype.newbyteorder("="))


def is_on_disk(file: object) -> bool:
    """Whether `file` reads a regular file as it is: not a pipe, a download or a decompressor."""
    raw = getattr(file, "raw", None)
    return isinstance(raw, io.FileIO) and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)


def read_up_to(file: IO[bytes] | Summing, size: int) -> bytearray:
    """Like `file.read(size)`, but memory grows only with what is really there."""
    data = bytearray()
    while len(data) < size and (chunk := file.read(min(size - len(data), _CHUNK_BYTES))):
        data += chunk
    return data


def _chunks(array: np.ndarray) -> Iterator[memoryview]:
    raw = np.frombuffer(array, np.uint8).data  # Never a copy: it raises unless in C order.
    return (raw[start : start + _CHUNK_BYTES] for start in range(0, len(raw), _CHUNK_BYTES))


def _check_size(size: int, available: int) -> None:
    if available < size:
        raise EOFError(f"an array of {size:,} bytes ends after {available:,}")
