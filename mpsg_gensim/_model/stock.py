"""To and from stock gensim objects."""

import copy
import logging
import os
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import smart_open
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec

from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._io.storage import read_saved
from mpsg_gensim._senses.arrays import word_counts
from mpsg_gensim._vectors.formats.records import is_number
from mpsg_gensim.keyedvectors import MultiKeyedVectors

logger = logging.getLogger(__name__)

_PICKLE_MARK = b"\x80"
_SNIFFED_BYTES = 1 << 16
_SNIFFED_COLUMNS = 1000


def check_is_word2vec(other: Any) -> None:
    """Raise `TypeError` for anything else, the subclasses with other input layers included."""
    if not isinstance(other, Word2Vec) or isinstance(other, FastText | Doc2Vec):
        raise TypeError(
            f"it holds a {type(other).__name__}, not a Word2Vec; for its word vectors alone, "
            "use MultiKeyedVectors.load"
        )


def bring_up_to_date(model: Word2Vec) -> None:
    """Repair what gensim leaves unfit for training when it loads the file of an older version."""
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


def copy_as_word2vec(model: Word2Vec, without: Collection[str]) -> Word2Vec:
    """An independent copy of the stock class, without the named attributes or any senses."""
    if isinstance(model, FastText | Doc2Vec):
        raise TypeError(
            f"a {type(model).__name__} is not a plain Word2Vec; to start from its vectors, "
            "pass its wv"
        )
    stock = Word2Vec.__new__(Word2Vec)
    for name, value in vars(model).items():
        if name not in ("wv", *without):
            vars(stock)[name] = (
                np.array(value) if isinstance(value, np.ndarray) else copy.copy(value)
            )
    stock.random = copy.deepcopy(model.random)  # A shallow copy shares the stream.
    stock.wv = MultiKeyedVectors._adopt(model.wv)._to_stock()
    return stock


def read_source(path: StrPath) -> Word2Vec | KeyedVectors:
    """A pickled model or pickled vectors, or a word2vec or GloVe file, told apart by content."""
    with smart_open.open(os.fspath(path), "rb") as file:
        start = file.read(_SNIFFED_BYTES)
    if start.startswith(_PICKLE_MARK):
        return read_saved(path)
    is_wide_text = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = start.decode("utf-16" if is_wide_text else "utf-8-sig", "replace")
    lines = filter(None, (line.split() for line in re.split("[\r\n]", text)))
    header: list[str] = next(lines, [])
    row: list[str] = next(lines, [])
    if len(header) != 2 or not all(map(str.isdecimal, header)):
        return MultiKeyedVectors.load_word2vec_format(path, no_header=True)
    column = min(int(header[1]), _SNIFFED_COLUMNS)
    is_text = column < len(row) and is_number(row[column])
    return MultiKeyedVectors.load_word2vec_format(path, binary=not is_text)


def train_from_vectors(
    model_class: Any,
    vectors: KeyedVectors,
    sentences: Any,
    corpus_file: Any,
    settings: dict[str, Any],
) -> Any:
    """A new model on the corpus, in which words that `vectors` knows start from there."""
    if settings.setdefault("vector_size", vectors.vector_size) != vectors.vector_size:
        raise ValueError(
            f"the vectors have {vectors.vector_size} dimensions; leave out vector_size"
        )
    trim_rule, callbacks = settings.pop("trim_rule", None), settings.pop("callbacks", ())
    saving = {name: settings.pop(name) for name in list(settings) if name.startswith("checkpoint")}
    model = model_class(**settings)
    model._check_corpus_sanity(sentences, corpus_file, passes=model.epochs + 1)
    model.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
    shared = [word for word in model.wv.index_to_key if word in vectors.key_to_index]
    if not shared:
        raise ValueError("the vectors have no word of the corpus; check its case and tokenizer")
    logger.info("starting %i of %i words from the given vectors", len(shared), len(model.wv))
    for word in shared:
        model.wv.vectors[model.wv.key_to_index[word]] = vectors[word]
    model.train(
        sentences,
        corpus_file,
        total_examples=model.corpus_count,
        total_words=model.corpus_total_words,
        epochs=model.epochs,
        compute_loss=model.compute_loss,
        callbacks=callbacks,
        **saving,
    )
    return model
