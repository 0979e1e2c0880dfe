"""What a corpus is, wherever its text comes from: counts, batches, passages and pieces.

Batches depend on the tokens alone, never on how they were stored, so the same text trains the
same model from any source.
"""

import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from gensim.utils import prune_vocab

from mpsg_gensim._corpus.tokenizers import Spans, Tokenizer

logger = logging.getLogger(__name__)

_OPENING = 1 << 16


class Counts(NamedTuple):
    """Each word's count, in order of first appearance, and the size of the corpus."""

    vocab: dict[Any, int]
    words: int
    sentences: int


class Batch(NamedTuple):
    """One job for a worker. Any thread may call `encode`, at any later time."""

    words: int  # Unknown ones included.
    sentences: int  # Its share of `Counts.sentences`.
    # Each token's index or UNKNOWN, and END after each sentence or piece of one that is not empty.
    encode: Callable[[], np.ndarray]


@dataclass(slots=True)
class Passage:
    """A line, paragraph, record or sentence, and where it stands."""

    given: list[Any] | Tokenizer  # Its tokens; or, until they are asked for, what splits `text`.
    text: str | None = None  # Exactly as written, if it was given as text.
    id: Any = None  # That of its document: a record, an item of `sentences` or a plain file.
    start: int = 0  # How many characters of the document come before `text`.
    source: str | None = None  # The name of its file.
    line: int | None = None  # Its first in that file, from 1.
    fields: Mapping[str, Any] = field(default_factory=dict)  # All in a corpus have the same names.
    locate: Callable[[], Spans] | None = None  # What `spans` calls.
    goes_on: bool = False  # Whether it is a part of a paragraph that was cut only for its length.

    @property
    def tokens(self) -> list[Any]:
        if isinstance(self.given, Tokenizer):
            self.given, self.locate = self.given.locate(self.written)
        return self.given

    @property
    def written(self) -> str:
        """The text, or else the tokens with a space between them."""
        return " ".join(map(str, self.tokens)) if self.text is None else self.text

    def spans(self) -> Spans:
        starts = accumulate((len(str(token)) + 1 for token in self.tokens), initial=0)
        return self.locate() if self.locate else [(a, b - 1) for a, b in pairwise(starts)]

    def line_at(self, start: int) -> int | None:
        """The line of the file that holds `written[start]`. A record stays on its first."""
        if self.line is None or self.id != self.source:
            return self.line
        before = self.written[:start]
        return self.line + before.count("\n") + before.count("\r") - before.count("\r\n")

    def opening(self) -> "Passage":
        """Enough of it to judge a text by, which is quick to split however long it is."""
        return replace(self, text=self.text and self.text[:_OPENING])


class Piece(NamedTuple):
    """A part of a corpus that can be read by itself."""

    size: int  # About how many bytes of text it holds.
    source: Any = None  # What the corpus that made the piece reads it from.


class Corpus(ABC):
    """Sentences to read in passes. Each call of a method is one pass."""

    is_divisible = False  # Whether `only` gives just the pieces that it is asked for.
    is_steady = False  # Whether all passes are alike. An iterable or a user's tokenizer may vary.
    inputs: list[str]  # All the files that it reads, which no output may replace.

    def count(
        self, max_vocab_size: int | None = None, trim_rule: Any = None, progress_per: int = 10000
    ) -> Counts:
        """Count the words, pruning rare ones on the way exactly as gensim does."""
        max_size = int(min(max_vocab_size or sys.maxsize, sys.maxsize))
        min_count, next_report = 1, 0
        for counter, at_sentence_end in self.fill_counter(max_size):
            if at_sentence_end and len(counter) > max_size:
                vocab = counter.to_dict()
                prune_vocab(vocab, min_count, trim_rule=trim_rule)
                counter.reset(vocab)
                min_count += 1
            if counter.sentences >= next_report:
                line = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"
                logger.info(line, counter.sentences, counter.words, len(counter))
                next_report = counter.sentences + progress_per
        return Counts(counter.to_dict(), counter.words, counter.sentences)

    @abstractmethod
    def batches(self, key_to_index: dict[Any, int], batch_words: int) -> Iterator[Batch]:
        """Yield batches that end at the first sentence end at or after `batch_words` tokens.

        A sentence is cut after every MAX_SENTENCE_TOKENS tokens, and a cut counts as an end.
        """

    @abstractmethod
    def sentences(self) -> Iterator[list[Any]]:
        """Yield a new list of tokens for each sentence that `count` counts, and each record."""

    @abstractmethod
    def preview(self) -> Iterator[Passage]:
        """Yield a few of the `passages`, or none if reading them might use them up."""

    @abstractmethod
    def passages(self) -> Iterator[Passage]:
        """Yield the text as its author divided it, in order, with ids and offsets."""

    @abstractmethod
    def fill_counter(self, max_size: int) -> Iterator[tuple[Any, bool]]:
        """The step of `count`: yield a `WordTable` or its like as it fills, with "may prune now".

        It comes empty first. Pruning must be allowed at each sentence end over `max_size` words.
        """

    def numbered(self, key_to_index: dict[Any, int], words: int) -> Iterator[tuple[int, Batch]]:
        return enumerate(self.batches(key_to_index, words))

    def pieces(self, wanted: int, least_bytes: int) -> list[Piece]:
        """Cut the corpus into about `wanted` pieces, as far as it can be cut."""
        return [Piece(1)]

    def only(self, pieces: Sequence[Piece]) -> "Corpus":
        """The corpus that some of this one's pieces make up."""
        return self

    def batches_by_piece(
        self, key_to_index: dict[Any, int], batch_words: int
    ) -> Iterator[Iterator[Batch]]:
        """Yield the `batches` of each piece given to `only`, as if it were the whole corpus."""
        yield self.batches(key_to_index, batch_words)
