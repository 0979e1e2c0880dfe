"""What a model knew of senses before a call of `train`, carried over into the new space."""

import copy

import numpy as np

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._senses.learner import Senses
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._senses.passage_space import passage_weights
from mpsg_gensim._senses.sampling import Sampler
from mpsg_gensim._senses.space import FITTED_USES, Space
from mpsg_gensim._senses.state import Reading
from mpsg_gensim._vectors.table import SenseTable
from mpsg_gensim.keyedvectors import MultiKeyedVectors

_COMPARED_USES = 20_000
# A space knows only the subjects of its text. So a new one needs a text that has this much of the
# earlier words, as they weigh in passages, or that is so many times as long as all before it.
_MIN_COVERAGE, _OVERWHELMING = 0.9, 10
# Format version 1 kept only the directions of senses. This is a usual length.
USUAL_LENGTH = 0.4


class Earlier:
    """Made before the word vectors move. It keeps statistics, and no text.

    Attributes:
        table: The senses as they were; none, if they came from another method.
        space: The one that they were learnt in.
    """

    def __init__(self, wv: MultiKeyedVectors, reading: Reading) -> None:
        space = Space.saved_as(reading)
        self.space = space if space and space.fits(wv) else None
        self.table = SenseTable.empty(len(wv), wv.vector_size)
        self._counts = word_counts(wv)
        if self.space:
            self.table, self._wv = wv.sense_table, copy.copy(wv)
            self._wv.vectors, self._wv.norms = wv.vectors.copy(), None

    def uses(self, seen: np.ndarray) -> np.ndarray:
        """How many uses of each word the senses stand for, beside the `seen` ones of a new text.

        That is none if the new text is the vocabulary's whole text, read once more.
        """
        if not self.space or np.array_equal(seen, self._counts):
            return np.zeros(len(seen), np.float32)
        if self.table.word_uses is None:  # Format version 1. The counts may include the new text.
            return np.where(self._counts > seen, self._counts - seen, self._counts)
        return self.table.of_all_words("word_uses")

    def has_better_space(self, seen: np.ndarray) -> bool:
        """Whether a new text is too short or too narrow for a space that serves the old senses."""
        uses = self.uses(seen)
        if not self.space or not (total := uses.sum()):
            return False
        is_short = 2 * seen.sum() < (self.space.fitted_uses or min(total, FITTED_USES))
        is_narrow = passage_weights(uses)[2] @ (seen > 0) < _MIN_COVERAGE
        return bool(is_short or (is_narrow and seen.sum() < _OVERWHELMING * total))

    def blend_classes(self, classes: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """A new text's word classes, with the earlier ones counted in by their uses."""
        earlier, uses = self.table.word_classes, self.uses(seen)
        if earlier is None or earlier.shape[1] != classes.shape[1] or not uses.any():
            return classes
        known, uses, seen = classes[: len(earlier)], uses[: len(earlier)], seen[: len(earlier)]
        trust = np.log1p(np.minimum(uses, seen), dtype=np.float32)
        earlier = earlier @ _rotation((earlier.T * trust) @ known)
        known[:] = unit_rows(earlier * uses[:, None] + known * seen[:, None].astype(np.float32))
        return classes

    def translation(
        self, wv: MultiKeyedVectors, classes: np.ndarray | None, space: Space, sampler: Sampler
    ) -> np.ndarray:
        """The rotation that takes a use as it was read before to the same use as it is read now."""
        if not self.space or space is self.space:
            return np.eye(space.width, dtype=np.float32)
        before, now = self.space.view(self._wv, self.table.word_classes), space.view(wv, classes)
        samples = (uses.read_windows() for uses in sampler.draw(sampler.thinned(_COMPARED_USES)))
        products = sampler.total(before.uses(some).T @ now.uses(some) for some in samples)
        if products is None:
            products = np.eye(before.width, now.width)
        return sampler.team.broadcast(_rotation(products))

    def senses(self, word: int, vector: np.ndarray, translation: np.ndarray) -> Senses | None:
        """The word's, moved along to its new `vector` and into the new space."""
        table = self.table
        if table.offsets[word] < table.offsets[word + 1]:
            rows = np.arange(*table.offsets[word : word + 2])
            lengths = USUAL_LENGTH if table.lengths is None else table.lengths[rows, None]
            vectors = table.vectors[rows] + (vector - self._wv.vectors[word])
            means = table.contexts[rows] * lengths
            return Senses(vectors, table.priors[rows], means @ translation, rows)
        if table.word_contexts is None or not (mean := table.word_contexts[word : word + 1]).any():
            return None
        return Senses(vector[None], np.ones(1, np.float32), mean @ translation, np.array([-1]))


def _rotation(products: np.ndarray) -> np.ndarray:
    """The best map that keeps lengths (Procrustes); a regression would shrink them every time."""
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return (left @ right).astype(np.float32)
