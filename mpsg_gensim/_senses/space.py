"""The space of uses: the saved maps from a window of text to a vector; see `_kernel/view.pyx`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from mpsg_gensim._base.checks import check_array, whole_number
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._base.workers import Workers
from mpsg_gensim._kernel.view import NEIGHBOUR_COLUMNS, View, feature_count
from mpsg_gensim._senses.constants import CURRENT, Constants
from mpsg_gensim._senses.moments import moments
from mpsg_gensim._senses.passage_space import MAX_RANK, PassageSpace, whitening
from mpsg_gensim._senses.sampling import Sampler
from mpsg_gensim._senses.spool import Uses
from mpsg_gensim._senses.state import Reading
from mpsg_gensim.keyedvectors import MultiKeyedVectors

MAX_AXES = 64
FITTED_USES = 150_000
# Added to the variances of the features and of their targets, as shares of their means.
_FEATURE_RIDGE, _TARGET_RIDGE = 0.02, 0.1
# Fitting takes a second or two whatever the text. More of either would buy little with much memory.
_USES_PER_PRODUCT, _FITTING_THREADS = 6000, 2
_BYTES_PER_FITTING_THREAD = 25_000_000
_TABLED_WORDS = 8192
_NO_CLASSES = np.zeros((0, 0), np.float32)


class Space(NamedTuple):
    """All that it takes to make a `View`, but for the words' vectors and classes.

    Attributes:
        projection, prediction: As for `View`.
        fitted_uses: The size of the sample that they were fitted to.
    """

    passage: PassageSpace
    projection: np.ndarray
    prediction: np.ndarray
    fitted_uses: int
    constants: Constants

    @classmethod
    def saved_as(cls, reading: Reading) -> "Space | None":
        """That of a model, if it has one."""
        if not reading["passage_space"]:
            return None
        passage = PassageSpace(**reading["passage_space"])
        # In format version 1, a use is its passage.
        maps = reading["use_space"] or _without_variates(passage, 0)
        return cls(passage, constants=Constants.saved_as(reading["constants"]), **maps)

    @classmethod
    def of_passages(cls, wv: MultiKeyedVectors) -> "Space":
        """One that needs no text, in which a use is its passage."""
        passage = PassageSpace.fit(wv)
        return cls(passage, constants=CURRENT, **_without_variates(passage, 0))

    @classmethod
    def fit(
        cls, wv: MultiKeyedVectors, classes: np.ndarray, sampler: Sampler, workers: int
    ) -> "Space":
        """Find the features that best predict the word between them, by canonical correlation."""
        passage = sampler.team.broadcast(PassageSpace.fit(wv))
        plain = cls(passage, constants=CURRENT, **_without_variates(passage, classes.shape[1]))
        features = plain.projection.shape[1]

        def add_up(view: View, uses: Uses) -> np.ndarray:
            return moments(view, wv.vectors, uses.read_windows())

        workers = min(workers, _FITTING_THREADS)
        with Workers(workers, partial(plain.view, wv, classes), backlog=1) as threads:
            jobs = sampler.draw(sampler.thinned(FITTED_USES), _USES_PER_PRODUCT)
            sums = sampler.total(threads.map(add_up, jobs))
        if sums is None or not sums[0, 0]:
            return plain
        projection, prediction = _maps(sums, features)
        passage, projection, prediction = sampler.team.broadcast(
            _aligned(passage, projection, prediction, classes.shape[1])
        )
        prediction = np.pad(prediction, ((len(passage.axes), 0), (0, 0)))
        return cls(passage, projection, prediction, int(sums[0, 0]), CURRENT)

    @property
    def width(self) -> int:
        """The dimensions of a use."""
        return len(self.passage.axes) + len(self.projection)

    def reading(self) -> Reading:
        """The reverse of `saved_as`."""
        maps = {name: getattr(self, name) for name in ("projection", "prediction", "fitted_uses")}
        constants = vars(self.constants).copy()
        return {"passage_space": self.passage._asdict(), "use_space": maps, "constants": constants}

    def view(self, wv: MultiKeyedVectors, classes: np.ndarray | None) -> View:
        """A kernel object for one thread."""
        if classes is None:
            classes = _NO_CLASSES
        passages = self.passage.passages(wv, self.constants)
        weight = self.constants.passage_weight
        return View(passages, classes, self.projection, self.prediction, weight)

    def view_maker(self, wv: MultiKeyedVectors, classes: np.ndarray | None) -> Callable[[], View]:
        """Makes a `view` for each thread of a long job. They share tables that make them faster."""
        first = self.view(wv, classes)
        first.passages.use_table(words := first.passages.word_table())
        shape = len(self.projection), len(NEIGHBOUR_COLUMNS), first.profile_size
        by_place = self.projection[:, -shape[1] * shape[2] :].reshape(shape).swapaxes(0, 1)
        tabled = np.arange(min(len(words), _TABLED_WORDS) if shape[0] else 0, dtype=np.int32)
        effects = first.profiles(tabled) @ by_place.reshape(-1, shape[2]).T

        def view() -> View:
            made = self.view(wv, classes)
            made.passages.use_table(words)
            made.use_effects(effects)
            return made

        return view

    def check(self, wv: MultiKeyedVectors) -> None:
        """Raise `ValueError` unless it fits these vectors, whose senses may have been dropped."""
        table = wv.sense_table
        self.passage.check(wv.vector_size)
        check_array("the prediction", self.prediction, np.float32, (self.width, wv.vector_size))
        whole_number("fitted_uses", self.fitted_uses, 0)
        if self.fits(wv):
            class_size = 0 if table.word_classes is None else table.word_classes.shape[1]
            shape = len(self.projection), feature_count(len(self.passage.axes), class_size)
            check_array("the projection", self.projection, np.float32, shape)
            check_array(
                "sense_contexts, on the axes of uses,",
                table.contexts,
                np.float32,
                (len(table.priors), self.width),
            )

    def fits(self, wv: MultiKeyedVectors) -> bool:
        """Whether the vectors were learnt with a space. A program may have replaced them."""
        return bool(wv.sense_contexts.shape[1])


def space_bytes(settings: Settings, vocab_size: int) -> int:
    """The memory of fitting, which the allocator keeps, and that of a `view_maker`'s tables."""
    fitting = min(settings.workers, _FITTING_THREADS) * _BYTES_PER_FITTING_THREAD
    words = vocab_size * min(settings.vector_size, MAX_RANK)
    effects = min(vocab_size, _TABLED_WORDS) * len(NEIGHBOUR_COLUMNS) * MAX_AXES
    return fitting + (words + effects) * np.dtype(np.float32).itemsize


