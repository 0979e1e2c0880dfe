"""A record for each use that a scan finds."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._results.fields import with_fields
from mpsg_gensim._uses.blocks import spans_of
from mpsg_gensim._uses.scan import Found, Scan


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
