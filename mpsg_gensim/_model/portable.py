"""The model as plain values and arrays, for the format that `docs/formats.md` describes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.settings import OWN_SETTINGS, checked
from mpsg_gensim._io.portable import Arrays, Document, joined_group, new_document, split_group
from mpsg_gensim._vectors.portable import build_vectors, take_vectors_apart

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
_LAYERS = ("syn1", "syn1neg")


def take_apart(model: Word2Vec) -> tuple[Document, Arrays]:
    """What JSON can hold of a model, and its arrays."""
    vectors, arrays = take_vectors_apart(model.wv)
    settings = vars(model) | checked(vars(model))  # Refuse now what loading would refuse.
    for name in _LAYERS:
        if (layer := getattr(model, name, None)) is not None:
            arrays[name] = layer
    _, random_key, *random_rest = model.random.get_state()
    document = {
        **new_document(),
        **vectors,
        "settings": {name: _plain(settings[name]) for name in _SETTINGS},
        "tallies": {name: _plain(settings[name]) for name in _TALLIES if name in settings},
        "loss_history": model.loss_history,
        "random_state": [random_key.tolist(), *random_rest],
        "passage_space": split_group("passage_space", model._passage_space or {}, arrays),
    }
    return document, arrays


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
    model._passage_space = joined_group("passage_space", document, arrays) or None
    vars(model).update({name: arrays[name] for name in _LAYERS if name in arrays})
    if model.negative and len(model.wv):
        model.make_cum_table()
    return model


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):  # JSON would turn int keys into strings.
        return {"words": list(value), "senses": list(value.values())}
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
