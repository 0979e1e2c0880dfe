"""The `model` argument that the integrations share."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mpsg_gensim.model import MultiPrototypeWord2Vec


def trained_model(
    source: "MultiPrototypeWord2Vec | str | os.PathLike[str]",
) -> "MultiPrototypeWord2Vec":
    """The model that `source` is, or that is saved at that path."""
    # spaCy imports this for every pipeline, and those that lack our component need no gensim.
    from mpsg_gensim.model import MultiPrototypeWord2Vec

    model = MultiPrototypeWord2Vec.load(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(model, MultiPrototypeWord2Vec):
        raise TypeError(
            "model must be a MultiPrototypeWord2Vec or the path of one, "
            f"not a {type(model).__name__}"
        )
    if not len(model.wv):
        raise ValueError("the model has no vocabulary; train it first")
    return model
