"""Which sense of one model each sense of another is, by the uses that they share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._results.results import Results
from mpsg_gensim._sense import Sense
from mpsg_gensim._uses.blocks import Block
from mpsg_gensim.analysis._inputs import as_it_is_now, scan_whole_words
from mpsg_gensim.keyedvectors import vectors_of
from mpsg_gensim.model import MultiPrototypeWord2Vec, scan_of

# Added to the uses of two senses, so that a few in common prove little.
_DOUBT = 2
_LEAST_CONFIDENCE = 0.5
_UNSPLIT = -1


@dataclass(frozen=True)
class SenseMatch:
    """What a sense of the new model was in the old one.

    Attributes:
        new: The new model's sense.
        old: The old model's, or None if none has a confidence over 0.5.
        confidence: From 0 to 1, how far the two have the same uses: Dice's coefficient, a little
            less if they have few. Without `old`, that of the likest sense left over.
        uses: How often the text has the new sense.
    """

    new: Sense
    old: Sense | None
    confidence: float
    uses: int

    def __str__(self) -> str:
        old = self.old.labelled_key if self.old else "nothing"
        figures = f"confidence {self.confidence:.2f}  uses {self.uses:,}"
        return printable(f"{self.new.labelled_key}  was {old}  {figures}")


def align_senses(
    old_model: MultiPrototypeWord2Vec,
    new_model: MultiPrototypeWord2Vec,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    words: Any = None,
    encoding: str | None = None,
) -> Results[SenseMatch]:
    """Match the senses of a model that was trained from scratch with those of an older one.

    Both tag the text, in one pass, so their vectors need have nothing in common. No old sense is
    matched twice. The matches are in the order of `new_model.wv.senses`.

    Args:
        old_model: The model whose senses are known.
        new_model: The model whose senses are in question. Its tokenizer splits the text.
        words: The words or new senses to match. By default, all words that have several senses in
            either model.
    """
    old, new = as_it_is_now(old_model), as_it_is_now(new_model)
    earlier = scan_of(old, None, ())
    if words is None:
        both = vectors_of(old), vectors_of(new)
        split = {wv.index_to_key[at] for wv in both for at in wv.sense_table.owners()}
        words = [word for word in new.wv.index_to_key if word in split]
    senses, scan = scan_whole_words(new, words, sentences, corpus_file, encoding)
    shared: Counter[tuple[int, int]] = Counter()  # By the new sense's number and the old one's.
    for block in scan.blocks():
        ids = earlier.reader.encode((p.tokens for p in block.passages), len(earlier.wv))
        before = np.full(len(ids), _UNSPLIT)
        for found in earlier.find(Block(block.passages, ids)):
            before[found.positions] = found.senses
        for found in scan.find(block):
            shared.update(zip(found.senses.tolist(), before[found.positions].tolist(), strict=True))

    by_word = {}
    for word, own in scan.named.items():
        then = old.wv.senses(word) if word in old.wv.key_to_index else [None]
        columns = earlier.numbers(word) if len(then) > 1 else [_UNSPLIT]
        table = np.array([[shared[one, other] for other in columns] for one in scan.numbers(word)])
        by_word[word] = list(_matches(own, then, table))
    return Results((by_word[sense.word][sense.index] for sense in senses), SenseMatch, scan.inputs)


def _matches(new: list[Sense], old: list[Any], table: np.ndarray) -> Iterator[SenseMatch]:
    uses = table.sum(axis=1)
    overlap = 2 * table / (uses[:, np.newaxis] + table.sum(axis=0) + _DOUBT) * (old != [None])
    partners = dict(zip(*linear_sum_assignment(overlap, maximize=True), strict=True))
    for index, sense in enumerate(new):
        confidence = float(overlap[index, partners[index]]) if index in partners else 0.0
        partner = old[partners[index]] if confidence > _LEAST_CONFIDENCE else None
        yield SenseMatch(sense, partner, confidence, int(uses[index]))
