"""What the kernel computes, in slow float64 NumPy. Equations are those of Tian et al. (2014).

A sentence is a list of word indices. Nothing here is random: the caller supplies noise words.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

# Choices that the paper and gensim leave to us.
SKIP_GRAM_BLOCK = 12
SKIP_GRAM_GROUP = 6
WINDOW_NOISE_WORDS = 16
INFERENCE_NOISE_WORDS = 256
MIN_POSTERIOR = 0.01
SLOW_PRIOR_RATE = 0.1
USUAL_ALPHA = 0.025
MIN_FAST_PRIOR = 1e-6
TALLIED_LEVELS = 3
TALLIED_BLOCKS = range(3, 7)
TALLIED_PAIRS_PER_WORD = range(4, 101)
MAX_PRIVATE_LEVELS = 5
MAX_PRIVATE_LEVELS_OF_SKIP_GRAM = 9
CENTRES_BETWEEN_PUBLISHING = 1000
MIN_WORDS_FOR_SHORTCUTS = 1000
PASSAGE_REACH = 25


class Outcome(NamedTuple):
    """A factor sigmoid(sign * outputs[row] . V) ** weight of a probability."""

    row: int
    sign: int
    weight: float = 1


@dataclass
class Model:
    words: np.ndarray
    sense_offsets: np.ndarray
    senses: np.ndarray
    priors: np.ndarray
    outputs: np.ndarray  # gensim's syn1, then its syn1neg.
    paths: list[list[tuple[int, int]]] | None  # Each word's (point, code) pairs.
    negative: int

    def mixture(self, word):
        """Views of the word's sense vectors and priors. Without sense rows it has one sense."""
        first, stop = self.sense_offsets[word : word + 2]
        if first == stop:
            return self.words[word : word + 1], np.ones(1)
        return self.senses[first:stop], self.priors[first:stop]

    def path(self, word):
        return [Outcome(node, -1 if code else 1) for node, code in self.paths[word]]

    def observed(self, context):
        """The outcomes that make up the context words, under each objective in use."""
        outcomes = []
        for word in context:
            if self.paths:
                outcomes += self.path(word)
            if self.negative:
                outcomes.append(Outcome(len(self.words) + word, 1))
        return outcomes

    def rejected(self, noise, count, worth):
        """`count` noise words, which together stand for `negative` for each of `worth` words."""
        if not self.negative:
            return []
        weight = worth * self.negative / count
        return [Outcome(len(self.words) + word, -1, weight) for word in islice(noise, count)]


# The model


def log_sigmoid(x):
    return -np.logaddexp(0, -x)


def columns(outcomes):
    rows, signs, weights = np.array(outcomes, float).reshape(-1, 3).T
    return rows.astype(int), signs, weights


def log_likelihoods(inputs, outputs, outcomes):
    """Equation 4, for each input vector."""
    rows, signs, weights = columns(outcomes)
    return log_sigmoid(signs * (inputs @ outputs[rows].T)) @ weights


def bayes(priors, evidence):
    """The posterior (equation 6) and the mixture's log-likelihood (equation 2)."""
    with np.errstate(divide="ignore"):
        joint = np.log(priors) + evidence
    total = np.logaddexp.reduce(joint)
    return np.exp(joint - total), total


def expected_log_likelihood(inputs, outputs, outcomes, priors, posterior):
    """Q of equation 7."""
    return posterior @ (np.log(priors) + log_likelihoods(inputs, outputs, outcomes))


def gradients(inputs, outputs, outcomes, posterior):
    """Of Q, by the inputs (equation 10) and by the outputs (equation 9)."""
    rows, signs, weights = columns(outcomes)
    misses = np.exp(log_sigmoid(-signs * (inputs @ outputs[rows].T)))
    slopes = posterior[:, np.newaxis] * weights * signs * misses
    by_outputs = np.zeros_like(outputs)
    np.add.at(by_outputs, rows, slopes.T @ inputs)
    return slopes @ outputs[rows], by_outputs


def windows(sentence, reach):
    """Each word with its context."""
    for at, word in enumerate(sentence):
        yield word, sentence[max(at - reach, 0) : at] + sentence[at + 1 : at + 1 + reach]


# Training


