"""The passage around one use of a word, as a vector.

It is the weighted sum of the surrounding words' unit vectors, centred, whitened and brought to
about length 1. Near words and rare words weigh more. Whitening matters most: without it a few
broad directions, such as genre, decide every cosine.
"""

cimport cython
from libc.math cimport sqrtf
from libc.string cimport memset

import numpy as np

from .simd cimport END, UNKNOWN, active_primitives, data_of, dot, prefetch_row, resize, rows_of


cdef extern from "c/read_at.h" nogil:
    long long mpsg_read_at(int file, void* to, int size, long long offset)


WINDOW_WIDTH = WIDTH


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


def cut_windows(const int[::1] ids not None, const int64_t[::1] positions not None):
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


def read_windows(int file, const int64_t[::1] positions not None):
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
cdef class Passages:
    """Turns windows into vectors. Each thread needs its own.

    Args:
        vectors, norms, counts: Of the words.
        mean: The mean unit vector of the text.
        axes: The whitening matrix, a row for each dimension of the result.
        half_weight_count: A word with this count weighs half as much as a rare one.
        nearness: The weight of a word at each distance from 1 on.
        doubt: Added to a passage's squared length before dividing by it.
    """

    def __cinit__(
        self, vectors, norms, counts, mean, axes, float half_weight_count, nearness, float doubt
    ):
        self.vectors = <float*>data_of(vectors, "wv.vectors", np.float32, (None, None))
        self.num_words, self.size = vectors.shape
        self.norms = <float*>data_of(norms, "wv.norms", np.float32, (self.num_words,))
        self.counts = <int64_t*>data_of(counts, "counts", np.int64, (self.num_words,))
        self.mean = <float*>data_of(mean, "mean", np.float32, (self.size,))
        self.simd, self.scratch = active_primitives(), Scratch()
        self.axes = rows_of(axes, "axes", (None, self.size), self.scratch)
        self._arrays = vectors, norms, counts, mean, axes
        self.rank, self.half_weight_count = len(axes), half_weight_count
        if not 1 <= self.rank <= self.size:
            raise ValueError(f"there must be between 1 and {self.size} axes, not {self.rank}")
        cdef float* weights = <float*>data_of(nearness, "nearness", np.float32, (None,))
        if len(nearness) > REACH:
            raise ValueError(f"a passage can reach {REACH} words, not {len(nearness)}")
        for distance in range(1, len(nearness) + 1):
            self.nearness[REACH - distance] = weights[distance - 1]
            self.nearness[REACH + distance] = weights[distance - 1]
        self.doubt = doubt
        self.sums = self.scratch.matrix(BLOCK, self.size)

    cdef void describe(self, const int* windows, int count, float** out) noexcept nogil:
        """Write up to BLOCK windows' passages to the start of the rows of a `Scratch.matrix`."""
        cdef int i, stride = out[1] - out[0] if count > 1 else 0
        for i in range(count):
            self._add_up(windows + i * WIDTH, self.sums[i])
        self.simd.dots(self.sums, count, self.axes, self.rank, self.size, out[0], stride)
        for i in range(count):
            self.shorten(out[i])

    cdef void shorten(self, float* total) noexcept nogil:
        """Turn a whitened sum into a passage."""
        cdef float square = dot(self.simd, total, total, self.rank)
        self.simd.scale(total, total, self.rank, 1 / sqrtf(square + self.doubt))

    cdef void whiten_word(self, int word, float* out) noexcept nogil:
        """A word's direction among passages, written to a row of a `Scratch.matrix`."""
        cdef float minus_one = -1
        resize(self.simd, self.sums[0], self.vectors + <size_t>word * self.size, self.size, 1)
        self.simd.accumulate(self.sums, 1, &self.mean, 1, self.size, &minus_one, 0, 0, NULL)
        self.simd.dots(self.sums, 1, self.axes, self.rank, self.size, out, 0)
        resize(self.simd, out, out, self.rank, 1)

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
            weight *= self.nearness[column]
            rows[count] = self.vectors + <size_t>word * self.size
            prefetch_row(rows[count], self.size)
            weights[count] = weight / self.norms[word]
            total_weight += weight
            count += 1
        rows[count], weights[count] = self.mean, -total_weight
        memset(total, 0, self.size * sizeof(float))
        self.simd.accumulate(&total, 1, rows, count + 1, self.size, weights, 0, 1, NULL)
