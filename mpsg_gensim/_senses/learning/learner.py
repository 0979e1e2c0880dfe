"""The default method for one word: from a sample of its uses to its usages and senses."""

from collections.abc import Callable
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._kernel import loops
from mpsg_gensim._kernel.loops import Cutter, Mixture, UseEncoder, agreement, split_windows
from mpsg_gensim._senses.context.space import Space
from mpsg_gensim._senses.learning import recipe
from mpsg_gensim._senses.learning.naming import Namer
from mpsg_gensim._senses.learning.rows import Senses
from mpsg_gensim._senses.learning.sampling import Sample
from mpsg_gensim._senses.network import Network

_MIXING, _CUTTING = recipe.Mixing(), recipe.Cutting()


class Task(NamedTuple):
    """What to learn for one word."""

    word: int
    fewest: int  # Senses.
    most: int
    earlier: Senses | None = None
    # How much text those stand for, against what is sampled now. With 0 they only pass on labels.
    earlier_weight: float = 0

    @property
    def only_refits(self) -> bool:
        """Whether the word is to keep its earlier senses, in their order."""
        count = len(self.earlier.priors) if self.earlier and self.earlier_weight else 0
        return self.fewest == self.most == count


class Usages(NamedTuple):
    """Groups of one word's sampled uses. A fine one is often one phrase or one topic."""

    means: np.ndarray  # Of each one's uses, (usages, width).
    masses: np.ndarray  # The weight of those uses.
    counts: np.ndarray  # Their number.
    posteriors: np.ndarray  # (usages, uses)


class Learner:
    """Each thread needs its own. It changes nothing in the model."""

    def __init__(self, network: Network, space: Space, granularity: float, max_senses: int) -> None:
        self._encoder, self._word_vectors = space.encoder(), network.wv.vectors
        self._distinct, self._namer = recipe.distinct_below(granularity), Namer(network.wv)
        self._grouper = Grouper(self._encoder, space.constants.sharpness, max_senses)
        self._lean = recipe.LEAN if network.sg else recipe.CBOW_LEAN
        self._trainer = network.sg and loops.SenseTrainer(
            network.outputs,
            window=network.window,
            shrink_windows=network.shrink_windows,
            keep_thresholds=network.keep_thresholds,
            max_senses=max_senses,
            rules=recipe.Steps()._asdict(),
        )

    def learn(self, task: Task, sample: Sample, seed: int) -> Senses:
        means, _, counts, posteriors = self._grouper.senses(task, sample, self._distinct)
        priors = counts / counts.sum()
        if len(priors) == 1:
            return Senses.new(self._word_vectors[task.word, None], priors, means)
        senses = Senses.new(self.place(task.word, means), priors, means)
        _continue_earlier(senses, task)
        if self._trainer:
            self._trainer.train(senses.vectors, sample.windows, sample.weights, posteriors, seed)
        if not all(labels := senses.labels):
            labels[:] = self._namer.labels(task.word, sample, posteriors, senses.vectors, labels)
        return senses

    def place(self, word: int, means: np.ndarray) -> np.ndarray:
        """Vectors of the word's length, between its own and those that these mean uses predict."""
        return self._encoder.leaning(np.full(len(means), word, np.int32), means, self._lean, True)


