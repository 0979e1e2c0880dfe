"""A ranking of words by how clearly they have several meanings."""

from typing import Any

import numpy as np

from mpsg_gensim._base.units import blocks, unit_rows
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim.analysis._inputs import Model, as_it_is_now
from mpsg_gensim.keyedvectors import MultiKeyedVectors, vectors_of

_FAMILIAR_WORDS, _NEIGHBORS = 10_000, 10
_HALF_TRUSTED_USES = 20
_MAJOR_SHARE = 0.2


def ambiguous_words(model: Model, topn: int | None = 20) -> list[tuple[Any, float]]:
    """The words with the most clearly different senses, as `(word, score)`, best first.

    Two senses score by how unlike their neighbours are, less if either has a small share or few
    uses. A word has the score of its best pair, times the length of its vector: words such as
    "therefore" have short vectors, and senses that only follow the topic. Scores compare within
    one model.

    Args:
        model: A model, or its `wv`.
        topn: How many words to return; None for all that have several senses.
    """
    wv = vectors_of(as_it_is_now(model))
    table = wv.sense_table
    if not len(table.priors):
        return []
    owners, counts = table.owners(), word_counts(wv)
    uses = table.priors * counts[owners].clip(1)
    weights = uses / (uses + _HALF_TRUSTED_USES) * (table.priors / _MAJOR_SHARE).clip(0, 1)
    neighborhoods = _neighborhoods(wv)

    scores = []
    for word in np.unique(owners).tolist():
        rows = slice(table.offsets[word], table.offsets[word + 1])
        distances = np.triu(1 - neighborhoods[rows] @ neighborhoods[rows].T, 1)
        best_pair = (distances * np.minimum.outer(weights[rows], weights[rows])).max()
        scores.append((wv.index_to_key[word], float(best_pair * np.linalg.norm(wv.vectors[word]))))
    scores.sort(key=lambda pair: -pair[1])
    return scores[: topn if topn is None else max(topn, 0)]


def _neighborhoods(wv: MultiKeyedVectors) -> np.ndarray:
    """For each sense row, the direction in which its nearest familiar words lie."""
    table = wv.sense_table
    familiar, owners = unit_rows(wv.vectors[:_FAMILIAR_WORDS]), table.owners()
    size = max(min(_NEIGHBORS, len(familiar) - 1), 1)
    centers = np.empty(table.vectors.shape, np.float32)
    for rows in blocks(centers):
        closeness = np.asarray(table.vectors[rows]) @ familiar.T
        listed = np.flatnonzero(owners[rows] < len(familiar))
        closeness[listed, owners[rows][listed]] = -np.inf
        nearest = np.argpartition(closeness, -size, axis=1)[:, -size:]
        centers[rows] = familiar[nearest].mean(axis=1)
    return unit_rows(centers - familiar.mean(axis=0))
