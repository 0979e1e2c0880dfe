"""Learns one word's senses from a sample of its uses, against a frozen output layer.

The mixture over passages decides how many senses there are, and gives each use a prior of its
own. The sense vectors start between the word's vector and their passages, and take the paper's
E/M step on each use's window, so they live in the same space as the word vectors.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from .clusters cimport Mixture
from .passages cimport REACH, WIDTH, Passages
from .simd cimport (
    Scratch,
    check_ids,
    data_of,
    flush_denormals,
    random_below,
    random_bits,
    random_fraction,
    restore_denormals,
)
from .step cimport OutputLayer, Step

cdef int COMPONENTS = 14
cdef int USES_PER_COMPONENT = 16
# How far a sense starts from the word's vector, in units of its length.
cdef float LEAN = 0.6
# CBOW's other inputs explain the context away, which leaves a sense no gradient of its own. Its
# sense vectors stay where they start, and so start further out.
cdef float CBOW_LEAN = 1.25
# Each sense gets up to this many steps, in up to this many passes over its uses. A rare sense so
# moves about as far from the word's vector as a common one.
cdef int STEPS_PER_SENSE = 300
cdef int PASSES = 3
cdef float RATE = 0.025
# Words in a window are far from independent, so their product counts for less than it claims.
cdef float WINDOW_TEMPERATURE = 0.3
cdef float MIN_POSTERIOR = 0.01
# Senses that missed merging by less than the margin do merge if their vectors are this close.
cdef float LOOKALIKE_MARGIN = 0.15
cdef float LOOKALIKE_COSINE = 0.52


@cython.final
cdef class SenseLearner:
    """Each thread needs its own. It changes none of the arrays that it is given.

    Args:
        method: How the word vectors were trained: "skip-gram", "cbow-mean" or "cbow-sum".
        keep_thresholds: gensim's `sample_int`, or None to keep every context word.
        max_uses, max_senses: The most that any call will ask for.
    """

    cdef Passages passages
    cdef Mixture mixture
    cdef Step step
    cdef Scratch scratch
    cdef object _keep_thresholds
    cdef const uint32_t* keep_thresholds
    cdef int window, size, max_uses, max_senses
    cdef bint shrink_windows, cbow
    cdef float** centred
    cdef float** vectors
    cdef float* use_priors
    cdef int* order
    cdef uint64_t random_state

    def __cinit__(
        self, Passages passages not None, OutputLayer layer not None, *, int window,
        bint shrink_windows, keep_thresholds, int max_uses, int max_senses, method="skip-gram",
    ):
        layer.check_fit(passages.num_words, passages.size)
        if min(window, max_uses, max_senses) < 1:
            raise ValueError("window, max_uses and max_senses must be at least 1")
        self.passages, self.size = passages, passages.size
        self.window, self.shrink_windows = min(window, REACH), shrink_windows
        self.cbow = method != "skip-gram"
        self.max_uses, self.max_senses = max_uses, max_senses
        self._keep_thresholds = keep_thresholds
        if keep_thresholds is not None:
            self.keep_thresholds = <uint32_t*>data_of(
                keep_thresholds, "sample_int", np.uint32, (layer.num_words,)
            )
        self.mixture = Mixture(passages.rank, max(COMPONENTS, 2 * max_senses), max_uses)
        self.step = Step(layer, max_senses, WIDTH)
        self.scratch = Scratch()
        self.vectors = self.scratch.matrix(max_senses, self.size)
        self.centred = self.scratch.matrix(max_senses, self.size)
        self.use_priors = self.scratch.floats(max_senses)
        self.order = self.scratch.ints(max_uses)

    def discover(self, windows, weights, int fewest, int most, float merge_cosine, uint64_t seed):
        """Find the senses of one word.

        Args:
            windows: Its uses, from `read_windows`.
            weights: How much each use counts; their mean is 1.
            fewest, most: The limits on its number of senses.
            merge_cosine: Components at least this close are one sense.

        Returns:
            The senses' vectors, priors and contexts, or None if there is just one.
        """
        cdef const int* rows = self._take(windows, weights, seed)
        cdef int components = min(
            max(COMPONENTS, 2 * most), self.mixture.num_uses // USES_PER_COMPONENT
        )
        cdef uint64_t denormals
        if not 1 <= fewest <= most <= self.max_senses:
            raise ValueError("fewest and most must rise from 1 to at most max_senses")
        with nogil:
            denormals = flush_denormals()
            self.passages.describe(rows, self.mixture.num_uses, self.mixture.passages)
            self.mixture.overcluster(max(components, fewest), &self.random_state)
            self.mixture.simplify(fewest, most, merge_cosine)
            self.mixture.settle(fewest)
            if self.mixture.size > 1:
                self._start_vectors(rows[REACH])
                if not self.cbow:
                    self._train_vectors(rows)
                    self._merge_lookalikes(fewest, merge_cosine)
            restore_denormals(denormals)
        return self._result() if self.mixture.size > 1 else None

    def revise(self, windows, weights, vectors, uses, contexts, uint64_t seed):
        """Update one word's senses, each worth so many `uses`, from its new windows.

        Returns:
            Its new vectors, priors and contexts.
        """
        cdef const int* rows = self._take(windows, weights, seed)
        cdef int k, count = len(uses), rank = self.passages.rank
        cdef float* old_uses = <float*>data_of(uses, "uses", np.float32, (count,))
        cdef float* old = <float*>data_of(vectors, "vectors", np.float32, (count, self.size))
        cdef float* aims = <float*>data_of(contexts, "contexts", np.float32, (count, rank))
        cdef float total = uses.sum()
        cdef uint64_t denormals
        if not 1 <= count <= self.max_senses:
            raise ValueError("the word must have between 1 and max_senses senses")
        with nogil:
            denormals = flush_denormals()
            self.passages.describe(rows, self.mixture.num_uses, self.mixture.passages)
            self.mixture.size = count
            for k in range(count):
                memcpy(self.vectors[k], old + <size_t>k * self.size, self.size * sizeof(float))
                memcpy(self.mixture.sums[k], aims + <size_t>k * rank, rank * sizeof(float))
                self.mixture.priors[k] = old_uses[k] / total
            self.mixture.refit(aims, old_uses)
            if self.cbow:
                self._start_vectors(rows[REACH])
            else:
                self._train_vectors(rows)
            restore_denormals(denormals)
        return self._result()

    cdef const int* _take(self, windows, weights, uint64_t seed) except NULL:
        """Check one word's sample, and get ready to learn from it."""
        cdef const int* rows = <int*>data_of(windows, "windows", np.int32, (None, WIDTH))
        check_ids(windows.reshape(-1), self.passages.num_words)
        if not 1 <= len(windows) <= self.max_uses or rows[REACH] < 0:
            raise ValueError("a word needs between 1 and max_uses windows, with it at the centre")
        self.mixture.num_uses = len(windows)
        self.mixture.weights = <float*>data_of(
            weights, "weights", np.float32, (len(windows),)
        )
        # Seeded by word, so that its senses do not depend on which thread learns them, or when.
        self.random_state = seed + rows[REACH]
        self.step.seed_noise(random_bits(&self.random_state))
        return rows

    cdef void _start_vectors(self, int word) noexcept nogil:
        cdef float lean = CBOW_LEAN if self.cbow else LEAN
        cdef int k
        for k in range(self.mixture.size):
            self.passages.lean(word, self.mixture.directions[k], lean, self.vectors[k])

    cdef void _train_vectors(self, const int* windows) noexcept nogil:
        cdef int uses = self.mixture.num_uses, visits = PASSES * uses
        cdef int[WIDTH] context
        cdef int i, visit, swap, use, count
        cdef float mass, rate
        for i in range(uses):
            self.order[i] = i
        for visit in range(visits):
            # In random order: text comes in runs of one sense.
            i = visit % uses
            swap = i + random_below(&self.random_state, uses - i)
            use = self.order[swap]
            self.order[swap], self.order[i] = self.order[i], use

            mass = self.mixture.masses[self.mixture.likeliest(use)]
            if (
                random_fraction(&self.random_state) * PASSES * mass
                > STEPS_PER_SENSE * self.mixture.weights[use]
            ):
                continue
            count = self._choose_context(windows + <size_t>use * WIDTH, context)
            rate = RATE * (visits - visit) / visits
            if count:
                self._choose_senses(use)
                self.step.predict_words(context, count)
                self.step.add_window_noise(count)
                self._expect(rate)
                self.step.ascend_inputs()

    cdef void _choose_senses(self, int use) noexcept nogil:
        """Make the inputs those senses that the use's passage leaves a chance."""
        cdef int k, live = 0
        cdef float prior
        for k in range(self.mixture.size):
            prior = self.mixture.posteriors[<size_t>k * self.mixture.stride + use]
            if not prior < min(MIN_POSTERIOR, <float>0.5 / self.mixture.size):
                self.step.inputs[live], self.use_priors[live] = self.vectors[k], prior
                live += 1
        self.step.num_inputs = live

    cdef void _expect(self, float rate) noexcept nogil:
        """The E-step, which shares out the learning rate of the M-step."""
        cdef int k
        self.step.score(self.step.num_inputs > 1)
        self.step.posterior[0] = 1
        if self.step.num_inputs > 1:
            self.step.e_step(self.use_priors, WINDOW_TEMPERATURE)
        for k in range(self.step.num_inputs):
            self.step.rates[k] = rate * self.step.posterior[k]

    cdef void _merge_lookalikes(self, int fewest, float merge_cosine) noexcept nogil:
        """Merge senses that differ a little in topic and not in use, like those of "Tuesday"."""
        cdef int i, first, second, last
        cdef float share
        while self.mixture.size > fewest and self._find_lookalikes(merge_cosine, &first, &second):
            share = self.mixture.priors[second] / (
                self.mixture.priors[first] + self.mixture.priors[second] + <float>1e-20
            )
            for i in range(self.size):
                self.vectors[first][i] += share * (self.vectors[second][i] - self.vectors[first][i])
            last = self.mixture.size - 1
            self.vectors[second], self.vectors[last] = self.vectors[last], self.vectors[second]
            self.mixture.merge(first, second)
            self.mixture.aim()

    cdef bint _find_lookalikes(self, float merge_cosine, int* first, int* second) noexcept nogil:
        cdef float[4] cosine
        cdef float best = LOOKALIKE_COSINE, borderline = merge_cosine - LOOKALIKE_MARGIN
        cdef int a, b
        self.mixture.compare()
        for a in range(self.mixture.size):
            self.passages.centre(self.vectors[a], self.centred[a])
            for b in range(a):
                self.step.simd.dots(self.centred + a, 1, self.centred + b, 1, self.size, cosine, 0)
                if cosine[0] > best and self.mixture.cosines[a][b] > borderline:
                    best, first[0], second[0] = cosine[0], b, a
        return best > LOOKALIKE_COSINE

    cdef int _choose_context(self, const int* window, int* context) noexcept nogil:
        """Sub-sample and shrink the window as training the word vectors did."""
        cdef int side, distance, word, kept, count = 0, reach = self.window
        if self.shrink_windows:
            reach -= random_below(&self.random_state, self.window)
        for side in range(2):
            kept = 0
            for distance in range(1, REACH + 1):
                word = window[REACH + (2 * side - 1) * distance]
                if word < 0 or kept == reach:
                    break
                if (
                    self.keep_thresholds == NULL
                    or <uint32_t>random_bits(&self.random_state) <= self.keep_thresholds[word]
                ):
                    self.step.layer.prefetch_word(word)
                    context[count] = word
                    count, kept = count + 1, kept + 1
        return count

    cdef tuple _result(self):
        cdef int k, count = self.mixture.size, rank = self.passages.rank
        cdef float[:, ::1] vectors = np.empty((count, self.size), np.float32)
        cdef float[:, ::1] contexts = np.empty((count, rank), np.float32)
        cdef float[::1] priors = np.empty(count, np.float32)
        for k in range(count):
            memcpy(&vectors[k, 0], self.vectors[k], self.size * sizeof(float))
            memcpy(&contexts[k, 0], self.mixture.directions[k], rank * sizeof(float))
            priors[k] = self.mixture.priors[k]
        return vectors.base, priors.base, contexts.base


def choose_uses(
    const int[::1] ids not None, int64_t start, int first_word, int64_t[:, ::1] plan not None,
    int64_t[::1] positions not None, uint64_t seed,
):
    """Go on drawing a uniform sample of each word's uses (Knuth's selection sampling).

    Args:
        ids: The text from position `start` on.
        plan: A row for each word from `first_word` on, updated in place: the uses still wanted,
            the uses still to come, and where in `positions` the next one goes.
    """
    cdef Py_ssize_t at
    cdef size_t row
    cdef int64_t* entry
    if plan.shape[1] != 3:
        raise ValueError("plan must have three columns")
    with nogil:
        for at in range(ids.shape[0]):
            row = <Py_ssize_t>ids[at] - first_word
            if row >= <size_t>plan.shape[0] or plan[row, 0] <= 0:
                continue
            entry = &plan[row, 0]
            if random_fraction(&seed) * entry[1] < entry[0] and 0 <= entry[2] < positions.shape[0]:
                positions[entry[2]] = start + at
                entry[0], entry[2] = entry[0] - 1, entry[2] + 1
            entry[1] -= 1
