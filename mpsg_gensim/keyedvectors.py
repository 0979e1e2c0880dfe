"""Word vectors that also hold a vector and a prior for each sense of a word."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from gensim import matutils, utils
from gensim.models import KeyedVectors
from numpy.typing import ArrayLike

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._base.revision import from_snapshot, snapshot
from mpsg_gensim._sense import Sense, SenseList, Word, sense_key
from mpsg_gensim._vectors.files import VectorFiles
from mpsg_gensim._vectors.keys import Key, find, locate
from mpsg_gensim._vectors.search import SenseSearch
from mpsg_gensim._vectors.store import from_rows, word_vectors
from mpsg_gensim._vectors.table import in_sense_order

__all__ = ["MultiKeyedVectors", "Sense"]

_Self = TypeVar("_Self", bound="MultiKeyedVectors")
Neighbours = list[tuple[Any, float]]

_SCORES_PER_BLOCK = 1 << 21  # Few enough to stay in the cache.
# These read the vectors more than once, so each works on a snapshot. Some are gensim's own.
_QUERIES = (
    *("get_vecattr", "get_mean_vector", "get_normed_vectors"),
    *("most_similar", "most_similar_cosmul", "most_similar_to_given", "most_similar_senses"),
    *("most_similar_senses_batch", "similarity", "n_similarity", "relative_cosine_similarity"),
    *("distances", "wmdistance", "closer_than", "rank", "rank_by_centrality", "doesnt_match"),
    *("fill_norms", "sense_space", "vectors_for_all", "save_word2vec_format", "save_portable"),
)


class MultiKeyedVectors(VectorFiles):
    """gensim's `KeyedVectors`, with senses.

    A sense key such as `"bank#1"` or `"bank#river"`, or a `Sense`, goes wherever a word goes in
    a query. `len(wv)`, `index_to_key`, `key_to_index` and `vectors` hold words only.

    Attributes:
        sense_offsets: Word `i` owns rows `sense_offsets[i]:sense_offsets[i + 1]` of the arrays
            below, most probable first. A word with one meaning owns none: its one sense is
            its word vector.
        sense_vectors: A vector for each row.
        sense_priors: A prior for each row; those of a word sum to 1.
        sense_contexts: For each row, what the model needs to recognise the sense in a context.
    """

    def senses(self, word: Key) -> list[Sense]:
        """The senses of a word, most probable first. A notebook shows them as a table.

        Any one of its senses stands for the word. For an unknown one, `KeyError` suggests others.
        """
        now = snapshot(self)
        vectors = now.sense_vectors_of(index := locate(now, word).word)
        priors = now.sense_priors[now.sense_rows(index)].tolist() or [1.0]
        vectors.setflags(write=False)
        spelling = now.index_to_key[index]
        columns = zip(priors, vectors, now.labels_of(index), strict=True)
        senses = (Sense(spelling, k, *values) for k, values in enumerate(columns))
        return SenseList(senses, self)

    def most_similar_senses(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """The nearest senses of other words, by cosine.

        Args:
            positive: A word, sense or vector, or a list of these or of `(key, weight)` pairs.
            negative: The same, to be subtracted.
            topn: How many senses to return. None returns an array with the cosine of every
                sense, in the order of `sense_space()`.
            restrict_vocab: Search only the senses of this many words from the start.

        Returns:
            `(sense key, cosine)` pairs, best first. A word with one meaning appears as `word#0`.
        """
        if topn is not None and topn < 1:
            return []
        query, own_words = self._query(positive, negative)
        search = SenseSearch(self, restrict_vocab)
        scores = search.cosines(query[np.newaxis])[0]
        if topn is None:
            return scores[in_sense_order(search.offsets)]
        return self._keyed(search.best(scores, int(topn), own_words))

    def most_similar_senses_batch(
        self, queries: Iterable[Any], topn: int = 10, restrict_vocab: int | None = None
    ) -> list[Neighbours]:
        """`most_similar_senses` for many queries, which share each pass over the vectors.

        Each is a word, a sense or a vector, and is taken as `positive`.
        """
        if isinstance(queries, Key):
            raise TypeError(f"queries must be a list; for one query, pass [{queries!r}]")
        parsed = [self._query(query, None) for query in queries]
        if topn < 1:
            return [[] for _ in parsed]
        search, results = SenseSearch(self, restrict_vocab), []
        for block in utils.grouper(parsed, _SCORES_PER_BLOCK // max(search.num_candidates, 1) or 1):
            vectors, own_words = zip(*block, strict=True)
            for scores, own in zip(search.cosines(np.array(vectors)), own_words, strict=True):
                results.append(self._keyed(search.best(scores, int(topn), own)))
        return results

    def _keyed(self, found: list[tuple[int, int, float]]) -> Neighbours:
        return [(sense_key(self.index_to_key[word], k), cosine) for word, k, cosine in found]

    def _query(self, positive: Any, negative: Any) -> tuple[np.ndarray, set[int]]:
        """The unit vector that a query stands for, and the words that it mentions."""
        keys, weights = _weighted(positive, negative)
        own_words = self._words_of(keys)
        return matutils.unitvec(self.get_mean_vector(keys, weights).astype(np.float32)), own_words

    def _words_of(self, keys: Iterable[Key | np.ndarray]) -> set[int]:
        """The word indices of these words and senses, which must be known; vectors have none."""
        return {locate(self, key).word for key in keys if not isinstance(key, np.ndarray)}

    # gensim's queries. Most reach vectors through `get_vector` and `in`, and so take senses as they
    # are. `get_index` and `has_index_for` know only words, as gensim's vocabulary code expects.

    def __contains__(self, key: Any) -> bool:
        """Whether `key` is a known word or sense."""
        try:
            return key in self.key_to_index or find(snapshot(self), key) is not None
        except KeyError:
            return False

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> np.ndarray:
        """The vector of a word or sense, or a matrix for a list of them."""
        if isinstance(key_or_keys, Key):
            return self.get_vector(key_or_keys)
        return super(MultiKeyedVectors, snapshot(self)).__getitem__(key_or_keys)

    def __setitem__(self, keys: Word | list[Word], weights: ArrayLike) -> None:
        """Set the vectors of senses, or add or overwrite words, which then have one sense each."""
        keys = keys if isinstance(keys, list) else [keys]
        vectors = np.atleast_2d(np.asarray(weights))
        if keys:
            check_array("weights", vectors, np.number, (len(keys), self.vector_size))
        words, senses = {}, {}
        for position, key in enumerate(keys):
            place = find(self, key) if isinstance(key, str) else None
            if place and place.sense_row is not None:
                senses[place.sense_row] = vectors[position]
            else:  # The only sense of a word is its word vector.
                words[self.index_to_key[place.word] if place else key] = position
        if senses:
            if not self.sense_vectors.flags.writeable:
                self.sense_vectors = np.array(self.sense_vectors)
            self.sense_vectors[list(senses)] = list(senses.values())
            self.replace_senses(self.sense_table)
        if words:
            self.add_vectors(list(words), vectors[list(words.values())], replace=True)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """The read-only vector of a word or sense; of length 1 if `norm` is set."""
        state = self.__dict__  # As good as a snapshot, which would double the time of a look-up.
        if (index := state["key_to_index"].get(key)) is not None:
            vector = state["vectors"][index]
        elif (place := locate(now := snapshot(self), key)).sense_row is None:
            vector = now.vectors[place.word]
        else:
            vector = now.sense_vectors[place.sense_row]
        if norm:  # Not from `norms`: filling them would read a whole mapped file for one row.
            vector = vector / (np.sqrt(np.add.reduce(vector * vector)) or 1)
        vector.setflags(write=False)
        return vector

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """An attribute of a word. A sense has its word's, but only its share of the `"count"`."""
        word, row = locate(self, key)
        value = self.expandos[attr][word]
        if row is None or attr != "count":
            return value
        return np.rint(value * np.float64(self.sense_priors[row])).astype(np.int64)

    def get_mean_vector(
        self,
        keys: Sequence[Key | np.ndarray] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of words, senses and vectors, with gensim's arguments."""
        for key in keys:
            if isinstance(key, Sense) or not (ignore_missing or isinstance(key, np.ndarray)):
                (find if ignore_missing else locate)(self, key)  # For their errors.
        return super().get_mean_vector(keys, weights, pre_normalize, post_normalize, ignore_missing)

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """The nearest words by cosine, with gensim's arguments; terms may be senses too.

        The word of a sense in the query is left out of the result. For senses as results, see
        `most_similar_senses`.
        """
        if topn is not None and topn < 1:
            return []
        search, options = super().most_similar, (clip_start, clip_end, restrict_vocab, indexer)
        keys, weights = _weighted(positive, negative)
        if all(isinstance(key, np.ndarray) or self.has_index_for(key) for key in keys):
            return search(list(zip(keys, weights, strict=True)), [], topn, *options)
        mean = self.get_mean_vector(keys, weights, ignore_missing=False)
        return self._without_own_words(lambda topn: search([mean], [], topn, *options), keys, topn)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """The nearest words by Levy and Goldberg's multiplicative rule; terms may be senses."""
        if topn is not None and topn < 1:
            return []
        positive, negative = _as_terms(positive), _as_terms(negative)
        vectors = (
            [self.get_vector(term, norm=True) if isinstance(term, Key) else term for term in terms]
            for terms in (positive, negative)
        )
        search = partial(super().most_similar_cosmul, *vectors, restrict_vocab=restrict_vocab)
        keys = [term for term in positive + negative if isinstance(term, Key)]
        return self._without_own_words(search, keys, topn)

    def distances(
        self, word_or_vector: Key | np.ndarray, other_words: Iterable[Key] = ()
    ) -> np.ndarray:
        """Cosine distances to the given words or senses, or else to all words."""
        vector = self[word_or_vector] if isinstance(word_or_vector, Key) else word_or_vector
        others = [] if other_words is None else list(other_words)
        return 1 - self.cosine_similarities(vector, self[others] if others else self.vectors)

    def closer_than(self, key1: Key, key2: Key) -> list[Any]:
        """The words closer to `key1` than `key2` is, but for the word of `key1` itself."""
        own, other = locate(self, key1), locate(self, key2)
        if own == other:
            return []
        distances = self.distances(key1)
        limit = distances[other.word] if other.sense_row is None else self.distance(key1, key2)
        closer = np.flatnonzero(distances < limit)
        return [self.index_to_key[index] for index in closer if index != own.word]

    def rank_by_centrality(
        self, words: Sequence[Key], use_norm: bool = True
    ) -> list[tuple[float, Any]]:
        """Pairs of similarity to the mean and word or sense, the most central first."""
        if not any(isinstance(word, Sense) for word in words):
            return super().rank_by_centrality(words, use_norm)
        stock, names = self._as_words(words)
        originals = dict(zip(names, words, strict=True))
        ranked = stock.rank_by_centrality(names, use_norm)
        return [(similarity, originals[name]) for similarity, name in ranked]

    def wmdistance(
        self, document1: Sequence[Key], document2: Sequence[Key], norm: bool = True
    ) -> float:
        """The Word Mover's Distance between lists of words or senses. Needs the POT package."""
        stock, names = self._as_words([*document1, *document2])
        return stock.wmdistance(names[: len(document1)], names[len(document1) :], norm=norm)

    def _as_words(self, keys: Sequence[Key]) -> tuple[KeyedVectors, list[str]]:
        """Plain vectors and a string for each key, for gensim's methods that sort or intern."""
        names, known = [], {}
        for key in keys:
            place = find(self, key)
            names.append(f"{place.word}:{place.sense_row}" if place else repr(key))
            if place:
                known[names[-1]] = key
        return from_rows(KeyedVectors, known, self._rows(known.values())), names

    def _rows(self, keys: Collection[Key]) -> np.ndarray:
        return np.asarray(self[keys] if keys else self.vectors[:0].copy())

    def _without_own_words(
        self, search: Callable[..., Any], keys: list[Any], topn: int | None
    ) -> Any:
        if topn is None:
            return search(topn=None)
        own = {self.index_to_key[index] for index in self._words_of(keys)}
        return [pair for pair in search(topn=int(topn) + len(own)) if pair[0] not in own][:topn]

    def vectors_for_all(
        self: _Self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> _Self:
        """New vectors for just the known ones of `keys`, in that order; words keep their senses.

        Args:
            keys: Words. A sense among them becomes a word of its own, under its key.
            allow_inference: Whether to accept senses.
            copy_vecattrs: Whether to copy attributes such as `"count"`.
        """
        known = (k for k in keys if (find(self, k) if allow_inference else k in self.key_to_index))
        chosen = {key.key if isinstance(key, Sense) else key: key for key in known}
        keys = list(chosen.values())
        places = [locate(self, key) for key in keys]
        subset = from_rows(type(self), chosen, self._rows(keys))
        sources = [place.word if place.sense_row is None else -1 for place in places]
        self.fill_labels()  # The subset may lack the words to name senses after.
        subset.replace_senses(self.sense_table.for_words(np.array(sources, np.int64)))
        if copy_vecattrs:
            words = [place.word for place in places]
            subset.expandos.update({name: row[words] for name, row in self.expandos.items()})
            if "count" in self.expandos:  # A sense has only its share.
                subset.expandos["count"][:] = [self.get_vecattr(key, "count") for key in keys]
        return subset


for _name in _QUERIES:
    setattr(MultiKeyedVectors, _name, from_snapshot(getattr(MultiKeyedVectors, _name)))


def _as_terms(value: Any) -> list[Any]:
    """The `positive` or `negative` argument of a query, as a list."""
    if value is None:
        return []
    if isinstance(value, Key) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return [value]
    return list(value)


def _weighted(positive: Any, negative: Any) -> tuple[list[Any], np.ndarray]:
    """Keys and their weights. As in gensim, a `(key, weight)` pair keeps its own sign."""
    pairs = [
        term if isinstance(term, tuple | list) else (term, sign)
        for terms, sign in ((positive, 1.0), (negative, -1.0))
        for term in _as_terms(terms)
    ]
    return [pair[0] for pair in pairs], np.array([pair[1] for pair in pairs], np.float64)


def selected_senses(wv: MultiKeyedVectors, keys: Any) -> dict[Any, list[Sense]]:
    """By word and in their order, the senses that one key or many stand for: a word for all."""
    selected: dict[Any, dict[int, Sense]] = {}
    for key in [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else keys:
        word, row = locate(wv, key)
        senses = wv.senses(key)
        named = senses if row is None else [senses[wv.sense_rows(word).index(row)]]
        selected.setdefault(senses[0].word, {}).update({sense.index: sense for sense in named})
    return {word: [some[index] for index in sorted(some)] for word, some in selected.items()}


def vectors_of(model: object) -> MultiKeyedVectors:
    """The `word_vectors` of a model, which must be the kind that has senses."""
    if not isinstance(wv := word_vectors(model), MultiKeyedVectors):
        raise TypeError(
            f"pass a MultiPrototypeWord2Vec or its wv, not a {type(model).__name__}, "
            "which has no senses"
        )
    return wv
