"""From whatever a caller passes as a model to its word vectors."""

from gensim.models import KeyedVectors


def word_vectors(model: object) -> KeyedVectors:
    """The `wv` of any gensim model, or the vectors themselves."""
    wv = getattr(model, "wv", model)
    if not isinstance(wv, KeyedVectors):
        raise TypeError(
            f"expected a loaded model or KeyedVectors, not {type(model).__name__}; "
            "MultiPrototypeWord2Vec.load(path) opens a saved one"
        )
    return wv
