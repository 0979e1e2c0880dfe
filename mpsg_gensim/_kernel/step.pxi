"""One step of stochastic EM: a few input vectors against a few rows of the output layer.

Every objective comes down to logistic regressions. Output row U_j has `trials` binary outcomes,
of which `hits` are 1: a Huffman node counts the context words that pass it and those that turn
left, a context word is one hit, and a noise word is no hit. For an input V_k with s = U_j . V_k,

    log P(context | k) = sum_j  hits_j log sigmoid(s) + (trials_j - hits_j) log sigmoid(-s)
    error_kj           = d/ds of that term = hits_j - trials_j sigmoid(s)

and the gradients of Q = sum_k gamma_k log P(context | k), the paper's equation 7, are

    dQ/dV_k = gamma_k sum_j error_kj U_j    (10)
    dQ/dU_j = sum_k gamma_k error_kj V_k    (9)

So a step is three small matrix products: the scores and the two gradients. Plain skip-gram has no
E-step between them, and takes all three in one call: see `c/skip_gram_body.h`.
"""

cdef enum:
    HOT_LEVELS = 9
    HOT_SLOTS = 512  # Heap order: the root is 1, and the children of s are 2s and 2s + 1.
    NOISE_LOOKAHEAD = 16
    MAX_UPCOMING = 64
    CACHED_LEVELS = 10  # Nodes so near the root stay in the cache, unless threads share them.
    TOP_OUTPUTS = 32  # The most that `predict_top` may be asked for.
    WINDOW_NOISE_WORDS = 16  # A window shares this many, weighted up to `negative` for each word.


@cython.final
cdef class OutputLayer(Memory):
    """The checked arrays of hierarchical softmax, negative sampling or both.

    Args:
        nodes: A vector for each inner node of the Huffman tree, or None.
        path_offsets: Word w's path is `paths[path_offsets[w]:path_offsets[w + 1]]`.
        paths: For each turn from the root down, twice the node plus gensim's code bit.
        targets: A vector for each word as a target of negative sampling, or None.
        noise_table: Walker's alias table: for each word, a 32-bit threshold and its alias.
    """

    cdef readonly int num_words, size, negative
    cdef readonly bint hierarchical, writable
    cdef float* nodes
    cdef const int64_t* path_offsets
    cdef const int* paths
    cdef int depth, shortest_path
    cdef float* hot_nodes[HOT_SLOTS]  # NULL where the tree has none.
    cdef float* targets
    cdef const uint32_t* noise_table

    def __cinit__(
        self, int num_words, int size, *, nodes=None, path_offsets=None, paths=None,
        targets=None, noise_table=None, int negative=0,
    ):
        if num_words < 1 or size < 1 or negative < 0:
            raise ValueError("the model needs words and dimensions; call build_vocab first")
        self.num_words, self.size, self.negative = num_words, size, negative
        self.hierarchical = paths is not None
        self.writable = True
        if self.hierarchical:
            self._set_tree(nodes, path_offsets, paths)
            self.writable &= nodes.flags.writeable
        if negative:
            self.targets = self.hold_floats(targets, "syn1neg", (num_words, size))
            self.noise_table = <uint32_t*>self.hold(
                noise_table, "noise_table", np.uint32, (num_words, 2)
            )
            if noise_table[:, 1].max() >= num_words:
                raise ValueError("noise_table names a word that does not exist")
            self.writable &= targets.flags.writeable

    cdef void _set_tree(self, nodes, path_offsets, paths):
        cdef int word, slot, turn
        cdef int64_t at, start
        self.nodes = self.hold_floats(nodes, "syn1", (self.num_words, self.size))
        self.paths = <int*>self.hold(paths, "paths", np.int32, (None,))
        self.path_offsets = <int64_t*>self.hold(
            path_offsets, "path_offsets", np.int64, (self.num_words + 1,)
        )
        lengths = np.diff(path_offsets)
        if (
            path_offsets[0] or path_offsets[self.num_words] != len(paths) or lengths.min() < 0
            or paths.min(initial=0) < 0 or paths.max(initial=0) >= 2 * self.num_words
        ):
            raise ValueError("the Huffman codes do not fit syn1; restore the model from a copy")
        self.depth, self.shortest_path = lengths.max(), lengths.min()
        for word in range(self.num_words):
            slot, start = 1, self.path_offsets[word]
            for at in range(start, min(self.path_offsets[word + 1], start + HOT_LEVELS)):
                turn = self.paths[at]
                self.hot_nodes[slot] = self.nodes + <size_t>(turn >> 1) * self.size
                slot = 2 * slot + (turn & 1)

    cdef void check_fit(self, int num_words, int size):
        if (num_words, size) != (self.num_words, self.size):
            raise ValueError(
                f"wv.vectors has shape {(num_words, size)}, but the output layer has "
                f"{(self.num_words, self.size)}; add words only with build_vocab(update=True)"
            )

    def noise_words(self, uint64_t seed, Py_ssize_t count):
        """The noise words that a step draws from this seed, in order."""
        if not self.negative:
            raise ValueError("only negative sampling has noise words")
        return [self.draw(&seed) for _ in range(count)]

    cdef int draw(self, uint64_t* state) noexcept nogil:
        cdef uint64_t bits = random_bits(state)
        cdef uint32_t word = <uint32_t>(((bits >> 32) * self.num_words) >> 32)
        cdef const uint32_t* entry = self.noise_table + 2 * <size_t>word
        return word if <uint32_t>bits < entry[0] else entry[1]


