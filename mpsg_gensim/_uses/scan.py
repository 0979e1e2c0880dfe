"""The one pass from a text to the uses of some words, with their senses and places."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.base import Corpus, Passage
from mpsg_gensim._results.results import with_fields
from mpsg_gensim._sense import Sense, sense_key
from mpsg_gensim._senses.context.reader import ContextReader
from mpsg_gensim._uses.blocks import Block, read_blocks, spans_of
from mpsg_gensim.keyedvectors import selected_senses


class Found(NamedTuple):
    """Up to a few thousand uses in one block, in the order of the text, as columns."""

    block: Block
    positions: np.ndarray
    senses: np.ndarray  # Each one's likeliest, by the number that `Scan.number` gives it.
    probabilities: np.ndarray


class Scan:
    """Iterating reads the corpus, and yields what is `Found`.

    `words` is one or many, or None for all that have several senses. A sense stands for just the
    uses that have it. `named` has by word the senses that they name, and `senses` all in one list.
    """

    def __init__(self, reader: ContextReader, words: Any, corpus: Corpus) -> None:
        self.reader, self.wv, self._corpus = reader, reader.network.wv, corpus
        self.inputs = corpus.inputs
        sizes = np.diff(self.wv.sense_table.offsets).clip(1)
        self._firsts = np.r_[0, sizes.cumsum()]
        self.owners = np.arange(len(sizes)).repeat(sizes)  # By a sense's number, its word's index.
        self.counts = np.zeros(len(self.owners), np.int64)  # By the same, the uses found so far.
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
        index = self.wv.key_to_index[word]
        return range(*self._firsts[index : index + 2])


class Annotation(NamedTuple):
    """One use of a word. The fields of its document follow these, as further attributes.

    Attributes:
        id: Its document: the id field or row number of a record, or the path of a plain file.
        start: How many characters of the document's original text come before it.
        end: Where it ends, so that `document[start:end]` is `text`.
        text: The use as it is written, such as `Bank`.
        word: The model's word for it, such as `bank`.
        sense: The key of its most probable sense, such as `bank#1`.
        label: That sense's label.
        probability: That sense's probability here.
    """

    id: Any
    start: int
    end: int
    text: str
    word: Any
    sense: str
    label: str
    probability: float


def annotations(scan: Scan) -> Iterator[Annotation]:
    """Read the text as its records are asked for."""
    names, new = cache(scan.names), tuple.__new__  # Twice as quick as the constructor.
    for passage, spans, tokens, readings in located(scan):
        text, id, at = passage.written, passage.id, passage.start
        kind, fields = with_fields(Annotation, tuple(passage.fields)), passage.fields.values()
        for (a, b), (sense, p) in zip(spans[tokens].tolist(), readings, strict=False):
            yield new(kind, (id, at + a, at + b, text[a:b], *names(sense), p, *fields))


def located(
    scan: Iterable[Found],
) -> Iterator[tuple[Passage, np.ndarray, np.ndarray, Iterator[tuple[Any, float]]]]:
    """Each passage with uses, its tokens' spans, and which tokens the uses are.

    The caller takes a sense and its probability from the last item for each of those.
    """
    passage = None
    for block, positions, senses, probabilities in scan:
        numbers = block.numbers(positions)
        readings = zip(senses.tolist(), probabilities.tolist(), strict=True)
        held, firsts = np.unique(numbers, return_index=True)
        by_passage = np.split(positions - block.starts[numbers], firsts[1:])
        for number, tokens in zip(held.tolist(), by_passage, strict=True):
            if passage is not block.passages[number]:  # A long one has many runs of uses.
                spans = spans_of(passage := block.passages[number])
            yield passage, spans, tokens, readings
