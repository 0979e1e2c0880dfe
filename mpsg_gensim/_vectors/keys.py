"""Finding the row that a word, a sense key or a `Sense` stands for."""

import difflib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.records import as_typed
from mpsg_gensim._sense import Sense, Word, sense_key, split_sense_key
from mpsg_gensim._vectors.store import SenseStore

Key = Word | Sense

_SUGGESTIONS = 3


class UnknownKeyError(KeyError):
    """A `KeyError` that suggests near spellings, but searches only once its message is read.

    Programs catch this for every unknown token of a corpus, and must not pay for the search.
    """

    def __init__(self, key: Any, vocabulary: Mapping[Any, int]) -> None:
        super().__init__(f"Key '{key}' not present")
        self._key, self._vocabulary = key, vocabulary

    @cached_property
    def args(self) -> tuple[str]:  # type: ignore[override]
        message = f"Key '{self._key}' not present in vocabulary"
        if isinstance(self._key, str) and (near := _near_spellings(self._key, self._vocabulary)):
            message += f". Did you mean {' or '.join(map(repr, near))}?"
        return (message,)

    def __str__(self) -> str:
        return self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args


def _near_spellings(key: str, vocabulary: Mapping[Any, int]) -> list[str]:
    """Known words that `key` may have meant: other cases of it first, then the closest."""
    word = (parts[0] if (parts := split_sense_key(key)) else key).strip()
    cases = [word.lower(), word, word.capitalize(), word.upper()]
    near = [each for each in vocabulary if isinstance(each, str) and abs(len(each) - len(word)) < 3]
    close = difflib.get_close_matches(word.lower(), near, _SUGGESTIONS, cutoff=0.75)
    return [each for each in dict.fromkeys(cases + close) if each in vocabulary][:_SUGGESTIONS]


class Place(NamedTuple):
    """Where a key's vector is: in a sense row, or without one in the word's row."""

    word: int
    sense_row: int | None = None


def find(wv: SenseStore, key: Any) -> Place | None:
    """The place of `key`, or None. A real word wins over a sense key of the same spelling.

    A `Sense` that its word no longer has must not pass for unknown, and raises `KeyError`.
    """
    if (index := wv.get_index(key, -1)) >= 0:
        return Place(index)
    if (named := named_sense(wv, key)) is None:
        return None
    word, sense = named
    rows = wv.sense_rows(word) or [None]
    return Place(word, rows[sense]) if 0 <= sense < len(rows) else None


def named_sense(wv: SenseStore, key: Any) -> tuple[int, int] | None:
    """The word index and sense index that `key` names, if it names a known word.

    The index may be one that the word lacks; for an unknown label it is -1.
    """
    if isinstance(key, Sense):
        word = wv.key_to_index.get(key.word)
        return None if word is None else (word, _index_today(wv, word, key))
    if not (isinstance(key, str) and (parts := split_sense_key(key))):
        return None
    spelling, sense = parts
    word = wv.key_to_index.get(spelling)
    if word is None and len(spelling) < 100 and spelling.removeprefix("-").isdecimal():
        number = int(spelling)
        word = wv.key_to_index.get(number) if str(number) == spelling else None
    if word is None:
        return None
    if isinstance(sense, str):
        labels = wv.labels_of(word)
        if sense not in labels:
            labels, sense = list(map(as_typed, labels)), as_typed(sense)
        sense = labels.index(sense) if sense in labels else -1
    return word, sense


def _index_today(wv: SenseStore, word: int, sense: Sense) -> int:
    """A `Sense` is known by its vector: its index and even its label may pass to another."""
    rows = wv.sense_rows(word)
    if not rows and sense.prior == 1:  # Both are the whole word.
        return 0
    if rows and sense.vector.shape == (wv.vector_size,):
        held, *own = unit_rows(np.vstack((sense.vector, wv.sense_vectors[rows])))
        same = np.isclose(own, held, rtol=0, atol=1e-6, equal_nan=True).all(axis=1)
        if len(found := np.flatnonzero(same).tolist()) > 1:  # As before they are trained.
            labels = wv.labels_of(word)
            found.sort(key=lambda index: (labels[index] != sense.label, index != sense.index))
        if found:
            return int(found[0])
    raise KeyError(
        f"the Sense {sense.labelled_key} has been merged, taught or trained since it was taken, or "
        "is another model's; take it from senses() again, or pass its labelled_key"
    )


def locate(wv: SenseStore, key: Any) -> Place:
    """The place of `key`, or a `KeyError` that helps to correct it."""
    if (place := find(wv, key)) is not None:
        return place
    if (named := named_sense(wv, key)) is None:
        raise UnknownKeyError(key, wv.key_to_index)
    word, count = wv.index_to_key[named[0]], len(wv.sense_rows(named[0]))
    span, labels = f"{word}#0 to {sense_key(word, count - 1)}", ", ".join(wv.labels_of(named[0]))
    known = f"the senses {span}, labelled {labels}" if count else "one sense"
    raise KeyError(f"Key '{key}' not present: '{word}' has {known}")


def check_keys(wv: SenseStore) -> None:
    """Raise `ValueError` for a key that a file with one key a row would lose."""
    if len(wv.vectors) < len(wv):
        raise ValueError(
            "some words have no vectors yet; call prepare_weights first, "
            "with the `update` that prepare_vocab had"
        )
    for key, index in wv.key_to_index.items():
        # A vocabulary may have been trimmed by hand, with its last keys left behind.
        if index < len(wv) and (listed := wv.index_to_key[index]) != key:
            raise ValueError(
                f"the key {key!r} would be lost, as index_to_key calls its row {listed!r}. Rename "
                "a word in both key_to_index and index_to_key; to keep two names, use save()"
            )
