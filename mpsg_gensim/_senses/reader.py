"""Senses in context: posteriors, vectors, similarities and tags."""

import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from gensim import matutils

from mpsg_gensim._base.workers import Workers
from mpsg_gensim._corpus.corpus import UNKNOWN, encode_sentences
from mpsg_gensim._kernel.infer import Disambiguator, PassageDisambiguator, WindowDisambiguator
from mpsg_gensim._sense import sense_key
from mpsg_gensim._senses.constants import Constants
from mpsg_gensim._senses.network import Network
from mpsg_gensim._senses.passage_space import PassageSpace
from mpsg_gensim._senses.state import Reading
from mpsg_gensim._vectors.spelling import UnknownKeyError

_SIMILARITIES = ("context", "max", "weighted")
_WORDS_PER_JOB = 10_000


class ContextReader:
    """Answers from one state of a model: its network, and its saved space and constants."""

    def __init__(self, network: Network, reading: Reading) -> None:
        self.network, self._wv = network, network.wv
        self._sources = _sources(network, reading)
        self.constants, space = Constants.saved_as(reading["constants"]), reading["passage_space"]
        has_contexts = self._wv.sense_contexts.shape[1]
        self._space = PassageSpace(**space) if space and has_contexts else None
        # How many words, from the first, count as evidence for a sense.
        self._known_words = len(self._wv) if self._space else network.predicted_words

    def is_for(self, network: Network, reading: Reading) -> bool:
        """Whether these hold the very objects that it was given."""
        return all(map(operator.is_, self._sources, _sources(network, reading)))

    def posterior(self, tokens: list[Any], position: int) -> tuple[int, np.ndarray]:
        """The index of the word at `position`, and the posterior over its senses."""
        if not hasattr(position, "__index__"):
            raise TypeError(f"position must be an index, as in tokens.index({position!r})")
        if not -len(tokens) <= (position := operator.index(position)) < len(tokens):
            raise IndexError(f"position {position} is outside the {len(tokens)} tokens")
        if (word := self._wv.key_to_index.get(tokens[position])) is None:
            raise UnknownKeyError(tokens[position], self._wv.key_to_index)
        if not self._wv.sense_rows(word):
            return word, np.ones(1)
        ids = self.encode([tokens], self._known_words)
        return word, self._disambiguator.posterior(ids, position % len(tokens))

    def context_vector(self, tokens: list[Any], position: int) -> np.ndarray:
        """The word's vector, moved towards the senses that are likely here."""
        word, posterior = self.posterior(tokens, position)
        pull = self.constants.passage_pull if self._space else self.constants.joint_pull
        vector = self._wv.vectors[word]
        moved = vector + pull * (posterior @ self.sense_vectors(word) - vector)
        return np.asarray(moved, np.float32)

    def similarity_vector(self, tokens: list[Any], position: int, method: str) -> np.ndarray:
        """The vector whose dot product with that of another use is their similarity."""
        if method not in _SIMILARITIES:
            raise ValueError(f"method must be one of {_SIMILARITIES}, not {method!r}")
        if method == "context":
            return matutils.unitvec(self.context_vector(tokens, position))
        word, posterior = self.posterior(tokens, position)
        units = np.array([matutils.unitvec(vector) for vector in self.sense_vectors(word)])
        return units[posterior.argmax()] if method == "max" else posterior @ units

    def tag(self, sentences: Iterable[list[Any]], workers: int) -> Iterator[list[Any]]:
        """Each sentence, with the key of its likeliest sense for each word that has several."""

        def choose(kernel: Disambiguator, job: tuple[Any, np.ndarray]) -> tuple[Any, np.ndarray]:
            return job[0], kernel.best_rows(job[1])

        offsets, keys = self._wv.sense_offsets, self._sense_keys
        jobs = ((some, self.encode(some, self._known_words)) for some in _batches(sentences))
        with Workers(workers, self._new_disambiguator, backlog=1) as threads:
            for some, rows in threads.map(choose, jobs):
                if self._wv.sense_offsets is not offsets:
                    raise RuntimeError(
                        "the senses changed during tag; finish tagging before training"
                    )
                # `rows` has an entry for the end of each sentence too.
                tokens = [token for sentence in some for token in (*sentence, None)]
                chosen = np.flatnonzero(rows >= 0)
                for at, row in zip(chosen.tolist(), rows[chosen].tolist(), strict=True):
                    tokens[at] = keys[row]
                start = 0
                for sentence in some:
                    yield tokens[start : start + len(sentence)]
                    start += len(sentence) + 1

    def encode(self, sentences: Iterable[list[Any]], known_words: int) -> np.ndarray:
        """The kernel's form of a text in which only the first so many words are known."""
        ids = encode_sentences(sentences, self._wv.key_to_index)
        return np.where(ids < known_words, ids, np.int32(UNKNOWN))

    def sense_vectors(self, word: int) -> np.ndarray:
        """A row for each of the word's senses, even if it has just one."""
        rows = self._wv.sense_rows(word)
        return np.asarray(self._wv.sense_vectors[rows] if rows else self._wv.vectors[[word]])

    @cached_property
    def _sense_keys(self) -> list[str]:
        counts = np.diff(self._wv.sense_table.offsets)
        words = np.flatnonzero(counts).tolist()
        return [sense_key(self._wv.index_to_key[w], k) for w in words for k in range(counts[w])]

    @cached_property
    def _disambiguator(self) -> Disambiguator:
        """For single uses. Threads can share it, as it keeps the GIL for those."""
        return self._new_disambiguator()

    def _new_disambiguator(self) -> Disambiguator:
        network, constants = self.network, self.constants
        vectors = network.inputs(self._known_words)
        if self._space:
            passages = self._space.passages(self._wv, constants)
            contexts = self._wv.sense_contexts
            return PassageDisambiguator(vectors, passages, contexts, constants.sharpness)
        if not len(self._wv.sense_priors):
            return Disambiguator(vectors)
        return WindowDisambiguator(vectors, network.outputs, network.window, constants.noise_words)


def _sources(network: Network, reading: Reading) -> list[Any]:
    wv = network.wv
    wv.fill_norms()  # They are dropped whenever the vectors change in place.
    senses = wv.sense_offsets, wv.sense_vectors, wv.sense_priors, wv.sense_contexts
    return [*network.parts, wv.norms, wv.index_to_key, *senses, *reading.values()]


def _batches(sentences: Iterable[list[Any]]) -> Iterator[list[list[Any]]]:
    """Runs of sentences, small at first so that the first results come at once."""
    batch, words, wanted = [], 0, 1
    for sentence in sentences:
        batch.append(sentence)
        words += len(sentence) + 1
        if words >= wanted:
            yield batch
            batch, words, wanted = [], 0, min(2 * wanted, _WORDS_PER_JOB)
    if batch:
        yield batch
