"""Between the senses of one word and the flat table of all."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.units import squared_lengths, unit_rows
from mpsg_gensim._vectors.labels import decoded, encoded
from mpsg_gensim._vectors.table import SenseTable


class Senses(NamedTuple):
    """Those of one word, even if it has just one. Each array has a row for each."""

    vectors: np.ndarray
    priors: np.ndarray
    means: np.ndarray  # Of its uses.
    labels: np.ndarray  # Strings; an empty one has yet to be chosen.
    given: np.ndarray  # Whether a person chose that label.

    @classmethod
    def new(
        cls, vectors: np.ndarray, priors: np.ndarray, means: np.ndarray, given: Collection[str] = ()
    ) -> "Senses":
        """Senses with the labels that a person gave, or else without any."""
        labels = np.array([*given] or [""] * len(priors), object)
        return cls(vectors, priors, means, labels, labels.astype(bool))

    @classmethod
    def joined(cls, parts: Iterable["Senses"]) -> "Senses":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def of(cls, table: SenseTable, word: int) -> "Senses":
        """A copy of the word's rows; it has none if it has one sense."""
        rows = np.arange(*table.offsets[word : word + 2])
        lengths = 1 if table.lengths is None else table.lengths[rows, np.newaxis]
        senses = cls.new(table.vectors[rows], table.priors[rows], table.contexts[rows] * lengths)
        if table.labels is not None:
            senses.labels[:] = decoded(table.labels[rows])
        if table.given is not None:
            senses.given[:] = table.given[rows]
        return senses

    def taking(self, rows: Any) -> "Senses":
        return Senses(*(column[rows] for column in self))

    def as_table(self, offsets: np.ndarray) -> SenseTable:
        """The table in which these are the rows. It takes over the arrays."""
        lengths = np.sqrt(squared_lengths(self.means))
        contexts = unit_rows(self.means, out=self.means)
        labels = encoded(self.labels)
        return SenseTable(offsets, self.vectors, self.priors, contexts, lengths, labels, self.given)


def table_of(
    found: Iterable[tuple[int, Senses]], most_senses: np.ndarray, vector_size: int, width: int
) -> SenseTable:
    """Collect senses that come in word order.

    There is room for each word's `most_senses`. What stays untouched costs no memory.
    """
    room, rows, described = int(most_senses.sum()), 0, 0
    counts = np.zeros(len(most_senses) + 1, np.int64)
    word_contexts = np.zeros((len(most_senses), width), np.float16)
    shapes = (room, vector_size), room, (room, width)
    columns = Senses.new(*(np.empty(shape, np.float32) for shape in shapes))
    for word, senses in found:
        if (count := len(senses.priors)) == 1:
            word_contexts[word], described = senses.means[0], word + 1
            continue
        order = np.argsort(-senses.priors, kind="stable")
        for column, values in zip(columns, senses, strict=True):
            column[rows : rows + count] = values[order]
        counts[word + 1], rows = count, rows + count
    table = columns.taking(slice(rows)).as_table(np.cumsum(counts))
    return table._replace(word_contexts=word_contexts[:described])
