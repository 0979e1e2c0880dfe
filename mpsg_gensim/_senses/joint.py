"""Senses that are trained from the start, together with the output layer, as in the paper."""

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._base.units import blocks
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.network import word_locks
from mpsg_gensim._vectors.table import SenseTable
from mpsg_gensim.keyedvectors import MultiKeyedVectors


class JointSenses:
    """Every step of every epoch is an E-step and an M-step, which change the rows in place."""

    def __init__(self, model: Word2Vec, seed: int) -> None:
        """Give a draft model the senses that the first epoch starts from."""
        self._wv, self._had_senses = model.wv, np.diff(model.wv.sense_table.offsets) > 0
        model.wv.fill_labels()
        _add_senses(model.wv, Settings.of(model), np.random.default_rng(seed))
        model._passage_space = model._use_space = None

    def end_epoch(self) -> None:
        """Make the senses fit for queries, also after an epoch that was cut short."""
        with np.errstate(invalid="ignore", over="ignore"):
            _settle(wv := self._wv)
        # New senses are still finding their meanings, so the last epoch has the last word.
        if (table := wv.sense_table).labels is not None:
            is_old = np.isin(table.owners(), np.flatnonzero(self._had_senses))
            is_old |= table.of_all_words("word_edited")[table.owners()]
            wv.sense_labels = table.labels * is_old[:, np.newaxis]
        wv.fill_labels()


def _add_senses(wv: MultiKeyedVectors, settings: Settings, random: np.random.Generator) -> None:
    """Give each word that has one sense as many as it may have, around its vector.

    A locked word gets none, since they could not move apart, and nor does an edited one. In the
    authors' way of training, the senses of a word that has not been trained owe nothing to its
    vector, and start as word2vec.c's vectors do.
    """
    as_authors = settings.e_step == "pair" and settings.prior_rate is not None
    old, wanted = wv.sense_table, sense_limits(wv, settings)[:, 1]
    had = np.diff(old.offsets)
    splits = (wanted > 1) & (word_locks(wv) != 0) & ~old.of_all_words("word_edited")
    counts = np.where(had, had, splits * wanted)
    owners = np.repeat(np.arange(len(wv)), counts)
    vectors = wv.vectors[owners]
    for block in blocks(vectors):
        # Senses that start alike stay alike. The noise is as large as gensim's initial vectors,
        # or a tenth of a trained one.
        rows = vectors[block]
        spread = np.maximum(1 / wv.vector_size, 0.1 * np.abs(rows).mean(axis=1, keepdims=True))
        noise = spread * (2 * random.random(rows.shape, np.float32) - 1)
        untrained = np.abs(rows).max(axis=1, keepdims=True) <= 1 / wv.vector_size
        rows[:] = np.where(as_authors & untrained, noise / 2, rows + noise)
    priors = 1 / counts[owners]
    kept = had[owners] > 0
    vectors[kept], priors[kept] = old.vectors, old.priors
    table = SenseTable.converted(np.r_[0, np.cumsum(counts)], vectors, priors)
    for field in ("labels", "given"):
        if (rows := getattr(old, field)) is not None:
            column = np.zeros((len(priors), *rows.shape[1:]), rows.dtype)
            column[kept] = rows
            table = table._replace(**{field: column})
    wv.replace_senses(table._replace(word_edited=old.word_edited))


def _settle(wv: MultiKeyedVectors) -> None:
    """After training: order each word's senses, and make its vector their mean. In place."""
    table, locks = wv.sense_table, word_locks(wv)
    counts = np.diff(table.offsets)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for block in blocks(alike):
            words = alike[block]
            rows = table.offsets[words, np.newaxis] + np.arange(count)
            # Threads race on the running means, so a word's priors drift from a sum of 1.
            # After divergence they are NaN, and the model must still report that, and be saved.
            priors = np.where(np.isfinite(table.priors[rows]), table.priors[rows], 1)
            order = np.argsort(-priors, axis=1, kind="stable")
            priors = np.take_along_axis(priors / priors.sum(axis=1, keepdims=True), order, 1)
            vectors = table.vectors[sources := np.take_along_axis(rows, order, 1)]
            table.vectors[rows], table.priors[rows] = vectors, priors
            for column in (table.labels, table.given):
                if column is not None:
                    column[rows] = column[sources]
            unlocked = locks[words] != 0
            wv.vectors[words[unlocked]] = np.einsum("wk,wkd->wd", priors, vectors)[unlocked]
    wv.norms = None
