"""The batch loop: sub-sample each sentence, slide a window over it, and take a step."""

cdef enum:
    SKIP_GRAM, CBOW_MEAN, CBOW_SUM, PAIR, WINDOW

    MAX_SENTENCE = 10000
    WORDS_BETWEEN_PUBLISHING = 1000
    # Deeper copies are known to be harmless only to plain skip-gram. They spoil the paper's senses.
    SHALLOW_PRIVATE_LEVELS = 5
    # With fewer words all steps meet the same few outputs, so their order shows in the result.
    MIN_WORDS_FOR_SHORTCUTS = 1000
    OWN_WORDS = 128  # Skip-gram trains copies of the first so many.
    MAX_PATIENCE = 16  # A copy is exchanged after about `patience` uses of its word.

METHODS = ("skip-gram", "cbow-mean", "cbow-sum", "pair", "window")

# The pairs of a word that threads may keep from each other, times the learning rate. The loss has a
# curvature of up to 3, so with more their sum could overshoot.
cdef float MAX_UNSEEN_PUSH = 0.5
# The M-steps for a window and with a fast prior skip senses whose posterior is lower.
cdef float MIN_POSTERIOR = 0.01
# Equation 8 over a batch of one would overwrite the prior. It is a running mean instead, slower
# than the vectors, so that a sense has time to find its contexts before it is starved.
cdef float SLOW_PRIOR_RATE = 0.1
# A fast prior moves at `prior_rate` from this learning rate up, and in proportion below it.
cdef float USUAL_ALPHA = 0.025
# It would starve a sense for good. From here, a run of telling pairs brings the sense back.
cdef float MIN_FAST_PRIOR = 1e-6