class Grouper:
    """Each thread needs its own."""

    def __init__(self, encoder: UseEncoder, sharpness: float, max_senses: int) -> None:
        room = max(recipe.MAX_USAGES, max_senses) + max_senses
        self._encoder = encoder
        self._mixture = Mixture(encoder.width, recipe.MAX_USES, room, sharpness, _MIXING._asdict())
        self._cutter = Cutter(encoder.width, room, _CUTTING._asdict())
        self._emphasis = np.ones(encoder.width, np.float32)
        self._emphasis[: encoder.passages.rank] = recipe.PASSAGE_WEIGHT

    def usages(self, sample: Sample) -> Usages:
        uses, weights = self._encoder.uses(sample.windows), sample.weights
        limits = 1, recipe.MAX_USAGES, recipe.MIN_USES
        return Usages(*self._mixture.fit(uses, weights, uses[:0], weights[:0], *limits))

    def senses(self, task: Task, sample: Sample, distinct: float) -> Usages:
        """The finest groups of the usages that are distinct, and that both sides attest.

        Cores that are less alike than `distinct` may be cut apart. The task's fewest senses are
        given whatever the evidence, and its earlier ones, which come last, need no new evidence.
        """
        uses, weights = self._encoder.uses(sample.windows), sample.weights
        means, worth, min_uses = uses[:0], weights[:0], recipe.MIN_USES
        if task.earlier and task.earlier_weight:  # Each is worth so many uses of the sample.
            worth = task.earlier.priors * np.float32(task.earlier_weight * len(weights))
            means, min_uses = task.earlier.means, recipe.MIN_USES_IN_UPDATE
        earlier, only_refits = len(worth), task.only_refits
        sizes = max(task.fewest - earlier, 1), max(recipe.MAX_USAGES, task.most)
        limits = *((0, 0) if only_refits else sizes), min_uses
        usages = Usages(*self._mixture.fit(uses, weights, means, worth, *limits))
        if only_refits or len(masses := usages.masses) == task.fewest:
            return usages
        if earlier:
            kept = recipe.MAX_EARLIER_WEIGHT * len(weights) / (worth.sum() or 1)
            masses = masses.copy()
            masses[-earlier:] -= max(1 - kept, 0) * worth
        rules = task.fewest, task.most, distinct, min_uses
        cuts = self._cutter.cuts(usages.means * self._emphasis, masses, earlier, *rules)
        groups = self._finest_attested(cuts[task.fewest - 1 :], sample, earlier)
        senses = Usages(*self._mixture.pooled(groups))
        if len(senses.means) == 1 or earlier:
            return senses
        anchors = senses.means, np.float32(recipe.ANCHOR) * senses.counts
        return Usages(*self._mixture.fit(uses, weights, *anchors, 0, 0, 0))

    def _finest_attested(self, cuts: np.ndarray, sample: Sample, earlier: int) -> np.ndarray:
        """The last cut about whose new senses both sides of the uses agree, or else the first."""
        if len(cuts) == 1:
            return cuts[0]
        # Most cuts are so clear that a part of a large sample attests them, despite a higher bar.
        if (step := len(sample.weights) // recipe.GLANCE) > 1:
            posteriors = self._mixture.pooled(cuts[-1])[3][:, ::step].copy()
            if self._witness(*(column[::step].copy() for column in sample))(posteriors).all():
                return cuts[-1]
        attests, weights = self._witness(*sample), sample.weights
        for groups in cuts[:0:-1]:
            passes = attests(posteriors := self._mixture.pooled(groups)[3])
            if earlier:
                # One that has all of an update differs from earlier text, which is not here to ask.
                passes |= (1 - posteriors) @ weights < recipe.MIN_USES_IN_UPDATE / 2
                passes[groups[-earlier:]] = True
            if passes.all():
                return groups
        return cuts[0]

    def _witness(self, windows: np.ndarray, weights: np.ndarray) -> Callable[[np.ndarray], Any]:
        """A function from the posteriors of these uses to whether each sense is attested."""
        left, right = map(self._encoder.uses, split_windows(windows))
        error = sqrt(weights @ weights) / weights.sum()
        enough = recipe.MIN_AGREEMENT + recipe.AGREEMENT_ERRORS * error
        return lambda posteriors: agreement(left, right, weights, posteriors) > enough


def _continue_earlier(senses: Senses, task: Task) -> None:
    """Give each sense some of the vector of its likest earlier one, and a label that still fits."""
    if (earlier := task.earlier) is None:
        return
    cosines = unit_rows(senses.means) @ unit_rows(earlier.means).T
    if task.only_refits:
        cosines = np.eye(len(cosines))
    # The paper's senses have vectors alone. A given label is placed before any other.
    likeness = cosines if cosines.any() else senses.vectors @ unit_rows(earlier.vectors).T
    pairs = zip(*linear_sum_assignment(likeness + 1e3 * earlier.given, True), strict=True)
    earlier_share = task.earlier_weight / (1 + task.earlier_weight) * (len(earlier.priors) > 1)
    for new, old in pairs:
        if earlier.given[old] or cosines[new, old] > recipe.SAME_SENSE:
            senses.labels[new], senses.given[new] = earlier.labels[old], earlier.given[old]
        share = min(earlier_share * earlier.priors[old] / (senses.priors[new] + 1e-20), 1)
        senses.vectors[new] += share * (earlier.vectors[old] - senses.vectors[new])