@dataclass
class Training:
    """Changes `model` in place. Each method takes the step for one window."""

    model: Model
    alpha: float
    locks: np.ndarray
    noise: object  # An iterator over words.
    prior_rate: float | None = None
    loss: float = 0.0

    def run(self, method, sentences, window, workers=1, private_levels=0):
        step = getattr(self, method.replace("-", "_"))
        block = self._tallied_block(window) if method == "skip-gram" else 0
        steps = []
        for sentence in filter(lambda words: len(words) > 1, sentences):
            if block:
                steps += self._with_tallied_top(sentence, window, block)
            else:
                steps += [[partial(step, *each)] for each in windows(sentence, window)]
        deepest = MAX_PRIVATE_LEVELS_OF_SKIP_GRAM if method == "skip-gram" else MAX_PRIVATE_LEVELS
        outputs, published = self.model.outputs, self.model.outputs.copy()
        starts = range(0, len(steps), CENTRES_BETWEEN_PUBLISHING)
        for turn, start in enumerate(starts, 1):
            for each in chain(*steps[start : start + CENTRES_BETWEEN_PUBLISHING]):
                each()
            # Each deeper level waits twice as long as the one above, but not beyond the batch.
            due = MAX_PRIVATE_LEVELS - 1 + (turn & -turn).bit_length()
            levels = min(private_levels, deepest, deepest if turn == len(starts) else due)
            rows = self._private_nodes(levels)
            # The threads' changes to these nodes are averaged, and the others changed nothing.
            published[rows] += (outputs[rows] - published[rows]) / workers
            outputs[rows] = published[rows]
        return self.loss

    def skip_gram(self, word, context, first_level=0):
        """As in gensim, each context word predicts the centre. A block shares its noise words."""
        for start in range(0, len(context), SKIP_GRAM_BLOCK):
            block = context[start : start + SKIP_GRAM_BLOCK]
            if len(block) > SKIP_GRAM_GROUP and len(self.model.words) < MIN_WORDS_FOR_SHORTCUTS:
                self._move_words(block, self._predict(word, self.model.words[block]))
                continue
            outcomes = self._word_with_noise(word)[first_level:]
            for group in np.array_split(block, 1 + (len(block) > SKIP_GRAM_GROUP)):
                self._move_words(group, self._predict_in_turn(outcomes, self.model.words[group]))

    def _tallied_block(self, window):
        """How many words meet the top of the tree in one step; 0 if each window does."""
        pairs, paths = 2 * window, self.model.paths or []
        if len(paths) < MIN_WORDS_FOR_SHORTCUTS:
            return 0
        if pairs not in TALLIED_PAIRS_PER_WORD or min(map(len, paths)) < TALLIED_LEVELS:
            return 0
        return max((size for size in TALLIED_BLOCKS if size * pairs * self.alpha <= 1), default=0)

    def _with_tallied_top(self, sentence, window, block):
        """For each centre, its step below the top, and the top's for blocks that it ends."""
        each_window = list(windows(sentence, window))
        steps = [[partial(self.skip_gram, *each, TALLIED_LEVELS)] for each in each_window]
        for first in range(0, len(sentence), block):
            last_centre = min(first + block + window, len(sentence)) - 1
            steps[last_centre].append(partial(self._predict_top, each_window[first:][:block]))
        return steps

    def _predict_top(self, some_windows):
        """All the pairs in which these words predict, at the top of the tree and in one step."""
        model, by_words, by_outputs = self.model, [], 0
        for word, context in some_windows:
            outcomes = [turn for other in context for turn in model.path(other)[:TALLIED_LEVELS]]
            self.loss -= log_likelihoods(model.words[word], model.outputs, outcomes)
            by_word, by_nodes = gradients(model.words[[word]], model.outputs, outcomes, np.ones(1))
            by_words, by_outputs = [*by_words, *by_word], by_outputs + by_nodes
        model.outputs += self.alpha * by_outputs
        self._move_words([word for word, _ in some_windows], np.array(by_words))

    def cbow_mean(self, word, context):
        hidden = self.model.words[context].mean(axis=0, keepdims=True)
        self._move_words(context, self._predict(word, hidden))

    def cbow_sum(self, word, context):
        """gensim divides the gradient of a sum among its words, and not that of a mean."""
        hidden = self.model.words[context].sum(axis=0, keepdims=True)
        self._move_words(context, self._predict(word, hidden) / len(context))

    def pair(self, word, context):
        """With a fast prior, each context word predicts the centre here too."""
        for other in context:
            if self.prior_rate is None:
                outcomes = self._word_with_noise(other)
                self._expect_and_maximise(word, outcomes, SLOW_PRIOR_RATE * self.alpha, 0, 0)
            else:
                outcomes = self._word_with_noise(word)
                rate = self.prior_rate * min(self.alpha / USUAL_ALPHA, 1)
                self._expect_and_maximise(other, outcomes, rate, MIN_FAST_PRIOR, MIN_POSTERIOR)

    def window(self, word, context):
        model = self.model
        count = min(len(context) * model.negative, max(model.negative, WINDOW_NOISE_WORDS))
        outcomes = model.observed(context) + model.rejected(self.noise, count, len(context))
        self._expect_and_maximise(word, outcomes, SLOW_PRIOR_RATE * self.alpha, 0, MIN_POSTERIOR)

    def _word_with_noise(self, word):
        model = self.model
        return model.observed([word]) + model.rejected(self.noise, model.negative, 1)

    def _predict(self, word, inputs):
        """Move the outputs, and return the gradient by the inputs."""
        outputs, outcomes = self.model.outputs, self._word_with_noise(word)
        self.loss -= log_likelihoods(inputs, outputs, outcomes).sum()
        by_inputs, by_outputs = gradients(inputs, outputs, outcomes, np.ones(len(inputs)))
        outputs += self.alpha * by_outputs
        return by_inputs

    def _predict_in_turn(self, outcomes, inputs):
        """The same, but a noise word that is drawn twice has moved by its second turn."""
        outputs, by_inputs = self.model.outputs, np.zeros_like(inputs)
        self.loss -= log_likelihoods(inputs, outputs, outcomes).sum()
        rows, signs, _ = columns(outcomes)
        slopes = signs * np.exp(log_sigmoid(-signs * (inputs @ outputs[rows].T)))
        for row, slope in zip(rows, slopes.T, strict=True):
            by_inputs += np.outer(slope, outputs[row])
            outputs[row] += self.alpha * slope @ inputs
        return by_inputs

    def _move_words(self, words, gradient):
        np.add.at(self.model.words, words, self.alpha * self.locks[words, np.newaxis] * gradient)

    def _expect_and_maximise(self, word, outcomes, prior_rate, min_prior, min_posterior):
        outputs, (senses, priors) = self.model.outputs, self.model.mixture(word)
        posterior, log_likelihood = bayes(priors, log_likelihoods(senses, outputs, outcomes))
        self.loss -= log_likelihood

        lock = self.locks[word]
        # Equation 8, as a running mean.
        priors += prior_rate * lock * (np.maximum(posterior, min_prior) - priors)
        posterior[posterior < min(min_posterior, 0.5 / len(senses))] = 0
        by_senses, by_outputs = gradients(senses, outputs, outcomes, posterior)
        senses += self.alpha * lock * by_senses
        outputs += self.alpha * by_outputs

    def _private_nodes(self, levels):
        paths = self.model.paths or []
        if len(paths) < MIN_WORDS_FOR_SHORTCUTS:
            return []
        return sorted({node for path in paths for node, _ in path[:levels]})


