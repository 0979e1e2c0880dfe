"""Arrays in `.npy` layout, read so that they can be mapped and a false header costs nothing."""

import io
import math
import os
import stat
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

_ALIGNMENT = 64
_CHUNK_BYTES = 1 << 24


def write_padding(file: IO[bytes]) -> None:
    """Advance to an aligned position. The first byte says how many more were skipped."""
    skipped = -(file.tell() + 1) % _ALIGNMENT
    file.write(bytes([skipped]) + bytes(skipped))


def skip_padding(file: IO[bytes]) -> None:
    """Read past what `write_padding` wrote."""
    if not (count := file.read(1)):
        raise EOFError("the file ends before its arrays")
    file.read(count[0])


def write_array(file: IO[bytes], array: np.ndarray) -> None:
    """Write `array` in C order, without the whole copy or the real file that `np.save` needs."""
    array = np.ascontiguousarray(array)
    npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
    raw = array.reshape(-1).view(np.uint8)
    for start in range(0, len(raw), _CHUNK_BYTES):
        file.write(raw[start : start + _CHUNK_BYTES].data)


def read_array(file: IO[bytes], shape: tuple[int, ...], dtype: str, mmap: Any) -> np.ndarray:
    """Read the array at the file's position, which must have the given shape and type.

    It is mapped in mode `mmap` if that is set and `file` is a plain file on disk.
    """
    npy.read_magic(file)
    found_shape, fortran_order, found_dtype = npy.read_array_header_1_0(file)
    if (found_shape, found_dtype) != (shape, np.dtype(dtype)) or fortran_order:
        raise ValueError(
            f"expected a C-ordered {np.dtype(dtype)} array of shape {shape}, found "
            f"{'Fortran-ordered ' if fortran_order else ''}{found_dtype} of shape {found_shape}"
        )
    size = math.prod(shape) * found_dtype.itemsize
    if not is_on_disk(file):
        return np.frombuffer(_read_growing(file, size), found_dtype).reshape(shape)

    start = file.tell()
    if (available := os.fstat(file.fileno()).st_size - start) < size:
        raise EOFError(f"an array of {size:,} bytes ends after {available:,}")
    if mmap and size:
        array: np.ndarray = np.memmap(file, found_dtype, mmap, start, shape)
    else:
        array = np.fromfile(file, found_dtype, math.prod(shape)).reshape(shape)
    file.seek(start + size)
    return array


def is_on_disk(file: IO[bytes]) -> bool:
    """Whether `file` reads a regular file as it is: not a pipe, a download or a decompressor."""
    raw = getattr(file, "raw", None)
    return isinstance(raw, io.FileIO) and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)


def _read_growing(file: IO[bytes], size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (chunk := file.read(min(size - len(data), _CHUNK_BYTES))):
            raise EOFError(f"an array of {size:,} bytes ends after {len(data):,}")
        data += chunk
    return data
