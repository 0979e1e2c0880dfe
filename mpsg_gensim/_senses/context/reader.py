"""Senses in context: posteriors, vectors, similarities and tags."""

import operator
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain, groupby, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from gensim import matutils
from gensim.models import Word2Vec

from mpsg_gensim._base.workers import Workers
from mpsg_gensim._corpus.sentences import encode_sentences
from mpsg_gensim._corpus.tokens import UNKNOWN
from mpsg_gensim._kernel import loops
from mpsg_gensim._kernel.loops import WINDOW_WIDTH, Disambiguator, UseEncoder, cut_windows
from mpsg_gensim._senses.context.space import Constants, Space
from mpsg_gensim._senses.network import ATTRIBUTES, Network
from mpsg_gensim._senses.state import METHOD_STATE
from mpsg_gensim._vectors.keys import UnknownKeyError
from mpsg_gensim._vectors.labels import decoded

_SIMILARITIES = ("context", "max", "weighted")
_WORDS_PER_JOB = 10_000
_USES_PER_JOB = 2000

TokensAt = tuple[list[Any], int]
_Kernels = tuple[Disambiguator, UseEncoder | None]
Choices = tuple[np.ndarray, np.ndarray, np.ndarray]  # Positions, senses and their probabilities.


class SensesInContext(NamedTuple):
    """For each use, its word's index, the posterior over its senses and, if wanted, its vector."""

    words: list[int]
    posteriors: list[np.ndarray]
    vectors: np.ndarray


class _Job(NamedTuple):
    """Encoded sentences, and the positions and words of some uses in them."""

    ids: np.ndarray
    positions: np.ndarray
    words: np.ndarray


