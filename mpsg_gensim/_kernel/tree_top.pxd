from libc.stdint cimport uint64_t

from .simd cimport Scratch
from .step cimport Step


cdef enum:
    LEVELS = 3
    NODES = 7


# A byte for each node, in heap order: the pairs that pass it, and those that turn left there.
cdef struct Tally:
    uint64_t trials, hits


cdef class TreeTop:
    cdef Step step
    cdef Scratch scratch
    cdef bint pays
    cdef float pairs_per_word
    cdef Tally of_path[NODES + 1]
    cdef Tally* changes
    cdef Tally tally
    cdef float* trial_of_score
    cdef int block

    cdef int begin_batch(self, float alpha) noexcept nogil
    cdef void note(self, int word, int centre, int before, int after) noexcept nogil
    cdef void train(self, float** rows, const float* locks, int first, int count) noexcept nogil
    cdef void end_sentence(self, int length) noexcept nogil
