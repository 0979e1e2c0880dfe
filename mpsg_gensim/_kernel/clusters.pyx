"""How many senses a word has: a mixture over the passages in which it is used.

    P(k | passage) is proportional to prior_k exp(sharpness * direction_k . passage)

EM starts with more components than any word needs, so that a rare sense gets one of its own.
Those that point the same way are then merged, and those with too few uses dropped.
"""

cimport cython
from libc.math cimport logf, sqrtf
from libc.string cimport memcpy, memset

from .simd cimport active_primitives, padded, random_fraction

cdef float SHARPNESS = 20
cdef int ROUNDS = 10
cdef int REFIT_ROUNDS = 3
# A component needs this share of the uses, and this many, to be a sense.
cdef float MIN_SHARE = 0.055
cdef float MIN_USES = 16
cdef float MIN_PRIOR = 0.02
# What a use adds by chance to the squared length of its component's sum. It would be 1 if uses
# were independent, but they come in bursts.
cdef float NOISE = 3.5
# A word such as "however" falls into many topics that add up to the text as a whole.
cdef int MANY_TOPICS = 5
cdef float MIN_LEANING = 0.032
cdef float TINY = 1e-20


@cython.final
cdef class Mixture:
    """Working memory for one word at a time. Fill `passages`, `weights` and `num_uses` first."""

    def __cinit__(self, int rank, int capacity, int max_uses):
        self.simd, self.scratch = active_primitives(), Scratch()
        self.rank, self.capacity, self.stride = rank, capacity, padded(max_uses)
        self.passages = self.scratch.matrix(max_uses, rank)
        self.sums = self.scratch.matrix(capacity, rank)
        self.directions = self.scratch.matrix(capacity, rank)
        self.masses = self.scratch.floats(capacity)
        self.priors = self.scratch.floats(capacity)
        self.log_priors = self.scratch.floats(capacity)
        self.posteriors = self.scratch.floats(<Py_ssize_t>capacity * self.stride)
        self.cosines = self.scratch.matrix(capacity, capacity)
        self.ones = self.scratch.floats(max_uses)
        for use in range(max_uses):
            self.ones[use] = 1

    cdef void overcluster(self, int components, uint64_t* random_state) noexcept nogil:
        """Fit components of equal prior, starting from uses spread evenly over the text."""
        cdef double reached = 0, point
        cdef int k, _, use = -1
        self.size = components
        for k in range(components):
            point = (k + random_fraction(random_state)) * self.num_uses / components
            while reached <= point and use + 1 < self.num_uses:
                use += 1
                reached += self.weights[use]
            memcpy(self.sums[k], self.passages[use], self.rank * sizeof(float))
            self.log_priors[k] = 0
        for _ in range(ROUNDS):
            self.aim()
            self.e_step(SHARPNESS, self.weights)
            self._m_step()

    cdef void simplify(self, int fewest, int most, float merge_cosine) noexcept nogil:
        """Merge duplicates, then drop the weak, then merge on until `most` are left."""
        cdef float min_mass = max(MIN_USES, MIN_SHARE * self.num_uses)
        cdef int k, first, second, weakest
        cdef bint everywhere = self._is_everywhere()
        while self.size > fewest:
            weakest = _lowest(self.masses, self.size)
            if self._closest_pair(&first, &second) >= merge_cosine:
                self.merge(first, second)
            elif everywhere and fewest == 1 and self.size >= MANY_TOPICS:
                self.size = 1
            elif self.masses[weakest] < min_mass:
                self._remove(weakest)
            elif self.size > most:
                self.merge(first, second)
            else:
                break
        for k in range(self.size):
            self.priors[k] = self.masses[k] / self.num_uses

    cdef void settle(self, int fewest) noexcept nogil:
        """Refit, and drop the senses that die once priors count."""
        cdef float min_prior = max(MIN_PRIOR, MIN_USES / 2 / self.num_uses)
        cdef int weakest
        while self.size > 1:
            self.refit(NULL, NULL)
            weakest = _lowest(self.priors, self.size)
            if self.size == fewest or not self.priors[weakest] < min_prior:
                return
            self._remove(weakest)

    cdef void refit(self, const float* old_contexts, const float* old_uses) noexcept nogil:
        """Run EM with priors, and end on an E-step.

        Earlier text, unless NULL, counts as `old_uses` passages at each of `old_contexts`.
        """
        cdef float* old
        cdef float total
        cdef int k, turn, use
        for turn in range(REFIT_ROUNDS + 1):
            for k in range(self.size):
                self.log_priors[k] = logf(max(self.priors[k], <float>1e-6))
            self.aim()
            self.e_step(SHARPNESS, NULL)
            if turn == REFIT_ROUNDS:
                return
            # Priors count every use alike (equation 8); directions discount bursts.
            self._total(self.priors)
            for k in range(self.size):
                for use in range(self.num_uses):
                    self.posteriors[<size_t>k * self.stride + use] *= self.weights[use]
            self._m_step()
            total = 0
            for k in range(self.size):
                if old_uses != NULL:
                    old = <float*>old_contexts + <size_t>k * self.rank
                    self.simd.accumulate(
                        self.sums + k, 1, &old, 1, self.rank, old_uses + k, 0, 0, NULL
                    )
                    self.priors[k] += old_uses[k]
                total += self.priors[k]
            for k in range(self.size):
                self.priors[k] /= total

    cdef void e_step(self, float sharpness, const float* weights) noexcept nogil:
        """Fill `posteriors`: a row for each component, a column for each use."""
        self.simd.dots(
            self.directions, self.size, self.passages, self.num_uses, self.rank,
            self.posteriors, self.stride,
        )
        self.simd.softmax(
            self.posteriors, self.size, self.num_uses, self.stride, sharpness, self.log_priors,
            weights,
        )

    cdef int likeliest(self, int use) noexcept nogil:
        cdef const float* column = self.posteriors + use
        cdef int k, best = 0
        for k in range(1, self.size):
            if column[<size_t>k * self.stride] > column[<size_t>best * self.stride]:
                best = k
        return best

    cdef void _m_step(self) noexcept nogil:
        cdef int k
        for k in range(self.size):
            memset(self.sums[k], 0, self.rank * sizeof(float))
        self.simd.accumulate(
            self.sums, self.size, self.passages, self.num_uses, self.rank,
            self.posteriors, self.stride, 1, NULL,
        )
        self._total(self.masses)

    cdef void aim(self) noexcept nogil:
        cdef float[4] square
        cdef int k
        for k in range(self.size):
            self.simd.dots(self.sums + k, 1, self.sums + k, 1, self.rank, square, 0)
            self.simd.scale(
                self.directions[k], self.sums[k], self.rank, 1 / sqrtf(square[0] + TINY)
            )

    cdef void _total(self, float* out) noexcept nogil:
        """Sum each row of `posteriors`."""
        cdef float[4] total
        cdef float* row
        cdef int k
        for k in range(self.size):
            row = self.posteriors + <size_t>k * self.stride
            self.simd.dots(&row, 1, &self.ones, 1, self.num_uses, total, 0)
            out[k] = total[0]

    cdef void compare(self) noexcept nogil:
        """Fill `cosines` with those between components, as they would be with endless uses."""
        cdef int a, b
        cdef float square
        self._multiply_sums()
        for a in range(self.size):
            # Noise makes a small component look longer, and so further from the others.
            square = self.cosines[a][a]
            self.cosines[a][a] = sqrtf(max(square - NOISE * self.masses[a], square / 4) + TINY)
            for b in range(a):
                self.cosines[a][b] /= self.cosines[a][a] * self.cosines[b][b]

    cdef float _closest_pair(self, int* first, int* second) noexcept nogil:
        cdef int a, b
        self.compare()
        first[0], second[0] = 0, 1
        for a in range(self.size):
            for b in range(a):
                if self.cosines[a][b] > self.cosines[second[0]][first[0]]:
                    first[0], second[0] = b, a
        return self.cosines[second[0]][first[0]]

    cdef bint _is_everywhere(self) noexcept nogil:
        """Whether the word's mean passage is, but for noise, that of the whole text."""
        cdef int a, b
        cdef float square = 0
        self._multiply_sums()
        for a in range(self.size):
            for b in range(self.size):
                square += self.cosines[a][b]
        return (square / self.num_uses - 1) / self.num_uses < MIN_LEANING

    cdef void _multiply_sums(self) noexcept nogil:
        self.simd.dots(
            self.sums, self.size, self.sums, self.size, self.rank,
            self.cosines[0], padded(self.capacity),
        )

    cdef void merge(self, int first, int second) noexcept nogil:
        cdef int i
        for i in range(self.rank):
            self.sums[first][i] += self.sums[second][i]
        self.masses[first] += self.masses[second]
        self.priors[first] += self.priors[second]
        self._remove(second)

    cdef void _remove(self, int component) noexcept nogil:
        self.size -= 1
        self.sums[component], self.sums[self.size] = self.sums[self.size], self.sums[component]
        self.masses[component] = self.masses[self.size]
        self.priors[component] = self.priors[self.size]


cdef int _lowest(const float* values, int count) noexcept nogil:
    cdef int i, lowest = 0
    for i in range(count):
        if values[i] < values[lowest]:
            lowest = i
    return lowest
