"""The model as plain values and arrays, for the format that `docs/formats.md` describes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.settings import CustomTokenizer, Settings
from mpsg_gensim._io.portable import HEADER, Arrays, Document
from mpsg_gensim._model.upgrade import FIRST_SETTINGS
from mpsg_gensim._senses.network import LAYERS, Network
from mpsg_gensim._senses.state import joined_method_state, split_method_state

_TALLIES = (
    *("corpus_count", "corpus_total_words", "effective_min_count", "min_alpha_yet_reached"),
    *("running_training_loss", "total_train_time", "train_count"),
)


def take_apart(model: Word2Vec) -> tuple[Document, Arrays]:
    """What JSON can hold of a model, and its arrays."""
    vectors, arrays = model.wv._take_apart()
    settings = Settings.of(model).values()  # Refuse now what loading would refuse.
    if isinstance(chosen := settings["multi_sense_words"], Mapping):  # JSON's keys are strings.
        settings["multi_sense_words"] = {"words": list(chosen), "senses": list(chosen.values())}
    arrays |= Network.of(model).layers
    _, random_key, *random_rest = model.random.get_state()
    document = {
        **HEADER,
        **vectors,
        "settings": {name: _plain(value) for name, value in settings.items()},
        "tallies": {name: _plain(value) for name, value in vars(model).items() if name in _TALLIES},
        "tokenizer_revision": model.tokenizer_revision,
        "loss_history": model.loss_history,
        "random_state": [random_key.tolist(), *random_rest],
        **split_method_state(model, arrays),
    }
    return document, arrays


def build_model(model_class: type[Word2Vec], document: Document, arrays: Arrays) -> Word2Vec:
    """The reverse of `take_apart`. The constructor checks the settings."""
    saved = FIRST_SETTINGS | document | document["settings"]
    settings = {name: saved[name] for name in Settings.names()}
    if isinstance(chosen := settings["multi_sense_words"], dict):
        settings["multi_sense_words"] = dict(zip(chosen["words"], chosen["senses"], strict=True))
    model = model_class(**settings)
    model.wv = model.wv._from_portable(document, arrays)
    for name in _TALLIES:
        if name in document["tallies"]:
            if not isinstance(tally := document["tallies"][name], int | float | None):
                raise ValueError(f"{name} must be a number")
            setattr(model, name, tally)
    model.tokenizer_revision = saved["tokenizer_revision"]
    model.loss_history = [float(loss) for loss in document["loss_history"]]
    key, position, *gaussian = document["random_state"]
    if position not in range(len(key) + 1):  # NumPy would read from there unchecked.
        raise ValueError("the position in random_state is outside its key")
    model.random.set_state(("MT19937", np.array(key, np.uint32), position, *gaussian))
    vars(model).update(joined_method_state(document, arrays))
    vars(model).update({name: arrays[name] for name in LAYERS if name in arrays})
    if model.negative and len(model.wv):
        model.make_cum_table()
    return model


def _plain(value: Any) -> Any:
    if isinstance(value, CustomTokenizer):
        return str(value)
    return None if isinstance(value, float | np.floating) and not np.isfinite(value) else value
