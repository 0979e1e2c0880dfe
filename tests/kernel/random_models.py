"""Random models and texts, in the twin's form and in the kernel's. Nothing here needs gensim."""

import heapq
from dataclasses import dataclass

import numpy as np
import twin

from mpsg_gensim._kernel.loops import (
    SPARE_ROWS,
    Cutter,
    Mixture,
    OutputLayer,
    Passages,
    SenseTrainer,
    Trainer,
    UseEncoder,
    Vectors,
    alias_table,
    feature_count,
)

END, UNKNOWN = -1, -2
OBJECTIVES = {
    "hs": {"hs": True, "negative": 0},
    "negative": {"hs": False, "negative": 5},
    "both": {"hs": True, "negative": 3},
}
NEARNESS = np.arange(1, twin.PASSAGE_REACH + 1, dtype=np.float32) ** -0.5
SIZES = (1, 3, 7, 8, 9, 17, 33, 50, 100, 129, 300)
# The tests' own, so that retuning the defaults changes no test.
SHARPNESS = 12
MIXING = {"power_rounds": 5, "rounds": 6, "start_sharpness": 20, "min_share": 0.02, "max_weight": 4}
CUTTING = {"common": 0.031, "smallness": 0.06, "left_out": 0.2, "min_share": 0.04, "loyalty": 0.1}
NAMING = {"reach": 4, "fewest_uses": 2, "too_rare": 1e-3, "too_common": 0.1, "least_score": 0.3}
STEPS = {
    "steps_per_sense": 100,
    "passes": 3,
    "rate": 0.02,
    "window_temperature": 0.3,
    "min_posterior": 0.01,
}


def zipf_counts(num_words):
    return 100_000 // np.arange(1, num_words + 1, dtype=np.int64)


def huffman_paths(counts):
    paths = [[] for _ in counts]
    heap = sorted((count, [word]) for word, count in enumerate(counts))
    for node in range(len(counts) - 1):
        children = heapq.heappop(heap), heapq.heappop(heap)
        for code, (_, words) in enumerate(children):
            for word in words:
                paths[word].insert(0, (node, code))
        heapq.heappush(heap, (children[0][0] + children[1][0], children[0][1] + children[1][1]))
    return paths


def normal(random, scale, *shape):
    """float64 values that float32 holds exactly, so that twin and kernel start alike."""
    return random.normal(0, scale, shape).astype(np.float32).astype(float)


def random_model(size=10, *, num_words=20, senses=(3, 0, 2, 5, 0), hs=True, negative=0, scale=1):
    """Words take their number of sense rows from `senses` in turn. Scores are about `scale`."""
    random, spread = np.random.default_rng(size), (scale**2 / size) ** 0.25
    counts = np.resize(senses, num_words)
    priors = [prior for count in counts if count for prior in random.dirichlet([3] * count)]
    return twin.Model(
        words=normal(random, spread, num_words, size),
        sense_offsets=np.cumsum([0, *counts], dtype=np.int64),
        senses=normal(random, spread, counts.sum(), size),
        priors=np.array(priors, np.float32).astype(float),
        outputs=normal(random, spread, 2 * num_words, size),
        paths=huffman_paths(zipf_counts(num_words)) if hs else None,
        negative=negative,
    )


def random_space(model, rank):
    random, (num_words, size) = np.random.default_rng(rank), model.words.shape
    mean, axes = normal(random, 0.1, size), normal(random, rank**-0.5, rank, size)
    return twin.PassageSpace(zipf_counts(num_words), mean, axes, 20_000.0)


def random_text(lengths, num_words=20):
    """Sentences in which frequent words often stand twice in a window."""
    random, counts = np.random.default_rng(0), zipf_counts(num_words)
    return [random.choice(num_words, n, p=counts / counts.sum()).tolist() for n in lengths]


def encode(sentences, unknown_share=0.0):
    """The kernel's form of a text, with unknown words strewn in."""
    ids = np.array([word for sentence in sentences for word in (*sentence, END)], np.int32)
    places = np.random.default_rng(0).integers(len(ids) or 1, size=int(unknown_share * len(ids)))
    return np.insert(ids, places, UNKNOWN)


