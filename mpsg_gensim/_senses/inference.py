"""Senses in context: posteriors, vectors, similarities and tags."""

import operator
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gensim import matutils
from gensim.models import Word2Vec

from mpsg_gensim._base.workers import Workers
from mpsg_gensim._corpus.corpus import UNKNOWN, encode_sentences, open_corpus
from mpsg_gensim._corpus.prose import tokenize
from mpsg_gensim._kernel.clusters import PASSAGE_SHARPNESS
from mpsg_gensim._kernel.infer import Disambiguator, PassageDisambiguator, WindowDisambiguator
from mpsg_gensim._sense import sense_key
from mpsg_gensim._senses import arrays as _arrays
from mpsg_gensim._senses.passage_space import PassageSpace
from mpsg_gensim._vectors.spelling import UnknownKeyError
from mpsg_gensim.keyedvectors import MultiKeyedVectors

Tokens = Iterable[Any] | str

# How far a vector in context moves from the word's vector towards its senses. Senses that were
# trained without a word vector to start from are noisier.
_PASSAGE_PULL, _JOINT_PULL = 0.5, 0.25
_METHODS = ("context", "max", "weighted")
_WORDS_PER_JOB = 10_000


class Inference(Word2Vec):
    """The methods of `MultiPrototypeWord2Vec` that read a context."""

    wv: MultiKeyedVectors
    tokenizer: str
    _passage_space: dict[str, Any] | None

    def tokenize(self, text: str) -> list[str]:
        """Split text into tokens as the training corpus was split."""
        return tokenize(text, self.tokenizer)

    def disambiguate(self, tokens: Tokens, position: int) -> np.ndarray:
        """The probability of each sense of `tokens[position]`, in the order of `wv.senses`.

        Unknown context words are skipped, and an empty context gives the priors.

        Args:
            tokens: A sentence or paragraph; with `tokenizer="prose"` it may be a string.
            position: The index of the token in question.

        Raises:
            KeyError: That token is not in the vocabulary.
        """
        return self._in_context(tokens, position)[1]

    def context_vector(self, tokens: Tokens, position: int) -> np.ndarray:
        """The word vector of `tokens[position]`, moved towards the senses that are likely here."""
        word, posterior = self._in_context(tokens, position)
        pull = _PASSAGE_PULL if self._reads_passages() else _JOINT_PULL
        vector = self.wv.vectors[word]
        moved = vector + pull * (posterior @ self._sense_vectors(word) - vector)
        return np.asarray(moved, np.float32)

    def similarity_in_context(
        self,
        tokens: Tokens,
        position: int,
        other_tokens: Tokens,
        other_position: int,
        method: str = "context",
    ) -> float:
        """How alike two words are, each in its own context.

        Args:
            tokens: The first word's context.
            position: The first word's index in it.
            other_tokens: The second word's context.
            other_position: The second word's index in it.
            method: `"context"` is the cosine of the two `context_vector`s, and measures best.
                `"max"` is the paper's MaxSim, the cosine of the two most probable senses;
                `"weighted"` is its WeightedSim, the expected cosine of the senses.
        """
        if method not in _METHODS:
            raise ValueError(f"method must be one of {_METHODS}, not {method!r}")

        def represent(tokens: Tokens, position: int) -> np.ndarray:
            if method == "context":
                return matutils.unitvec(self.context_vector(tokens, position))
            word, posterior = self._in_context(tokens, position)
            units = np.array([matutils.unitvec(vector) for vector in self._sense_vectors(word)])
            return units[posterior.argmax()] if method == "max" else posterior @ units

        return float(represent(tokens, position) @ represent(other_tokens, other_position))

    def tag(self, sentences: Iterable[Tokens]) -> Iterator[list[Any]]:
        """Yield each sentence with its ambiguous words replaced by their sense keys.

        It reads a little ahead, and works on `workers` threads. Words with one sense and unknown
        words stay as they are.
        """
        if isinstance(sentences, str):
            raise TypeError("tag takes many sentences; for one, pass a list that holds it")
        self._require_vocabulary()
        return self._tag(self._read_once(sentences))

    def _tag(self, sentences: Iterator[list[Any]]) -> Iterator[list[Any]]:
        keys, known = self._sense_keys(), self._context_words()

        def choose(kernel: Disambiguator, job: tuple[Any, np.ndarray]) -> tuple[Any, np.ndarray]:
            return job[0], kernel.best_rows(job[1])

        jobs = ((some, self._encode(some, known)) for some in _batches(sentences))
        with Workers(self.workers, self._new_disambiguator, backlog=1) as workers:
            for some, rows in workers.map(choose, jobs):
                if self._sense_keys() is not keys:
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

    def _sense_keys(self) -> list[str]:
        """The key of each sense row."""
        wv = self.wv

        def build() -> list[str]:
            counts = np.diff(wv.sense_table.offsets)
            words = np.flatnonzero(counts).tolist()
            return [sense_key(wv.index_to_key[w], k) for w in words for k in range(counts[w])]

        return _arrays.derived(self, "sense keys", [wv.sense_offsets, wv.index_to_key], build)

    def _in_context(self, tokens: Tokens, position: int) -> tuple[int, np.ndarray]:
        """The index of the word at `position`, and the posterior over its senses."""
        if isinstance(tokens, str) and self.tokenizer != "prose":
            raise TypeError("tokens must be a list, not a string; pass model.tokenize(text)")
        tokens = self.tokenize(tokens) if isinstance(tokens, str) else list(tokens)
        if not hasattr(position, "__index__"):
            raise TypeError(f"position must be an index, as in tokens.index({position!r})")
        if not -len(tokens) <= (position := operator.index(position)) < len(tokens):
            raise IndexError(f"position {position} is outside the {len(tokens)} tokens")
        wv = self.wv
        if (word := wv.key_to_index.get(tokens[position])) is None:
            raise UnknownKeyError(tokens[position], wv.key_to_index)
        if not wv.sense_rows(word):
            return word, np.ones(1)
        wv.fill_norms()
        layer = None if self._reads_passages() else _arrays.output_layer(self)
        sources = wv.vectors, wv.norms, *wv.sense_table, self._passage_space, layer, self.window
        kernel = _arrays.derived(self, "disambiguator", sources, self._new_disambiguator)
        ids = self._encode([tokens], self._context_words())
        return word, kernel.posterior(ids, position % len(tokens))

    def _reads_passages(self) -> bool:
        return bool(self._passage_space and self.wv.sense_contexts.shape[1])

    def _context_words(self) -> int:
        """How many words, from the first, count as evidence for a sense."""
        return len(self.wv) if self._reads_passages() else _arrays.predicted_words(self)

    def _encode(self, sentences: Iterable[list[Any]], known_words: int) -> np.ndarray:
        ids = encode_sentences(sentences, self.wv.key_to_index)
        return np.where(ids < known_words, ids, np.int32(UNKNOWN))

    def _read_once(self, sentences: Iterable[Tokens]) -> Iterator[list[Any]]:
        return open_corpus(sentences, None, passes=1, tokenizer=self.tokenizer).sentences()

    def _require_vocabulary(self) -> None:
        if not len(self.wv.vectors):
            raise RuntimeError("you must first build vocabulary: call build_vocab, then train")

    def _new_disambiguator(self) -> Disambiguator:
        vectors = _arrays.input_vectors(self.wv, self._context_words())
        if self._passage_space and self._reads_passages():
            passages = PassageSpace(**self._passage_space).passages(self.wv)
            return PassageDisambiguator(
                vectors, passages, self.wv.sense_contexts, PASSAGE_SHARPNESS
            )
        if not len(self.wv.sense_priors):
            return Disambiguator(vectors)
        return WindowDisambiguator(vectors, _arrays.output_layer(self), self.window)

    def _sense_vectors(self, word: int) -> np.ndarray:
        rows = self.wv.sense_rows(word)
        return np.asarray(self.wv.sense_vectors[rows] if rows else self.wv.vectors[[word]])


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
