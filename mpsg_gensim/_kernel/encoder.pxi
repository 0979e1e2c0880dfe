"""One use of a word as a vector: what its passage is about, and what else could stand there.

A word's *profile* is its whitened direction and its class. The *features* of a use are its passage
and the profiles of its nearest neighbours, each in its own place. A linear map, fitted to predict
the profile of the word between them, turns these into *variates*. A use is its passage followed by
its variates, at a length of at most 1. Without a context it is zero.
"""

cdef enum:
    NEIGHBOURS = 2  # On each side.
    PLACES = 2 * NEIGHBOURS
    FLAGS = 3  # There is a context; the line starts here; it ends here.
    # The map is linear, so what a word adds from each place is kept. The first so many words make
    # up most of a text, and have slots of their own. The others share as many again as this.
    CACHED_WORDS = 8192
    SHARED_SLOTS = 2048

NEIGHBOUR_COLUMNS = [REACH + at for at in range(-NEIGHBOURS, NEIGHBOURS + 1) if at]


cdef inline int neighbour(const int* window, int place) noexcept nogil:
    return window[REACH - NEIGHBOURS + place + (place >= NEIGHBOURS)]


def feature_count(int rank, int class_size):
    """The columns of a projection, for passages of this rank."""
    return FLAGS + rank + PLACES * (rank + class_size)


