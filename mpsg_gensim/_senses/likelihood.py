"""gensim's `score` and `predict_output_word`, under the mixture of senses."""

import logging
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from gensim import matutils, utils
from scipy.special import log_expit, softmax

from mpsg_gensim._base.checks import check_array, whole_number
from mpsg_gensim._base.workers import Workers
from mpsg_gensim._kernel.infer import Scorer
from mpsg_gensim._senses import arrays as _arrays
from mpsg_gensim._senses.inference import Inference

logger = logging.getLogger(__name__)

_MAX_READINGS = 32


class Likelihood(Inference):
    """The methods of `MultiPrototypeWord2Vec` that give the probability of words."""

    def score(
        self,
        sentences: Iterable[Any],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-likelihood of each sentence, with gensim's arguments. Needs `hs=1`.

        For skip-gram it is the sum of log P(context word | word) over the pairs in `window`,
        each a mixture over the word's senses. For CBOW it is that of each word given its
        context. Unknown words are dropped first.
        """
        self._require_vocabulary()
        if not self.hs:
            raise RuntimeError("score needs hierarchical softmax; train the model with hs=1")
        known = _arrays.predicted_words(self)
        arrays = _arrays.input_vectors(self.wv, known), _arrays.output_layer(self, with_noise=False)
        weighting = None if self.sg else "mean" if self.cbow_mean else "sum"
        remaining = self._read_once(sentences)
        scored = islice(remaining, whole_number("total_sentences", total_sentences, 0))
        chunks = utils.grouper(scored, whole_number("chunksize", chunksize, 1))
        jobs = (self._encode(chunk, known) for chunk in chunks)
        with Workers(
            self.workers, lambda: Scorer(*arrays, self.window, weighting), queue_factor
        ) as workers:
            scores = np.concatenate([[], *workers.map(Scorer.score, jobs)])
        if next(remaining, None) is not None:
            logger.warning("scored only %i sentences; raise total_sentences for more", len(scores))
        return scores.astype(np.float32)

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The most probable centre words for a context, with their probabilities.

        It is gensim's prediction, averaged over the likeliest choices of a sense for each
        context word. A sense key or `Sense` fixes that choice. Returns None if no word is known.
        """
        self._require_vocabulary()
        if isinstance(context_words_list, str):
            raise TypeError("context_words_list must be a list; pass model.tokenize(text)")
        if ("syn1neg" if self.negative else "syn1") not in _arrays.layers(self):
            raise RuntimeError("the model has no output layer to predict with; train it first")
        context = [self._as_key(word) for word in context_words_list if word in self.wv]
        if not context:
            logger.warning(
                "All the input context words are out-of-vocabulary for the current model."
            )
            return None
        totals, weights = self._readings(context)
        hidden = totals / len(context) if self.cbow_mean else totals
        probabilities: Any = sum(
            weight * self._output_probabilities(vector.astype(np.float32))
            for weight, vector in zip(weights, hidden, strict=True)
        )
        best = matutils.argsort(probabilities, topn=topn, reverse=True)
        return [(self.wv.index_to_key[index], float(probabilities[index])) for index in best]

    def _as_key(self, word: Any) -> Any:
        """gensim takes an int that is not a word for the index of one."""
        is_index = isinstance(word, int | np.integer) and word not in self.wv.key_to_index
        return self.wv.index_to_key[word] if is_index else word

    def _readings(self, context: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The summed vectors of the likeliest choices of senses, and their probabilities."""
        totals, weights = np.zeros((1, self.wv.vector_size)), np.ones(1)
        for position, key in enumerate(context):
            if key in self.wv.key_to_index:
                word, posterior = self._in_context(context, position)
                vectors = self._sense_vectors(word)
            else:
                posterior, vectors = np.ones(1), self.wv[[key]]
            totals = (totals[:, np.newaxis] + vectors).reshape(-1, self.wv.vector_size)
            weights = np.outer(weights, posterior).ravel()
            likeliest = np.argsort(-weights)[:_MAX_READINGS]
            totals, weights = totals[likeliest], weights[likeliest] / weights[likeliest].sum()
        return totals, weights

    def _output_probabilities(self, hidden: np.ndarray) -> np.ndarray:
        shape = _arrays.predicted_words(self), len(hidden)
        if self.negative:
            check_array("syn1neg", self.syn1neg, np.floating, shape)
            return softmax((self.syn1neg @ hidden).astype(np.float64))
        check_array("syn1", self.syn1, np.floating, shape)
        offsets, paths = _arrays.huffman_paths(self)
        if not len(paths):
            return np.ones(1)
        scores = (self.syn1 @ hidden).astype(np.float64)
        turns = log_expit(np.c_[scores, -scores]).ravel()
        return np.exp(np.add.reduceat(turns[paths], offsets[:-1]))
