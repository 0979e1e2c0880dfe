"""Labels: a number says where a sense stands today, and a label says which sense it is."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from mpsg_gensim._base.units import blocks, unit_rows
from mpsg_gensim._sense import sense_key
from mpsg_gensim._vectors.table import SenseTable

ONLY = "only"  # The label of the sense of a word that has just one.
_MOST_BYTES = 64  # Every row of the table is as wide as the longest label.
_FAMILIAR_WORDS = 2500
# How much it counts against a candidate to be near the word's other senses.
_CONTRAST = 0.4
_SHORTEST_STEM = 4
_ROWS_PER_BLOCK = 128
_MADE_UP = "sense_"


def check_label(label: Any) -> None:
    """Raise unless `label` can follow the `#` of a key, in any of our files."""
    if not isinstance(label, str):
        raise TypeError(f"a label must be a string, such as 'river', not {label!r}")
    if label.isdigit():
        raise ValueError(f"the label {label!r} would be read as a sense's number; add a letter")
    if not (label and label.isprintable()) or " " in label or "#" in label:
        raise ValueError(
            f"the label {label!r} cannot be part of a key; make it one word without '#', "
            "such as 'river_bank'"
        )
    if len(label.encode()) > _MOST_BYTES:
        raise ValueError(f"the label {label!r} is too long; keep it to {_MOST_BYTES} bytes")


def suits(name: Any, word: Any, wv: KeyedVectors) -> bool:
    """Whether a word of the vocabulary can be an automatic label for a sense of `word`."""
    return (
        _is_a_name(name)
        and (name.startswith(_MADE_UP) or not _share_a_stem(name.casefold(), str(word).casefold()))
        and sense_key(word, name) not in wv.key_to_index
    )


def encoded(labels: Iterable[str]) -> np.ndarray:
    """As `SenseTable.labels` holds them."""
    padded = np.array([label.encode() for label in labels], np.bytes_)
    return padded.view(np.uint8).reshape(len(padded), padded.itemsize)


def decoded(rows: np.ndarray) -> list[str]:
    return [row.tobytes().rstrip(b"\0").decode() for row in np.asarray(rows)]


def with_labels(table: SenseTable, wv: KeyedVectors) -> SenseTable:
    """The table, in which each sense that had no label is named after a frequent word of `wv`.

    That is the word that is nearest to the sense and least near to its word's other senses.
    """
    if not len(table.priors) or (table.labels is not None and table.labels.any(axis=1).all()):
        return table
    labels = [""] * len(table.priors) if table.labels is None else decoded(table.labels)
    owners, offsets = table.owners(), table.offsets.tolist()
    unnamed = np.flatnonzero([not label for label in labels])
    candidates = {
        word: index
        for index, word in enumerate(wv.index_to_key[: min(_FAMILIAR_WORDS, len(wv.vectors))])
        if _is_a_name(word)
    }
    names = list(candidates)
    with np.errstate(all="ignore"):  # A model that has diverged must still be able to say so.
        familiar = unit_rows(wv.vectors[list(candidates.values())].astype(np.float32)).T.copy()
        for block in blocks(unnamed, _ROWS_PER_BLOCK):
            scores = _contrasts(table, owners, rows := unnamed[block]) @ familiar
            for row, owner, own in zip(rows.tolist(), owners[rows].tolist(), scores, strict=True):
                word = wv.index_to_key[owner]
                taken = set(labels[offsets[owner] : offsets[owner + 1]])
                labels[row] = next(
                    name
                    for name in _best_first(names, own)
                    if name not in taken and suits(name, word, wv)
                )
    return table._replace(labels=encoded(labels))


def _contrasts(table: SenseTable, owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of these ascending rows, its direction less some of the mean of its siblings'."""
    words, places = np.unique(owners[rows], return_inverse=True)
    counts = table.offsets[words + 1] - table.offsets[words]
    starts = np.cumsum(counts) - counts
    families = np.repeat(table.offsets[words] - starts, counts) + np.arange(counts.sum())
    totals, own = np.add.reduceat(unit_rows(table.vectors[families]), starts), table.vectors[rows]
    others = (totals[places] - unit_rows(own)) / (counts[places, np.newaxis] - 1)
    return (unit_rows(own) - _CONTRAST * others).astype(np.float32)


def _best_first(names: Sequence[str], scores: np.ndarray) -> Iterator[str]:
    """The names by their scores, which it uses up, and then made-up ones without end."""
    for _ in names:
        best = int(scores.argmax())
        scores[best] = -np.inf
        yield names[best]
    yield from (f"{_MADE_UP}{number}" for number in count())


def _is_a_name(word: Any) -> bool:
    return isinstance(word, str) and word.isidentifier() and len(word.encode()) <= _MOST_BYTES


def _share_a_stem(name: str, word: str) -> bool:
    """`plant#plants` would not say which sense it is."""
    length = min(len(name), len(word))
    return name == word or (length >= _SHORTEST_STEM and name[:length] == word[:length])
