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
        return _read_growing(file, shape, found_dtype)

    start = file.tell()
    if (available := os.fstat(file.fileno()).st_size - start) < size:
        raise EOFError(f"an array of {size:,} bytes ends after {available:,}")
    if mmap and size:
        array: np.ndarray = np.memmap(file, found_dtype, mmap, start, shape)
    else:
        array = np.fromfile(file, found_dtype, math.prod(shape)).reshape(shape)
    file.seek(start + size)
    return array


def read_numbers(file: IO[bytes]) -> np.ndarray:
    """Read an array of numbers of any shape, and return it in C order and native byte order."""
    npy.read_magic(file)
    shape, fortran_order, dtype = npy.read_array_header_1_0(file)
    if dtype.kind not in "biuf" or min(shape, default=0) < 0:
        raise ValueError(f"expected an array of numbers, found {dtype} of shape {shape}")
    if fortran_order:
        array = _read_growing(file, shape[::-1], dtype).T
    else:
        array = _read_growing(file, shape, dtype)
    return np.ascontiguousarray(array, dtype.newbyteorder("="))


def is_on_disk(file: IO[bytes]) -> bool:
    """Whether `file` reads a regular file as it is: not a pipe, a download or a decompressor."""
    raw = getattr(file, "raw", None)
    return isinstance(raw, io.FileIO) and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)


def read_up_to(file: IO[bytes], size: int) -> bytearray:
    """Like `file.read(size)`, but memory grows only with what is really there."""
    data = bytearray()
    while len(data) < size and (chunk := file.read(min(size - len(data), _CHUNK_BYTES))):
        data += chunk
    return data


def _read_growing(file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    size = math.prod(shape) * dtype.itemsize
    if len(data := read_up_to(file, size)) < size:
        raise EOFError(f"an array of {size:,} bytes ends after {len(data):,}")
    return np.frombuffer(data, dtype).reshape(shape)