@cython.final
cdef class Vectors(Memory):
    """The checked input side: word vectors, and sense rows as `MultiKeyedVectors` keeps them."""

    cdef readonly int num_words, size, most_senses
    cdef readonly bint writable
    cdef float* words
    cdef const int64_t* offsets
    cdef float* senses
    cdef float* priors

    def __cinit__(self, words, offsets, senses, priors):
        self.words = self.hold_floats(words, "wv.vectors", (None, None))
        self.num_words, self.size = words.shape
        self.offsets = <int64_t*>self.hold(
            offsets, "wv.sense_offsets", np.int64, (self.num_words + 1,)
        )
        rows = int(offsets[self.num_words])
        self.senses = self.hold_floats(senses, "wv.sense_vectors", (rows, self.size))
        self.priors = self.hold_floats(priors, "wv.sense_priors", (rows,))
        counts = np.diff(offsets)
        if offsets[0] or counts.min(initial=0) < 0:
            raise ValueError("wv.sense_offsets must rise from 0; restore the model from a copy")
        self.most_senses = counts.max(initial=1)
        self.writable = all([array.flags.writeable for array in (words, senses, priors)])

    cdef inline int count(self, int word) noexcept nogil:
        """The word's rows of senses."""
        return <int>(self.offsets[word + 1] - self.offsets[word])


