"""The default method for one word: from a sample of its uses to its senses."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._kernel.clusters import Mixture
from mpsg_gensim._kernel.senses import SenseTrainer
from mpsg_gensim._kernel.view import View
from mpsg_gensim._senses import recipe
from mpsg_gensim._senses.network import Network
from mpsg_gensim._senses.sampling import Sample

_NO_SOURCE = np.array([-1])


class Senses(NamedTuple):
    """Those of one word, even if it has just one.

    Attributes:
        means: The mean of each one's uses.
        sources: The row of the earlier sense table that each one continues, or -1.
    """

    vectors: np.ndarray
    priors: np.ndarray
    means: np.ndarray
    sources: np.ndarray


class Task(NamedTuple):
    """What to learn for one word.

    Attributes:
        fewest, most: The limits on its number of senses.
        earlier: Its senses from before, if any.
        earlier_weight: How much text those stand for, against the text that is sampled now. With
            0, they only pass on their `sources`.
    """

    word: int
    fewest: int
    most: int
    earlier: Senses | None = None
    earlier_weight: float = 0


class Learner:
    """Each thread needs its own. It changes nothing in the model."""

    def __init__(
        self, network: Network, view: View, sharpness: float, granularity: float, max_senses: int
    ) -> None:
        self._view, self._word_vectors = view, network.wv.vectors
        self._distinct = recipe.distinct_below(granularity)
        sizes = view.width, view.passages.rank, recipe.MAX_USES, max_senses
        self._mixture = Mixture(*sizes, sharpness, recipe.Clustering()._asdict())
        self._lean = recipe.LEAN if network.sg else recipe.CBOW_LEAN
        self._trainer = network.sg and SenseTrainer(
            network.outputs,
            window=network.window,
            shrink_windows=network.shrink_windows,
            keep_thresholds=network.keep_thresholds,
            max_senses=max_senses,
            rules=recipe.Steps()._asdict(),
        )

    def learn(self, task: Task, sample: Sample, seed: int) -> Senses:
        """The word's senses, from a sample of its uses."""
        uses = self._view.uses(sample.windows)
        means, priors, posteriors = self._count_senses(task, uses, sample.weights)
        if len(priors) == 1:
            return Senses(self._word_vectors[task.word, None], priors, means, _NO_SOURCE)
        senses = Senses(self.place(task.word, means), priors, means, _NO_SOURCE.repeat(len(priors)))
        _continue_earlier(senses, task)
        if self._trainer:
            self._trainer.train(senses.vectors, sample.windows, sample.weights, posteriors, seed)
        return senses

    def place(self, word: int, means: np.ndarray) -> np.ndarray:
        """Vectors of the word's length, between its own and those that these mean uses predict."""
        return self._view.placed(word, means, self._lean)

    def _count_senses(
        self, task: Task, uses: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        means, worth = uses[:0], weights[:0]
        if task.earlier and task.earlier_weight:
            means = task.earlier.means
            worth = task.earlier.priors * np.float32(task.earlier_weight * len(uses))
        limits = task.fewest, task.most, self._distinct
        return self._mixture.fit(uses, weights, means, worth, *limits)


def _continue_earlier(senses: Senses, task: Task) -> None:
    """Give each sense the source of its likest earlier one, and as much of that one's vector."""
    if (earlier := task.earlier) is None or len(earlier.priors) == 1:
        return
    cosines = unit_rows(senses.means) @ unit_rows(earlier.means).T
    earlier_share = task.earlier_weight / (1 + task.earlier_weight)
    for new, old in zip(*linear_sum_assignment(cosines, maximize=True), strict=True):
        senses.sources[new] = earlier.sources[old]
        share = min(earlier_share * earlier.priors[old] / (senses.priors[new] + 1e-20), 1)
        senses.vectors[new] += share * (earlier.vectors[old] - senses.vectors[new])
