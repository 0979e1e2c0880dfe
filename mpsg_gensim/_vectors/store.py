"""Keeping senses in step with the words' rows."""

import copy
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad
from numpy.typing import ArrayLike, DTypeLike

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._base.revision import Revision, all_or_nothing, snapshot
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._io.storage import Storable
from mpsg_gensim._sense import Sense, Word, sense_key
from mpsg_gensim._vectors.labels import ONLY, decoded, with_labels
from mpsg_gensim._vectors.table import ARRAY_NAMES, SenseTable, in_sense_order

_Vectors = TypeVar("_Vectors", bound=KeyedVectors)

_BLOCK_SIZE = 1 << 17
# What FastText makes its word vectors of. Nothing here reads them or keeps them in step.
_NGRAM_ATTRIBUTES = (
    *("vectors_ngrams", "vectors_ngrams_lockf", "vectors_vocab", "vectors_vocab_lockf"),
    *("buckets_word", "bucket", "min_n", "max_n", "compatible_hash"),
)


class SenseStore(Storable, KeyedVectors):
    """`KeyedVectors` with a `SenseTable`, whose arrays are attributes so that they are mapped."""

    _not_saved = ("norms", "_sense_norms")

    vectors: np.ndarray
    norms: Any
    vectors_lockf: np.ndarray
    expandos: Any
    sense_offsets: np.ndarray
    sense_vectors: np.ndarray
    sense_priors: np.ndarray
    sense_contexts: np.ndarray
    sense_labels: np.ndarray | None = None
    _sense_norms: Any = None

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        super().__init__(vector_size, count, dtype, mapfile_path)
        self.replace_senses()

    # The table

    @property
    def sense_table(self) -> SenseTable:
        """The `sense_*` arrays, not copied, as a named tuple that has an entry for every word."""
        # gensim puts words straight into `index_to_key`.
        table = SenseTable.from_arrays(vars(self))
        if not len(table.priors) and table.vectors.shape[1] != self.vector_size:
            return SenseTable.empty(len(self), self.vector_size)
        return table if len(table.offsets) == len(self) + 1 else table.resized(len(self))

    @all_or_nothing
    def replace_senses(self, table: SenseTable | None = None) -> None:
        """Give all words the senses in `table`, without a copy; or, without one, one sense each."""
        if table is None:
            table = SenseTable.empty(len(self), self.vector_size)
        self.__dict__.update(zip(ARRAY_NAMES, table, strict=True), norms=None, _sense_norms=None)

    def sense_rows(self, word_index: int) -> range:
        """The word's rows in the sense arrays; none if it has one meaning."""
        if word_index + 1 >= len(self.sense_offsets):
            return range(0)
        return range(self.sense_offsets[word_index], self.sense_offsets[word_index + 1])

    def sense_vectors_of(self, word_index: int) -> np.ndarray:
        """A copy of the vector of each of the word's senses, even if it has just one."""
        rows = self.sense_rows(word_index)
        return np.asarray(self.sense_vectors[rows] if rows else self.vectors[[word_index]])

    def fill_labels(self) -> None:
        """Give a label to each sense that has none, as in an old or imported file."""
        now = snapshot(self)  # If a revision comes between, this is lost with the old state.
        if (labelled := with_labels(table := now.sense_table, now)) is not table:
            now.sense_labels = labelled.labels

    def labels_of(self, word_index: int) -> list[str]:
        """The labels of the word's senses, in their order."""
        if not (rows := self.sense_rows(word_index)):
            return [ONLY]
        if self.sense_labels is None or not all(labels := decoded(self.sense_labels[rows])):
            self.fill_labels()
            return self.labels_of(word_index)
        return labels

    def fill_norms(self, force: bool = False) -> None:
        """Compute the words' `norms`, in blocks: gensim's way needs a copy of all the vectors."""
        if self.norms is None or force:
            blocks = np.array_split(self.vectors, self.vectors.size // _BLOCK_SIZE + 1)
            self.norms = np.concatenate([np.linalg.norm(block, axis=1) for block in blocks])

    # gensim's methods that add, move or rescale rows

    def add_vector(self, key: Word, vector: ArrayLike) -> int:
        """Add one word with one sense, in a preallocated row if there is one; return its index."""
        if key in self.key_to_index:
            return self.key_to_index[key]
        self.norms = None
        return super().add_vector(key, vector)

    @all_or_nothing
    def add_vectors(
        self,
        keys: Word | Sequence[Word],
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Add words with one sense each.

        Args:
            keys: A word or a list of them. One spelt like a sense key becomes a real word.
            weights: Their vectors.
            extras: Values for `get_vecattr`: for each attribute, one value a key.
            replace: Whether to overwrite known words. They lose their senses, which belonged
                with the old vector; those of an edited word move along with it.
        """
        vectors = np.asarray(weights, self.vectors.dtype)
        if isinstance(keys, Word | Sense):
            keys, vectors = [keys], vectors.reshape(1, -1)
        if any(isinstance(key, Sense) for key in keys):
            raise TypeError("A Sense is a snapshot, and cannot be assigned to; use its key")
        if len(keys):
            check_array("weights", vectors, np.number, (len(keys), self.vector_size))
        attributes = {name: np.asarray(values) for name, values in (extras or {}).items()}
        for name, values in attributes.items():
            check_array(f"extras[{name!r}]", values, np.generic, (len(keys),))

        positions: dict[Word, int] = {}
        for position, key in enumerate(keys):
            if replace or not (key in positions or key in self.key_to_index):
                positions[key] = position
        if new := [key for key in positions if key not in self.key_to_index]:
            copy_words(self, self)
            super().add_vectors(new, vectors[[positions[key] for key in new]])
        self.allocate_vecattrs()
        rows = [self.key_to_index[key] for key in positions]
        given = list(positions.values())
        if rows:
            self._overwrite(rows, vectors[given])
        for name, values in attributes.items():
            kind = object if values.dtype.kind in "SU" else values.dtype
            self.expandos.setdefault(name, np.zeros(len(self), kind))[rows] = values[given]

    def _overwrite(self, word_indices: Sequence[int], vectors: np.ndarray) -> None:
        if not self.vectors.flags.writeable:
            self.vectors = np.array(self.vectors)
        table, sources = self.sense_table, np.arange(len(self))
        is_edited = table.of_all_words("word_edited")
        for word, vector in zip(word_indices, vectors, strict=True):
            if not (rows := self.sense_rows(word)):
                continue
            if is_edited[word]:
                table = table._replace(vectors=np.array(table.vectors))
                table.vectors[rows] += vector - self.vectors[word]
            else:
                sources[word] = -1
        self.vectors[word_indices] = vectors
        if (sources < 0).any():
            table = table.for_words(sources)
        self.replace_senses(table)

    @all_or_nothing
    def resize_vectors(self, seed: int = 0) -> None:
        """Make the arrays match `index_to_key`; new words get a random vector and one sense."""
        self.expandos = dict(self.expandos)
        if self.vectors.shape[1:] == self.sense_vectors.shape[1:]:
            self.fill_labels()  # Or the new words, which mean nothing yet, could become labels.
        super().resize_vectors(seed)
        still_fit = self.sense_vectors.shape[1] == self.vector_size
        self.replace_senses(self.sense_table if still_fit else None)

    def sort_by_descending_frequency(self) -> None:
        """Put the most frequent words first. Their senses move too, as do their model's rows."""
        if not (owners := self._owners()):
            self._sort()
        with ExitStack() as revisions:
            for model in [revisions.enter_context(Revision(owner)) for owner in owners]:
                sources = model.wv._sort()
                # `syn1` has a row for each node, and the words take their paths with them.
                if (layer := getattr(model, "syn1neg", None)) is not None and len(sources):
                    last = np.flatnonzero(sources < len(layer))[-1]  # Words added by hand lack one.
                    rows = sources[: last + 1].clip(max=len(layer))
                    model.syn1neg = np.pad(layer, ((0, 1), (0, 0)))[rows]
                if getattr(model, "cum_table", None) is not None:
                    model.make_cum_table()

    @all_or_nothing
    def _sort(self) -> np.ndarray:
        """Sort the words and their senses, and return where each word was."""
        table, self.expandos = self.sense_table, dict(self.expandos)
        self.allocate_vecattrs()
        # gensim moves every per-word attribute, so this one tells us the order it chose.
        self.expandos["_source"] = np.arange(len(self))
        super().sort_by_descending_frequency()
        sources: np.ndarray = self.expandos.pop("_source")
        self.replace_senses(table.for_words(sources))
        if len(getattr(self, "vectors_lockf", ())) > 1:
            self.vectors_lockf = self.vectors_lockf.take(sources, mode="wrap")
        return sources

    def unit_normalize_all(self) -> None:
        """Scale every word vector and sense vector to length 1. Training cannot go on after."""
        self.vectors, self.sense_vectors = (
            unit_rows(rows, out=rows if rows.flags.writeable else None)
            for rows in (self.vectors, self.sense_vectors)
        )
        self.fill_norms(force=True)

    # To and from stock gensim

    def sense_space(self, *, labels: bool = False) -> KeyedVectors:
        """A plain gensim `KeyedVectors` with a row for each sense key, word by word.

        It is a copy, for gensim's indexers and similarity classes. `get_vecattr` gives each
        sense's `"prior"` and its share of the word's `"count"`.

        Args:
            labels: Whether the keys are such as `bank#river`, and not `bank#1`.
        """
        table = self.sense_table
        order = in_sense_order(table.offsets)
        counts = np.maximum(np.diff(table.offsets), 1)
        keys = (
            sense_key(word, sense)
            for index, word in enumerate(self.index_to_key)
            for sense in (self.labels_of(index) if labels else range(counts[index]))
        )
        space = from_rows(KeyedVectors, keys, np.concatenate((self.vectors, table.vectors))[order])
        if len(space.key_to_index) < len(space):
            twice = Counter(map(str, self.index_to_key)).most_common(1)[0][0]
            raise ValueError(f"Two words are spelt alike, as {twice!r}, or rows are unfilled")
        priors = np.concatenate((np.ones(len(self), np.float32), table.priors))[order]
        space.expandos["prior"] = priors
        if "count" in self.expandos:
            shares = np.repeat(self.expandos["count"], counts) * priors.astype(np.float64)
            space.expandos["count"] = np.rint(shares).astype(np.int64)
        return space

    @classmethod
    def _adopt(cls: type[_Vectors], other: SaveLoad) -> _Vectors:
        """Vectors that share the arrays of `other`, or of a model's `wv`."""
        if isinstance(source := word_vectors(other), cls):
            return source
        adopted = object.__new__(cls)
        for name, value in vars(source).items():
            if name not in _NGRAM_ATTRIBUTES:
                # A word added to a shared vocabulary would have no row in `source`.
                adopted.__dict__[name] = value.copy() if isinstance(value, list | dict) else value
        if not isinstance(source, SenseStore):
            adopted.vector_size = source.vectors.shape[-1]  # gensim 1.x left it out.
            adopted.replace_senses()
        return adopted

    def _prepare_save(self) -> None:
        # Programs written for gensim grow and trim the vocabulary by assigning to attributes.
        self.replace_senses(self.sense_table)
        self.fill_labels()

    def _check_loaded(self) -> None:
        # What `save(ignore=...)` left out is None.
        if self.sense_offsets is None or self.sense_vectors is None or self.sense_priors is None:
            self.replace_senses()
        if self.sense_contexts is None:
            self.sense_contexts = np.zeros((len(self.sense_priors), 0), np.float32)
        if self.vectors is None:
            return
        # Between gensim's `prepare_vocab` and `prepare_weights` there are words without vectors.
        num_words = len(self) if len(self.vectors) else 0
        check_array("vectors", self.vectors, np.number, (num_words, self.vector_size))
        indices = self.key_to_index.values()
        if indices and not 0 <= min(indices) <= max(indices) < len(self):
            raise ValueError(f"key_to_index points outside the {len(self)} words")
        SenseTable.from_arrays(vars(self)).check(len(self), self.vector_size)


def word_vectors(model: object) -> KeyedVectors:
    """The `wv` of any gensim model, or the vectors themselves."""
    if not isinstance(wv := getattr(model, "wv", model), KeyedVectors):
        raise TypeError(
            f"expected a loaded model or KeyedVectors, not {type(model).__name__}; "
            "MultiPrototypeWord2Vec.load(path) opens a saved one"
        )
    return wv


def from_rows(cls: type[_Vectors], keys: Iterable[Word], vectors: np.ndarray) -> _Vectors:
    """Distinct words and their vectors, not copied, counted by rank as in gensim's readers."""
    wv = cls(vectors.shape[1], dtype=vectors.dtype)
    wv.index_to_key, wv.vectors, wv.next_index = list(keys), vectors, len(vectors)
    wv.key_to_index = {key: index for index, key in enumerate(wv.index_to_key)}
    wv.expandos["count"] = np.arange(len(vectors), 0, -1, dtype=np.int64)
    if isinstance(wv, SenseStore):
        wv.replace_senses()
    return wv


def copy_words(target: KeyedVectors, source: KeyedVectors) -> None:
    """Give `target` a vocabulary of its own, since gensim adds words in place."""
    target.index_to_key, target.key_to_index = list(source.index_to_key), dict(source.key_to_index)
    target.expandos = {name: column.copy() for name, column in source.expandos.items()}


def stock_vectors(wv: KeyedVectors) -> KeyedVectors:
    """An independent plain `KeyedVectors` of the words, which loads without this package."""
    stock = KeyedVectors(wv.vector_size)
    vars(stock).update(copied_attributes(wv, (*ARRAY_NAMES, *SenseStore._not_saved)))
    stock.expandos = {name: np.array(values) for name, values in wv.expandos.items()}
    return stock


def copied_attributes(owner: object, without: Collection[str]) -> dict[str, Any]:
    """A shallow copy of each attribute but the named ones; a mapped array is read."""
    return {
        name: np.array(value) if isinstance(value, np.ndarray) else copy.copy(value)
        for name, value in vars(owner).items()
        if name not in without
    }
