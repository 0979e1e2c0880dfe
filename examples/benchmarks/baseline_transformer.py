"""Senses by k-means over a small pretrained transformer. It needs PyTorch and transformers.

The corpus would take it hours to read, so it clusters a sample of the very uses that it is
scored on, without their labels. It has no inventory of senses, and no vectors out of context.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from time import process_time
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import normalize
from transformers import AutoModel, AutoTokenizer

from mpsg_gensim.evaluation import Dataset

NAME = "distilbert/distilbert-base-uncased"
REACH = 8  # words on each side of the target
WORDS, USES_OF_A_WORD, PAIRS = 20, 30, 250  # the most that are drawn from a dataset
MOST_SENSES = 5
_BATCH = 32


class Encoder:
    """Gives each use the unit-length mean of the last layer over the target's word pieces."""

    def __init__(self, workers: int) -> None:
        torch.set_num_threads(workers)
        self._tokenizer = AutoTokenizer.from_pretrained(NAME)
        self._network = AutoModel.from_pretrained(NAME).eval()
        self.words, self.seconds = 0, 0.0

    @torch.inference_mode()
    def __call__(self, uses: Sequence[Any]) -> np.ndarray:
        started = process_time()
        texts, targets = zip(*map(_window, uses), strict=True)
        lengths = list(map(len, self._tokenizer(texts, is_split_into_words=True).input_ids))
        order = np.argsort(lengths)  # Like lengths need little padding.
        vectors = np.empty((len(uses), self._network.config.hidden_size), np.float32)
        for batch in np.split(order, range(_BATCH, len(order), _BATCH)):
            pieces = self._tokenizer(
                [texts[i] for i in batch],
                is_split_into_words=True,
                padding=True,
                return_tensors="pt",
            )
            states = self._network(pieces.input_ids, pieces.attention_mask).last_hidden_state
            for row, use in enumerate(batch):
                span = slice(*pieces.word_to_tokens(row, targets[use]))
                vectors[use] = states[row, span].mean(dim=0).numpy()
        self.words += sum(map(len, texts))
        self.seconds += process_time() - started
        return normalize(vectors)


def score_transformer(datasets: dict[str, Dataset], workers: int, seed: int) -> dict[str, Any]:
    """Return what `score_model` would, as far as it applies, and the speed."""
    encode, result = Encoder(workers), {}
    tasks = {"scws": _rated_similarity, "wic": _same_meaning}
    for name, dataset in datasets.items():
        if name == "scws" and "scws_even" in datasets:
            continue  # One sample of it will do, and that from the held-out half.
        task = tasks.get(dataset.kind, _sense_induction)
        score, value, scored = task(encode, dataset, random.Random(seed))
        coverage = scored / len(list(dataset.items))
        result[name] = {"scores": {score: {"value": float(value)}}, "coverage": coverage}
    return result | {"words_per_second": encode.words / encode.seconds}


def _rated_similarity(encode: Encoder, data: Dataset, rng: random.Random) -> tuple[str, float, int]:
    gold, cosines = _cosines(encode, _some(data.items, PAIRS, rng))
    return "spearman_context", spearmanr(gold, cosines).statistic, len(gold)


def _same_meaning(encode: Encoder, data: Dataset, rng: random.Random) -> tuple[str, float, int]:
    same, cosines = _cosines(encode, _some(data.train, PAIRS, rng))
    threshold = max(cosines, key=lambda cosine: np.mean((cosines >= cosine) == same))
    same, cosines = _cosines(encode, _some(data.items, PAIRS, rng))
    return "accuracy_context", np.mean((cosines >= threshold) == same), len(same)


def _sense_induction(encode: Encoder, data: Dataset, rng: random.Random) -> tuple[str, float, int]:
    by_word = defaultdict(list)
    for use in data.items:
        by_word[use.word].append(use)
    samples = [_some(uses, USES_OF_A_WORD, rng) for uses in _some(by_word.values(), WORDS, rng)]
    samples = [uses for uses in samples if len({use.label for use in uses}) > 1]
    indices = [
        adjusted_rand_score([use.label for use in uses], _clusters(encode(uses), rng))
        for uses in samples
    ]
    return "ari", np.mean(indices), sum(map(len, samples))


def _clusters(vectors: np.ndarray, rng: random.Random) -> np.ndarray:
    """Return the clustering into two or more that has the best silhouette."""
    candidates = (
        KMeans(count, n_init=5, random_state=rng.getrandbits(32)).fit_predict(vectors)
        for count in range(2, MOST_SENSES + 1)
    )
    return max(candidates, key=lambda senses: silhouette_score(vectors, senses))


def _cosines(encode: Encoder, pairs: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    vectors = encode([use for pair in pairs for use in (pair.first, pair.second)])
    return np.array([pair.gold for pair in pairs]), (vectors[::2] * vectors[1::2]).sum(axis=1)


def _window(use: Any) -> tuple[list[str], int]:
    """As for every model, the lemma takes the target's place; `bank.n` is read as `bank`."""
    left = use.left.split()[-REACH:]
    return [*left, use.word.partition(".")[0], *use.right.split()[:REACH]], len(left)


def _some(items: Iterable[Any], most: int, rng: random.Random) -> list[Any]:
    items = list(items)
    return rng.sample(items, min(most, len(items)))
