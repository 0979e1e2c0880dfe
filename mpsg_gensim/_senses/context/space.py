"""The space of uses: the saved maps and constants that turn a window of text into a vector."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.checks import check_array, real_number, whole_number
from mpsg_gensim._base.units import blocks, unit_rows
from mpsg_gensim._kernel import loops
from mpsg_gensim._kernel.loops import NEIGHBOUR_COLUMNS, SPARE_ROWS, UseEncoder, feature_count
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim.keyedvectors import MultiKeyedVectors

MAX_RANK = 128
_HALF_WEIGHT_FREQUENCY = 3e-4
# Added to each variance, as a share of their mean, so that mere noise is not blown up.
_RIDGE = 0.1
_POWER_ROUNDS = 4
_WORDS_PER_BLOCK = 512
_NO_CLASSES = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Constants:
    """How a context is read. A model saves them, so that new defaults cannot reach it."""

    # A passage has this many known words on each side, which weigh distance ** -decay.
    reach: int = 25
    decay: float = 0.5
    # Added to a passage's squared length, in units of an average word's, before dividing by it. A
    # passage of a few common words so stays short, and its posterior stays near the prior.
    doubt: float = 1.0
    # The length of the passage in a use, against that of its variates.
    passage_weight: float = 0.7
    # The log-odds that a cosine of 1 with a sense's direction is worth.
    sharpness: float = 30.0
    # Those log-odds take the words of a passage for independent witnesses, and claim far too much.
    # A lead of x is reported as log(1 + damping * x) / damping, or whole if this is 0.
    damping: float = 0.8
    # How far a vector in context moves from the word's vector towards its senses. Senses that were
    # trained without a word vector to start from are noisier.
    passage_pull: float = 0.5
    joint_pull: float = 0.25
    # How far it moves towards the vector that the use predicts, in units of its length.
    context_pull: float = 0.4
    # Negative sampling's noise term is each sense's normaliser, so equation 11 cannot leave it
    # out. A fixed sample of this size stands in for its expectation.
    noise_words: int = 256
    # The choices of senses that `predict_output_word` averages over.
    readings: int = 32

    @classmethod
    def of(cls, model: Word2Vec) -> "Constants":
        """Those of a model, which a file may have damaged."""
        saved = model._constants or {}
        return cls(**{name: real_number(name, x, 0, 10_000) for name, x in saved.items()})


class PassageSpace(NamedTuple):
    """The arguments of `Passages` that are learnt, and saved with the model as a dict."""

    mean: np.ndarray
    axes: np.ndarray
    half_weight_count: float

    @classmethod
    def fit(cls, wv: MultiKeyedVectors) -> "PassageSpace":
        """Whiten the unit word vectors, each weighted as in a passage of the corpus."""
        half_weight_count, weights, shares = passage_weights(word_counts(wv))
        mean = np.sum([shares[rows] @ units for rows, units in _units(wv.vectors)], axis=0)

        def covariance_times(basis: np.ndarray) -> np.ndarray:
            product = -np.outer(mean, mean @ basis)
            for rows, units in _units(wv.vectors):
                product += (units.T * shares[rows]) @ (units @ basis)
            return product

        # Long vectors have their main axes found by iteration, at a cost that is linear in size.
        rank = min(wv.vector_size, MAX_RANK)
        basis = np.eye(wv.vector_size, rank)
        for _ in range(_POWER_ROUNDS if rank < wv.vector_size else 0):
            basis = np.linalg.qr(covariance_times(basis))[0]
        variances, axes = np.linalg.eigh(basis.T @ covariance_times(basis))
        variances = variances.clip(0)
        spread = variances + _RIDGE * variances.mean() + 1e-12
        variances, axes = variances / spread, axes / np.sqrt(spread)
        # Scaled so that an average word of a passage, weighted, has length 1.
        length = np.sqrt(max(variances.sum(), 1e-12)) * (shares @ weights)
        axes = np.ascontiguousarray((basis @ axes).T / length, np.float32)
        return cls(mean.astype(np.float32), axes, half_weight_count)

    def whitened(self, vectors: np.ndarray) -> np.ndarray:
        """Where each word's direction lies among passages."""
        return np.asarray((unit_rows(vectors) - self.mean) @ self.axes.T)


class _ByteRows(NamedTuple):
    """The matrix `values * scales[:, None]`, and after it some rows that the kernel may read."""

    values: np.ndarray
    scales: np.ndarray

    @classmethod
    def zeros(cls, rows: int, size: int) -> "_ByteRows":
        return cls(np.zeros((rows + SPARE_ROWS, size), np.int8), np.zeros(rows, np.float32))

    def put(self, first: int, rows: np.ndarray) -> None:
        """Round these into the rows from `first` on."""
        scales = np.abs(rows).max(axis=1, initial=1e-30) / 127
        places = slice(first, first + len(rows))
        self.values[places], self.scales[places] = np.rint(rows / scales[:, np.newaxis]), scales


