"""Uses from tables of what each word adds, for jobs that read much of a text.

Reading a use then is fetching fifty rows from all over the memory. At a byte a number they come
from the cache, and are still right to within a hundredth of their length.
"""

SPARE_ROWS = PADDING  # After a table, since a short row is read past its end.


cdef struct ByteRows:
    const signed char* values
    const float* scales
    size_t stride


@cython.final
cdef class TabledEncoder(UseEncoder):
    """Takes the arguments of `UseEncoder`, and then the two of `Space.tables`."""

    cdef ByteRows of_passage, of_places

    def __cinit__(self, passages, classes, projection, prediction, weight, of_passage, of_places):
        cdef Py_ssize_t words = self.passages.num_words
        self.of_passage = self._hold_table(of_passage, words, self.passages.rank)
        self.of_places = self._hold_table(of_places, PLACES * words, self.num_axes)

    cdef ByteRows _hold_table(self, table, Py_ssize_t rows, int size):
        cdef void* values = self.hold(table[0], "a table", np.int8, (rows + PADDING, size))
        return ByteRows(<signed char*>values, self.hold_floats(table[1], "scales", (rows,)), size)

    cdef void describe(self, const int* windows, int count, float** out) noexcept nogil:
        cdef int i, place, word
        for i in range(count):
            for place in range(PLACES):
                word = max(neighbour(windows + i * WIDTH, place), 0)
                fetch_bytes(self.of_places, <size_t>PLACES * word + place)
            self._add_up(windows + i * WIDTH, out[i])
        for i in range(count):
            self.passages.shorten(out[i])
        for i in range(count if self.num_axes else 0):
            self._add_variates(windows + i * WIDTH, out[i])

    cdef void _add_up(self, const int* window, float* total) noexcept nogil:
        cdef const signed char* rows[WIDTH]
        cdef float[WIDTH] weights
        cdef ByteRows table = self.of_passage
        cdef int side, at, word, centre = window[REACH], count = 0
        for side in range(2):
            for at in range(1, REACH + 1):
                if (word := window[REACH + (2 * side - 1) * at]) < 0:
                    break
                rows[count] = fetch_bytes(table, word)
                weights[count] = self.passages.nearness[at] * table.scales[word]
                count += word != centre
        memset(total, 0, self.passages.rank * sizeof(float))
        simd.accumulate_bytes(total, rows, count, self.passages.rank, weights)

    cdef void _add_neighbours(self, const int* window) noexcept nogil:
        cdef const signed char* rows[PLACES]
        cdef float[PLACES] weights
        cdef int place, word, count = 0
        cdef size_t row
        for place in range(PLACES):
            if (word := neighbour(window, place)) >= 0:
                row = <size_t>PLACES * word + place
                rows[count] = fetch_bytes(self.of_places, row)
                weights[count] = self.of_places.scales[row]
                count += 1
        simd.accumulate_bytes(self.variates, rows, count, self.num_axes, weights)


cdef inline const signed char* fetch_bytes(ByteRows table, size_t row) noexcept nogil:
    """A row's address. Its two ends are asked for now, since it is read soon."""
    cdef const signed char* start = table.values + row * table.stride
    prefetch(start)
    prefetch(start + table.stride - 1)
    return start
