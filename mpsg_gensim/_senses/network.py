"""Word2vec's network, and its arrays as the kernel takes them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._kernel.loops import OutputLayer, Vectors, alias_table
from mpsg_gensim._vectors.paths import flat_paths
from mpsg_gensim.keyedvectors import MultiKeyedVectors

LAYERS = ("syn1", "syn1neg")


@dataclass(frozen=True)
class Network:
    """The attributes of a `Word2Vec` that a step or a prediction needs, under gensim's names.

    It shares the arrays. What it derives from them is kept, so make a new one if any is replaced.
    """

    wv: MultiKeyedVectors
    syn1: np.ndarray | None
    syn1neg: np.ndarray | None
    cum_table: np.ndarray | None
    hs: int
    negative: int
    sg: int
    cbow_mean: int
    window: int
    shrink_windows: bool
    sample: float | None

    @classmethod
    def of(cls, model: Word2Vec) -> "Network":
        return cls(*map(vars(model).get, ATTRIBUTES))

    @property
    def architecture(self) -> str:
        """The kernel's name for how the word vectors are trained."""
        return "skip-gram" if self.sg else "cbow-mean" if self.cbow_mean else "cbow-sum"

    @property
    def layers(self) -> dict[str, np.ndarray]:
        """Whichever of gensim's two output layers there are."""
        return {name: layer for name in LAYERS if (layer := getattr(self, name)) is not None}

    @property
    def predicted_words(self) -> int:
        """How many words the output layer is for: all, but for any added to `wv` by hand."""
        rows = min(map(len, self.layers.values()), default=0)
        added_by_hand = 0 < rows < len(self.wv) and not word_counts(self.wv)[rows:].any()
        return rows if added_by_hand else len(self.wv)

    def inputs(self, num_words: int | None = None) -> Vectors:
        """The word and sense vectors, of all words or of the first so many."""
        vectors, table = self.wv.vectors, self.wv.sense_table
        if num_words is not None and num_words < len(self.wv):
            vectors, table = vectors[:num_words], table.resized(num_words)
        return Vectors(vectors, table.offsets, table.vectors, table.priors)

    @cached_property
    def paths(self) -> tuple[np.ndarray, np.ndarray]:
        return flat_paths(self.wv, self.predicted_words)

    @cached_property
    def tree(self) -> OutputLayer:
        """The Huffman nodes alone."""
        return self._layer()

    @cached_property
    def outputs(self) -> OutputLayer:
        """The Huffman nodes and the targets of negative sampling, as far as they are in use."""
        if not self.negative:
            return self.tree
        if self.cum_table is None:
            raise ValueError(
                "negative sampling has no noise table: set negative before build_vocab"
            )
        weights = np.diff(self.cum_table[: self.predicted_words].astype(np.float64), prepend=0)
        noise_table = alias_table(weights)
        return self._layer(targets=self.syn1neg, noise_table=noise_table, negative=self.negative)

    @property
    def keep_thresholds(self) -> np.ndarray | None:
        """Each word's chance to survive sub-sampling, out of 2**32; None if all do."""
        if not self.sample:
            return None
        if "sample_int" not in self.wv.expandos:
            raise ValueError(
                "wv was not made by build_vocab, so it cannot be sub-sampled; set model.sample = "
                "0, or start from these vectors with from_word2vec"
            )
        return np.ascontiguousarray(self.wv.expandos["sample_int"], np.uint32)

    def check_trainable(self) -> None:
        """Raise `ValueError` for an array that the kernel would refuse, before any is changed."""
        wv = self.wv
        check_array("wv.vectors", wv.vectors, np.float32, (len(wv), wv.vector_size))
        if self.inputs().num_words > self.outputs.num_words:
            raise ValueError(
                "words that were added to wv by hand cannot be trained yet; "
                "call build_vocab(update=True) on text that has them"
            )

    def _layer(self, **arrays: Any) -> OutputLayer:
        if self.hs:
            arrays.update(nodes=self.syn1, path_offsets=self.paths[0], paths=self.paths[1])
        return OutputLayer(self.predicted_words, self.wv.vector_size, **arrays)


ATTRIBUTES = [each.name for each in fields(Network)]


def word_counts(wv: MultiKeyedVectors) -> np.ndarray:
    """Each word's count; 0 for one that was added without."""
    counts = np.ascontiguousarray(wv.expandos.get("count", ())[: len(wv)], np.int64)
    return np.pad(counts, (0, len(wv) - len(counts))) if len(counts) < len(wv) else counts


def word_locks(wv: MultiKeyedVectors) -> np.ndarray:
    locks = np.asarray(getattr(wv, "vectors_lockf", 1), np.float32).ravel()
    if not len(locks):
        raise ValueError("wv.vectors_lockf is empty; set it to np.ones(1) to train every word")
    return locks[np.arange(len(wv)) % len(locks)]
