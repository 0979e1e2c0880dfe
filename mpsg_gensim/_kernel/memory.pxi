"""The arrays that the loops point into, and the checks that they pass first."""

# Codes in an encoded text, beside the indices of words.
cdef enum:
    END = -1
    UNKNOWN = -2

ctypedef const int[::1] Ids
ctypedef const int64_t[::1] Positions


cdef int check_ids(const int* ids, Py_ssize_t count, Py_ssize_t num_words) except -1 nogil:
    cdef Py_ssize_t i
    cdef unsigned int limit = min(num_words, INT_MAX) - UNKNOWN
    cdef bint is_wrong = False
    for i in range(count):  # Free of branches, so that it is vectorised.
        is_wrong |= <unsigned int>ids[i] - <unsigned int>UNKNOWN >= limit
    if is_wrong:
        raise ValueError(
            f"word indices must be below {num_words}, the number of vectors, but run from "
            f"{min([ids[i] for i in range(count)])} to {max([ids[i] for i in range(count)])}; "
            "add words with build_vocab(update=True)"
        )


cdef void* data_of(array, str name, dtype, tuple shape) except? NULL:
    """The address of a checked array, which the caller keeps alive. None is any length."""
    if not isinstance(array, np.ndarray):
        raise ValueError(f"{name} must be a NumPy array, not {type(array).__name__}")
    if not (array.dtype == dtype and (flags := array.flags).c_contiguous and flags.aligned):
        raise ValueError(
            f"{name} must be a C-contiguous array of {np.dtype(dtype)}; convert it with "
            f"np.ascontiguousarray({name}, '{np.dtype(dtype)}')"
        )
    cdef tuple own = array.shape
    if len(own) != len(shape) or any([shape[i] not in (None, own[i]) for i in range(len(own))]):
        raise ValueError(
            f"{name} has shape {own}, where the rest of the model needs {shape}; "
            "restore it, and change the vocabulary only through build_vocab"
        )
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return view.buf


cdef float* floats_of(array, str name, tuple shape) except? NULL:
    return <float*>data_of(array, name, np.float32, shape)


cdef class Memory:
    """It keeps alive the arrays that it holds, and zeroed working memory in whole cache lines."""

    cdef list _arrays

    def __cinit__(self):
        self._arrays = []

    cdef void* hold(self, array, str name, dtype, tuple shape) except? NULL:
        self._arrays.append(array)
        return data_of(array, name, dtype, shape)

    cdef float* hold_floats(self, array, str name, tuple shape) except? NULL:
        return <float*>self.hold(array, name, np.float32, shape)

    cdef uint32_t* hold_thresholds(self, kept, int words) except? NULL:
        return NULL if kept is None else <uint32_t*>self.hold(kept, "sample_int", "u4", (words,))

    cdef float** hold_rows(self, array, str name, tuple shape) except NULL:
        return self._rows(self.hold_floats(array, name, shape), len(array), array.shape[1])

    cdef void* take(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        self._arrays.append(block := bytes(count * item_size + 128))  # np.zeros gives up the GIL.
        return <void*>((<size_t><char*>block + 63) & ~<size_t>63)

    cdef float* floats(self, Py_ssize_t count) except NULL:
        return <float*>self.take(count, sizeof(float))

    cdef int* ints(self, Py_ssize_t count) except NULL:
        return <int*>self.take(count, sizeof(int))

    cdef float** pointers(self, Py_ssize_t count) except NULL:
        return <float**>self.take(count, sizeof(float*))

    cdef float** matrix(self, Py_ssize_t rows, Py_ssize_t size) except NULL:
        return self._rows(self.floats(rows * padded(size)), rows, padded(size))

    cdef float** _rows(self, float* data, Py_ssize_t count, Py_ssize_t stride) except NULL:
        cdef float** rows = self.pointers(count)
        cdef Py_ssize_t row
        for row in range(count):
            rows[row] = data + row * stride
        return rows
