"""The words that stand near the uses of one word, and how much each tells of each sense."""

cdef struct Naming:
    int reach, fewest_uses
    float too_rare, too_common, least_score


cdef struct Sighting:
    int word, uses, next_use


@cython.final
cdef class NearbyWords(Memory):
    """Working memory for one word at a time. `shares` has each word's share of the text."""

    cdef Naming rules
    cdef int num_words, size
    cdef float* vectors
    cdef const float* shares
    cdef int* rows  # For each word from -1 on, its row of seen in the call in hand, or else 0.

    def __cinit__(self, vectors, shares, rules):
        self.rules = rules
        if not 1 <= self.rules.reach <= REACH:
            raise ValueError(f"words can be near from 1 to {REACH} places away")
        self.vectors = self.hold_floats(vectors, "wv.vectors", (None, None))
        self.num_words, self.size = vectors.shape
        self.shares = self.hold_floats(shares, "shares", (self.num_words,))
        self.rows = self.ints(self.num_words + 1) + 1

    def scores(self, windows, weights, posteriors, vectors):
        """The words that tell enough of some sense but for the cosine, and their (senses, words).

        A score is sqrt(f) ln(f / g) cos^1.5 times the word's appeal. Here f is the share of the
        sense's uses that have the word, g the larger of that share for the other senses and for any
        text, and cos the cosine of the word with the sense's vector.
        """
        cdef int count = len(weights), senses = len(vectors), use, k, best, row
        cdef int found = 0, kept = 0
        cdef int room = min(2 * self.rules.reach * count, self.num_words) + 1
        cdef Memory memory = Memory()
        cdef const int* ids = windows_of(windows, count)
        cdef const float* worth = floats_of(weights, "weights", (count,))
        cdef float** chances = memory.hold_rows(posteriors, "posteriors", (senses, count))
        cdef float** of_senses = memory.hold_rows(vectors, "vectors", (senses, self.size))
        if not senses:
            raise ValueError("a word needs senses")
        cdef Sighting* seen = <Sighting*>memory.take(room, sizeof(Sighting))
        cdef float* totals = memory.floats(senses)
        cdef float[:, ::1] table = np.zeros((room, senses), np.float32)  # Masses, and then scores.
        cdef int[::1] words = np.empty(room, np.int32)
        with nogil:
            check_ids(ids, <size_t>count * WIDTH, self.num_words)
            for use in range(count):
                best = 0
                for k in range(senses):
                    best = k if chances[k][use] > chances[best][use] else best
                totals[best] += worth[use]
                found = self._count(ids, use, worth[use], seen, table[:, best], found)
            for row in range(1, found + 1):
                words[kept], self.rows[seen[row].word] = seen[row].word, 0
                kept += seen[row].uses >= self.rules.fewest_uses and self._score(
                    words[kept], &table[row, 0], totals, of_senses, senses, &table[kept, 0]
                )
        return words.base[:kept], table.base[:kept].T

    cdef int _count(
        self, const int* windows, int use, float weight, Sighting* seen, float[:] masses, int found
    ) noexcept nogil:
        """Add a use's words to the so many that were found before, and return their number.

        Row 0 takes what lies beyond the line, so that no branch can be mispredicted.
        """
        cdef const int* window = windows + <size_t>use * WIDTH
        cdef int at, word, row, reach = self.rules.reach
        cdef bint is_new, is_first
        for at in range(2 * reach):
            word = max(window[REACH - reach + at + (at >= reach)], -1)
            is_new = (self.rows[word] == 0) & (word >= 0)
            found += is_new
            row = self.rows[word] + is_new * found
            is_first = seen[row].next_use <= use
            self.rows[word], seen[row] = row, Sighting(word, seen[row].uses + is_first, use + 1)
            masses[row] += is_first * weight
        return found

    cdef bint _score(
        self, int word, const float* masses, const float* totals, float** of_senses, int senses,
        float* scores,
    ) noexcept nogil:
        """Whether the word tells enough. Only then are the cosines worked in."""
        cdef float share = self.shares[word], mass = 0, total = 0, most = 0, own, usual, cosine
        cdef float appeal = share / (share + self.rules.too_rare)
        cdef float* vector = self.vectors + <size_t>word * self.size
        cdef int k
        appeal *= self.rules.too_common / (share + self.rules.too_common)
        for k in range(senses):
            mass, total = mass + masses[k], total + totals[k]
        for k in range(senses):
            own = masses[k] / (totals[k] + 1e-6)
            usual = (mass - masses[k]) / (total - totals[k] + 1e-6)
            usual = max(usual, 2 * self.rules.reach * share, 1e-9)
            scores[k] = sqrtf(own) * logf(own / usual) * appeal if own > usual else 0
            most = max(most, scores[k])
        for k in range(senses if most > self.rules.least_score else 0):
            if scores[k]:
                cosine = dot(vector, of_senses[k], self.size) / sqrtf(
                    dot(vector, vector, self.size)
                    * dot(of_senses[k], of_senses[k], self.size) + <float>1e-30
                )
                scores[k] *= cosine * sqrtf(cosine) if cosine > 0 else 0
        return most > self.rules.least_score
