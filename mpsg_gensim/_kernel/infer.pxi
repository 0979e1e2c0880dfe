"""Which sense a word has in a text, and how probable the text is."""

cdef class Disambiguator(Memory):
    """Posteriors over senses, from a subclass's evidence."""

    cdef Vectors vectors

    def __cinit__(self, Vectors vectors not None, *args, **kwargs):
        self.vectors = vectors

    def posteriors(self, Ids ids not None, Positions positions not None):
        """A row for each position, with the posterior over its word's senses and then zeros."""
        check_ids(&ids[0], ids.shape[0], self.vectors.num_words)
        cdef double[:, ::1] out = np.zeros((positions.shape[0], self.vectors.most_senses))
        cdef Py_ssize_t row
        cdef int k, word
        with nogil:
            for row in range(positions.shape[0]):
                if not 0 <= positions[row] < ids.shape[0] or (word := ids[positions[row]]) < 0:
                    raise ValueError("there is no known word at that position")
                for k in range(self.vectors.count(word)):
                    out[row, k] = log(max(self.vectors.priors[self.vectors.offsets[word] + k], 0))
            self._add_evidence(ids, positions, out)
            for row in range(positions.shape[0]):
                normalise(&out[row, 0], max(self.vectors.count(ids[positions[row]]), 1))
        return out.base

    cdef void _add_evidence(self, Ids ids, Positions positions, double[:, ::1] out) noexcept nogil:
        """To the log-posteriors of each position's senses."""


cdef void normalise(double* logs, int count) noexcept nogil:
    cdef double total = 0, best = logs[0]
    cdef int k
    for k in range(count):
        best = max(best, logs[k])
    for k in range(count):
        logs[k] = exp(logs[k] - best)
        total += logs[k]
    for k in range(count):
        logs[k] /= total


@cython.final
cdef class PassageDisambiguator(Disambiguator):
    """Compares the use with each sense's row of `contexts`."""

    cdef UseEncoder encoder
    cdef float* contexts
    cdef float sharpness

    def __cinit__(self, Vectors vectors, UseEncoder encoder not None, contexts, float sharpness):
        if encoder.passages.num_words != vectors.num_words:
            raise ValueError("the passages and the senses belong to different vocabularies")
        shape = vectors.offsets[vectors.num_words], encoder.width
        self.contexts = self.hold_floats(contexts, "wv.sense_contexts", shape)
        self.encoder, self.sharpness = encoder, sharpness

    cdef void _add_evidence(self, Ids ids, Positions positions, double[:, ::1] out) noexcept nogil:
        cdef int[BLOCK * WIDTH] windows
        cdef float** uses = self.encoder.block
        cdef Py_ssize_t first = 0
        cdef int k, use, word, count, width = self.encoder.width
        while count := min(positions.shape[0] - first, BLOCK):
            for use in range(count):
                cut_window(&ids[0], ids.shape[0], positions[first + use], windows + use * WIDTH)
            self.encoder.describe(windows, count, uses)
            for use in range(count):
                for k in range(self.vectors.count(word := ids[positions[first + use]])):
                    context = self.contexts + (self.vectors.offsets[word] + k) * width
                    out[first + use, k] += self.sharpness * dot(context, uses[use], width)
            first += count