class ContextReader:
    """Answers from one state of a model: its network, and its saved space and constants."""

    def __init__(self, model: Word2Vec) -> None:
        self.network, self._wv, self._sources = Network.of(model), model.wv, _sources(model)
        self._table = self._wv.sense_table
        self._sense_counts = np.diff(self._table.offsets)
        self.space, self.constants = Space.of(model), Constants.of(model)
        # How many words, from the first, count as evidence for a sense.
        self._known_words = len(self._wv) if self.space else self.network.predicted_words
        self._own = threading.local()

    def is_for(self, model: Word2Vec) -> bool:
        """Whether a snapshot of the model holds the very objects that this one was made from."""
        return all(map(operator.is_, self._sources, _sources(model)))

    def read(
        self, uses: Iterable[TokensAt], with_vectors: bool = False, workers: int = 1
    ) -> SensesInContext:
        def read_some(kernels: _Kernels, job: _Job) -> SensesInContext:
            disambiguator, encoder = kernels
            posteriors = self._posteriors(disambiguator, job)
            vectors = self._vectors(encoder, job, posteriors) if with_vectors else nothing
            counts = self._sense_counts[job.words].clip(1).tolist()
            rows = [row[:count] for row, count in zip(posteriors, counts, strict=True)]
            return SensesInContext(job.words.tolist(), rows, vectors)

        nothing = np.zeros((0, self._wv.vector_size), np.float32)
        jobs = self._jobs(uses)
        first = list(islice(jobs, 2))
        if len(first) == 1:  # Not worth a thread.
            return read_some(self._kernels(), first[0])
        with Workers(workers, self._kernels) as threads:
            parts = [SensesInContext([], [], nothing), *threads.map(read_some, chain(first, jobs))]
        words, posteriors, vectors = zip(*parts, strict=True)
        return SensesInContext([*chain(*words)], [*chain(*posteriors)], np.concatenate(vectors))

    def similarity(self, pair: Iterable[TokensAt], method: str) -> float:
        if method not in _SIMILARITIES:
            raise ValueError(f"method must be one of {_SIMILARITIES}, not {method!r}")

        def represent(word: int, posterior: np.ndarray) -> np.ndarray:
            units = np.array(
                [matutils.unitvec(vector) for vector in self._wv.sense_vectors_of(word)]
            )
            return units[posterior.argmax()] if method == "max" else posterior @ units

        words, posteriors, vectors = self.read(pair, with_vectors=method == "context")
        first, second = (
            map(matutils.unitvec, vectors) if len(vectors) else map(represent, words, posteriors)
        )
        return float(first @ second)

    def tag(
        self, sentences: Iterable[list[Any]], workers: int, labels: bool = False
    ) -> Iterator[list[Any]]:
        """Each sentence, with the key of its likeliest sense for each word that has several."""
        is_split = np.append(self._sense_counts > 0, [False, False])  # For the two codes below 0.

        def choose(kernels: _Kernels, job: tuple[Any, np.ndarray]) -> tuple[Any, ...]:
            (disambiguator, _), (some, ids) = kernels, job
            positions = np.flatnonzero(is_split[ids])
            senses = disambiguator.posteriors(ids, positions).argmax(axis=1)
            if labels:
                senses = self._labels[self._table.offsets[ids[positions]] + senses]
            return some, positions, senses

        batches = in_batches(sentences, _WORDS_PER_JOB)
        jobs = ((some, self.encode(some, self._known_words)) for some in batches)
        with Workers(workers, self._kernels, backlog=1) as threads:
            for some, positions, senses in threads.map(choose, jobs):
                # The positions count the end of each sentence too.
                tokens = [token for sentence in some for token in (*sentence, None)]
                for at, sense in zip(positions.tolist(), senses.tolist(), strict=True):
                    tokens[at] = f"{tokens[at]}#{sense}"
                starts = accumulate((len(sentence) + 1 for sentence in some), initial=0)
                yield from (tokens[start : stop - 1] for start, stop in pairwise(starts))

    def encode(self, sentences: Iterable[list[Any]], known_words: int) -> np.ndarray:
        """The kernel's form of a text in which only the first so many words are known."""
        ids = encode_sentences(sentences, self._wv.key_to_index)
        return np.where(ids < known_words, ids, np.int32(UNKNOWN))

    def likeliest(self, ids: np.ndarray, positions: np.ndarray) -> Iterator[Choices]:
        """The likeliest senses at these positions in encoded text, for a run of them at a time."""
        for run, job in self._cut(ids, positions):
            posteriors = self._posteriors(self._kernels()[0], job)
            best = posteriors.argmax(axis=1)
            yield run, best, posteriors[np.arange(len(best)), best]

    def _jobs(self, uses: Iterable[TokensAt]) -> Iterator[_Job]:
        """A list of tokens is encoded once, however many uses it has."""
        lists = (list(alike) for _, alike in groupby(uses, lambda use: id(use[0])))
        for batch in in_batches(lists, _USES_PER_JOB, first=_USES_PER_JOB):
            sentences, positions, start = [alike[0][0] for alike in batch], [], 0
            for tokens, alike in zip(sentences, batch, strict=True):
                positions += [start + self._checked(tokens, position) for _, position in alike]
                start += len(tokens) + 1
            ids = encode_sentences(sentences, self._wv.key_to_index)
            yield from (job for _, job in self._cut(ids, np.array(positions, np.int64)))

    def _cut(self, ids: np.ndarray, positions: np.ndarray) -> Iterator[tuple[np.ndarray, _Job]]:
        """Runs of the positions, each with a job that holds only the text within their reach."""
        words, ids = ids[positions], np.where(ids < self._known_words, ids, np.int32(UNKNOWN))
        if 0 < len(positions) <= _USES_PER_JOB:
            yield positions, _Job(ids, positions, words)
            return
        known, reach = np.flatnonzero(ids != UNKNOWN), max(WINDOW_WIDTH, self.network.window) + 1
        for at in range(0, len(positions), _USES_PER_JOB):
            run = positions[at : at + _USES_PER_JOB]
            first, last = known.searchsorted([run.min(), run.max()])
            start = known[first - reach] if first >= reach else 0
            stop = known[min(last + reach, len(known) - 1)] + 1
            yield run, _Job(ids[start:stop], run - start, words[at : at + _USES_PER_JOB])

    def _checked(self, tokens: list[Any], position: int) -> int:
        """The position of a known word, counted from the start."""
        if not hasattr(position, "__index__"):
            raise TypeError(f"position must be an index, as in tokens.index({position!r})")
        if not -len(tokens) <= position < len(tokens):
            raise IndexError(f"position {position} is outside the {len(tokens)} tokens")
        if tokens[position] not in self._wv.key_to_index:
            raise UnknownKeyError(tokens[position], self._wv.key_to_index)
        return operator.index(position) % len(tokens)

    def _posteriors(self, disambiguator: Disambiguator, job: _Job) -> np.ndarray:
        is_split = self._sense_counts[job.words] > 0
        found = disambiguator.posteriors(job.ids, job.positions[is_split])
        if self.space and self.constants.damping:
            found = self._damped(found, job.words[is_split])
        posteriors = np.eye(1, found.shape[1]).repeat(len(is_split), axis=0)
        posteriors[is_split] = found
        return posteriors

    def _damped(self, posteriors: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The likeliest sense keeps the lead that its prior gives it, or else a damped one.

        So it stays the likeliest, and without a context the answer stays the priors.
        """
        table, damping = self._table, self.constants.damping
        rows = table.offsets[words, np.newaxis] + np.arange(posteriors.shape[1])
        priors = table.priors.take(rows, mode="clip").astype(float).clip(1e-30)
        best = posteriors.argmax(axis=1, keepdims=True)
        leads, prior_leads = (
            np.log(np.take_along_axis(each, best, 1) / each)
            for each in (posteriors.clip(1e-300), priors)
        )
        leads = np.maximum(np.minimum(leads, prior_leads), np.log1p(damping * leads) / damping)
        odds = np.exp(-leads) * (posteriors > 0)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _vectors(self, encoder: UseEncoder | None, job: _Job, posteriors: np.ndarray) -> np.ndarray:
        """Each word's vector, moved towards its likely senses and towards what its use predicts."""
        words, counts = self._wv.vectors[job.words], self._sense_counts[job.words]
        expected = np.where(counts[:, np.newaxis], 0.0, words)
        for sense in range(counts.max()):
            uses = np.flatnonzero(counts > sense)
            rows = self._table.offsets[job.words[uses]] + sense
            expected[uses] += posteriors[uses, sense, np.newaxis] * self._table.vectors[rows]
        constants, moved = self.constants, words
        if encoder and constants.context_pull:
            described = encoder.uses(cut_windows(job.ids, job.positions))
            moved = encoder.leaning(job.words, described, constants.context_pull)
        pull = constants.passage_pull if self.space else constants.joint_pull
        return np.asarray(moved + pull * (expected - words), np.float32)

    @cached_property
    def _labels(self) -> np.ndarray:
        """A string for each sense row."""
        self._wv.fill_labels()
        rows = self._wv.sense_labels
        return np.array([] if rows is None else decoded(rows), object)

    def _kernels(self) -> _Kernels:
        """The calling thread's."""
        if not hasattr(self._own, "kernels"):
            self._own.kernels = self._new_kernels()
        return self._own.kernels

    def _new_kernels(self) -> _Kernels:
        network, constants = self.network, self.constants
        vectors = network.inputs(self._known_words)
        if self.space:
            encoder, senses = self.space.encoder(), (self._table.contexts, constants.sharpness)
            return loops.PassageDisambiguator(vectors, encoder, *senses), encoder
        if not len(self._table.priors):
            return Disambiguator(vectors), None
        window = network.outputs, network.window, constants.noise_words
        return loops.WindowDisambiguator(vectors, *window), None


def _sources(model: Word2Vec) -> list[Any]:
    """All that a reader derives anything from."""
    wv = model.wv
    wv.fill_norms()  # They are dropped whenever the vectors change in place.
    # Snapshots of one state of the vectors are different objects with the same `vars`.
    words = vars(wv), wv.vectors, wv.norms, wv.index_to_key, wv.expandos.get("point")
    senses = wv.sense_offsets, wv.sense_vectors, wv.sense_priors, wv.sense_contexts
    own = (vars(model).get(name) for name in (*ATTRIBUTES, *METHOD_STATE) if name != "wv")
    return [*words, *senses, *own]


def in_batches(
    items: Iterable[Any], most: int, size: Callable[[Any], int] = len, first: int = 1
) -> Iterator[list[Any]]:
    """Runs of items that grow to `most` in size: small ones make the first results come at once."""
    batch, filled, wanted = [], 0, first
    for item in items:
        batch.append(item)
        filled += size(item) + 1
        if filled >= wanted:
            yield batch
            batch, filled, wanted = [], 0, min(2 * wanted, most)
    if batch:
        yield batch
