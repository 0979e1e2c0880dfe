from libc.math cimport sqrtf
from libc.stdint cimport uint32_t, uint64_t


cdef extern from "c/primitives.h" nogil:
    enum:
        PADDING "MPSG_PADDING"
        WINDOW_INPUTS "MPSG_WINDOW_INPUTS"

    ctypedef struct Window "mpsg_window":
        float** inputs
        float** outputs
        int num_inputs, num_outputs, size
        const float* locks
        const float* hits
        float alpha
        const float* trial_of_score
        const float** upcoming
        int num_upcoming
        float* errors
        float* hit_of_score
        bint wants_likelihood
        double log_likelihood
        float probe

    ctypedef struct Primitives "mpsg_primitives":
        const char* name
        void (*dots)(float**, int, float**, int, int, float*, int) noexcept nogil
        void (*accumulate)(
            float**, int, float**, int, int, const float*, int, int, const float*
        ) noexcept nogil
        void (*accumulate_bytes)(
            float*, const signed char**, int, int, const float*
        ) noexcept nogil
        void (*scale)(float*, const float*, int, float) noexcept nogil
        void (*logistic)(float*, int, int, int, const float*, const float*, float*) noexcept nogil
        void (*softmax)(float*, int, int, int, float, const float*) noexcept nogil
        void (*skip_gram)(Window*) noexcept nogil
        double (*burn)(int, float*) noexcept nogil

    void prefetch "mpsg_prefetch"(const void*)
    void prefetch_row "mpsg_prefetch_row"(const float* row, int size)


# Codes in an encoded text, beside the indices of words.
cdef enum:
    END = -1
    UNKNOWN = -2


cdef const Primitives* active_primitives() noexcept nogil
cdef uint64_t flush_denormals() noexcept nogil
cdef void restore_denormals(uint64_t state) noexcept nogil
cdef int check_ids(const int[::1] ids, Py_ssize_t num_words) except -1
cdef void* data_of(object array, str name, object dtype, tuple shape) except? NULL


cdef class Scratch:
    cdef list _blocks

    cdef void* take(self, Py_ssize_t count, Py_ssize_t item_size) except NULL
    cdef float* floats(self, Py_ssize_t count) except NULL
    cdef int* ints(self, Py_ssize_t count) except NULL
    cdef float** pointers(self, Py_ssize_t count) except NULL
    cdef float** matrix(self, Py_ssize_t rows, Py_ssize_t size) except NULL


cdef float** rows_of(object array, str name, tuple shape, Scratch scratch) except NULL


cdef inline float dot(const Primitives* simd, float* a, float* b, int size) noexcept nogil:
    cdef float[4] product
    simd.dots(&a, 1, &b, 1, size, product, 0)
    return product[0]


cdef inline void resize(
    const Primitives* simd, float* out, float* vector, int size, float length
) noexcept nogil:
    """The vector's direction at this length. Zero stays zero."""
    simd.scale(out, vector, size, length / sqrtf(dot(simd, vector, vector, size) + <float>1e-30))


cdef inline int padded(int count) noexcept nogil:
    return (count + PADDING - 1) & -PADDING


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    """SplitMix64: any seed is a good one, even next to another."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint32_t random_below(uint64_t* state, uint32_t limit) noexcept nogil:
    return <uint32_t>(((random_bits(state) >> 32) * limit) >> 32)


cdef inline double random_fraction(uint64_t* state) noexcept nogil:
    return (random_bits(state) >> 11) / 9007199254740992.0
