"""Nearest senses by cosine, straight from the stored arrays.

A word with one meaning has no sense row, so the candidates are the word rows followed by the
sense rows, with the words that have senses masked. No matrix of all senses is built, which lets
processes go on sharing one mapped model.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mpsg_gensim._vectors.store import SenseStore


class SenseNorms(NamedTuple):
    """What searches keep, while `source` is the words' `norms`. Users' pickles may name it."""

    source: np.ndarray
    word_scales: np.ndarray
    sense_scales: np.ndarray
    owners: np.ndarray


class SenseSearch:
    """A search among the senses of all words, or of the first so many."""

    def __init__(self, wv: SenseStore, restrict_vocab: int | None) -> None:
        wv.fill_norms()
        table = wv.sense_table
        # Tied to the words' norms, so that gensim's ways of refreshing those refresh ours too.
        if wv._sense_norms is None or wv._sense_norms.source is not wv.norms:
            norms = wv.norms, np.linalg.norm(table.vectors, axis=1)  # A zero row's cosines are 0.
            scales = (np.divide(1, n, out=np.zeros(len(n), "f"), where=n > 0) for n in norms)
            wv._sense_norms = SenseNorms._make((wv.norms, *scales, table.owners()))
        self._norms = wv._sense_norms
        self._words = wv.vectors[: restrict_vocab or None]
        self.offsets = table.offsets[: len(self._words) + 1]
        self._senses = table.vectors[: self.offsets[-1]]
        self.num_candidates = len(self._words) + len(self._senses)

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        """For each unit-length query, a row with the cosine of every candidate."""
        norms, num_words = self._norms, len(self._words)
        scores = np.empty((len(queries), self.num_candidates), np.float32)
        for out, vectors, scales in (
            (scores[:, :num_words], self._words, norms.word_scales),
            (scores[:, num_words:], self._senses, norms.sense_scales),
        ):
            np.matmul(queries, vectors.T, out=out)
            out *= scales[: len(vectors)]
        scores[:, norms.owners[: len(self._senses)]] = -np.inf
        return scores

    def best(
        self, scores: np.ndarray, topn: int, without_words: Collection[int]
    ) -> list[tuple[int, int, float]]:
        """The word, sense index and cosine of the best in one row of `cosines`, which it edits."""
        num_words, offsets = len(self._words), self.offsets
        for word in without_words:
            if word < num_words:
                scores[word] = -np.inf
                scores[num_words + offsets[word] : num_words + offsets[word + 1]] = -np.inf
        return [(*self._identify(at), float(scores[at])) for at in _largest(scores, topn).tolist()]

    def _identify(self, candidate: int) -> tuple[int, int]:
        if (row := candidate - len(self._words)) < 0:
            return candidate, 0
        word = int(self._norms.owners[row])
        return word, row - int(self.offsets[word])


def _largest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest scores, best first, leaving out the masked and NaN."""
    # The count-th best of a sample is a floor for the count-th best of all; few scores pass it.
    sample = scores[:: max(len(scores) // (64 * count), 1)]
    sample = sample[sample > -np.inf]
    floor = np.partition(sample, -count)[-count] if len(sample) >= count else -2.0
    passing = np.flatnonzero(scores >= floor)
    return passing[np.argsort(-scores[passing], kind="stable")[:count]]