cdef class UseEncoder(Memory):
    """Turns windows into uses.

    Args:
        classes: The class vector of each word, or of the first so many.
        projection: A row of weights on the features for each variate. With none, a use is its
            passage. Its weights on the passage must form a diagonal.
        prediction: For each dimension of a use, what it adds to the vector of the missing word.
        passage_weight: The length of the passage in a use, against that of the variates.
        tables: Only for a `TabledEncoder`.
    """

    cdef readonly Passages passages
    cdef readonly int width
    cdef int profile_size, num_axes, num_classed, class_size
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

    def __cinit__(
        self, Passages passages not None, classes, projection, prediction, float passage_weight,
        *tables,
    ):
        self.passages = passages
        self.classes = self.hold_floats(classes, "word classes", (None, None))
        self.num_classed, self.class_size = classes.shape
        self.profile_size = passages.rank + self.class_size
        self._take_apart(projection)
        self.width = passages.rank + self.num_axes
        self.prediction = self.hold_rows(prediction, "prediction", (self.width, passages.size))
        self.passage_share = passage_weight / hypotf(passage_weight, 1)
        self.variate_share = 1 / hypotf(passage_weight, 1)
        self.variates = self.floats(self.num_axes)
        self.block = self.matrix(BLOCK, self.width)
        self.work = self.matrix(2, max(passages.size, self.profile_size))
        cdef int slots = PLACES * min(passages.num_words, CACHED_WORDS + SHARED_SLOTS)
        self.effects = self.matrix(slots, self.num_axes)
        self.occupants = self.ints(slots)  # Each slot's word, plus 1.

    cdef void _take_apart(self, projection):
        """Into its weights on the flags, on the passage, and on the profile in each place."""
        features = feature_count(self.passages.rank, self.class_size)
        cdef float** rows = self.hold_rows(projection, "projection", (None, features))
        cdef int axis, flag, place, axes = len(projection), rank = self.passages.rank
        self.num_axes = axes
        self.of_edges = self.matrix(4, axes)  # The last, without a context, stays 0.
        self.diagonal = self.floats(axes)
        self.by_place = self.pointers(PLACES * axes)
        for axis in range(axes):
            for flag in range(FLAGS):
                self.of_edges[flag][axis] = rows[axis][0] + (rows[axis][flag] if flag else 0)
            self.diagonal[axis] = rows[axis][FLAGS + axis] if axis < rank else 0
            for place in range(PLACES):
                self.by_place[place * axes + axis] = (
                    rows[axis] + FLAGS + rank + place * self.profile_size
                )
        of_passage = projection[:, FLAGS : FLAGS + rank]
        if np.count_nonzero(of_passage) > np.count_nonzero(np.diagonal(of_passage)):
            raise ValueError("the projection is damaged; restore the model from a copy")

    def uses(self, windows):
        """The use at the centre of each window."""
        cdef const int* ids = windows_of(windows, None)
        cdef float[:, ::1] out = np.empty((len(windows), self.width), np.float32)
        cdef Py_ssize_t use
        with nogil:
            check_ids(ids, out.shape[0] * WIDTH, self.passages.num_words)
            for use in range(out.shape[0]):
                if use % BLOCK == 0:
                    self.describe(ids + use * WIDTH, min(out.shape[0] - use, BLOCK), self.block)
                memcpy(&out[use, 0], self.block[use % BLOCK], self.width * sizeof(float))
        return out.base

    def leaning(self, const int[::1] words not None, uses, float amount, bint keeps_length=False):
        """Each word's vector, moved by `amount` of its length to what its use predicts."""
        check_ids(&words[0], words.shape[0], self.passages.num_words)
        cdef float* rows = floats_of(uses, "uses", (len(words), self.width))
        cdef int size = self.passages.size
        cdef float[:, ::1] out = np.zeros((len(words), size), np.float32)
        cdef float* moved
        cdef Py_ssize_t i
        for i in range(words.shape[0]):  # Too short to be worth handing the GIL over.
            if words[i] < 0:
                continue
            sum_rows(self.work[0], self.prediction, self.width, size, rows + i * self.width)
            resize(self.work[0], self.work[0], size, self.passages.norms[words[i]])
            moved = &out[i, 0]
            memcpy(moved, self.passages.vectors + <size_t>words[i] * size, size * sizeof(float))
            add_row(moved, self.work[0], size, amount)
            if keeps_length:
                resize(moved, moved, size, self.passages.norms[words[i]])
        return out.base

    cdef void describe(self, const int* windows, int count, float** out) noexcept nogil:
        """Write the uses of up to BLOCK windows to the rows of a `Memory.matrix`."""
        cdef int i
        self.passages.describe(windows, count, out)
        for i in range(count if self.num_axes else 0):
            self._add_variates(windows + i * WIDTH, out[i])

    cdef void _add_variates(self, const int* window, float* use) noexcept nogil:
        """To a use that so far is its passage."""
        cdef float* of_edges = self.of_edges[(window[REACH - 1] < 0) + 2 * (window[REACH + 1] < 0)]
        cdef int axis, rank = self.passages.rank
        memcpy(self.variates, of_edges, self.num_axes * sizeof(float))
        for axis in range(min(self.num_axes, rank)):
            self.variates[axis] += self.diagonal[axis] * use[axis]
        self._add_neighbours(window)
        simd.scale(use, use, rank, self.passage_share)
        resize(use + rank, self.variates, self.num_axes, self.variate_share)

    cdef void _add_neighbours(self, const int* window) noexcept nogil:
        cdef float* effects[PLACES]
        cdef float one = 1
        cdef int place, word, count = 0
        for place in range(PLACES):
            if (word := neighbour(window, place)) >= 0:
                effects[count] = self._effect(word, place)
                count += 1
        simd.accumulate(&self.variates, 1, effects, count, self.num_axes, &one, 0, 0, NULL)

    cdef float* _effect(self, int word, int place) noexcept nogil:
        """What a neighbour adds to the variates."""
        cdef int slot = PLACES * min(word, CACHED_WORDS + word % SHARED_SLOTS) + place
        if self.occupants[slot] != word + 1:
            memset(self.work[1], 0, self.profile_size * sizeof(float))  # It takes the profile.
            self.passages.whiten_word(word, self.work[1])
            if word < self.num_classed:
                own = self.classes + <size_t>word * self.class_size
                memcpy(self.work[1] + self.passages.rank, own, self.class_size * sizeof(float))
            simd.dots(
                self.work + 1, 1, self.by_place + place * self.num_axes, self.num_axes,
                self.profile_size, self.effects[slot], 0,
            )
            self.occupants[slot] = word + 1
        return self.effects[slot]
