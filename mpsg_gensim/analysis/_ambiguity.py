"""A ranking of words by how clearly they have several meanings."""

from typing import Any

import numpy as np

from mpsg_gensim._arrays import word_counts
from mpsg_gensim.analysis._inputs import Model, vectors_of

_HALF_TRUSTED_USES = 50


def ambiguous_words(model: Model, topn: int | None = 20) -> list[tuple[Any, float]]:
    """The words with the most clearly different senses, as `(word, score)`, best first.

    Args:
        model: A model, or its `wv`.
        topn: How many words to return; None for all that have several senses.
    """
    wv = vectors_of(model)
    counts, scores = word_counts(wv), []
    for index in np.flatnonzero(np.diff(wv._table().offsets)).tolist():
        rows = wv._sense_rows(index)
        vectors, uses = wv.sense_vectors[rows], wv.sense_priors[rows] * max(counts[index], 1)
        distances = np.linalg.norm(vectors[:, np.newaxis] - vectors, axis=2)
        trust = uses / (uses + _HALF_TRUSTED_USES)
        score = (distances * np.minimum.outer(trust, trust)).max()
        scores.append((wv.index_to_key[index], float(score)))
    return sorted(scores, key=lambda pair: -pair[1])[: topn if topn is None else max(topn, 0)]
