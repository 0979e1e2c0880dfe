"""The state of a model from an earlier format version, turned into today's.

Nothing else knows what those lacked. An upgraded model answers as it did.
"""

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._corpus.prose import FIRST_REVISION
from mpsg_gensim._io.portable import Arrays
from mpsg_gensim._senses.context.space import PassageSpace, Space
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._senses.state import METHOD_STATE
from mpsg_gensim._vectors.table import ARRAY_NAMES

# Version 1 saved none of these, and version 2 no `damping`.
_FIRST_CONSTANTS = {
    "reach": 25,
    "decay": 0.5,
    "doubt": 1.0,
    "passage_weight": 1.0,
    "sharpness": 20.0,
    "damping": 0.0,
    "passage_pull": 0.5,
    "joint_pull": 0.25,
    "context_pull": 0.0,
    "noise_words": 256,
    "readings": 32,
}
FIRST_SETTINGS = {"prior_rate": None, "tokenizer_revision": FIRST_REVISION}
_USUAL_LENGTH = 0.4  # Of a mean use. Version 1 kept only its direction.
_FIRST_NAMES = {"passage_mean": "passage_space.mean", "passage_axes": "passage_space.axes"}


def upgrade(model: Word2Vec) -> None:
    """Fill in what the model lacks. One of today's format stays as it is."""
    vars(model).update(FIRST_SETTINGS | dict.fromkeys(METHOD_STATE) | vars(model))
    model._constants = _FIRST_CONSTANTS | (model._constants or {})
    if model._passage_space and not model._use_space:  # Version 1: a use is its passage.
        space = Space.of_passages(model.wv, PassageSpace(**model._passage_space))
        model._use_space = space.attributes()["_use_space"]

    wv = getattr(model.wv, "__dict__", {})
    if any(wv.get(name) is None for name in ARRAY_NAMES[:4]):
        return  # They were left out, or are in side files that have yet to be read.
    table = model.wv.sense_table
    if table.contexts.shape[1] and table.lengths is None:  # Version 1.
        wv["sense_lengths"] = np.full(len(table.priors), _USUAL_LENGTH, np.float32)
        wv["sense_word_uses"] = word_counts(model.wv).astype(np.float32)
    if table.word_edited is not None and table.given is None:
        # Version 2 does not say which of an edited word's labels a person gave, so all count.
        wv["sense_given"] = table.of_all_words("word_edited")[table.owners()]


def renamed_arrays(arrays: Arrays) -> Arrays:
    return {_FIRST_NAMES.get(name, name): array for name, array in arrays.items()}
