"""The probability of words, under the mixture of senses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import log_expit, softmax

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._base.workers import Workers
from mpsg_gensim._kernel.loops import Scorer
from mpsg_gensim._senses.context.reader import ContextReader
from mpsg_gensim._senses.network import Network
from mpsg_gensim._vectors.keys import find


def sentence_scores(
    reader: ContextReader, chunks: Iterable[list[list[Any]]], workers: int, backlog: int
) -> np.ndarray:
    """The log-likelihood of each sentence of each chunk."""
    network = reader.network
    if not network.hs:
        raise RuntimeError("score needs hierarchical softmax; train the model with hs=1")
    known = network.predicted_words
    arguments = network.inputs(known), network.tree, network.window, network.architecture
    jobs = (reader.encode(chunk, known) for chunk in chunks)
    with Workers(workers, lambda: Scorer(*arguments), backlog) as threads:
        return np.concatenate([[], *threads.map(Scorer.score, jobs)]).astype(np.float32)


def centre_probabilities(reader: ContextReader, context: Iterable[Any]) -> np.ndarray | None:
    """Each word's probability among these words and senses; None if none of them is known."""
    network, wv = reader.network, reader.network.wv
    if (name := "syn1neg" if network.negative else "syn1") not in network.layers:
        raise RuntimeError("the model has no output layer to predict with; train it first")
    # gensim takes an int that is not a word for the index of one.
    keys = [
        wv.index_to_key[key] if isinstance(key, int | np.integer) and key not in wv.key_to_index
        else key
        for key in context
        if key in wv or find(wv, key)  # That raises for a Sense that is no more.
    ]  # fmt: skip
    if not keys:
        return None
    check_array(name, network.layers[name], np.floating, (network.predicted_words, wv.vector_size))
    totals, weights = _readings(reader, keys)
    hidden = totals / len(keys) if network.cbow_mean else totals
    probabilities: Any = sum(
        weight * _output_probabilities(network, network.layers[name] @ vector.astype(np.float32))
        for weight, vector in zip(weights, hidden, strict=True)
    )
    return probabilities


def _readings(reader: ContextReader, context: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The summed vectors of the likeliest choices of senses, and their probabilities."""
    wv = reader.network.wv
    totals, weights = np.zeros((1, wv.vector_size)), np.ones(1)
    for position, key in enumerate(context):
        if key in wv.key_to_index:
            (word,), (posterior,), _ = reader.read([(context, position)])
            vectors = wv.sense_vectors_of(word)
        else:
            posterior, vectors = np.ones(1), wv[[key]]
        totals = (totals[:, np.newaxis] + vectors).reshape(-1, wv.vector_size)
        weights = np.outer(weights, posterior).ravel()
        likeliest = np.argsort(-weights)[: reader.constants.readings]
        totals, weights = totals[likeliest], weights[likeliest] / weights[likeliest].sum()
    return totals, weights


def _output_probabilities(network: Network, scores: np.ndarray) -> np.ndarray:
    scores = scores.astype(np.float64)
    if network.negative:
        return softmax(scores)
    offsets, paths = network.paths
    if not len(paths):
        return np.ones(1)
    turns = log_expit(np.c_[scores, -scores]).ravel()
    return np.exp(np.add.reduceat(turns[paths], offsets[:-1]))