@cython.final
cdef class Step(Memory):
    """One thread's working memory for steps with up to so many inputs and predicted words."""

    cdef OutputLayer layer
    cdef int size

    cdef float** inputs
    cdef int num_inputs
    cdef float* posterior
    cdef float* log_likelihood
    cdef float* rates
    cdef float** snapshots

    cdef float** outputs
    cdef int num_outputs
    cdef float* hits
    cdef float* trials
    cdef int* column_of_node
    cdef int* node_of_column

    cdef float* errors
    cdef int stride

    cdef Window window

    cdef uint64_t noise_state
    cdef int noise_queue[NOISE_LOOKAHEAD]
    cdef unsigned noise_drawn

    cdef int private_levels
    cdef float** hot_rows  # They stand in for the `hot_nodes` of those levels.

    cdef readonly double operations  # In the matrix products so far, for benchmarks.

    def __cinit__(self, OutputLayer layer not None, int max_inputs, int max_words):
        cdef Py_ssize_t max_outputs = max(<Py_ssize_t>max_words * layer.depth, TOP_OUTPUTS)
        if layer.negative:
            max_outputs += max_words + max(layer.negative, WINDOW_NOISE_WORDS)
        self.layer, self.size = layer, layer.size
        self.inputs = self.pointers(max_inputs)
        self.posterior = self.floats(max_inputs)
        self.log_likelihood = self.floats(max_inputs)
        self.rates = self.floats(max_inputs)
        self.snapshots = self.matrix(max_inputs, layer.size)
        self.outputs = self.pointers(max_outputs)
        self.hits = self.floats(max_outputs)
        self.trials = self.floats(max_outputs)
        cdef Py_ssize_t max_scores = <Py_ssize_t>max_inputs * padded(max_outputs) + PADDING
        self.errors = self.floats(max_scores)
        self.window.outputs, self.window.hits = self.outputs, self.hits
        self.window.size, self.window.upcoming = self.size, self.pointers(MAX_UPCOMING)
        self.window.errors, self.window.hit_of_score = self.errors, self.floats(max_scores)
        self.column_of_node = self.ints(layer.num_words)
        self.node_of_column = self.ints(max_outputs)

    # What predicts, and what is predicted

    cdef int choose_senses(self, Vectors vectors, int word) noexcept nogil:
        """Make the word's senses the inputs, and return how many they are."""
        cdef int k, count = vectors.count(word)
        self.inputs[0] = vectors.words + <size_t>word * self.size
        for k in range(count):
            self.inputs[k] = vectors.senses + (vectors.offsets[word] + k) * self.size
        self.num_inputs = max(count, 1)
        return self.num_inputs

    cdef inline void _add(self, float* row, float hits, float trials) noexcept nogil:
        self.outputs[self.num_outputs] = row
        self.hits[self.num_outputs] = hits
        self.trials[self.num_outputs] = trials
        self.num_outputs += 1

    cdef inline float* _node(self, const int* path, int level) noexcept nogil:
        cdef int above, slot = 1
        if level >= self.private_levels:
            return self.layer.nodes + <size_t>(path[level] >> 1) * self.size
        for above in range(level):
            slot = 2 * slot + (path[above] & 1)
        return self.hot_rows[slot]

    cdef void predict_word(self, int word, int first_level) noexcept nogil:
        """Make the outputs one word's target, and its path from a level that it must reach."""
        cdef int level, turn, slot = 1, length = first_level
        cdef const int* path
        cdef float* nodes = self.layer.nodes
        cdef float** outputs = self.outputs - first_level
        cdef float* hits = self.hits - first_level
        cdef float* trials = self.trials - first_level
        if self.layer.hierarchical:
            path = self.layer.paths + self.layer.path_offsets[word]
            length = <int>(self.layer.path_offsets[word + 1] - self.layer.path_offsets[word])
            for level in range(first_level, length):
                turn = path[level]
                outputs[level] = nodes + <size_t>(turn >> 1) * self.size
                hits[level], trials[level] = 1 - (turn & 1), 1
            for level in range(min(length, self.private_levels)):
                if level >= first_level:
                    outputs[level] = self.hot_rows[slot]
                slot = 2 * slot + (path[level] & 1)
        self.num_outputs = length - first_level
        if self.layer.negative:
            self._add(self.layer.targets + <size_t>word * self.size, 1, 1)

    cdef void predict_top(self, int nodes) noexcept nogil:
        """Make the outputs the first so many nodes, in heap order. All must exist."""
        cdef int slot, own = 1 << self.private_levels
        for slot in range(1, nodes + 1):
            node = self.hot_rows[slot] if slot < own else self.layer.hot_nodes[slot]
            self.outputs[slot - 1] = node
        self.num_outputs = nodes

    cdef void predict_words(self, const int* words, int count) noexcept nogil:
        """Those of several words. A node that their paths share is one output."""
        cdef int i, level, length, node, column, columns = 0
        cdef const int* path
        for i in range(count if self.layer.hierarchical else 0):
            path = self.layer.paths + self.layer.path_offsets[words[i]]
            length = <int>(self.layer.path_offsets[words[i] + 1] - (path - self.layer.paths))
            level = 0
            while level < length:
                # An entry counts only if its column points back, so none is ever cleared.
                node = path[level] >> 1
                column = self.column_of_node[node]
                if column >= columns or self.node_of_column[column] != node:
                    break
                self.hits[column] += 1 - (path[level] & 1)
                self.trials[column] += 1
                level += 1
            # Below the first new node of a path, all are new.
            for level in range(level, length):
                node = path[level] >> 1
                self.column_of_node[node], self.node_of_column[columns] = columns, node
                self.outputs[columns] = self._node(path, level)
                self.hits[columns], self.trials[columns] = 1 - (path[level] & 1), 1
                columns += 1
        self.num_outputs = columns
        for i in range(count if self.layer.negative else 0):
            self._add(self.layer.targets + <size_t>words[i] * self.size, 1, 1)

    cdef void seed_noise(self, uint64_t seed) noexcept nogil:
        cdef int i
        self.noise_state, self.noise_drawn = seed, 0
        for i in range(NOISE_LOOKAHEAD if self.layer.negative else 0):
            self.noise_queue[i] = self.layer.draw(&self.noise_state)

    cdef void add_noise(self, int count, float trials) noexcept nogil:
        """Add noise words, which all inputs share. They are drawn early, to be in cache now."""
        cdef int* queued
        cdef int _
        for _ in range(count):
            queued = &self.noise_queue[self.noise_drawn % NOISE_LOOKAHEAD]
            self.noise_drawn += 1
            self._add(self.layer.targets + <size_t>queued[0] * self.size, 0, trials)
            queued[0] = self.layer.draw(&self.noise_state)
            self.fetch_soon(self.layer.targets + <size_t>queued[0] * self.size)

    cdef void add_window_noise(self, int context_words) noexcept nogil:
        cdef int64_t wanted = <int64_t>context_words * self.layer.negative
        cdef int count = <int>min(wanted, max(self.layer.negative, WINDOW_NOISE_WORDS))
        if count:
            self.add_noise(count, <float>wanted / count)

    # Rows lie all over the memory, so they are asked for ahead.

    cdef void fetch_soon(self, float* row) noexcept nogil:
        if self.window.num_upcoming < MAX_UPCOMING:
            self.window.upcoming[self.window.num_upcoming] = row
            self.window.num_upcoming += 1

    cdef void fetch_word_soon(self, int word) noexcept nogil:
        """The outputs that `predict_word` will need."""
        cdef const int64_t* ends = self.layer.path_offsets + word
        cdef int64_t at
        if self.layer.hierarchical:
            for at in range(ends[0] + (self.private_levels or CACHED_LEVELS), ends[1]):
                self.fetch_soon(self.layer.nodes + <size_t>(self.layer.paths[at] >> 1) * self.size)
        if self.layer.negative:
            self.fetch_soon(self.layer.targets + <size_t>word * self.size)

    # The arithmetic

    cdef void skip_gram(
        self, float** inputs, const float* locks, int count, const float* trial_of_score
    ) noexcept nogil:
        """A whole step, for inputs that are words and not senses; see `mpsg_window`."""
        self.window.inputs, self.window.locks = inputs, locks
        self.window.num_inputs, self.window.num_outputs = count, self.num_outputs
        self.window.trial_of_score = trial_of_score
        simd.skip_gram(&self.window)
        self.operations += 6.0 * count * self.num_outputs * self.size

    cdef void score(self, bint wants_likelihood) noexcept nogil:
        """Fill `errors`, and on request each input's `log_likelihood` (equation 4)."""
        while self.window.num_upcoming:
            self.window.num_upcoming -= 1
            prefetch_row(self.window.upcoming[self.window.num_upcoming], self.size)
        self.stride = padded(self.num_outputs)
        simd.dots(
            self.inputs, self.num_inputs, self.outputs, self.num_outputs, self.size,
            self.errors, self.stride,
        )
        self.window.probe += 0 * self.errors[0]
        simd.logistic(
            self.errors, self.num_inputs, self.num_outputs, self.stride, self.hits, self.trials,
            self.log_likelihood if wants_likelihood else NULL,
        )
        self.operations += 2.0 * self.num_inputs * self.num_outputs * self.size

    cdef double e_step(self, const float* priors, float temperature) noexcept nogil:
        """Fill `posterior` (equation 6), and return the mixture's log-likelihood (equation 2)."""
        cdef float best = self.log_likelihood[0], total = 0
        cdef int k
        for k in range(1, self.num_inputs):
            best = max(best, self.log_likelihood[k])
        for k in range(self.num_inputs):
            self.posterior[k] = max(priors[k], <float>1e-30) * expf(
                temperature * (self.log_likelihood[k] - best)
            )
            total += self.posterior[k]
        for k in range(self.num_inputs):
            self.posterior[k] /= total
        return temperature * best + log(total)

    cdef void m_step(self, float alpha, float lock, float min_posterior) noexcept nogil:
        """Ascend Q with the E-step's own errors. Leaves out, and drops, improbable inputs."""
        cdef Py_ssize_t k, kept = 0, stride = self.stride
        for k in range(self.num_inputs):
            if self.posterior[k] < min_posterior:
                continue
            if kept != k:
                self.inputs[kept] = self.inputs[k]
                simd.scale(self.errors + kept * stride, self.errors + k * stride, stride, 1)
            self.rates[kept] = alpha * self.posterior[k] * lock
            simd.scale(self.snapshots[kept], self.inputs[k], self.size, alpha * self.posterior[k])
            kept += 1
        self.num_inputs = kept
        self.ascend()

    cdef void ascend_inputs(self) noexcept nogil:
        """Move each input along its gradient (equation 10) by its entry in `rates`."""
        simd.accumulate(
            self.inputs, self.num_inputs, self.outputs, self.num_outputs, self.size,
            self.errors, self.stride, 1, self.rates,
        )
        self.operations += 2.0 * self.num_inputs * self.num_outputs * self.size

    cdef void ascend(self) noexcept nogil:
        """Move the outputs too (equation 9), by `snapshots`: the old inputs times their rates."""
        self.ascend_inputs()
        simd.accumulate(
            self.outputs, self.num_outputs, self.snapshots, self.num_inputs, self.size,
            self.errors, 1, self.stride, NULL,
        )
        self.operations += 2.0 * self.num_inputs * self.num_outputs * self.size


def alias_table(const double[::1] weights):
    """Walker's table for drawing indices in proportion to `weights` in constant time."""
    cdef Py_ssize_t count = weights.shape[0], small, large
    cdef double[::1] mass = np.asarray(weights) * (count / np.sum(weights))
    table = np.repeat(np.arange(count, dtype=np.uint32), 2).reshape(count, 2)
    cdef uint32_t[:, ::1] entries = table
    smalls = [small for small in range(count) if mass[small] < 1]
    larges = [large for large in range(count) if mass[large] >= 1]
    while smalls and larges:
        small, large = smalls.pop(), larges.pop()
        entries[small, 0], entries[small, 1] = <uint32_t>(mass[small] * 4294967295.0), large
        mass[large] -= 1 - mass[small]
        (smalls if mass[large] < 1 else larges).append(large)
    return table
