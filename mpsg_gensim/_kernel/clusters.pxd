from libc.stdint cimport uint64_t

from .simd cimport Primitives, Scratch


cdef class Mixture:
    cdef const Primitives* simd
    cdef Scratch scratch
    cdef int rank, capacity, stride

    cdef float** passages
    cdef const float* weights
    cdef int num_uses

    cdef int size
    cdef float** sums
    cdef float** directions
    cdef float* masses
    cdef float* priors
    cdef float* log_priors
    cdef float* posteriors
    cdef float** cosines
    cdef float* ones

    cdef void overcluster(self, int components, uint64_t* random_state) noexcept nogil
    cdef void simplify(self, int fewest, int most, float merge_cosine) noexcept nogil
    cdef void settle(self, int fewest) noexcept nogil
    cdef void refit(self, const float* old_contexts, const float* old_uses) noexcept nogil
    cdef void e_step(self, float sharpness, const float* weights) noexcept nogil
    cdef int likeliest(self, int use) noexcept nogil
    cdef void _m_step(self) noexcept nogil
    cdef void aim(self) noexcept nogil
    cdef void _total(self, float* out) noexcept nogil
    cdef void compare(self) noexcept nogil
    cdef float _closest_pair(self, int* first, int* second) noexcept nogil
    cdef void _multiply_sums(self) noexcept nogil
    cdef bint _is_everywhere(self) noexcept nogil
    cdef void merge(self, int first, int second) noexcept nogil
    cdef void _remove(self, int component) noexcept nogil
