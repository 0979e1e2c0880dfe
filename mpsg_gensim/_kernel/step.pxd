from libc.stdint cimport int64_t, uint32_t, uint64_t

from .simd cimport Primitives, Scratch, Window


cdef enum:
    HOT_LEVELS = 8
    HOT_SLOTS = 256  # Heap order: the root is 1, and the children of s are 2s and 2s + 1.
    NOISE_LOOKAHEAD = 16
    MAX_UPCOMING = 64


cdef class OutputLayer:
    cdef readonly int num_words, size, negative
    cdef readonly bint hierarchical, writable
    cdef object _arrays
    cdef float* nodes
    cdef const int64_t* path_offsets
    cdef const int* paths
    cdef int depth, shortest_path
    cdef int hot_nodes[HOT_SLOTS]
    cdef float* targets
    cdef const uint32_t* noise_table

    cdef int _set_tree(self, nodes, path_offsets, paths) except -1
    cdef int check_fit(self, int num_words, int size) except -1
    cdef int draw(self, uint64_t* state) noexcept nogil


cdef class Vectors:
    cdef readonly int num_words, size, most_senses
    cdef readonly bint writable
    cdef object _arrays
    cdef float* words
    cdef const int64_t* offsets
    cdef float* senses
    cdef float* priors


cdef class Step:
    cdef const Primitives* simd
    cdef OutputLayer layer
    cdef Scratch scratch
    cdef int size

    cdef float** inputs
    cdef int num_inputs
    cdef float* posterior
    cdef float* log_likelihood
    cdef float* rates
    cdef float** snapshots

    cdef float** outputs
    cdef int num_outputs
    cdef float* hits
    cdef float* trials
    cdef int* column_of_node
    cdef int* node_of_column

    cdef float* errors
    cdef int stride

    cdef Window window
    cdef const float* upcoming[MAX_UPCOMING]

    cdef uint64_t noise_state
    cdef int noise_queue[NOISE_LOOKAHEAD]
    cdef unsigned noise_drawn

    cdef int private_levels
    cdef float** hot_rows
    cdef float** hot_origins

    cdef readonly double operations
    cdef bint diverged

    cdef int choose_senses(self, Vectors vectors, int word) noexcept nogil
    cdef void predict_word(self, int word) noexcept nogil
    cdef void predict_below(self, int word, int first_level) noexcept nogil
    cdef void predict_top(self, int nodes) noexcept nogil
    cdef void predict_words(self, const int* words, int count) noexcept nogil
    cdef void add_noise(self, int count, float trials) noexcept nogil
    cdef void add_window_noise(self, int context_words) noexcept nogil
    cdef void seed_noise(self, uint64_t seed) noexcept nogil
    cdef void fetch_soon(self, const float* row) noexcept nogil
    cdef void fetch_word_soon(self, int word) noexcept nogil
    cdef void skip_gram(
        self, float** inputs, const float* locks, int count, const float* trial_of_score
    ) noexcept nogil
    cdef void score(self, bint wants_likelihood) noexcept nogil
    cdef double e_step(self, const float* priors, float temperature) noexcept nogil
    cdef void m_step(self, float alpha, float lock, float min_posterior) noexcept nogil
    cdef void ascend_inputs(self) noexcept nogil
    cdef void ascend(self) noexcept nogil
    cdef int reserve_hot_rows(self) except -1
    cdef void fetch_hot_rows(self) noexcept nogil
    cdef void publish_hot_rows(self, float share) noexcept nogil
    cdef void _add(self, float* row, float hits, float trials) noexcept nogil
    cdef float* _node(self, const int* path, int level) noexcept nogil
