"""How the kernel learns a word's senses, in slow float64 NumPy.

A `View` turns windows into uses, a `Mixture` groups these into senses, and `Training` moves the
senses' vectors. A window is a row of words with the use in the middle, and -1 beyond its line.
"""

from dataclasses import dataclass
from itertools import combinations, islice, pairwise
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import twin
from twin import PASSAGE_REACH as REACH


def unit(vectors):
    """Zero stays zero."""
    return vectors / np.sqrt(np.sum(vectors**2, axis=-1, keepdims=True) + 1e-30)


def neighbour_counts(sentences, ranks):
    """By rank and side, how often each word has the end of the line beside it, and each word."""
    counts = np.zeros((len(ranks), 2, 1 + len(ranks)))
    for sentence in sentences:
        for left, right in pairwise([-1, *ranks[sentence], -1]):
            if right >= 0:
                counts[right, 0, 1 + left] += 1
            if left >= 0:
                counts[left, 1, 1 + right] += 1
    return counts


@dataclass
class View:
    model: twin.Model
    space: twin.PassageSpace
    classes: np.ndarray
    projection: np.ndarray
    prediction: np.ndarray
    passage_weight: float

    def passage(self, window):
        line = window[window >= 0].tolist()
        return twin.passage_vector(self.model, self.space, line, np.sum(window[:REACH] >= 0))

    def profile(self, word):
        """The word's whitened direction, and its class if it has one."""
        direction, word_class = np.zeros(len(self.space.axes)), np.zeros(self.classes.shape[1])
        if word >= 0:
            direction = unit(self.space.axes @ (unit(self.model.words[word]) - self.space.mean))
        if 0 <= word < len(self.classes):
            word_class = self.classes[word]
        return np.concatenate([direction, word_class])

    def features(self, window):
        starts, ends = window[[REACH - 1, REACH + 1]] < 0
        flags = [0, 0, 0] if starts and ends else [1, starts, ends]
        profiles = [self.profile(window[REACH + place]) for place in (-2, -1, 1, 2)]
        return np.concatenate([flags, self.passage(window), *profiles])

    def example(self, window):
        return np.concatenate([self.features(window), self.profile(window[REACH])])

    def use(self, window):
        if not len(self.projection):
            return self.passage(window)
        variates = unit(self.projection @ self.features(window))
        parts = self.passage_weight * self.passage(window), variates
        return np.concatenate(parts) / np.hypot(self.passage_weight, 1)

    def leaning(self, word, use, amount):
        vector = self.model.words[word]
        return vector + amount * np.linalg.norm(vector) * unit(use @ self.prediction)


class Component(NamedTuple):
    """Sums over some uses. Two components merge by adding up."""

    total: np.ndarray  # Of the uses, weighted.
    mass: float  # Of their weights.
    uses: float
    earlier_total: np.ndarray  # The part that earlier text gave, which no E-step takes away.
    earlier_mass: float
    is_kept: bool

    @property
    def mean(self):
        return self.total / (self.mass + 1e-20)


