"""How the kernel learns a word's senses, in slow float64 NumPy.

A `UseEncoder` turns windows into uses, a `Mixture` groups these into usages, a `Cutter` parts
those into senses, `agreement` attests them, and `Training` moves their vectors.

A window is a row of words with the use in the middle, and -1 beyond its line.
"""

from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement, islice, pairwise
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
class UseEncoder:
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

    def variates(self, window):
        return self.projection @ self.features(window)

    def use(self, window):
        if not len(self.projection):
            return self.passage(window)
        variates = unit(self.variates(window))
        parts = self.passage_weight * self.passage(window), variates
        return np.concatenate(parts) / np.hypot(self.passage_weight, 1)

    def leaning(self, word, use, amount):
        vector = self.model.words[word]
        return vector + amount * np.linalg.norm(vector) * unit(use @ self.prediction)


@dataclass
class TabledEncoder(UseEncoder):
    """What each word adds is looked up: (words, rank), and (words, places, variates)."""

    of_passage: np.ndarray
    of_places: np.ndarray

    def passage(self, window):
        places = np.flatnonzero((window >= 0) & (window != window[REACH]))
        total = np.abs(places - REACH) ** -0.5 @ self.of_passage[window[places]]
        return total / np.sqrt(total @ total + 1)

    def profile(self, word):
        return 0 * super().profile(word)

    def variates(self, window):
        neighbours = enumerate(window[REACH + np.array([-2, -1, 1, 2])])
        effects = [self.of_places[word, place] for place, word in neighbours if word >= 0]
        return sum(effects, super().variates(window))


class Component(NamedTuple):
    """Sums over some uses."""

    total: np.ndarray  # Of the uses, weighted.
    mass: float  # Of their weights.
    uses: float
    earlier_total: np.ndarray  # The part that earlier text gave, which no E-step takes away.
    earlier_mass: float


