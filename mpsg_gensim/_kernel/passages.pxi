"""The passage around one use of a word, as a vector.

It is the weighted sum of the surrounding words' unit vectors, centred, whitened and brought to
about length 1. Near words and rare words weigh more. Whitening matters most: without it a few
broad directions, such as genre, decide every cosine.
"""

cdef extern from "c/read_at.h" nogil:
    long long mpsg_read_at(int file, void* to, int size, long long offset)


cdef enum:
    REACH = 25  # The most known words on each side of a use.
    WIDTH = 2 * REACH + 1
    BLOCK = 12  # Passages that are whitened in one product.

WINDOW_WIDTH = WIDTH


cdef const int* windows_of(windows, count) except? NULL:
    return <int*>data_of(windows, "windows", np.int32, (count, WIDTH))


cdef void cut_window(
    const int* ids, Py_ssize_t count, Py_ssize_t position, int* window
) noexcept nogil:
    """Copy the use and the nearest known words of its sentence, and fill the rest with END."""
    cdef Py_ssize_t at
    cdef int side, direction, distance
    window[REACH] = ids[position]
    for side in range(2):
        direction = 2 * side - 1
        at, distance = position + direction, 1
        while distance <= REACH and 0 <= at < count and ids[at] != END:
            window[REACH + direction * distance] = ids[at]
            distance += ids[at] != UNKNOWN
            at += direction
        for distance in range(distance, REACH + 1):
            window[REACH + direction * distance] = END


def cut_windows(Ids ids not None, Positions positions not None):
    """The windows around positions in an encoded text."""
    windows = np.empty((positions.shape[0], WIDTH), np.int32)
    cdef int[:, ::1] rows = windows
    cdef Py_ssize_t i
    with nogil:
        for i in range(positions.shape[0]):
            if not 0 <= positions[i] < ids.shape[0]:
                raise ValueError("a position is outside the text")
            if i + 4 < positions.shape[0]:  # A hint, so a wrong position does no harm.
                prefetch_row(<float*>&ids[0] + positions[i + 4] - REACH, WIDTH)
            cut_window(&ids[0], ids.shape[0], positions[i], &rows[i, 0])
    return windows


def read_windows(int file, Positions positions not None):
    """The windows around positions in a file of known words, with REACH ENDs at both ends."""
    windows = np.empty((positions.shape[0], WIDTH), np.int32)
    cdef int[:, ::1] rows = windows
    cdef int[WIDTH] raw
    cdef int size = sizeof(raw)
    cdef Py_ssize_t i
    with nogil:
        for i in range(positions.shape[0]):
            if mpsg_read_at(file, raw, size, (positions[i] - REACH) * sizeof(int)) != size:
                raise OSError("cannot read the temporary copy of the corpus")
            cut_window(raw, WIDTH, REACH, &rows[i, 0])
    return windows


@cython.final
cdef class Passages(Memory):
    """Turns windows into vectors.

    Args:
        vectors, norms, counts: Of the words.
        mean: The mean unit vector of the text.
        axes: The whitening matrix, a row for each dimension of the result.
        half_weight_count: A word with this count weighs half as much as a rare one.
        nearness: The weight of a word at each distance from 1 on.
        doubt: Added to a passage's squared length before dividing by it.
    """

    cdef readonly int num_words, size, rank
    cdef float* vectors
    cdef const float* norms
    cdef const int64_t* counts
    cdef float* mean
    cdef float** axes
    cdef float half_weight_count, doubt
    cdef float nearness[REACH + 1]
    cdef float** sums

    def __cinit__(
        self, vectors, norms, counts, mean, axes, float half_weight_count, nearness, float doubt
    ):
        self.vectors = self.hold_floats(vectors, "wv.vectors", (None, None))
        self.num_words, self.size = vectors.shape
        self.norms = self.hold_floats(norms, "wv.norms", (self.num_words,))
        self.counts = <int64_t*>self.hold(counts, "counts", np.int64, (self.num_words,))
        self.mean = self.hold_floats(mean, "mean", (self.size,))
        self.axes = self.hold_rows(axes, "axes", (None, self.size))
        self.rank, self.half_weight_count = len(axes), half_weight_count
        if not 1 <= self.rank <= self.size:
            raise ValueError(f"there must be between 1 and {self.size} axes, not {self.rank}")
        cdef float* weights = floats_of(nearness, "nearness", (None,))
        if len(nearness) > REACH:
            raise ValueError(f"a passage can reach {REACH} words, not {len(nearness)}")
        memcpy(self.nearness + 1, weights, len(nearness) * sizeof(float))
        self.doubt = doubt
        self.sums = self.matrix(BLOCK, self.size)

    cdef void describe(self, const int* windows, int count, float** out) noexcept nogil:
        """Write up to BLOCK windows' passages to the start of the rows of a `Memory.matrix`."""
        cdef int i, stride = out[1] - out[0] if count > 1 else 0
        for i in range(count):
            self._add_up(windows + i * WIDTH, self.sums[i])
        simd.dots(self.sums, count, self.axes, self.rank, self.size, out[0], stride)
        for i in range(count):
            self.shorten(out[i])

    cdef void shorten(self, float* total) noexcept nogil:
        """Turn a whitened sum into a passage."""
        cdef float square = dot(total, total, self.rank)
        simd.scale(total, total, self.rank, 1 / sqrtf(square + self.doubt))

    cdef void whiten_word(self, int word, float* out) noexcept nogil:
        """A word's direction among passages, written to a row of a `Memory.matrix`."""
        resize(self.sums[0], self.vectors + <size_t>word * self.size, self.size, 1)
        add_row(self.sums[0], self.mean, self.size, -1)
        simd.dots(self.sums, 1, self.axes, self.rank, self.size, out, 0)
        resize(out, out, self.rank, 1)

    cdef void _add_up(self, const int* window, float* total) noexcept nogil:
        cdef float* rows[WIDTH]
        cdef float[WIDTH] weights
        cdef float weight, total_weight = 0
        cdef int column, word, count = 0
        for column in range(WIDTH):
            word = window[column]
            # Other uses of the word itself say nothing about which sense this one has.
            if word < 0 or word == window[REACH] or not self.norms[word] > 0:
                continue
            weight = self.half_weight_count / (self.half_weight_count + self.counts[word])
            weight *= self.nearness[abs(column - REACH)]
            rows[count] = self.vectors + <size_t>word * self.size
            prefetch_row(rows[count], self.size)
            weights[count] = weight / self.norms[word]
            total_weight += weight
            count += 1
        rows[count], weights[count] = self.mean, -total_weight
        sum_rows(total, rows, count + 1, self.size, weights)
