"""All that training changes in a model: what checkpoints, portable files and ranks carry."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.units import squared_lengths
from mpsg_gensim._io.portable import Arrays, Document, joined_group, split_group
from mpsg_gensim._senses.network import Network
from mpsg_gensim._vectors.table import SenseTable

RUNNING_TOTALS = ("loss_history", "running_training_loss", "min_alpha_yet_reached")
# What it takes to recognise the senses in a context, and their texts. Each is a plain dict or
# None, so that a pickle names no class that may move. Files leave out the underscore.
METHOD_STATE = ("_passage_space", "_use_space", "_constants", "_learnt_texts")


@dataclass
class ModelState:
    """It shares the model's arrays."""

    weights: Arrays  # The large arrays, which training changes in place.
    senses: SenseTable  # It is replaced whole.
    method_state: dict[str, Any]  # The attributes in `METHOD_STATE`.
    totals: dict[str, Any]  # Those that count on from one epoch to the next.

    @classmethod
    def of(cls, model: Word2Vec) -> "ModelState":
        weights = {"vectors": model.wv.vectors, **Network.of(model).layers}
        method_state = {name: getattr(model, name) for name in METHOD_STATE}
        totals = {name: getattr(model, name) for name in RUNNING_TOTALS}
        return cls(weights, model.wv.sense_table, method_state, totals)

    def give_to(self, model: Word2Vec) -> None:
        """Complete the model whose `weights` these are."""
        model.wv.replace_senses(self.senses)
        vars(model).update(self.method_state | self.totals)

    def is_finite(self) -> bool:
        with np.errstate(all="ignore"):
            arrays = *self.weights.values(), self.senses.vectors
            return all(np.isfinite(squared_lengths(rows)).all() for rows in arrays)


def split_method_state(model: Word2Vec, arrays: Arrays) -> Document:
    """Add its arrays to `arrays`, and return the rest."""
    groups = {name[1:]: getattr(model, name) or {} for name in METHOD_STATE}
    return {group: split_group(group, values, arrays) for group, values in groups.items()}


def joined_method_state(document: Document, arrays: Arrays) -> dict[str, Any]:
    return {
        name: joined_group(name[1:], document, arrays) if document.get(name[1:]) else None
        for name in METHOD_STATE
    }


def make_writable(model: Word2Vec) -> None:
    """Copy whatever is read-only, as after `load(mmap="r")`, so that the file is left alone."""
    for owner in (model, model.wv):
        for name, value in list(vars(owner).items()):
            if isinstance(value, np.ndarray) and not value.flags.writeable:
                setattr(owner, name, np.array(value))
