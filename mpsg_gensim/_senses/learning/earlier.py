"""What a model knew of senses before a call of `train`, carried over into the new space."""

import copy
from dataclasses import replace

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._senses.context.space import Constants, Space, passage_weights
from mpsg_gensim._senses.learning.fitting import FITTED_USES, fit_space, word_classes
from mpsg_gensim._senses.learning.rows import Senses
from mpsg_gensim._senses.learning.sampling import DIGESTS, Sampler
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim.keyedvectors import MultiKeyedVectors

_COMPARED_USES = 20_000
# A space knows only the subjects of its text. So a new one needs a text that has this much of the
# earlier words, as they weigh in passages, or that is so many times as long as all before it.
_MIN_COVERAGE, _OVERWHELMING = 0.9, 10
_UNKNOWN_TEXT = 1  # The digest of texts that a model has no record of.


class EarlierSenses:
    """Made before the word vectors move. It keeps statistics, and no text.

    Attributes:
        table: The senses as they were. Of another method's, only the edited ones.
        space: The one that they were learnt in.
        uses: How many uses of each word they stand for, beside those of the text in hand.
        texts: The digests of all that they stand for, with the text in hand.
    """

    def __init__(self, model: Word2Vec) -> None:
        wv, space = model.wv, Space.of(model)
        self._counts, self._wv = word_counts(wv), copy.copy(wv)
        self.space = space._replace(wv=self._wv) if space else None
        self.table = wv.sense_table if self.space else wv.sense_table.of_edited_words()
        self._digests = (model._learnt_texts or {}).get("digests")
        if self.space or len(self.table.priors):
            self._wv.vectors, self._wv.norms = wv.vectors.copy(), None

    def space_for(self, wv: MultiKeyedVectors, sampler: Sampler, workers: int) -> Space:
        """Meet a text, and choose the space for it, which `senses` then answers in."""
        self._meet(sampler.seen, sampler.digest(wv.index_to_key))
        if self.space and self._has_better_space(self.space, sampler.seen):
            constants = replace(self.space.constants, damping=Constants.damping)
            space = self.space._replace(wv=wv, constants=constants)
        else:
            classes = self._blend(word_classes(sampler), sampler.seen)
            space = fit_space(wv, classes, sampler, workers)
        self._rotation = self._rotation_into(space, sampler)
        return space

    def senses(self, word: int, vector: np.ndarray) -> Senses | None:
        """The word's, moved along to its new `vector` and into the new space."""
        table, rotation = self.table, self._rotation
        if table.offsets[word] < table.offsets[word + 1]:
            senses = Senses.of(table, word)
            senses.vectors[:] += vector - self._wv.vectors[word]
            if not self.space:
                return senses._replace(means=np.zeros((len(senses.priors), len(rotation)), "f"))
            return senses._replace(means=senses.means @ rotation)
        if table.word_contexts is None or not (mean := table.word_contexts[word : word + 1]).any():
            return None
        return Senses.new(vector[None], np.ones(1, np.float32), mean @ rotation)

    def _meet(self, seen: np.ndarray, digest: int) -> None:
        """Set `uses` and `texts` for a text. One that was read before counts only once."""
        uses, texts = self.table.of_all_words("word_uses"), self._digests
        if texts is None:  # There are only the counts to go by.
            texts = [digest if np.array_equal(seen, self._counts) else _UNKNOWN_TEXT]
        if digest in (*texts, sum(texts) % DIGESTS):
            uses = (uses - seen.astype(np.float32)).clip(0)
        else:
            texts = [*texts, digest]
        self.uses = uses * bool(self.space)
        self.texts = texts if self.uses.any() else [digest]

    def _has_better_space(self, space: Space, seen: np.ndarray) -> bool:
        """Whether a new text is too short or too narrow for a space that serves the old senses."""
        if not (total := self.uses.sum()):
            return False
        is_short = 2 * seen.sum() < (space.fitted_uses or min(total, FITTED_USES))
        is_narrow = passage_weights(self.uses)[2] @ (seen > 0) < _MIN_COVERAGE
        return bool(is_short or (is_narrow and seen.sum() < _OVERWHELMING * total))

    def _blend(self, classes: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """A new text's word classes, with the earlier ones counted in by their uses."""
        earlier, uses = self.table.word_classes, self.uses
        if earlier is None or earlier.shape[1] != classes.shape[1] or not uses.any():
            return classes
        known, uses, seen = classes[: len(earlier)], uses[: len(earlier)], seen[: len(earlier)]
        trust = np.log1p(np.minimum(uses, seen), dtype=np.float32)
        earlier = earlier @ _best_rotation((earlier.T * trust) @ known)
        known[:] = unit_rows(earlier * uses[:, None] + known * seen[:, None].astype(np.float32))
        return classes

    def _rotation_into(self, space: Space, sampler: Sampler) -> np.ndarray:
        """The rotation that takes a use as it was read before to the same use as it is read now."""
        if not self.space or space.projection is self.space.projection:
            return np.eye(space.width, dtype=np.float32)
        before, now = self.space.encoder(), space.encoder()
        samples = (uses.read_windows() for uses in sampler.draw(sampler.thinned(_COMPARED_USES)))
        unturned = np.eye(before.width, now.width) * 1e-30  # It decides if the text has no uses.
        products = sampler.total(sum((before.uses(w).T @ now.uses(w) for w in samples), unturned))
        return sampler.team.broadcast(_best_rotation(products))


def _best_rotation(products: np.ndarray) -> np.ndarray:
    """The best map that keeps lengths (Procrustes); a regression would shrink them every time."""
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return (left @ right).astype(np.float32)