@dataclass
class Mixture:
    """Over the uses of one word."""

    uses: np.ndarray
    weights: np.ndarray
    sharpness: float
    rules: SimpleNamespace

    def fit(self, earlier_means, earlier_masses, fewest, most, min_uses):
        """Each component's mean use, mass, number of uses, and posterior for each use."""
        rules, earlier = self.rules, len(earlier_masses)
        components = self.start(max(min(most, len(self.uses) // min_uses), fewest))
        for mean, mass in zip(earlier_means, earlier_masses, strict=True):
            components.append(Component(mass * mean, mass, mass, mass * mean, mass))
        start = (rules.start_sharpness, False) if len(components) > earlier else (self.sharpness,)
        posteriors = self.e_step(components, *start)
        components = self.m_step(components, posteriors)
        least = max(min_uses / 2, rules.min_share * len(self.uses))
        for _ in range(1, rules.rounds):
            new = components[: len(components) - earlier]
            supports = [min(each.mass, rules.max_weight * each.uses) for each in new]
            if len(new) > fewest and min(supports) < least:
                del components[np.argmin(supports)]
            posteriors = self.e_step(components, self.sharpness)
            components = self.m_step(components, posteriors)
        totals, masses, counts = map(np.array, list(zip(*components, strict=True))[:3])
        return totals / (masses[:, np.newaxis] + 1e-20), masses, counts, posteriors

    def start(self, count):
        """Halve the heaviest group until there are enough."""
        groups, divisible = np.zeros(len(self.uses), int), [0]
        while divisible and (new := groups.max() + 1) < count:
            heaviest = max(divisible, key=lambda group: self.weights[groups == group].sum())
            members = np.flatnonzero(groups == heaviest)
            if 0 < len(moved := members[self.far_half(members)]) < len(members):
                groups[moved] = new
                divisible.append(new)
            else:
                divisible.remove(heaviest)
        return self.m_step([Component(0, 0, 0, 0, 0)] * count, groups == np.c_[:count])

    def far_half(self, members):
        """Which lie beyond their mean on their first principal axis, found by power iteration."""
        weights = self.weights[members]
        centred = self.uses[members] - np.average(self.uses[members], axis=0, weights=weights)
        axis = centred[np.linalg.norm(centred, axis=1).argmax()]
        for _ in range(self.rules.power_rounds):
            axis = unit(weights * (centred @ axis) @ centred)
        return centred @ axis > 0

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


@dataclass
class Cutter:
    """Over the usages of one word, the last so many of which are earlier senses."""

    means: np.ndarray
    masses: np.ndarray
    earlier: int
    min_uses: float
    rules: SimpleNamespace

    def __post_init__(self):
        self.means = np.c_[self.means, np.full(len(self.means), np.sqrt(self.rules.common))]
        self.masses = self.masses + 0.01

    def cuts(self, fewest, most, distinct):
        """The groups, as sets of usages, before the first cut and after each."""
        levels = [{frozenset(range(len(self.masses)))}]
        while len(groups := levels[-1]) < min(most, len(self.masses)):
            likeness, first, second, group = min(
                (cut for group in groups for cut in self.ways_to_cut(group)), key=lambda cut: cut[0]
            )
            if len(groups) >= fewest and likeness >= distinct:
                break
            between = group - {*first, *second}
            toward_first = self.direction(first) - self.direction(second)
            part = frozenset(first) | {k for k in between if self.means[k] @ toward_first > 0}
            levels.append(groups - {group} | {part, group - part})
        return levels

    def ways_to_cut(self, group):
        for a, b in combinations(sorted(group), 2):
            axis = unit(self.means[b]) - unit(self.means[a])
            line = sorted(group, key=lambda usage: unit(self.means[usage]) @ axis)
            for end, start in combinations_with_replacement(range(1, len(line)), 2):
                cores = line[:end], line[start:]
                yield self.likeness(*cores, line), *cores, group

    def likeness(self, first, second, line):
        rules, total = self.rules, self.masses.sum()
        masses = self.masses[first].sum(), self.masses[second].sum()
        likeness = self.direction(first) @ self.direction(second)
        likeness -= rules.smallness * np.log(2 * min(masses) / total)
        likeness -= rules.left_out * np.log(sum(masses) / self.masses[line].sum())
        if min(max(first), max(second)) >= len(self.masses) - self.earlier:
            return likeness - rules.loyalty
        return likeness + 100 * (min(masses) < max(self.min_uses, rules.min_share * total))

    def direction(self, core):
        return unit(self.masses[core] @ self.means[core])


def sides(window):
    """The window with only its left, and with only its right. An empty side borrows."""
    left, right = ([*side[side >= 0]] for side in (window[REACH - 1 :: -1], window[REACH + 1 :]))
    if not left:
        right, left = np.array_split(right, 2)
    elif not right:
        left, right = np.array_split(left, 2)
    halves = np.full((2, len(window)), -1)
    halves[:, REACH] = window[REACH]
    halves[0, REACH - len(left) : REACH] = left[::-1]
    halves[1, REACH + 1 : REACH + 1 + len(right)] = right
    return halves


def agreement(left, right, weights, posterior):
    """The correlation between the two sides' scores for one sense, each without the use itself."""
    contrast = weights * (posterior - np.average(posterior, weights=weights))
    scores = []
    for side in (left, right):
        centred = side - np.average(side, axis=0, weights=weights)
        products = centred @ centred.T
        np.fill_diagonal(products, 0)
        scores.append(products @ contrast)
    covariance = np.cov(scores, aweights=weights)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def label_scores(words, shares, windows, weights, posteriors, vectors, rules):
    """For each word that tells enough, its score for each sense."""
    near = np.delete(windows[:, REACH - rules.reach : REACH + rules.reach + 1], rules.reach, axis=1)
    members, found = (posteriors.argmax(axis=0) == np.c_[: len(vectors)]) * weights, {}
    others = weights - members
    for word, share in enumerate(shares):
        has_word = (near == word).any(axis=1)
        own, rivals = (each @ has_word / (each.sum(axis=1) + 1e-6) for each in (members, others))
        lift = own / np.maximum(rivals, 2 * rules.reach * share)
        appeal = share / (share + rules.too_rare) * rules.too_common / (share + rules.too_common)
        scores = np.sqrt(own) * np.log(lift.clip(1)) * appeal
        if has_word.sum() >= rules.fewest_uses and scores.max() > rules.least_score:
            found[word] = scores * (unit(vectors) @ unit(words[word])).clip(0) ** 1.5
    return found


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
