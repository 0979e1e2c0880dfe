"""The paper's E-step and M-step for one word's senses, against a frozen output layer.

The mixture over uses has given each use a prior of its own. The steps make the sense vectors
predict their uses' windows as word vectors do, so the two kinds can be compared.
"""

cdef struct Steps:
    int steps_per_sense, passes
    float rate, window_temperature, min_posterior


@cython.final
cdef class SenseTrainer(Memory):
    """`keep_thresholds` is gensim's `sample_int`, or None to keep every context word."""

    cdef Step step
    cdef Steps rules
    cdef const uint32_t* keep_thresholds
    cdef int window, max_senses
    cdef bint shrink_windows
    cdef float* live_priors
    cdef float* masses
    cdef uint64_t random_state

    def __cinit__(
        self, OutputLayer layer not None, *, int window, bint shrink_windows, keep_thresholds,
        int max_senses, rules,
    ):
        if min(window, max_senses) < 1:
            raise ValueError("window and max_senses must be at least 1")
        self.window, self.shrink_windows = min(window, REACH), shrink_windows
        self.max_senses, self.rules = max_senses, rules
        self.keep_thresholds = self.hold_thresholds(keep_thresholds, layer.num_words)
        self.step = Step(layer, max_senses, WIDTH)
        self.live_priors = self.floats(max_senses)
        self.masses = self.floats(max_senses)

    def train(self, vectors, windows, weights, priors, uint64_t seed):
        """Move one word's sense vectors, in place.

        Args:
            windows, weights: Its uses, and how much each counts.
            priors: A row for each sense, with its probability in each use.
        """
        cdef int senses = len(vectors), uses = len(windows), size = self.step.size
        cdef float* rows = floats_of(vectors, "vectors", (senses, size))
        cdef const int* ids = windows_of(windows, uses)
        cdef const float* chances = floats_of(priors, "priors", (senses, uses))
        cdef const float* worth = floats_of(weights, "weights", (uses,))
        if not (uses and 1 <= senses <= self.max_senses and vectors.flags.writeable):
            raise ValueError("a word needs uses, and between 1 and max_senses writable vectors")
        cdef float[::1] chance_of_step = np.empty(uses, np.float32)
        cdef int[::1] order = np.empty(uses, np.int32)
        cdef int[WIDTH] context
        cdef int i, visit, swap, use, count, visits = self.rules.passes * uses
        with nogil:
            check_ids(ids, <size_t>uses * WIDTH, self.step.layer.num_words)
            denormals = flush_denormals()
            self._fill_chances(&chance_of_step[0], worth, chances, senses, uses)
            for use in range(uses):
                order[use] = use
            # By word, so that its senses do not depend on which thread learns them, or when.
            self.random_state = seed + ids[REACH]
            self.step.seed_noise(random_bits(&self.random_state))
            for visit in range(visits):
                # In random order: text comes in runs of one sense.
                i = visit % uses
                swap = i + random_below(&self.random_state, uses - i)
                use = order[swap]
                order[swap], order[i] = order[i], use
                if random_fraction(&self.random_state) > chance_of_step[use]:
                    continue
                count = self._choose_context(ids + <size_t>use * WIDTH, context)
                if count:
                    self._choose_senses(rows, senses, chances + use, uses)
                    self.step.predict_words(context, count)
                    self.step.add_window_noise(count)
                    self._expect(self.rules.rate * (visits - visit) / visits)
                    self.step.ascend_inputs()
            restore_denormals(denormals)

    cdef void _fill_chances(
        self, float* of_step, const float* weights, const float* priors, int senses, size_t uses
    ) noexcept nogil:
        """Each sense gets about as many steps, so a rare one moves as far as a common one."""
        cdef int k, likeliest
        cdef size_t use
        for k in range(senses):
            self.masses[k] = 0
            for use in range(uses):
                self.masses[k] += priors[k * uses + use] * weights[use]
        for use in range(uses):
            likeliest = 0
            for k in range(1, senses):
                if priors[k * uses + use] > priors[likeliest * uses + use]:
                    likeliest = k
            of_step[use] = self.rules.steps_per_sense * weights[use] / (
                self.rules.passes * self.masses[likeliest] + 1e-20
            )

    cdef void _choose_senses(
        self, float* vectors, int senses, const float* priors, size_t stride
    ) noexcept nogil:
        """Make the inputs those senses that the use leaves a chance."""
        cdef int k, live = 0
        for k in range(senses):
            if not priors[k * stride] < min(self.rules.min_posterior, <float>0.5 / senses):
                self.step.inputs[live] = vectors + <size_t>k * self.step.size
                self.live_priors[live] = priors[k * stride]
                live += 1
        self.step.num_inputs = live

    cdef void _expect(self, float rate) noexcept nogil:
        """The E-step, which shares out the learning rate of the M-step."""
        cdef int k
        self.step.score(self.step.num_inputs > 1)
        self.step.posterior[0] = 1
        if self.step.num_inputs > 1:
            self.step.e_step(self.live_priors, self.rules.window_temperature)
        for k in range(self.step.num_inputs):
            self.step.rates[k] = rate * self.step.posterior[k]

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
                if survives(self.keep_thresholds, word, &self.random_state):
                    if self.step.layer.hierarchical:
                        prefetch(self.step.layer.paths + self.step.layer.path_offsets[word])
                    context[count] = word
                    count, kept = count + 1, kept + 1
        for kept in range(count):
            self.step.fetch_word_soon(context[kept])
        return count