@dataclass
class Mixture:
    """Over the uses of one word, the first `rank` dimensions of which are their passages."""

    uses: np.ndarray
    weights: np.ndarray
    rank: int
    sharpness: float
    rules: SimpleNamespace

    def fit(self, earlier_means, earlier_uses, fewest, most, distinct):
        """Each sense's mean use, its prior, and its posterior for each use."""
        all_uses = len(self.uses) + earlier_uses.sum()
        new_share = max(len(self.uses) / all_uses, self.rules.min_new_share)
        components = (
            [] if fewest == most == len(earlier_uses) else self.start(fewest, most, new_share)
        )
        for mean, mass in zip(earlier_means, earlier_uses, strict=True):
            total = mass * mean
            components.append(Component(total, mass, mass, total, mass, len(earlier_uses) > 1))
        least = new_share * max(self.rules.min_uses, self.rules.min_share * all_uses)
        senses = self.descend(components, fewest, most, distinct, least)
        means, uses = np.array([each.mean for each in senses]), [each.uses for each in senses]
        return means, uses / np.sum(uses), self.e_step(senses, self.sharpness)

    def start(self, fewest, most, new_share):
        """Halve the heaviest group until there are enough, and fit them with equal priors."""
        rules, groups = self.rules, np.zeros(len(self.uses), int)
        wanted = max(rules.components, most + rules.spare_components)
        possible = int(len(self.uses) / (rules.uses_per_component * new_share))
        count = max(min(wanted, possible), fewest)
        divisible = [0]
        while divisible and (new := groups.max() + 1) < count:
            heaviest = max(divisible, key=lambda group: self.weights[groups == group].sum())
            members = np.flatnonzero(groups == heaviest)
            if 0 < len(moved := members[self.far_half(members)]) < len(members):
                groups[moved] = new
                divisible.append(new)
            else:
                divisible.remove(heaviest)
        empty = Component(0, 0, 0, 0, 0, False)
        components = self.m_step([empty] * count, np.eye(count)[:, groups])
        return self.refit(components, rules.start_rounds, rules.start_sharpness, with_priors=False)

    def far_half(self, members):
        """Which lie beyond their mean on their first principal axis, found by power iteration."""
        weights = self.weights[members]
        centred = self.uses[members] - np.average(self.uses[members], axis=0, weights=weights)
        axis = centred[np.linalg.norm(centred, axis=1).argmax()]
        for _ in range(self.rules.power_rounds):
            axis = unit(weights * (centred @ axis) @ centred)
        return centred @ axis > 0

    def refit(self, components, rounds, sharpness, with_priors=True):
        """Rounds of EM, until no direction turns any more."""
        for _ in range(rounds):
            before = components
            components = self.m_step(before, self.e_step(before, sharpness, with_priors))
            pairs = zip(before, components, strict=True)
            if min(unit(a.total) @ unit(b.total) for a, b in pairs) > 1 - self.rules.settled:
                break
        return components

    def descend(self, components, fewest, most, distinct, least):
        """Go down the ladder, one component fewer on each rung, until all are senses."""
        has_removed = False
        while True:
            rounds = self.rules.rounds if len(components) <= most else int(has_removed)
            components = self.refit(components, rounds, self.sharpness)
            if len(components) == fewest:
                return components
            supports = [self.support(each) for each in components]
            if has_removed := min(supports) < least:
                del components[np.argmin(supports)]
                continue
            likeness, first, second = max(self.likenesses(components))
            if likeness < distinct and len(components) <= most:
                return components
            components[first] = Component(*map(np.add, components[first], components.pop(second)))

    def support(self, component):
        if component.is_kept:
            return np.inf
        return min(component.mass, self.rules.max_weight * component.uses)

    def likenesses(self, components):
        """For each pair, the cosine of their means, raised if one is small; and their places."""
        rules, masses = self.rules, np.array([each.mass for each in components])
        means = np.array([[*each.mean, np.sqrt(rules.common)] for each in components])
        means[:, : self.rank] *= rules.merge_passage_weight
        cosines = unit(means) @ unit(means).T
        for a, b in combinations(range(len(components)), 2):
            smallness = -np.log(masses[[a, b]].min() / masses.mean() + 1e-9)
            are_kept = components[a].is_kept and components[b].is_kept
            yield cosines[a, b] + rules.smallness * smallness - rules.loyalty * are_kept, a, b

    def e_step(self, components, sharpness, with_priors=True):
        """A row for each component, a column for each use."""
        logits = sharpness * unit(np.array([each.total for each in components])) @ self.uses.T
        if with_priors:
            logits += np.log([[each.uses + 1e-6] for each in components])
        return np.exp(logits - np.logaddexp.reduce(logits))

    def m_step(self, components, posteriors):
        """Priors count every use alike (equation 8); directions go by the weights."""
        return [
            each._replace(
                total=each.earlier_total + (posterior * self.weights) @ self.uses,
                mass=each.earlier_mass + posterior @ self.weights,
                uses=each.earlier_mass + posterior.sum(),
            )
            for each, posterior in zip(components, posteriors, strict=True)
        ]


class SplitMix64:
    """The kernel's random numbers (Steele et al., 2014)."""

    def __init__(self, seed):
        self.state = seed

    def bits(self):
        bits = self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def below(self, limit):
        return (self.bits() >> 32) * limit >> 32

    def fraction(self):
        return (self.bits() >> 11) / 2**53


@dataclass
class Training:
    """The paper's steps for the senses of one word. The model's outputs stay as they are."""

    model: twin.Model
    noise_from: object  # Takes a seed, and gives an iterator over words.
    rules: SimpleNamespace
    window: int
    shrink_windows: bool
    keep_thresholds: np.ndarray | None

    def train(self, vectors, windows, weights, priors, seed):
        """Move `vectors` in place. Each use has its own priors, a column of `priors`."""
        rules, random = self.rules, SplitMix64(seed + int(windows[0, REACH]))
        noise = self.noise_from(random.bits())
        # Each sense gets about as many steps, so a rare one moves as far as a common one.
        masses = (priors @ weights)[priors.argmax(axis=0)]
        chances = rules.steps_per_sense / rules.passes * weights / masses
        for visit, use in enumerate(self.shuffled(len(windows), random)):
            if random.fraction() <= chances[use] and (words := self.context(windows[use], random)):
                rate = rules.rate * (1 - visit / (rules.passes * len(windows)))
                self.step(vectors, priors[:, use], words, noise, rate)

    def shuffled(self, count, random):
        order = list(range(count))
        for at in [*range(count)] * self.rules.passes:
            other = at + random.below(count - at)
            order[at], order[other] = order[other], order[at]
            yield order[at]

    def context(self, window, random):
        """The nearest words on each side that sub-sampling keeps."""

        def is_kept(word):
            thresholds = self.keep_thresholds
            return thresholds is None or random.bits() % 2**32 <= thresholds[word]

        reach = min(self.window, REACH)
        reach -= random.below(reach) if self.shrink_windows else 0
        sides = window[REACH - 1 :: -1], window[REACH + 1 :]
        return [word for side in sides for word in islice(filter(is_kept, side[side >= 0]), reach)]

    def step(self, vectors, priors, context, noise, rate):
        model, rules = self.model, self.rules
        count = min(len(context) * model.negative, max(model.negative, twin.WINDOW_NOISE_WORDS))
        outcomes = model.observed(context) + model.rejected(noise, count, len(context))
        priors = np.where(priors < min(rules.min_posterior, 0.5 / len(priors)), 0, priors)
        evidence = rules.window_temperature * twin.log_likelihoods(vectors, model.outputs, outcomes)
        posterior, _ = twin.bayes(priors, evidence)
        vectors += rate * twin.gradients(vectors, model.outputs, outcomes, posterior)[0]