@cython.final
cdef class WindowDisambiguator(Disambiguator):
    """The paper's equation 11: each sense's likelihood of the words in the window."""

    cdef Step step
    cdef int window, noise_words

    def __cinit__(self, Vectors vectors, OutputLayer layer not None, int window, int noise_words):
        layer.check_fit(vectors.num_words, vectors.size)
        self.window, self.noise_words = window, max(noise_words, 1)
        self.step = Step(layer, vectors.most_senses, self.noise_words)

    cdef void _add_evidence(self, Ids ids, Positions positions, double[:, ::1] out) noexcept nogil:
        cdef int direction, found, words, negative = self.step.layer.negative
        cdef Py_ssize_t row, at
        for row in range(positions.shape[0]):
            self.step.choose_senses(self.vectors, ids[positions[row]])
            words = 0
            for direction in range(-1, 2, 2):
                at, found = positions[row] + direction, 0
                while 0 <= at < ids.shape[0] and ids[at] != END and found < self.window:
                    if ids[at] != UNKNOWN:
                        self.step.predict_word(ids[at], 0)
                        self._add_likelihoods(&out[row, 0])
                        found += 1
                    at += direction
                words += found
            if negative and words:
                self.step.num_outputs = 0
                self.step.seed_noise(0)
                self.step.add_noise(self.noise_words, <float>words * negative / self.noise_words)
                self._add_likelihoods(&out[row, 0])

    cdef void _add_likelihoods(self, double* evidence) noexcept nogil:
        cdef int k
        self.step.score(True)
        for k in range(self.step.num_inputs):
            evidence[k] += self.step.log_likelihood[k]


@cython.final
cdef class Scorer:
    """Log-likelihoods under hierarchical softmax. `method` is one of the first three METHODS."""

    cdef Vectors vectors
    cdef Step step
    cdef int window
    cdef bint cbow, cbow_mean

    def __cinit__(self, Vectors vectors not None, OutputLayer layer not None, int window, method):
        layer.check_fit(vectors.num_words, vectors.size)
        if layer.negative or window < 1:
            raise ValueError("scoring needs a window, and the Huffman tree alone")
        self.vectors, self.window = vectors, window
        self.step = Step(layer, vectors.most_senses, 1)
        self.cbow, self.cbow_mean = method != "skip-gram", method == "cbow-mean"

    def score(self, ids):
        """The log-likelihood of each sentence that an END closes, without its unknown words."""
        known = ids[ids != UNKNOWN]
        cdef Ids words = known
        check_ids(&words[0], words.shape[0], self.vectors.num_words)
        cdef const Py_ssize_t[::1] ends = np.flatnonzero(known == END)
        cdef double[::1] scores = np.zeros(ends.shape[0])
        cdef Py_ssize_t sentence, centre, first, last, start = 0
        cdef double score
        with nogil:
            for sentence in range(ends.shape[0]):
                for centre in range(start, ends[sentence]):
                    first = max(centre - self.window, start)
                    last = min(centre + self.window, ends[sentence] - 1)
                    if self.cbow:
                        score = self._centre_given_context(&words[0], first, centre, last)
                    else:
                        score = self._context_given_centre(&words[0], first, centre, last)
                    scores[sentence] += score
                start = ends[sentence] + 1
        return scores.base

    cdef double _context_given_centre(
        self, const int* words, Py_ssize_t first, Py_ssize_t centre, Py_ssize_t last
    ) noexcept nogil:
        """Equation 2 for each context word."""
        cdef float certain = 1
        cdef float* priors = &certain
        cdef double total = 0
        cdef Py_ssize_t at
        if self.step.choose_senses(self.vectors, words[centre]) > 1:
            priors = self.vectors.priors + self.vectors.offsets[words[centre]]
        for at in range(first, last + 1):
            if at != centre:
                self.step.predict_word(words[at], 0)
                self.step.score(True)
                total += self.step.e_step(priors, 1)
        return total

    cdef double _centre_given_context(
        self, const int* words, Py_ssize_t first, Py_ssize_t centre, Py_ssize_t last
    ) noexcept nogil:
        cdef int size = self.vectors.size
        cdef float weight = 1.0 / max(last - first, 1) if self.cbow_mean else 1
        cdef float* hidden = self.step.snapshots[0]
        cdef Py_ssize_t at
        memset(hidden, 0, size * sizeof(float))
        for at in range(first, last + 1):
            if at != centre:
                add_row(hidden, self.vectors.words + <size_t>words[at] * size, size, weight)
        self.step.inputs[0], self.step.num_inputs = hidden, 1
        self.step.predict_word(words[centre], 0)
        self.step.score(True)
        return self.step.log_likelihood[0]
