"""Two baselines that gensim does not have: shifted PMI + SVD, and context clustering."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.word2vec import LineSentence
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

WINDOW = 5
_LINES_AT_ONCE = 10_000


def shifted_pmi_svd(
    corpus_file: str, vector_size: int, min_count: int, seed: int, shift: float = 5
) -> KeyedVectors:
    """Factorise the matrix max(PMI - log(shift), 0), as Levy and Goldberg (2014) do.

    `shift` plays the part of `negative`. So that only the method differs from gensim's rows,
    counting borrows word2vec's sub-sampling, its lower weight for far words and its smoothing
    of the context distribution.
    """
    counter = Counter(word for sentence in LineSentence(corpus_file) for word in sentence)
    words = [word for word, count in counter.most_common() if count >= min_count]
    counts = np.array([counter[word] for word in words])
    excess = counts / (1e-3 * counts.sum())
    keep_probability = (np.sqrt(excess) + 1) / excess
    rng = np.random.default_rng(seed)

    shape = (len(words), len(words))
    pairs = sparse.csr_array(shape, dtype=np.float32)
    for lines in _encoded(corpus_file, {word: index for index, word in enumerate(words)}):
        ids = _padded(line[rng.random(len(line)) < keep_probability[line]] for line in lines)
        distances = range(1, WINDOW + 1)
        left = np.concatenate([ids[:-d] for d in distances])
        right = np.concatenate([ids[d:] for d in distances])
        weight = np.concatenate([np.full(len(ids) - d, 1 - (d - 1) / WINDOW) for d in distances])
        real = (left >= 0) & (right >= 0)
        pairs += sparse.csr_array((weight[real], (left[real], right[real])), shape, np.float32)

    pmi = (pairs + pairs.T).tocoo()
    totals = pmi.sum(axis=1)
    noise = totals**0.75 / (totals**0.75).sum()
    pmi.data = np.log(pmi.data / (totals[pmi.row] * noise[pmi.col] * shift)).clip(min=0)
    pmi.eliminate_zeros()
    u, singular_values, _ = randomized_svd(pmi.tocsr(), vector_size, random_state=seed)
    vectors = KeyedVectors(vector_size)
    vectors.add_vectors(words, u * np.sqrt(singular_values))
    return vectors


class ContextClustering:
    """The two steps of Huang et al. (2012), over any word vectors.

    Each use of the `split_words` commonest words is described by the idf-weighted mean of its
    neighbours' vectors, and those are clustered. The corpus is then relabelled by cluster, and
    `retrain` makes a vector for each key in that file.
    """

    SENSES = 10
    USES_CLUSTERED = 1000  # at most, of each word; the rest join the nearest cluster

    def __init__(
        self,
        wv: KeyedVectors,
        corpus_file: str,
        retrain: Callable[[str], KeyedVectors],
        split_words: int,
        seed: int,
    ) -> None:
        self.wv = wv
        lines = [line for some in _encoded(corpus_file, self.wv.key_to_index) for line in some]
        holding = np.bincount(np.concatenate([np.unique(line) for line in lines]))
        weighted = np.log(len(lines) / holding)[:, None] * self.wv.vectors
        # The added row of zeros is the vector of padding, whose index is -1.
        self._weighted = np.vstack([weighted, np.zeros(self.wv.vector_size)]).astype(np.float32)

        ids = _padded(lines)
        self._centroids, senses = self._cluster(ids, min(split_words, len(wv)), seed)
        with tempfile.TemporaryDirectory() as folder:
            relabelled = Path(folder, "relabelled.txt")
            self._write(relabelled, lines, senses[ids >= 0])
            self._sense_vectors = retrain(str(relabelled))

    def disambiguate(self, tokens: Sequence[str], position: int) -> np.ndarray:
        """Weight each cluster by the inverse of its distance from the context."""
        known = self.wv.key_to_index
        centroids = self._centroids.get(known[tokens[position]])
        if centroids is None:
            return np.ones(1)
        left = [known[token] for token in tokens[:position] if token in known][-WINDOW:]
        right = [known[token] for token in tokens[position + 1 :] if token in known][:WINDOW]
        context = self._weighted[left + right].sum(axis=0)
        distances = 1 - centroids @ context / (np.linalg.norm(context) or 1)
        closeness = 1 / distances.clip(min=1e-6)
        return closeness / closeness.sum()

    def tag(self, sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """Yield each sentence with its clustered words replaced by keys such as `bank#1`."""
        known = self.wv.key_to_index
        for tokens in sentences:
            places = [place for place, token in enumerate(tokens) if token in known]
            line = np.array([known[tokens[place]] for place in places], np.int32)
            contexts = self._contexts(_padded([line]), WINDOW + np.arange(len(line)))
            tags = list(tokens)
            for place, word, context in zip(places, line.tolist(), contexts, strict=True):
                if word in self._centroids:
                    tags[place] += f"#{(self._centroids[word] @ context).argmax()}"
            yield tags

    def similarity_in_context(
        self, tokens: Sequence[str], i: int, other: Sequence[str], j: int, method: str
    ) -> float:
        """Return MaxSimC ("max"), AvgSimC ("weighted") or the cosine of the two mean vectors."""
        p, q = self.disambiguate(tokens, i), self.disambiguate(other, j)
        u, v = self._unit_senses(tokens[i], len(p)), self._unit_senses(other[j], len(q))
        if method == "max":
            return float(u[p.argmax()] @ v[q.argmax()])
        lengths = 1 if method == "weighted" else np.linalg.norm(p @ u) * np.linalg.norm(q @ v)
        return float((p @ u) @ (q @ v) / lengths)

    def _unit_senses(self, word: str, count: int) -> np.ndarray:
        keys = (f"{word}#{sense}" for sense in range(count))
        return np.array([self._sense_vectors.get_vector(key, norm=True) for key in keys])

    def _contexts(self, ids: np.ndarray, positions: np.ndarray) -> np.ndarray:
        contexts = np.zeros((len(positions), self.wv.vector_size), dtype=np.float32)
        for distance in range(1, WINDOW + 1):
            contexts += self._weighted[ids[positions - distance]]
            contexts += self._weighted[ids[positions + distance]]
        return contexts

    def _cluster(
        self, ids: np.ndarray, words: int, seed: int
    ) -> tuple[dict[int, np.ndarray], np.ndarray]:
        """Return each frequent word's centroids, and the cluster of every position in `ids`."""
        rng = np.random.default_rng(seed)
        order = np.argsort(ids, kind="stable")
        bounds = np.searchsorted(ids[order], np.arange(words + 1))
        centroids, senses = {}, np.zeros(len(ids), dtype=np.int8)
        for word in range(words):
            positions = order[bounds[word] : bounds[word + 1]]
            contexts = normalize(self._contexts(ids, positions), copy=False)
            sample = contexts[rng.permutation(len(contexts))[: self.USES_CLUSTERED]]
            kmeans = KMeans(self.SENSES, n_init=1, max_iter=20, random_state=seed).fit(sample)
            centres = normalize(kmeans.cluster_centers_)
            used, nearest = np.unique((contexts @ centres.T).argmax(axis=1), return_inverse=True)
            centroids[word], senses[positions] = centres[used], nearest
        return centroids, senses

    def _write(self, path: Path, lines: list[np.ndarray], senses: np.ndarray) -> None:
        words, remaining = self.wv.index_to_key, iter(senses.tolist())
        with path.open("w", encoding="utf-8") as out:
            for line in lines:
                out.write(" ".join(f"{words[i]}#{next(remaining)}" for i in line.tolist()) + "\n")


def _encoded(corpus_file: str, index_of: dict[str, int]) -> Iterator[list[np.ndarray]]:
    """Yield the corpus, some lines at a time, as arrays of the known words' indices."""
    sentences = iter(LineSentence(corpus_file))
    while batch := list(islice(sentences, _LINES_AT_ONCE)):
        yield [np.array([index_of[w] for w in line if w in index_of], np.int32) for line in batch]


def _padded(lines: Iterable[np.ndarray]) -> np.ndarray:
    """Join lines with enough -1 between them that no window reaches from one to the next."""
    gap = np.full(WINDOW, -1, dtype=np.int32)
    return np.concatenate([gap, *(part for line in lines for part in (line, gap))])
