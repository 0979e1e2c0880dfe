"""The `model` argument that the integrations share."""

import os
from typing import Any

# It imports gensim only on use. spaCy imports this for every pipeline, even one that needs none.
import mpsg_gensim


def trained_model(source: Any) -> "mpsg_gensim.MultiPrototypeWord2Vec":
    """The model that `source` is, or that is saved at that path."""
    kind = mpsg_gensim.MultiPrototypeWord2Vec
    model = kind.load(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(model, kind):
        found = type(model).__name__
        raise TypeError(f"model must be a MultiPrototypeWord2Vec or the path of one, not a {found}")
    if not len(model.wv):
        raise ValueError("the model has no vocabulary; train it first")
    return model
