"""To and from stock gensim objects."""

import logging
from collections.abc import Collection
from typing import Any

import numpy as np
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec
from gensim.utils import SaveLoad

from mpsg_gensim._corpus.text import check_encoding
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._io.kinds import Kind, open_input
from mpsg_gensim._io.storage import PortableRandomState, Storable, accept, read_saved
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._vectors.records import options_for
from mpsg_gensim._vectors.store import copied_attributes, stock_vectors
from mpsg_gensim.keyedvectors import MultiKeyedVectors

logger = logging.getLogger(__name__)


def is_word2vec(other: object) -> bool:
    """Tell a `Word2Vec` from its subclasses with other input layers."""
    return isinstance(other, Word2Vec) and not isinstance(other, FastText | Doc2Vec)


def _check_is_word2vec(other: object) -> None:
    if not is_word2vec(other):
        raise TypeError(
            f"it holds a {type(other).__name__}, not a Word2Vec; for its word vectors alone, "
            "use MultiKeyedVectors.load, or pass its wv"
        )


def take_over(model: Word2Vec, other: Any) -> Word2Vec:
    """A new `model`, given the attributes of a stock one. Its own fill in for any that are missing.

    It repairs what gensim leaves unfit for training when it loads the file of an older version.
    """
    _check_is_word2vec(other)
    vars(model).update(vars(other))
    model.wv = other.wv
    wv = model.wv
    model.vector_size = model.layer1_size = wv.vector_size
    if not isinstance(model.random, np.random.RandomState):
        model.random = np.random.RandomState(model.seed)
    if (thresholds := wv.expandos.get("sample_int")) is not None:
        # Before 4.0 "always keep" was 2**32, which the upgrade wraps round to "never".
        wrapped = (thresholds == 0) & (word_counts(wv)[: len(thresholds)] > 0)
        wv.expandos["sample_int"] = np.where(wrapped, np.uint32(2**32 - 1), thresholds)
    if model.negative:
        model.make_cum_table()
    return model


def copy_as_word2vec(model: Word2Vec, without: Collection[str]) -> Word2Vec:
    """An independent copy of the stock class, without the named attributes or any senses."""
    _check_is_word2vec(model)
    stock = Word2Vec.__new__(Word2Vec)
    vars(stock).update(copied_attributes(model, ("wv", *without)))
    stock.random = PortableRandomState.like(model.random)
    stock.wv = stock_vectors(model.wv)
    return stock


def read_source(
    path: StrPath, model_class: type[Storable], encoding: str | None = None, errors: str = "strict"
) -> SaveLoad:
    """The model or vectors in a file of any format, told apart by content.

    `encoding` and `errors` are for a word2vec or GloVe file.
    """
    with open_input(path) as (kind, file):
        if kind is Kind.PLAIN:
            options = options_for(file, encoding := check_encoding(encoding or "utf-8"))
            load = MultiKeyedVectors.load_word2vec_format
            return load(path, encoding=encoding, unicode_errors=errors, **options)
    saved: Any = read_saved(path, None, model_class)  # Not mapped, so that all is checked.
    return accept(type(saved), saved, path) if kind is Kind.ZIP else saved


def start_from(wv: KeyedVectors, vectors: KeyedVectors) -> None:
    """Give the words of a new model the `vectors` of those that have one."""
    shared = [word for word in wv.index_to_key if word in vectors.key_to_index]
    if not shared:
        raise ValueError("the vectors have no word of the corpus; check its case and tokenizer")
    logger.info("starting %i of %i words from the given vectors", len(shared), len(wv))
    for word in shared:
        wv.vectors[wv.key_to_index[word]] = vectors[word]
