"""Senses that are trained from the start, together with the output layer, as in the paper."""

import numpy as np

from mpsg_gensim._arrays import word_locks
from mpsg_gensim.keyedvectors import MultiKeyedVectors


def add_senses(wv: MultiKeyedVectors, wanted: np.ndarray, random: np.random.Generator) -> None:
    """Give each word that has one sense `wanted[word]` of them, around its vector.

    A locked word gets none, since they could not move apart.
    """
    old = wv._table()
    had = np.diff(old.offsets)
    counts = np.where(had, had, np.where((wanted > 1) & (word_locks(wv) != 0), wanted, 0))
    owners = np.repeat(np.arange(len(wv)), counts)
    vectors = wv.vectors[owners]
    # Senses that start alike stay alike. The noise is as large as gensim's initial vectors, or
    # a tenth of a trained one.
    spread = np.maximum(1 / wv.vector_size, 0.1 * np.abs(vectors).mean(axis=1, keepdims=True))
    vectors += spread * (2 * random.random(vectors.shape, np.float32) - 1)
    priors = 1 / counts[owners]
    kept = had[owners] > 0
    vectors[kept], priors[kept] = old.vectors, old.priors
    wv._set_senses(np.r_[0, np.cumsum(counts)], vectors, priors)


def settle(wv: MultiKeyedVectors) -> None:
    """After training: order each word's senses, and make its vector their mean."""
    table = wv._table()
    counts = np.diff(table.offsets)
    words = np.flatnonzero(counts)
    if not len(words):
        return
    # Threads race on the running means, so a word's priors drift from a sum of 1.
    # After divergence they are NaN, and the model must still report that, and be saved.
    priors = np.where(np.isfinite(table.priors), table.priors, 1)
    totals = np.add.reduceat(priors, table.offsets[words])
    wv._set_senses(table.offsets, table.vectors, priors / np.repeat(totals, counts[words]))
    weighted = wv.sense_vectors * wv.sense_priors[:, np.newaxis]
    unlocked = word_locks(wv)[words] != 0
    wv.vectors[words[unlocked]] = np.add.reduceat(weighted, table.offsets[words])[unlocked]
