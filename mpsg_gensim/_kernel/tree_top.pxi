"""Skip-gram's steps on the top three levels of the Huffman tree.

A word predicts about six others, and so meets these seven nodes eighteen times. Their outcomes are
tallied instead, and the word meets each node once, when its last window has passed. Every pair is
still trained, with a seventh less arithmetic in all.
"""

cdef enum:
    LEVELS = 3
    NODES = 7
    MAX_BLOCK = 6  # Words in one step.
    MIN_BLOCK = 3
    MIN_PAIRS_PER_WORD = 4  # With less of either, tallies are no faster.
    MAX_PAIRS_PER_WORD = 100  # On average. The most is under twice that, which a byte holds.

# The pairs of a step all push the root from where it stood. This many, times the learning rate,
# do not overshoot.
cdef float MAX_PUSH = 1


# A byte for each node, in heap order: the pairs that pass it, and those that turn left there.
cdef struct Tally:
    uint64_t trials, hits


@cython.final
cdef class TreeTop(Memory):
    """The tallies of one thread's sentence, of up to `max_words` words."""

    cdef Step step
    cdef bint pays
    cdef float pairs_per_word
    cdef Tally of_path[NODES + 1]
    cdef Tally* changes
    cdef Tally tally
    cdef float* trial_of_score
    cdef int block

    def __cinit__(self, Step step not None, float pairs_per_word, int max_words):
        self.step, self.pairs_per_word = step, pairs_per_word
        self.pays = (
            step.layer.shortest_path >= LEVELS
            and MIN_PAIRS_PER_WORD <= pairs_per_word <= MAX_PAIRS_PER_WORD
        )
        # Each holds a word's tally less that of the word before, so a window changes just four.
        self.changes = <Tally*>self.take(max_words + 1, sizeof(Tally))
        self.trial_of_score = self.floats(MAX_BLOCK * NODES + PADDING)
        cdef int path, node
        for path in range(NODES + 1):
            node = NODES + 1 + path
            while node > 1:
                self.of_path[path].trials += <uint64_t>1 << 8 * (node // 2 - 1)
                self.of_path[path].hits += <uint64_t>(1 - node % 2) << 8 * (node // 2 - 1)
                node //= 2

    cdef int begin_batch(self, float alpha) noexcept nogil:
        """Set `block`, the words for each call of `train`. Returns the levels that are taken."""
        self.block = 0
        if self.pays and MIN_BLOCK * alpha * self.pairs_per_word <= MAX_PUSH:
            self.block = MAX_BLOCK
            while self.block * alpha * self.pairs_per_word > MAX_PUSH:
                self.block -= 1
        return LEVELS if self.block else 0

    cdef void note(self, int word, int centre, int before, int after) noexcept nogil:
        """The words of this window predict `word`, which stands at `centre`."""
        cdef const int* turns = self.step.layer.paths + self.step.layer.path_offsets[word]
        cdef Tally pair = self.of_path[4 * (turns[0] & 1) + 2 * (turns[1] & 1) + (turns[2] & 1)]
        add_tally(self.changes + centre - before, &pair, 1)
        add_tally(self.changes + centre, &pair, -1)
        add_tally(self.changes + centre + 1, &pair, 1)
        add_tally(self.changes + centre + 1 + after, &pair, -1)

    cdef void train(self, float** rows, const float* locks, int first, int count) noexcept nogil:
        """One step for some words of the sentence, whose rows and locks these are."""
        cdef float* hit_of_score = self.step.window.hit_of_score
        cdef Tally tally
        cdef int i, node
        for i in range(count):
            add_tally(&self.tally, self.changes + first + i, 1)
            tally = self.tally
            for node in range(NODES):
                hit_of_score[node * count + i] = <uint8_t>(tally.hits >> 8 * node)
                self.trial_of_score[node * count + i] = <uint8_t>(tally.trials >> 8 * node)
        self.step.predict_top(NODES)
        self.step.skip_gram(rows + first, locks + first, count, self.trial_of_score)

    cdef void end_sentence(self, int length) noexcept nogil:
        memset(self.changes, 0, (length + 1) * sizeof(Tally))
        memset(&self.tally, 0, sizeof(Tally))


cdef inline void add_tally(Tally* to, const Tally* other, int times) noexcept nogil:
    """A byte may borrow from the next, but has paid it back by the time that it is read."""
    to.trials += times * other.trials
    to.hits += times * other.hits
