"""A thread's own copies of the rows that most steps change, which cores would else fight over."""


@cython.final
cdef class Copies(Memory):
    """`rows` stand in for the `shared` ones that are not NULL, and lie in whole cache lines."""

    cdef int size
    cdef float** shared
    cdef float** rows
    cdef float** origins

    def __cinit__(self, int count, int size):
        self.size = size
        self.rows, self.origins = self.matrix(count, size), self.matrix(count, size)

    cdef void exchange(self, int first, int stop, float share) noexcept nogil:
        """Add a share of the change in these copies to the shared rows, and copy the result."""
        for row in range(first, stop):
            shared, own, origin = self.shared[row], self.rows[row], self.origins[row]
            for i in range(self.size if shared else 0):
                shared[i] = own[i] = origin[i] = shared[i] + share * (own[i] - origin[i])