# Inference


def log_probability(model, word, other):
    """Equation 2: log P(other | word)."""
    senses, priors = model.mixture(word)
    return bayes(priors, log_likelihoods(senses, model.outputs, model.path(other)))[1]


def score(model, sentence, window, cbow_weighting=None):
    total = 0.0
    for word, context in windows(sentence, window):
        if cbow_weighting:
            hidden = model.words[context].sum(axis=0, keepdims=True)
            hidden /= max(len(context), 1) if cbow_weighting == "mean" else 1
            total += log_likelihoods(hidden, model.outputs, model.path(word))[0]
        else:
            total += sum(log_probability(model, word, other) for other in context)
    return total


def window_posterior(model, word, context, noise):
    """Equation 11."""
    senses, priors = model.mixture(word)
    outcomes = model.observed(context) + model.rejected(noise, INFERENCE_NOISE_WORDS, len(context))
    return bayes(priors, log_likelihoods(senses, model.outputs, outcomes))[0]


class PassageSpace(NamedTuple):
    counts: np.ndarray
    mean: np.ndarray
    axes: np.ndarray
    half_weight_count: float


def passage_vector(model, space, sentence, position):
    """The weighted sum of the centred unit vectors nearby, whitened, and shorter than 1."""
    total = np.zeros(len(space.mean))
    for at, word in enumerate(sentence):
        distance, norm = abs(at - position), np.linalg.norm(model.words[word])
        if distance <= PASSAGE_REACH and word != sentence[position] and norm:
            rarity = space.half_weight_count / (space.half_weight_count + space.counts[word])
            total += rarity / np.sqrt(distance) * (model.words[word] / norm - space.mean)
    whitened = space.axes @ total
    return whitened / np.sqrt(whitened @ whitened + 1)


def passage_posterior(model, space, contexts, sharpness, sentence, position):
    word = sentence[position]
    first, stop = model.sense_offsets[word : word + 2]
    if first == stop:
        return np.ones(1)
    cosines = contexts[first:stop] @ passage_vector(model, space, sentence, position)
    return bayes(model.priors[first:stop], sharpness * cosines)[0]
