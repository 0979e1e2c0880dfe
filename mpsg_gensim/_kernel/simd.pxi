"""The arithmetic: the choice of instruction set, and random numbers."""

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
        float** upcoming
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
        void (*accumulate_bytes)(float*, const signed char**, int, int, const float*) noexcept nogil
        void (*scale)(float*, const float*, int, float) noexcept nogil
        void (*logistic)(float*, int, int, int, const float*, const float*, float*) noexcept nogil
        void (*softmax)(float*, int, int, int, float, const float*) noexcept nogil
        void (*skip_gram)(Window*) noexcept nogil
        double (*burn)(int, float*) noexcept nogil

    void prefetch "mpsg_prefetch"(const void*)
    void prefetch_row "mpsg_prefetch_row"(const float* row, int size)
    const Primitives* mpsg_supported(int index)
    uint64_t flush_denormals "mpsg_flush_denormals"()
    void restore_denormals "mpsg_restore_denormals"(uint64_t state)


cdef const Primitives* simd


def instruction_sets():
    """Those that this machine can run, narrowest first."""
    names = []
    while mpsg_supported(len(names)):
        names.append(mpsg_supported(len(names)).name.decode())
    return names


def instruction_set():
    """The one in use."""
    return simd.name.decode()


def use_instruction_set(name):
    global simd
    names = instruction_sets()
    if name == "baseline":
        name = names[0]
    if name not in names:
        raise ValueError(
            f"MPSG_SIMD asks for {name!r}, which this machine cannot run; "
            f"unset it, or choose from baseline, {', '.join(names)}"
        )
    simd = mpsg_supported(names.index(name))


def burn(int rounds):
    """Do arithmetic at the core's peak rate, and return the number of operations."""
    cdef float[4] sink = [0.5, 0, 0, 0]
    return simd.burn(rounds, sink)


use_instruction_set(os.environ.get("MPSG_SIMD", "").strip().lower() or instruction_sets().pop())


cdef inline float dot(float* a, float* b, int size) noexcept nogil:
    cdef float[4] product
    simd.dots(&a, 1, &b, 1, size, product, 0)
    return product[0]


cdef inline void resize(float* out, float* vector, int size, float length) noexcept nogil:
    """The vector's direction at this length. Zero stays zero."""
    simd.scale(out, vector, size, length / sqrtf(dot(vector, vector, size) + <float>1e-30))


cdef inline void add_row(float* to, float* row, int size, float factor) noexcept nogil:
    simd.accumulate(&to, 1, &row, 1, size, &factor, 0, 0, NULL)


cdef inline void sum_rows(
    float* out, float** rows, int count, int size, const float* factors
) noexcept nogil:
    memset(out, 0, size * sizeof(float))
    simd.accumulate(&out, 1, rows, count, size, factors, 0, 1, NULL)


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


cdef inline bint survives(const uint32_t* thresholds, int word, uint64_t* state) noexcept nogil:
    return thresholds == NULL or <uint32_t>random_bits(state) <= thresholds[word]