def _without_variates(passage: PassageSpace, class_size: int) -> dict:
    """The maps with which a passage predicts its own words."""
    return {
        "projection": np.zeros((0, feature_count(len(passage.axes), class_size)), np.float32),
        # Left whitened, which keeps genre from deciding the prediction.
        "prediction": unit_rows(passage.axes),
        "fitted_uses": 0,
    }


def _maps(sums: np.ndarray, num_features: int) -> tuple[np.ndarray, np.ndarray]:
    """The projection to variates, and the prediction of a unit vector from those."""
    means = sums[0] / sums[0, 0]
    covariance = sums / sums[0, 0] - np.outer(means[: len(sums)], means)
    features, profile = slice(1, num_features), slice(num_features, len(sums))
    white_features = whitening(covariance[features, features], _FEATURE_RIDGE)[1]
    white_profile = whitening(covariance[profile, profile], _TARGET_RIDGE)[1]
    together = white_features.T @ covariance[features, profile] @ white_profile
    axes, correlations, _ = np.linalg.svd(together, full_matrices=False)
    axes, correlations = (white_features @ axes[:, :MAX_AXES]).T, correlations[:MAX_AXES, None]
    # An axis counts as far as it predicts. The first feature, always 1, centres the others.
    projection = np.c_[-axes @ means[features], axes] * correlations
    prediction = axes @ covariance[features, len(sums) :] / correlations.clip(1e-6)
    return projection, prediction


def _aligned(
    passage: PassageSpace, projection: np.ndarray, prediction: np.ndarray, class_size: int
) -> tuple[PassageSpace, np.ndarray, np.ndarray]:
    """The same maps, turned so that each axis of the passage adds to just one variate.

    That changes no cosine, and saves a matrix product for every use.
    """
    rank, places = len(passage.axes), len(NEIGHBOUR_COLUMNS)
    flags = projection.shape[1] - rank - places * (rank + class_size)
    of_passage = slice(flags, flags + rank)
    variates, _, axes = np.linalg.svd(projection[:, of_passage])
    of_features = block_diag(np.eye(flags), axes, *[axes, np.eye(class_size)] * places)
    projection = variates.T @ projection @ of_features.T
    projection[:, of_passage] *= np.eye(len(projection), rank)
    axes, projection, prediction = (
        np.ascontiguousarray(each, np.float32)
        for each in (axes @ passage.axes, projection, variates.T @ prediction)
    )
    return passage._replace(axes=axes), projection, prediction