@cython.final
cdef class Trainer(Memory):
    """Trains the given arrays in place. Threads share them without locks.

    Args:
        method: One of METHODS. "pair" and "window" train senses, by an E-step for each context
            word or for each window; the others train word vectors, as gensim does.
        keep_thresholds: gensim's `sample_int`, or None to keep every word.
        locks: A factor for each word's updates, as in gensim's `vectors_lockf`.
        prior_rate: Makes "pair" train as the paper's authors do, with a prior this fast.
    """

    cdef Vectors vectors
    cdef readonly Step step
    cdef TreeTop top
    cdef Copies nodes, words
    cdef const uint32_t* keep_thresholds
    cdef const float* locks
    cdef int method, window, size, workers, tallied_levels, own_words, patience
    cdef bint shrink_windows, wants_loss, has_fast_prior, takes_shortcuts
    cdef int* sentence
    # The sentence without the centre, so that a window lies side by side: words, rows and locks.
    cdef int* others
    cdef float** other_rows
    cdef float* other_locks
    cdef float** hidden
    cdef uint64_t random_state
    cdef float alpha, prior_rate
    cdef double loss
    cdef unsigned int centres
    cdef public bint stopped

    def __cinit__(
        self, Vectors vectors not None, OutputLayer layer not None, *, method, int window,
        bint shrink_windows, keep_thresholds, locks, bint wants_loss, int workers, prior_rate=None,
    ):
        layer.check_fit(vectors.num_words, vectors.size)
        if not (vectors.writable and layer.writable):
            raise ValueError("the model is read-only; load it without mmap='r' to train it")
        if window < 1 or workers < 1:
            raise ValueError("window and workers must be at least 1")
        self.vectors, self.size, self.method = vectors, vectors.size, METHODS.index(method)
        self.window, self.shrink_windows = window, shrink_windows
        self.wants_loss, self.workers = wants_loss, workers
        self.has_fast_prior = self.method == PAIR and prior_rate is not None
        self.prior_rate = prior_rate or 0
        self.takes_shortcuts = layer.num_words >= MIN_WORDS_FOR_SHORTCUTS
        self.keep_thresholds = self.hold_thresholds(keep_thresholds, vectors.num_words)
        self.locks = self.hold_floats(locks, "locks", (vectors.num_words,))

        cdef int widest = 2 * min(window, MAX_SENTENCE // 2)
        self.step = Step(
            layer, max(WINDOW_INPUTS, vectors.most_senses), widest if self.method == WINDOW else 1
        )
        cdef float pairs_per_word = window + 1.0 if shrink_windows else 2.0 * window
        self.top = TreeTop(self.step, pairs_per_word * (self.method == SKIP_GRAM), MAX_SENTENCE)
        self.nodes, self.words = Copies(HOT_SLOTS, self.size), Copies(OWN_WORDS, self.size)
        self.nodes.shared, self.step.hot_rows = layer.hot_nodes, self.nodes.rows
        self.words.shared = self._rows(vectors.words, min(OWN_WORDS, layer.num_words), self.size)
        self.step.window.wants_likelihood = wants_loss
        self.sentence = self.ints(MAX_SENTENCE)
        self.others = self.ints(MAX_SENTENCE)
        self.other_rows = self.pointers(MAX_SENTENCE)
        self.other_locks = self.floats(MAX_SENTENCE)
        self.hidden = self.matrix(2, self.size)

    def train(self, Ids ids not None, float alpha, uint64_t seed, unsigned private_levels=0):
        """Train on encoded sentences. Returns the words trained, and their loss if wanted.

        Another thread may set `stopped` to end it early. It trains its own copy of the tree's top
        `private_levels`, within limits, and the model's moves by the mean of the threads' changes.
        With any, skip-gram trains copies of the commonest words too, and their changes add up.
        """
        cdef Py_ssize_t at = 0, trained = 0
        cdef int length
        cdef uint64_t denormals
        check_ids(&ids[0], ids.shape[0], self.vectors.num_words)
        cdef unsigned deepest = HOT_LEVELS if self.method == SKIP_GRAM else SHALLOW_PRIVATE_LEVELS
        with nogil:
            if self.takes_shortcuts and self.step.layer.hierarchical:
                self.step.private_levels = min(private_levels, deepest)
                self.tallied_levels = self.top.begin_batch(alpha)
            if self.takes_shortcuts and self.method == SKIP_GRAM:
                push = alpha * self.top.pairs_per_word * (self.workers - 1)
                self.patience = <int>(MAX_UNSEEN_PUSH / max(push, MAX_UNSEEN_PUSH / MAX_PATIENCE))
                self.own_words = OWN_WORDS if private_levels and self.patience > 0 else 0
            denormals = flush_denormals()
            self.alpha, self.loss = alpha, 0
            self.step.window.alpha, self.step.window.log_likelihood = alpha, 0
            self.step.seed_noise(seed)
            self.random_state = random_bits(&seed)
            self._exchange_all()
            self.centres = 0
            while at < ids.shape[0]:
                length = self._read_sentence(&ids[0], ids.shape[0], &at)
                self._train_sentence(length)
                trained += length
            self._exchange_all()
            restore_denormals(denormals)
        if self.step.window.probe != 0:
            raise FloatingPointError
        return trained, self.loss - self.step.window.log_likelihood

    cdef void _exchange_all(self) noexcept nogil:
        self._exchange_nodes(HOT_LEVELS)
        self.words.exchange(0, self.own_words, 1)

    cdef void _exchange_nodes(self, int levels) noexcept nogil:
        """These are kept so long that each nears the optimum, and a sum would overshoot it."""
        self.nodes.exchange(1, 1 << min(levels, self.step.private_levels), 1.0 / self.workers)

    cdef int _read_sentence(self, const int* ids, Py_ssize_t count, Py_ssize_t* at) noexcept nogil:
        """Put the next sentence's known words that survive sub-sampling in `sentence`."""
        cdef int word, length = 0
        while at[0] < count and length < MAX_SENTENCE:
            word = ids[at[0]]
            at[0] += 1
            if word == END:
                break
            if word >= 0:
                self.sentence[length] = word
                length += survives(self.keep_thresholds, word, &self.random_state)
        return length

    cdef void _train_sentence(self, int length) noexcept nogil:
        cdef int centre, reach, before, after, word, first, turn, levels, topped = 0
        for centre in range(length - 1):
            self._set_other(centre, self.sentence[centre + 1])
        for centre in range(length):
            if self.stopped:
                break
            self._prefetch(centre, length)
            reach = self.window
            if self.shrink_windows:
                reach -= random_below(&self.random_state, self.window)
            before, after = min(reach, centre), min(reach, length - 1 - centre)
            if before + after == 0:
                continue
            word, first = self.sentence[centre], centre - before
            if self.method == SKIP_GRAM:
                self._skip_gram(word, first, before + after)
            elif self.has_fast_prior:
                self._mixture_with_fast_prior(word, self.others + first, before + after)
            elif self.method == PAIR:
                self._mixture_by_pair(word, self.others + first, before + after)
            elif self.method == WINDOW:
                self._mixture_by_window(word, self.others + first, before + after)
            else:
                self._cbow(word, first, before + after)
            self._set_other(centre, word)

            if self.tallied_levels:
                self.top.note(word, centre, before, after)
                topped = self._train_top(topped, centre, length)

            self.centres += 1
            if word < self.own_words and self.centres % self.patience == 0:
                self.words.exchange(word, word + 1, 1)
            if self.centres % WORDS_BETWEEN_PUBLISHING == 0:
                # Each deeper level meets half as many words, and so waits twice as long.
                turn, levels = self.centres // WORDS_BETWEEN_PUBLISHING, SHALLOW_PRIVATE_LEVELS
                while turn % 2 == 0:
                    turn, levels = turn // 2, levels + 1
                self._exchange_nodes(levels)
        if self.tallied_levels:
            self.top.end_sentence(length)

    cdef int _train_top(self, int first, int centre, int length) noexcept nogil:
        """For the words from `first` on that no later window reaches. Returns the next word."""
        cdef int count, passed = length if centre == length - 1 else centre + 1 - self.window
        while (count := min(self.top.block, length - first)) and first + count <= passed:
            self.top.train(self.other_rows, self.other_locks, first, count)
            first += count
        return first

    cdef inline void _set_other(self, int place, int word) noexcept nogil:
        self.others[place], self.other_rows[place] = word, self._row(word)
        self.other_locks[place] = self.locks[word]

    cdef inline void _prefetch(self, int centre, int length) noexcept nogil:
        cdef int next_centre = self.sentence[min(centre + 1, length - 1)]
        cdef int entering = self.sentence[min(centre + self.window + 1, length - 1)]
        cdef bint predicts_context = self.method in (PAIR, WINDOW) and not self.has_fast_prior
        cdef const int64_t* offsets = self.step.layer.path_offsets
        if offsets:  # Finding a path's rows takes two look-ups, which are asked for earlier still.
            prefetch(offsets + entering)
            offsets += self.sentence[min(centre + 2, length - 1)]
            prefetch(self.step.layer.paths + offsets[0])
            prefetch(self.step.layer.paths + offsets[1])
        self.step.fetch_word_soon(entering if predicts_context else next_centre)
        self.step.fetch_soon(self._row(next_centre if predicts_context else entering))

    cdef inline float* _row(self, int word) noexcept nogil:
        shared = self.vectors.words + <size_t>word * self.size
        return self.words.rows[word] if word < self.own_words else shared

    cdef void _skip_gram(self, int word, int first, int left) noexcept nogil:
        """The context words predict the centre: gensim's pairs, a block at a time."""
        cdef int count
        while count := min(left, WINDOW_INPUTS):
            if self.takes_shortcuts or count <= WINDOW_INPUTS // 2:
                self.step.predict_word(word, self.tallied_levels)
                self.step.add_noise(self.step.layer.negative, 1)
                self.step.skip_gram(self.other_rows + first, self.other_locks + first, count, NULL)
            else:
                self._skip_gram_unhalved(word, first, count)
            first, left = first + count, left - count

    cdef void _skip_gram_unhalved(self, int word, int first, int count) noexcept nogil:
        """Slower, but the block's second half meets the same outputs as its first."""
        cdef int i
        self.step.num_inputs = count
        for i in range(count):
            self.step.inputs[i] = self.other_rows[first + i]
            self.step.rates[i] = self.alpha * self.other_locks[first + i]
            simd.scale(self.step.snapshots[i], self.step.inputs[i], self.size, self.alpha)
        self._score_word(word, self.wants_loss)
        for i in range(count if self.wants_loss else 0):
            self.loss -= self.step.log_likelihood[i]
        self.step.ascend()

    cdef void _cbow(self, int word, int first, int count) noexcept nogil:
        cdef float** total = self.hidden
        cdef float** change = self.hidden + 1
        cdef float share = 1.0 / count
        cdef float weight = share if self.method == CBOW_MEAN else 1
        cdef float** context = self.other_rows + first
        memset(total[0], 0, self.size * sizeof(float))
        simd.accumulate(total, 1, context, count, self.size, &weight, 0, 0, NULL)
        self.step.inputs[0], self.step.num_inputs = total[0], 1
        self._score_word(word, self.wants_loss)
        if self.wants_loss:
            self.loss -= self.step.log_likelihood[0]

        # As in gensim, each word gets all of a mean's gradient, or a share of a sum's.
        simd.scale(self.step.snapshots[0], total[0], self.size, self.alpha)
        memset(change[0], 0, self.size * sizeof(float))
        self.step.inputs[0], self.step.rates[0] = change[0], self.alpha * share / weight
        self.step.ascend()
        simd.accumulate(
            context, count, change, 1, self.size, self.other_locks + first, 1, 0, NULL
        )

    cdef void _mixture_by_pair(self, int word, const int* context, int count) noexcept nogil:
        cdef int i, senses
        for i in range(count):
            senses = self.step.choose_senses(self.vectors, word)
            self._score_word(context[i], senses > 1 or self.wants_loss)
            self._expect_and_maximise(word, SLOW_PRIOR_RATE * self.alpha, 0, 0)

    cdef void _mixture_with_fast_prior(
        self, int word, const int* context, int count
    ) noexcept nogil:
        """Each context word predicts the centre; its prior carries evidence to its next pair."""
        cdef float rate = self.prior_rate * min(self.alpha / USUAL_ALPHA, <float>1)
        cdef int i, senses
        for i in range(count):
            senses = self.step.choose_senses(self.vectors, context[i])
            self._score_word(word, senses > 1 or self.wants_loss)
            self._expect_and_maximise(context[i], rate, MIN_FAST_PRIOR, MIN_POSTERIOR)

    cdef void _mixture_by_window(self, int word, const int* context, int count) noexcept nogil:
        cdef int senses = self.step.choose_senses(self.vectors, word)
        self.step.predict_words(context, count)
        self.step.add_window_noise(count)
        self.step.score(senses > 1 or self.wants_loss)
        self._expect_and_maximise(word, SLOW_PRIOR_RATE * self.alpha, 0, MIN_POSTERIOR)

    cdef inline void _score_word(self, int word, bint wants_likelihood) noexcept nogil:
        self.step.predict_word(word, 0)
        self.step.add_noise(self.step.layer.negative, 1)
        self.step.score(wants_likelihood)

    cdef void _expect_and_maximise(
        self, int word, float prior_rate, float min_prior, float min_posterior
    ) noexcept nogil:
        cdef float* priors = self.vectors.priors + self.vectors.offsets[word]
        cdef float lock = self.locks[word], rate = min(prior_rate * lock, <float>1)
        cdef double log_likelihood = self.step.log_likelihood[0]
        cdef int k, senses = self.step.num_inputs
        self.step.posterior[0] = 1
        if senses > 1:
            log_likelihood = self.step.e_step(priors, 1)
            for k in range(senses):
                priors[k] += rate * (max(self.step.posterior[k], min_prior) - priors[k])
        if self.wants_loss:
            self.loss -= log_likelihood
        self.step.m_step(self.alpha, lock, min(min_posterior, <float>0.5 / senses))
