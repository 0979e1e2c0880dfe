"""A person's corrections to one word. Each changes all or nothing, and returns its senses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._corpus.records import as_typed
from mpsg_gensim._sense import Sense, sense_key
from mpsg_gensim._senses.learning.rows import Senses
from mpsg_gensim._senses.state import METHOD_STATE
from mpsg_gensim._vectors.keys import locate
from mpsg_gensim._vectors.labels import check_label, encoded, with_labels
from mpsg_gensim.keyedvectors import MultiKeyedVectors


def give(wv: MultiKeyedVectors, word: int, senses: Senses) -> list[Sense]:
    """Replace the word's senses by these, which training will keep."""
    own = senses.as_table(np.array([0, len(senses.priors)])).most_probable_first()
    wv.replace_senses(with_labels(wv.sense_table.edited(word, own), wv))
    return wv.senses(wv.index_to_key[word])


def rename(wv: MultiKeyedVectors, sense: Any, label: str) -> list[Sense]:
    word, index = _one_of_several(wv, sense)
    check_new_label(wv, word, label)
    senses = senses_of(wv, word)
    for other, taken in enumerate(senses.labels):
        if other != index and as_typed(taken) == as_typed(label):
            owner = sense_key(wv.index_to_key[word], other)
            raise ValueError(
                f"the label {taken!r} is in use by {owner}; rename that, or merge the two"
            )
    senses.labels[index], senses.given[index] = label, True
    own = wv.sense_table.for_words(np.array([word]))
    own = own._replace(labels=encoded(senses.labels), given=senses.given)
    wv.replace_senses(wv.sense_table.edited(word, own))
    return wv.senses(wv.index_to_key[word])


def merge(wv: MultiKeyedVectors, keys: Sequence[Any]) -> list[Sense]:
    """Make these senses one, with the label of the first."""
    places = list(dict.fromkeys(_one_of_several(wv, key) for key in keys))
    if len(places) < 2:
        raise ValueError("merging takes two or more different senses, such as 'bank#0', 'bank#2'")
    if len(words := dict.fromkeys(word for word, _ in places)) > 1:
        spellings = " and ".join(repr(wv.index_to_key[word]) for word in words)
        raise ValueError(f"only senses of one word can be merged, and these are of {spellings}")
    (word, first), merged = places[0], [index for _, index in places]
    senses = senses_of(wv, word)
    weights = senses.priors[merged] + np.float32(1e-20)
    for column in (senses.vectors, senses.means):
        column[first] = (weights / weights.sum()) @ column[merged]
    senses.priors[first] = weights.sum()
    return give(wv, word, senses.taking(np.delete(np.arange(len(senses.priors)), merged[1:])))


def pass_on_edits(source: Word2Vec, model: Word2Vec) -> None:
    """Give a copy without senses those that a person chose, as senses that stand for no text."""
    source.wv.fill_labels()
    if (table := source.wv.sense_table).word_edited is not None:
        model.wv.replace_senses(table.of_edited_words()._replace(word_uses=np.zeros(0, np.float32)))
        vars(model).update({name: getattr(source, name) for name in METHOD_STATE})


def check_unedited(wv: MultiKeyedVectors) -> None:
    """Refuse to start afresh where that would drop a person's work."""
    if len(edited := np.flatnonzero(wv.sense_table.of_all_words("word_edited"))):
        raise ValueError(
            f"starting afresh would drop the edited senses of {len(edited)} word(s), such as "
            f"{wv.index_to_key[edited[0]]!r}; pass update=True to build_vocab, or make a new model"
        )


def senses_of(wv: MultiKeyedVectors, word: int) -> Senses:
    """A copy of the word's rows, with their labels."""
    wv.fill_labels()
    return Senses.of(wv.sense_table, word)


def _one_of_several(wv: MultiKeyedVectors, key: Any) -> tuple[int, int]:
    """The word and index of a sense."""
    word, row = locate(wv, key)
    rows, spelling = wv.sense_rows(word), wv.index_to_key[word]
    if not rows:
        raise ValueError(f"{spelling!r} has just one sense; teach or relearn it to give it more")
    if row is None:
        raise ValueError(f"{key!r} is a word; name one of its senses, such as '{spelling}#1'")
    return word, rows.index(row)


def check_new_label(wv: MultiKeyedVectors, word: int, label: str) -> None:
    check_label(label)
    if (key := sense_key(wv.index_to_key[word], label)) in wv.key_to_index:
        raise ValueError(f"the key {key!r} is in use as a word; choose another label")
