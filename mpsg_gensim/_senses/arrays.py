"""A model's arrays, as the kernel takes them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._kernel.step import OutputLayer, Vectors, alias_table
from mpsg_gensim._vectors.paths import flat_paths
from mpsg_gensim.keyedvectors import MultiKeyedVectors

_T = TypeVar("_T")

# Outside the models, which so stay picklable.
_derived: WeakKeyDictionary[Any, dict[str, tuple[Sequence[Any], Any]]] = WeakKeyDictionary()


def derived(model: Word2Vec, name: str, sources: Sequence[Any], build: Callable[[], _T]) -> _T:
    """The result of `build`, kept until one of `sources` is replaced by another object."""
    cache = _derived.setdefault(model, {})
    earlier, value = cache.get(name, ((), None))
    if len(earlier) != len(sources) or any(
        a is not b for a, b in zip(earlier, sources, strict=True)
    ):
        value = build()
        cache[name] = sources, value
    return value


def layers(model: Word2Vec) -> dict[str, np.ndarray]:
    """Whichever of gensim's two output layers the model has."""
    found = {name: getattr(model, name, None) for name in ("syn1", "syn1neg")}
    return {name: layer for name, layer in found.items() if layer is not None}


def predicted_words(model: Word2Vec) -> int:
    """How many words the output layer is for: all, but for any that were added to `wv` by hand."""
    rows = min(map(len, layers(model).values()), default=0)
    added_by_hand = 0 < rows < len(model.wv) and not word_counts(model.wv)[rows:].any()
    return rows if added_by_hand else len(model.wv)


def input_vectors(wv: MultiKeyedVectors, num_words: int | None = None) -> Vectors:
    """The word and sense vectors, of all words or of the first so many."""
    vectors, table = wv.vectors, wv.sense_table
    if num_words is not None and num_words < len(wv):
        vectors, table = vectors[:num_words], table.resized(num_words)
    return Vectors(vectors, table.offsets, table.vectors, table.priors)


def huffman_paths(model: Word2Vec) -> tuple[np.ndarray, np.ndarray]:
    """`flat_paths` of the predicted words."""
    sources = [model.wv.expandos.get("point"), getattr(model, "syn1", None)]
    return derived(model, "paths", sources, lambda: flat_paths(model.wv, predicted_words(model)))


def output_layer(model: Word2Vec, *, with_noise: bool = True) -> OutputLayer:
    """The Huffman nodes and, unless left out, the targets of negative sampling."""
    nodes, targets = getattr(model, "syn1", None), getattr(model, "syn1neg", None)
    negative = model.negative if with_noise else 0

    def build() -> OutputLayer:
        num_words = predicted_words(model)
        arrays: dict[str, Any] = {}
        if model.hs:
            offsets, paths = huffman_paths(model)
            arrays.update(nodes=nodes, path_offsets=offsets, paths=paths)
        if negative:
            if model.cum_table is None:
                raise ValueError(
                    "negative sampling has no noise table: set negative before build_vocab"
                )
            weights = np.diff(model.cum_table[:num_words].astype(np.float64), prepend=0)
            arrays.update(targets=targets, noise_table=alias_table(weights), negative=negative)
        return OutputLayer(num_words, model.wv.vector_size, **arrays)

    points = model.wv.expandos.get("point")
    sources = nodes, targets, points, model.cum_table, model.hs, negative, model.wv.vectors
    return derived(model, "output layer" if with_noise else "tree", sources, build)


def check_all(model: Word2Vec) -> None:
    """Raise `ValueError` for an array that the kernel would refuse, before any is changed."""
    wv = model.wv
    check_array("wv.vectors", wv.vectors, np.float32, (len(wv), wv.vector_size))
    input_vectors(wv)
    output_layer(model)
    if predicted_words(model) < len(wv):
        raise ValueError(
            "words that were added to wv by hand cannot be trained yet; "
            "call build_vocab(update=True) on text that has them"
        )


def keep_thresholds(model: Word2Vec) -> np.ndarray | None:
    """Each word's chance to survive sub-sampling, out of 2**32; None if all do."""
    if not model.sample:
        return None
    if "sample_int" not in model.wv.expandos:
        raise ValueError(
            "wv was not made by build_vocab, so it cannot be sub-sampled; set model.sample = 0, or "
            "start from these vectors with from_word2vec"
        )
    return np.ascontiguousarray(model.wv.expandos["sample_int"], np.uint32)


def word_counts(wv: MultiKeyedVectors) -> np.ndarray:
    """Each word's count; 0 for one that was added without."""
    counts = np.ascontiguousarray(wv.expandos.get("count", ())[: len(wv)], np.int64)
    return np.pad(counts, (0, len(wv) - len(counts))) if len(counts) < len(wv) else counts


def word_locks(wv: MultiKeyedVectors) -> np.ndarray:
    """gensim's `vectors_lockf`, with a value for each word."""
    locks = np.asarray(getattr(wv, "vectors_lockf", 1), np.float32).ravel()
    if not len(locks):
        raise ValueError("wv.vectors_lockf is empty; set it to np.ones(1) to train every word")
    return np.resize(locks, len(wv))


def make_writable(model: Word2Vec) -> None:
    """Copy whatever is read-only, as after `load(mmap="r")`, so that the file is left alone."""
    for owner in (model, model.wv):
        for name, value in list(vars(owner).items()):
            if isinstance(value, np.ndarray) and not value.flags.writeable:
                setattr(owner, name, np.array(value))
