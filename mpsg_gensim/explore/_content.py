"""What the explorer shows, as the JSON that `page.js` reads.

Rows are lists, since names would take more room than the values:

    word       [spelling, count, senses]
    sense      [prior, neighbours] or [prior, neighbours, uses, context words, examples]
    neighbour  its number among all senses of the page, or its key if it is not in the page
    example    [before, word, after]
"""

from itertools import accumulate, chain
from typing import Any

from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._vectors.keys import locate
from mpsg_gensim.analysis import SenseDescription, ambiguous_words, describe_senses
from mpsg_gensim.analysis._inputs import Model
from mpsg_gensim.keyedvectors import MultiKeyedVectors, vectors_of


def page_content(model: Model, corpus_file: Any, topn: int, encoding: str | None) -> dict[str, Any]:
    """The `topn` featured words, most ambiguous first, followed by their neighbours."""
    wv = vectors_of(model)
    if not len(wv):
        raise ValueError("there are no words to explore; train the model first")
    ambiguous = (word for word, _ in ambiguous_words(model, topn))
    featured = list(dict.fromkeys(chain(ambiguous, wv.index_to_key[:topn])))[:topn]
    described = dict(describe_senses(model, featured, corpus_file=corpus_file, encoding=encoding))
    nearby = {
        _word_and_sense(wv, key)[0]
        for senses in described.values()
        for sense in senses
        for key, _ in sense.neighbors
    }
    described |= describe_senses(model, sorted(nearby - set(described), key=wv.get_index))

    starts = accumulate(map(len, described.values()), initial=0)
    first_sense = dict(zip(described, starts, strict=False))

    def neighbour(key: str) -> int | str:
        word, index = _word_and_sense(wv, key)
        return first_sense[word] + index if word in first_sense else key

    def row(sense: SenseDescription) -> list[Any]:
        fields = [round(sense.prior, 3), [neighbour(key) for key, _ in sense.neighbors]]
        if sense.count is None:
            return fields
        return [*fields, sense.count, sense.context_words, [e.parts() for e in sense.examples]]

    counts = word_counts(wv)
    return {
        "vocabulary": len(wv),
        "featured": len(featured),
        "words": [
            [str(word), int(counts[wv.get_index(word)]), [row(sense) for sense in senses]]
            for word, senses in described.items()
        ],
    }


def _word_and_sense(wv: MultiKeyedVectors, key: str) -> tuple[Any, int]:
    word, row = locate(wv, key)
    return wv.index_to_key[word], 0 if row is None else row - int(wv.sense_offsets[word])