def random_table(random, rows, size):
    """Values, with their spare rows, and scales."""
    values = random.integers(-128, 128, (rows + SPARE_ROWS, size), np.int8)
    return values, random.random(rows, np.float32) / 200


def mixture(width, max_uses=400, max_components=17, **rules):
    return Mixture(width, max_uses, max_components, SHARPNESS, MIXING | rules)


def cutter(width, max_usages=17, **rules):
    return Cutter(width, max_usages, CUTTING | rules)


def find_senses(uses, weights, earlier_means, earlier_masses, fewest, most, distinct):
    """Both kernels in turn: each sense's mean use, its prior, and its posterior for each use."""
    earlier, width = earlier_means.shape
    kernel = mixture(width)
    means, masses, _, _ = kernel.fit(
        uses, weights, earlier_means, earlier_masses, max(fewest - earlier, 1), 12, 16
    )
    groups = cutter(width).cuts(means, masses, earlier, fewest, most, distinct, 16)[-1]
    means, _, counts, posteriors = kernel.pooled(groups)
    return means, counts / counts.sum(), posteriors


def no_earlier_senses(width):
    return np.zeros((0, width), np.float32), np.zeros(0, np.float32)


@dataclass
class Arrays:
    """A float32 copy of a twin's model. A test may replace arrays before it asks for a kernel."""

    model: twin.Model

    def __post_init__(self):
        model, num_words = self.model, len(self.model.words)
        self.words, self.senses, self.priors, self.nodes, self.targets = (
            array.astype(np.float32)
            for array in (model.words, model.senses, model.priors, *np.split(model.outputs, 2))
        )
        self.sense_offsets = model.sense_offsets.copy()
        self.noise_table = alias_table(zipf_counts(num_words) ** 0.75)
        self.locks, self.keep_thresholds = np.ones(num_words, np.float32), None
        self.path_offsets = self.paths = None
        if model.paths:
            self.path_offsets = np.cumsum([0, *map(len, model.paths)], dtype=np.int64)
            turns = [2 * node + code for path in model.paths for node, code in path]
            self.paths = np.array(turns, np.int32)

    @property
    def outputs(self):
        return np.concatenate([self.nodes, self.targets])

    def vectors(self):
        return Vectors(self.words, self.sense_offsets, self.senses, self.priors)

    def layer(self):
        names = "nodes", "path_offsets", "paths", "targets", "noise_table"
        arrays = {name: getattr(self, name) for name in names}
        return OutputLayer(*self.model.words.shape, negative=self.model.negative, **arrays)

    def noise(self, seed, count=20_000):
        return iter(self.layer().noise_words(seed, count) if self.model.negative else ())

    def trainer(self, method="window", **settings):
        defaults = {"window": 3, "shrink_windows": False, "wants_loss": True, "workers": 1}
        arrays = {"locks": self.locks, "keep_thresholds": self.keep_thresholds}
        return Trainer(self.vectors(), self.layer(), method=method, **arrays, **defaults | settings)

    def passages(self, space):
        norms = np.linalg.norm(self.words, axis=1)
        mean, axes = space.mean.astype(np.float32), space.axes.astype(np.float32)
        arrays = self.words, norms, space.counts, mean, axes
        return Passages(*arrays, space.half_weight_count, NEARNESS, 1)

    def passage_view(self, space):
        """A view without variates, in which a use is its passage."""
        classes = np.zeros((0, 0), np.float32)
        projection = np.zeros((0, feature_count(len(space.axes), 0)), np.float32)
        return UseEncoder(
            self.passages(space), classes, projection, space.axes.astype(np.float32), 1
        )

    def sense_trainer(self, **settings):
        defaults = {"window": 5, "shrink_windows": True, "max_senses": 5, "rules": STEPS}
        return SenseTrainer(
            self.layer(), keep_thresholds=self.keep_thresholds, **defaults | settings
        )
