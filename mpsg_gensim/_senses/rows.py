"""From the senses of each word to the flat table of all."""

from collections.abc import Iterable

import numpy as np

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._senses.learner import Senses
from mpsg_gensim._vectors.table import SenseTable


def table_of(
    found: Iterable[tuple[int, Senses]],
    most_senses: np.ndarray,
    vector_size: int,
    width: int,
    earlier: SenseTable,
) -> SenseTable:
    """Collect senses that come in word order, with what people have said of the earlier ones.

    There is room for each word's `most_senses`. What stays untouched costs no memory.
    """
    room, rows, described = int(most_senses.sum()), 0, 0
    counts = np.zeros(len(most_senses) + 1, np.int64)
    word_contexts = np.zeros((len(most_senses), width), np.float16)
    columns = Senses(
        np.empty((room, vector_size), np.float32),
        np.empty(room, np.float32),
        np.empty((room, width), np.float32),
        np.empty(room, np.int64),
    )
    for word, senses in found:
        if (count := len(senses.priors)) == 1:
            word_contexts[word], described = senses.means[0], word + 1
            continue
        order = np.argsort(-senses.priors, kind="stable")
        for column, values in zip(columns, senses, strict=True):
            column[rows : rows + count] = values[order]
        counts[word + 1], rows = count, rows + count

    vectors, priors, means, sources = (column[:rows] for column in columns)
    lengths = np.sqrt(np.einsum("ij,ij->i", means, means))
    labels = earlier.labels
    return SenseTable(
        np.cumsum(counts),
        vectors,
        priors,
        unit_rows(means, out=means),
        lengths,
        None if labels is None else np.insert(labels, len(labels), 0, axis=0)[sources],
        word_contexts=word_contexts[:described],
        word_edited=earlier.word_edited,
    )
