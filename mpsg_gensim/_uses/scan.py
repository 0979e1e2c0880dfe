"""The one pass from a text to the uses of some words, with their senses."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.base import Corpus
from mpsg_gensim._sense import Sense, sense_key
from mpsg_gensim._senses.context.reader import ContextReader
from mpsg_gensim._uses.blocks import Block, read_blocks
from mpsg_gensim.keyedvectors import selected_senses


class Found(NamedTuple):
    """Up to a few thousand uses in one block, in the order of the text, as columns."""

    block: Block
    positions: np.ndarray
    senses: np.ndarray  # Each one's likeliest, by the number that `Scan.number` gives it.
    probabilities: np.ndarray


class Scan:
    """Iterating reads the corpus, and yields what is `Found`.

    Args:
        reader: That of the model.
        words: A word or many, or None for all that have several senses. A sense stands for just
            the uses that have it.
        corpus: The text.

    Attributes:
        inputs: The files that it reads.
        named: By word, the senses that `words` names.
        senses: The same in one list.
        owners: For each number of a sense, the index of its word.
        counts: For each number of a sense, the uses that have been found so far.
    """

    def __init__(self, reader: ContextReader, words: Any, corpus: Corpus) -> None:
        self.reader, self.wv, self._corpus = reader, reader.network.wv, corpus
        self.inputs = corpus.inputs
        sizes = np.diff(self.wv.sense_table.offsets).clip(1)
        self._firsts, self.owners = np.r_[0, sizes.cumsum()], np.arange(len(sizes)).repeat(sizes)
        self.counts = np.zeros(len(self.owners), np.int64)
        self._is_wanted = (sizes[self.owners] > 1) & (words is None)
        self.named = selected_senses(self.wv, () if words is None else words)
        self.senses = [sense for senses in self.named.values() for sense in senses]
        self._is_wanted[list(map(self.number, self.senses))] = True
        self._is_sought = np.zeros(len(sizes) + 2, bool)  # The last two are END and UNKNOWN.
        self._is_sought[self.owners[self._is_wanted]] = True

    def __iter__(self) -> Iterator[Found]:
        return (found for block in self.blocks() for found in self.find(block))

    def blocks(self) -> Iterator[Block]:
        """All of the text, for a caller that needs more than the uses, and will `find` them."""
        return read_blocks(self._corpus.passages(), self.wv.key_to_index)

    def find(self, block: Block) -> Iterator[Found]:
        sought = np.flatnonzero(self._is_sought.take(block.ids))
        for positions, indices, probabilities in self.reader.likeliest(block.ids, sought):
            senses = self._firsts[block.ids[positions]] + indices
            if (kept := self._is_wanted[senses]).any():
                np.add.at(self.counts, senses[kept], 1)
                yield Found(block, positions[kept], senses[kept], probabilities[kept])

    def read(self, block: Block, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `senses` and `probabilities` of some known words, whether or not they are sought."""
        runs = self.reader.likeliest(block.ids, positions)
        _, indices, probabilities = map(np.concatenate, zip(*runs, strict=True))
        return self._firsts[block.ids[positions]] + indices, probabilities

    def names(self, number: int) -> tuple[Any, str, str]:
        """A sense's word, key and label."""
        word = self.wv.index_to_key[owner := self.owners[number]]
        index = number - self._firsts[owner]
        return word, sense_key(word, index), self.wv.labels_of(owner)[index]

    def number(self, sense: Sense) -> int:
        """All senses are numbered in the order of the vocabulary."""
        return self.numbers(sense.word)[sense.index]

    def numbers(self, word: Any) -> range:
        """Those of a word's senses."""
        index = self.wv.key_to_index[word]
        return range(*self._firsts[index : index + 2])
