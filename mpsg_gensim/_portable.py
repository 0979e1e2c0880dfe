"""The model as plain values and arrays, for the format that `docs/formats.md` describes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from mpsg_gensim._huffman import flat_paths, set_paths
from mpsg_gensim._sense_table import SenseTable, check_array
from mpsg_gensim._settings import OWN_SETTINGS, checked

_FORMAT = "mpsg_gensim"
_VERSION = 1

_SETTINGS = (
    *("vector_size", "alpha", "window", "min_count", "max_vocab_size", "sample", "seed"),
    *("workers", "min_alpha", "sg", "hs", "negative", "ns_exponent", "cbow_mean", "epochs"),
    *("null_word", "sorted_vocab", "batch_words", "compute_loss", "comment", "max_final_vocab"),
    "shrink_windows",
    *OWN_SETTINGS,
)
_TALLIES = (
    *("corpus_count", "corpus_total_words", "effective_min_count", "min_alpha_yet_reached"),
    *("running_training_loss", "total_train_time", "train_count"),
)
_SENSE_ARRAYS = tuple(f"sense_{field}" for field in SenseTable._fields)
_LAYERS = ("syn1", "syn1neg")

Document = dict[str, Any]
Arrays = dict[str, np.ndarray]


def take_apart(model: Word2Vec) -> tuple[Document, Arrays]:
    """What JSON can hold of a model, and its arrays."""
    wv = model.wv
    if len(wv.vectors) != len(wv):
        raise ValueError("some words have no vectors yet; call prepare_weights first")
    settings = vars(model) | checked(vars(model))  # Refuse now what loading would refuse.
    arrays = {"vectors": wv.vectors, **dict(zip(_SENSE_ARRAYS, wv._table(), strict=True))}
    arrays["vectors_lockf"] = np.asarray(getattr(wv, "vectors_lockf", 1), np.float32).ravel()
    for name in _LAYERS:
        if (layer := getattr(model, name, None)) is not None:
            arrays[name] = layer
    wv.allocate_vecattrs()
    if "code" in wv.expandos:
        arrays["path_offsets"], arrays["paths"] = flat_paths(wv)
    columns = {name: wv.expandos[name] for name in wv.expandos if name not in ("code", "point")}
    _, random_key, *random_rest = model.random.get_state()
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "settings": {name: _plain(settings[name]) for name in _SETTINGS},
        "tallies": {name: _plain(settings[name]) for name in _TALLIES if name in settings},
        "loss_history": model.loss_history,
        "random_state": [random_key.tolist(), *random_rest],
        "passage_space": _split("passage_space", model._passage_space or {}, arrays),
        "word_attributes": _split("word_attributes", columns, arrays),
        "words": _checked_words([_plain(word) for word in wv.index_to_key]),
    }
    return document, arrays


def check_version(document: Any, name: str) -> None:
    """Raise `ValueError` unless this package can read the document."""
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(f"Cannot load {name}: it is not a model that save_portable wrote")
    if document.get("version") != _VERSION:
        raise ValueError(
            f"{name} has format version {document.get('version')!r}, and this mpsg_gensim reads "
            f"up to {_VERSION}. In a newer clone of it, run: pip install --upgrade ."
        )


def build_model(model_class: Any, document: Document, arrays: Arrays) -> Any:
    """The reverse of `take_apart`. The constructor checks the settings."""
    settings = {name: document["settings"][name] for name in _SETTINGS}
    if isinstance(chosen := settings["multi_sense_words"], dict):
        settings["multi_sense_words"] = dict(zip(chosen["words"], chosen["senses"], strict=True))
    model = model_class(**settings)
    model.wv = build_vectors(type(model.wv), document, arrays)
    for name in _TALLIES:
        if name in document["tallies"]:
            if not isinstance(tally := document["tallies"][name], int | float | None):
                raise ValueError(f"{name} must be a number")
            setattr(model, name, tally)
    model.loss_history = [float(loss) for loss in document["loss_history"]]
    key, position, *gaussian = document["random_state"]
    if position not in range(len(key) + 1):  # NumPy would read from there unchecked.
        raise ValueError("the position in random_state is outside its key")
    model.random.set_state(("MT19937", np.array(key, np.uint32), position, *gaussian))
    model._passage_space = _joined("passage_space", document, arrays) or None
    vars(model).update({name: arrays[name] for name in _LAYERS if name in arrays})
    if model.negative and len(model.wv):
        model.make_cum_table()
    return model


def build_vectors(vectors_class: Any, document: Document, arrays: Arrays) -> KeyedVectors:
    """Just the model's `wv`."""
    words = _checked_words(document["words"])
    shape = len(words), document["settings"]["vector_size"]
    check_array("vectors", arrays["vectors"], np.floating, shape)
    wv = vectors_class._from_rows(words, arrays["vectors"])
    if len(wv.key_to_index) < len(words):
        raise ValueError("a word is listed twice")
    wv._install(SenseTable(*(arrays[name] for name in _SENSE_ARRAYS)))
    wv.vectors_lockf = locks = arrays["vectors_lockf"]
    check_array("vectors_lockf", locks, np.float32, (locks.size,))
    wv.expandos = {}
    for name, values in _joined("word_attributes", document, arrays).items():
        column = values if isinstance(values, np.ndarray) else np.fromiter(values, object)
        kind = np.number if name in ("count", "sample_int") else np.generic
        check_array(f"the word attribute {name!r}", column, kind, (len(words),))
        wv.expandos[name] = column
    if "paths" in arrays:
        set_paths(wv, arrays["path_offsets"], arrays["paths"])
    return wv


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):  # JSON would turn int keys into strings.
        return {"words": list(value), "senses": list(value.values())}
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _checked_words(words: Any) -> list[str | int]:
    if not isinstance(words, list):
        raise TypeError("the words must be a list")
    for word in words:
        if not isinstance(word, str | int):
            raise TypeError(
                f"the portable format holds only str and int words, not {word!r}; use save"
            )
    return words


def _split(group: str, values: Mapping[str, Any], arrays: Arrays) -> Document:
    """Move the numeric arrays among `values` to `arrays`, and return the rest."""
    rest = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[f"{group}.{name}"] = value
        else:
            rest[name] = value.tolist() if isinstance(value, np.ndarray) else value
    return rest


def _joined(group: str, document: Document, arrays: Arrays) -> dict[str, Any]:
    """The reverse of `_split`."""
    prefix = f"{group}."
    moved = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    return document[group] | moved