class Space(NamedTuple):
    """All that it takes to make a `UseEncoder`."""

    wv: MultiKeyedVectors
    classes: np.ndarray
    passage: PassageSpace
    constants: Constants
    projection: np.ndarray
    prediction: np.ndarray
    fitted_uses: int  # The size of the sample that those two were fitted to.
    # Once `tabled`: what each word adds to a passage, and to the variates from each place.
    tables: tuple[_ByteRows, ...] = ()

    @classmethod
    def of(cls, model: Word2Vec) -> "Space | None":
        """The one that the senses were learnt in, if any. A program may have replaced them."""
        return cls.saved_in(model) if model.wv.sense_contexts.shape[1] else None

    @classmethod
    def of_any(cls, model: Word2Vec) -> "Space":
        """For comparing uses. In a model without a space of its own, a use is its passage alone."""
        return cls.of(model) or cls.of_passages(model.wv, PassageSpace.fit(model.wv))

    @classmethod
    def saved_in(cls, model: Word2Vec) -> "Space | None":
        """That of a model, whether or not its senses are still there."""
        if not model._passage_space:
            return None
        passage, classes = PassageSpace(**model._passage_space), model.wv.sense_table.word_classes
        classes, maps = _NO_CLASSES if classes is None else classes, model._use_space or {}
        # Naming `tables` refuses a file that would bring its own.
        return cls(model.wv, classes, passage, Constants.of(model), **maps, tables=())

    @classmethod
    def of_passages(
        cls, wv: MultiKeyedVectors, passage: PassageSpace, classes: np.ndarray = _NO_CLASSES
    ) -> "Space":
        """One without variates, in which a use is its passage and predicts its own words."""
        projection = np.zeros((0, feature_count(len(passage.axes), classes.shape[1])), np.float32)
        # The prediction is left whitened, which keeps genre from deciding it.
        return cls(wv, classes, passage, Constants(), projection, unit_rows(passage.axes), 0)

    @property
    def width(self) -> int:
        return len(self.passage.axes) + len(self.projection)

    def attributes(self) -> dict[str, Any]:
        """Those that a model keeps it in."""
        maps = {name: getattr(self, name) for name in ("projection", "prediction", "fitted_uses")}
        passage, constants = self.passage._asdict(), vars(self.constants).copy()
        return {"_passage_space": passage, "_use_space": maps, "_constants": constants}

    def encoder(self) -> UseEncoder:
        """A kernel object for one thread."""
        wv, constants = self.wv, self.constants
        wv.fill_norms()
        words = wv.vectors, np.ascontiguousarray(wv.norms, np.float32), word_counts(wv)
        nearness = 1 / (np.arange(1, constants.reach + 1) ** constants.decay).astype(np.float32)
        passages = loops.Passages(*words, *self.passage, nearness, constants.doubt)
        maps = self.classes, self.projection, self.prediction, constants.passage_weight
        if self.tables:
            return loops.TabledEncoder(passages, *maps, *self.tables)
        return UseEncoder(passages, *maps)

    def tabled(self) -> "Space":
        """The same with faster encoders, for all the threads of a long job."""
        wv, classes, places = self.wv, self.classes, len(NEIGHBOUR_COLUMNS)
        rank, variates = len(self.passage.axes), len(self.projection)
        size = rank + classes.shape[1]
        of_profiles = self.projection[:, -places * size :].reshape(variates, places, size)
        by_place = of_profiles.transpose(2, 1, 0).reshape(size, -1)
        wv.fill_norms()
        half = self.passage.half_weight_count
        weights = (half / (half + word_counts(wv)) * (wv.norms > 0)).astype(np.float32)
        of_passage = _ByteRows.zeros(len(wv), rank)
        of_places = _ByteRows.zeros(places * len(wv), variates)
        for rows in blocks(wv.vectors, _WORDS_PER_BLOCK):
            whitened = self.passage.whitened(wv.vectors[rows])
            of_passage.put(rows.start, whitened * weights[rows, np.newaxis])
            if variates:
                effects = unit_rows(whitened) @ by_place[:rank]
                effects[: len(classes[rows])] += classes[rows] @ by_place[rank:]
                of_places.put(places * rows.start, effects.reshape(-1, variates))
        return self._replace(tables=(of_passage, of_places))

    def check(self) -> None:
        """Raise `ValueError` unless it fits its vectors, whose senses may have been dropped."""
        passage, size, contexts = self.passage, self.wv.vector_size, self.wv.sense_contexts
        check_array("the passage mean", passage.mean, np.float32, (size,))
        check_array("the passage axes", passage.axes, np.float32, (len(passage.axes), size))
        real_number("half_weight_count", passage.half_weight_count, 0)
        check_array("the prediction", self.prediction, np.float32, (self.width, size))
        whole_number("fitted_uses", self.fitted_uses, 0)
        if contexts.shape[1]:
            shape = len(self.projection), feature_count(len(passage.axes), self.classes.shape[1])
            check_array("the projection", self.projection, np.float32, shape)
            shape = len(self.wv.sense_priors), self.width
            check_array("sense_contexts, on the axes of uses,", contexts, np.float32, shape)


def passage_weights(counts: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The count at which a word weighs half, each word's weight, and its share of all passages."""
    half_weight_count = _HALF_WEIGHT_FREQUENCY * max(int(counts.sum()), 1)
    weights = half_weight_count / (half_weight_count + counts)
    shares = weights * np.maximum(counts, 1)
    return half_weight_count, weights, shares / shares.sum()


def _units(vectors: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    for rows in blocks(vectors, _WORDS_PER_BLOCK):
        yield rows, unit_rows(vectors[rows].astype(np.float64))
