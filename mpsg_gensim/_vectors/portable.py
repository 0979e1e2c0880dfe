"""The vectors' part of the portable format."""

from typing import TypeVar

import numpy as np

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._io.portable import Arrays, Document, joined_group, split_group
from mpsg_gensim._vectors.keys import check_keys
from mpsg_gensim._vectors.paths import flat_paths, set_paths
from mpsg_gensim._vectors.store import SenseStore, from_rows
from mpsg_gensim._vectors.table import SenseTable

_Vectors = TypeVar("_Vectors", bound=SenseStore)


def take_vectors_apart(wv: SenseStore) -> tuple[Document, Arrays]:
    """What JSON can hold of the vectors, and their arrays."""
    if len(wv.vectors) > len(wv):
        raise ValueError("there are more vectors than words; trim vectors as index_to_key was")
    check_keys(wv)
    wv.fill_labels()
    arrays = {"vectors": wv.vectors, **wv.sense_table.arrays()}
    arrays["vectors_lockf"] = np.asarray(getattr(wv, "vectors_lockf", 1), np.float32).ravel()
    wv.allocate_vecattrs()
    if "code" in wv.expandos:
        arrays["path_offsets"], arrays["paths"] = flat_paths(wv)
    columns = {name: wv.expandos[name] for name in wv.expandos if name not in ("code", "point")}
    words = [word.item() if isinstance(word, np.generic) else word for word in wv.index_to_key]
    document = {
        "word_attributes": split_group("word_attributes", columns, arrays),
        "words": _checked_words(words),
    }
    return document, arrays


def build_vectors(vectors_class: type[_Vectors], document: Document, arrays: Arrays) -> _Vectors:
    """Just the model's `wv`."""
    words = _checked_words(document["words"])
    shape = len(words), document["settings"]["vector_size"]
    check_array("vectors", arrays["vectors"], np.floating, shape)
    wv = from_rows(vectors_class, words, arrays["vectors"])
    if len(wv.key_to_index) < len(words):
        raise ValueError("a word is listed twice")
    table = SenseTable.from_arrays(arrays)
    table.check(*shape)
    wv.replace_senses(table)
    wv.vectors_lockf = locks = arrays["vectors_lockf"]
    check_array("vectors_lockf", locks, np.float32, (locks.size,))
    wv.expandos = {}
    for name, values in joined_group("word_attributes", document, arrays).items():
        column = values if isinstance(values, np.ndarray) else np.fromiter(values, object)
        kind = np.number if name in ("count", "sample_int") else np.generic
        check_array(f"the word attribute {name!r}", column, kind, (len(words),))
        wv.expandos[name] = column
    if "paths" in arrays:
        set_paths(wv, arrays["path_offsets"], arrays["paths"])
    return wv


def _checked_words(words: object) -> list[str | int]:
    if not isinstance(words, list):
        raise TypeError("the words must be a list")
    for word in words:
        if not isinstance(word, str | int):
            raise TypeError(
                f"the portable format holds only str and int words, not {word!r}; use save"
            )
    return words
