"""The choice of instruction set, and the memory that the other kernel modules hand to it."""

from cpython.buffer cimport (
    PyBUF_STRIDES,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from libc.limits cimport INT_MAX

import os

import numpy as np


cdef extern from "c/primitives.h" nogil:
    const Primitives* mpsg_supported(int index)
    uint64_t mpsg_flush_denormals()
    void mpsg_restore_denormals(uint64_t state)


cdef const Primitives* _active


def supported():
    """The instruction sets that this machine can run, narrowest first."""
    names = []
    while mpsg_supported(len(names)):
        names.append(mpsg_supported(len(names)).name.decode())
    return names


def active():
    """The instruction set in use."""
    return _active.name.decode()


def use(name):
    """Choose the instruction set for kernel objects made from now on."""
    global _active
    names = supported()
    if name == "baseline":
        name = names[0]
    if name not in names:
        raise ValueError(
            f"MPSG_SIMD asks for {name!r}, which this machine cannot run; "
            f"unset it, or choose from baseline, {', '.join(names)}"
        )
    _active = mpsg_supported(names.index(name))


def burn(int rounds):
    """Do arithmetic at the core's peak rate, and return the number of operations."""
    cdef float sink[4]
    sink[:] = [0.5, 0, 0, 0]
    return _active.burn(rounds, sink)


use(os.environ.get("MPSG_SIMD", "").strip().lower() or supported().pop())


cdef const Primitives* active_primitives() noexcept nogil:
    return _active


cdef uint64_t flush_denormals() noexcept nogil:
    return mpsg_flush_denormals()


cdef void restore_denormals(uint64_t state) noexcept nogil:
    mpsg_restore_denormals(state)


cdef int check_ids(const int[::1] ids, Py_ssize_t num_words) except -1:
    cdef Py_ssize_t i
    cdef unsigned int limit = min(num_words, INT_MAX) - UNKNOWN
    cdef bint is_wrong = False
    with nogil:
        for i in range(ids.shape[0]):
            is_wrong |= <unsigned int>ids[i] - <unsigned int>UNKNOWN >= limit
    if is_wrong:
        raise ValueError(
            f"word indices must be below {num_words}, the number of vectors, but run from "
            f"{np.min(ids)} to {np.max(ids)}; add words with build_vocab(update=True)"
        )
    return 0


cdef void* data_of(object array, str name, object dtype, tuple shape) except? NULL:
    """The address of a checked array, which the caller keeps alive. None is any length."""
    if not isinstance(array, np.ndarray):
        raise ValueError(f"{name} must be a NumPy array, not {type(array).__name__}")
    cdef Py_buffer view
    cdef bint is_plain = array.dtype == dtype, fits = False
    cdef Py_ssize_t axis
    if is_plain:
        PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
        is_plain = PyBuffer_IsContiguous(&view, b"C") and <size_t>view.buf % view.itemsize == 0
        fits = view.ndim == len(shape)
        for axis in range(view.ndim):
            fits = fits and (shape[axis] is None or <Py_ssize_t>shape[axis] == view.shape[axis])
        PyBuffer_Release(&view)
    if not is_plain:
        raise ValueError(
            f"{name} must be a C-contiguous array of {np.dtype(dtype)}; convert it with "
            f"np.ascontiguousarray({name}, '{np.dtype(dtype)}')"
        )
    if not fits:
        raise ValueError(
            f"{name} has shape {array.shape}, where the rest of the model needs {shape}; "
            "restore it, and change the vocabulary only through build_vocab"
        )
    return view.buf


cdef float** rows_of(object array, str name, tuple shape, Scratch scratch) except NULL:
    """The address of each row of a checked float32 matrix."""
    cdef float* data = <float*>data_of(array, name, np.float32, shape)
    cdef Py_ssize_t row, size = array.shape[1]
    cdef float** rows = scratch.pointers(len(array))
    for row in range(len(array)):
        rows[row] = data + row * size
    return rows


cdef class Scratch:
    """Zeroed working memory that lives as long as this object, in whole cache lines."""

    def __cinit__(self):
        self._blocks = []

    cdef void* take(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        block = np.zeros(count * item_size + 128, np.uint8)
        self._blocks.append(block)
        return <void*>((<size_t>data_of(block, "", np.uint8, (None,)) + 63) & ~<size_t>63)

    cdef float* floats(self, Py_ssize_t count) except NULL:
        return <float*>self.take(count, sizeof(float))

    cdef int* ints(self, Py_ssize_t count) except NULL:
        return <int*>self.take(count, sizeof(int))

    cdef float** pointers(self, Py_ssize_t count) except NULL:
        return <float**>self.take(count, sizeof(float*))

    cdef float** matrix(self, Py_ssize_t rows, Py_ssize_t size) except NULL:
        cdef float** result = self.pointers(rows)
        cdef float* data = self.floats(rows * padded(size))
        cdef Py_ssize_t row
        for row in range(rows):
            result[row] = data + row * padded(size)
        return result
