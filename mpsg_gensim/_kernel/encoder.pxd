from .passages cimport REACH, Passages
from .simd cimport Primitives, Scratch


cdef enum:
    NEIGHBOURS = 2  # On each side.
    PLACES = 2 * NEIGHBOURS


cdef inline int neighbour(const int* window, int place) noexcept nogil:
    return window[REACH - NEIGHBOURS + place + (place >= NEIGHBOURS)]


cdef class UseEncoder:
    cdef const Primitives* simd
    cdef Scratch scratch
    cdef object _arrays
    cdef readonly Passages passages
    cdef readonly int width
    cdef int num_features, profile_size, num_axes, num_classed, class_size
    cdef float* classes
    cdef float** prediction
    cdef float passage_share, variate_share
    cdef float* variates
    cdef float** block
    cdef float** work
    cdef float** of_edges
    cdef float* diagonal
    cdef float** by_place
    cdef float** effects
    cdef int* occupants

    cdef void describe(self, const int* windows, int count, float** out) noexcept nogil
    cdef int _take_apart(self, projection) except -1
    cdef void _add_variates(self, const int* window, float* use) noexcept nogil
    cdef void _add_neighbours(self, const int* window) noexcept nogil
    cdef float* _effect(self, int word, int place) noexcept nogil
    cdef void _profile(self, int word) noexcept nogil
    cdef const int* checked(self, windows) except? NULL
