from libc.stdint cimport int64_t

from .simd cimport Primitives, Scratch


cdef enum:
    REACH = 25  # The most known words on each side of a use.
    WIDTH = 2 * REACH + 1
    BLOCK = 12  # Passages that are whitened in one product.


cdef void cut_window(
    const int* ids, Py_ssize_t count, Py_ssize_t position, int* window
) noexcept nogil


cdef class Passages:
    cdef const Primitives* simd
    cdef Scratch scratch
    cdef object _arrays
    cdef readonly int num_words, size, rank
    cdef float* vectors
    cdef const float* norms
    cdef const int64_t* counts
    cdef float* mean
    cdef float** axes
    cdef float half_weight_count, doubt
    cdef float nearness[WIDTH]
    cdef float** sums

    cdef void describe(self, const int* windows, int count, float** out) noexcept nogil
    cdef void shorten(self, float* total) noexcept nogil
    cdef void whiten_word(self, int word, float* out) noexcept nogil
    cdef void _add_up(self, const int* window, float* total) noexcept nogil
