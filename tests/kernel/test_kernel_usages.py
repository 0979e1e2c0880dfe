"""From a word's uses to its senses: against the twin, and by what must hold for any sample."""

from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import twin_senses
from random_models import (
    CUTTING,
    MIXING,
    NAMING,
    SHARPNESS,
    cutter,
    find_senses,
    mixture,
    no_earlier_senses,
)
from twin_senses import REACH, unit

from mpsg_gensim._kernel.loops import NearbyWords, agreement, split_windows

each_instruction_set = pytest.mark.usefixtures("instruction_set")
WIDTH = 20


def planted(random, counts, width=WIDTH, noise=0.5, overlap=0.0):
    """So many uses around each of some centres; their weights; the centres; and each use's."""
    centres = unit(np.eye(len(counts), width) + overlap * unit(random.normal(size=width)))
    senses = random.permutation(np.repeat(range(len(counts)), counts))
    # Even noise in many dimensions makes components copies of each other, and rounding then
    # decides which of them merge.
    spreads = noise * unit(1 / (2 + random.permutation(width)))
    uses = unit(centres[senses] + random.normal(0, spreads, (len(senses), width)))
    weights = random.lognormal(0, 0.3, len(senses))
    arrays = uses, weights / weights.mean(), centres
    return *(array.astype(np.float32) for array in arrays), senses


def random_sample(random, width=WIDTH, count=None):
    """From one to six senses of any size, clarity and likeness."""
    count, shares = count or random.integers(60, 400), random.dirichlet([2] * random.integers(1, 7))
    shape = width, random.uniform(0.3, 1.5), random.uniform(0, 1.5)
    return planted(random, random.multinomial(count, shares), *shape)[:2]


def random_earlier(random, uses, count):
    """Senses near some of the uses, each worth anything from half a use to hundreds."""
    means = 0.6 * uses[random.integers(len(uses), size=count)]
    means += random.normal(0, 0.03, means.shape)
    return means, random.lognormal(3, 1.5, count).astype(np.float32)


def assert_is_a_mixture(means, priors, posteriors):
    assert np.linalg.norm(means, axis=1).max() <= 1.001
    assert min(priors.min(), posteriors.min()) >= 0
    np.testing.assert_allclose([priors.sum(), *posteriors.sum(axis=0)], 1, atol=1e-5)


@cache
def twin_cases(width, rules):
    """Arguments of `fit`, each with the twin's answer."""
    random, cases = np.random.default_rng(width), []
    rules = SimpleNamespace(**MIXING | dict(rules))
    for count in (15, 16, 33, 47, 64, 129, 255, 400):
        for earlier, *limits in ((0, 1, 12, 16), (0, 3, 3, 16), (1, 1, 12, 8), (3, 0, 0, 8)):
            uses, weights = random_sample(random, width, count)
            means, worth = random_earlier(random, uses, earlier)
            slow = twin_senses.Mixture(uses.astype(float), weights.astype(float), SHARPNESS, rules)
            expected = slow.fit(means.astype(float), worth.astype(float), *limits)
            cases.append(((uses, weights, means, worth, *limits), expected))
    return cases


@each_instruction_set
@pytest.mark.parametrize(
    ("width", "rules"),
    [
        (7, {}),
        (8, {"rounds": 1}),
        (17, {"power_rounds": 1, "min_share": 0.2}),
        (33, {"max_weight": 1, "start_sharpness": 5}),
        (164, {}),
    ],
)
def test_usages(width, rules):
    """One kernel object takes all the cases, so nothing of one word may reach the next."""
    kernel, sizes = mixture(width, **rules), set()
    for arguments, expected in twin_cases(width, tuple(rules.items())):
        found = kernel.fit(*arguments)
        for actual, desired, error in zip(found, expected, (1e-4, 1e-2, 1e-2, 1e-3), strict=True):
            np.testing.assert_allclose(actual, desired, atol=error, equal_nan=False)
        sizes.add(len(found[1]))
    assert {1, 2, 3} < sizes


@each_instruction_set
@pytest.mark.parametrize("rules", [{}, {"left_out": 0, "common": 0.2, "loyalty": 0.4}], ids=str)
def test_cuts(rules):
    random, kernel, counts = np.random.default_rng(0), cutter(WIDTH, **rules), Counter()
    for size, earlier, fewest in ((1, 0, 1), (2, 0, 2), (5, 0, 4), (6, 3, 1), (8, 0, 1)) * 4:
        means = np.float32(random.normal(0.05, 0.1, (size, WIDTH)))
        masses = np.float32(random.lognormal(3.5, 1, size))
        limits = fewest, 5, random.uniform(0, 0.6)
        rows = kernel.cuts(means, masses, earlier, *limits, 16)
        found = [{frozenset(np.flatnonzero(row == group)) for group in row} for row in rows]
        slow = twin_senses.Cutter(means, masses, earlier, 16, SimpleNamespace(**CUTTING | rules))
        assert found == slow.cuts(*limits)
        counts[len(rows)] += 1
    assert len(counts) > 3


def test_usages_that_bridge_two_senses_do_not_join_them():
    angles = np.radians([0, 5, 38, 52, 85, 90])
    means = np.float32(np.c_[np.cos(angles), np.sin(angles)])
    masses = np.float32([50, 50, 100, 100, 50, 50])
    halves = unit(masses[:3] @ means[:3]) @ unit(masses[3:] @ means[3:])
    assert halves > 0.6
    assert cutter(2).cuts(means, masses, 0, 1, 2, 0.4, 16)[-1].tolist() == [0, 0, 0, 1, 1, 1]


def random_windows(random, count):
    """With sides of every length, also none."""
    windows = random.integers(30, size=(count, 2 * REACH + 1), dtype=np.int32)
    lengths = random.choice([0, 1, 2, 5, REACH], (2, count, 1))
    places = np.arange(-REACH, REACH + 1)
    return np.where((-lengths[0] <= places) & (places <= lengths[1]), windows, np.int32(-1))


def test_sides():
    windows = random_windows(np.random.default_rng(0), 200)
    expected = np.stack([twin_senses.sides(window) for window in windows], axis=1)
    np.testing.assert_array_equal(split_windows(windows), expected)


@each_instruction_set
@pytest.mark.parametrize("count", [5, 33, 300])
def test_agreement(count):
    random = np.random.default_rng(count)
    left, weights, centres, senses = planted(random, random.multinomial(count, [0.5, 0.3, 0.2]))
    right = np.float32(centres[senses] + random.normal(0, 1, left.shape))
    posteriors = np.float32(0.9 * (senses == np.c_[:3]) + 0.1 * random.random((3, count)))
    expected = [twin_senses.agreement(left, right, weights, each) for each in posteriors]
    assert agreement(left, right, weights, posteriors) == pytest.approx(expected, abs=1e-4)


@each_instruction_set
def test_nearby_words():
    random, told = np.random.default_rng(0), 0
    words, shares = random.standard_normal((30, 9), np.float32), random.random(30, np.float32) / 99
    words[7] = 0
    kernel = NearbyWords(words, shares, NAMING)
    for count, senses in ((0, 2), (9, 3), (60, 1), (20, 2), (30, 5)):
        sample = random_windows(random, count), random.random(count, np.float32)
        arguments = *sample, random.random((senses, count), np.float32), words[:senses] + 1
        expected = twin_senses.label_scores(words, shares, *arguments, SimpleNamespace(**NAMING))
        found, scores = kernel.scores(*arguments)
        assert sorted(found) == sorted(expected)
        for word, column in zip(found, scores.T, strict=True):
            np.testing.assert_allclose(column, expected[word], atol=1e-5)
        told += len(found)
    assert 20 < told < 100


@each_instruction_set
def test_pooled_usages_are_the_sums_of_their_parts():
    random, kernel = np.random.default_rng(0), mixture(WIDTH)
    sample = *random_sample(random), *no_earlier_senses(WIDTH)
    means, masses, counts, posteriors = kernel.fit(*sample, 6, 6, 16)
    for groups in np.int32([[0, 0, 0, 0, 0, 0], [2, 0, 1, 2, 2, 0]]):
        members = groups == np.c_[: groups.max() + 1]
        sums = [members @ each for each in (masses, counts, posteriors)]
        expected = (members * masses) @ means / sums[0][:, np.newaxis], *sums
        for found, wanted in zip(kernel.pooled(groups), expected, strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("earlier", [0, 1, 3])
def test_the_count_never_falls_as_distinct_rises(earlier):
    random, rises = np.random.default_rng(earlier), 0
    for _ in range(30):
        uses, weights = random_sample(random)
        sample = uses, weights, *random_earlier(random, uses, earlier)
        counts = [len(find_senses(*sample, 1, 5, each)[1]) for each in np.linspace(-1, 1.2, 23)]
        assert counts == sorted(counts)
        assert counts[0] == 1
        assert counts[-1] <= 5
        rises += len(set(counts)) > 2
    assert rises > 15


@pytest.mark.parametrize("earlier", [0, 1, 2, 5])
def test_exactly_as_many_senses_as_are_asked_for(earlier):
    random = np.random.default_rng(earlier)
    for wanted in [*range(1, 13)] * 3:
        uses, weights = random_sample(random, count=random.integers(1, 400))
        sample = uses, weights, *random_earlier(random, uses, earlier)
        found = find_senses(*sample, wanted, wanted, random.uniform(0, 1))
        assert len(found[1]) == wanted
        assert_is_a_mixture(*found)


@pytest.mark.parametrize("count", range(1, 6))
def test_refitted_senses_keep_their_order(count):
    """Even one that the new text never uses."""
    random, kernel = np.random.default_rng(count), mixture(WIDTH)
    for _ in range(10):
        counts = random.permutation([60, 0, 30, 5, 100][:count])
        uses, weights, centres, senses = planted(random, counts, noise=0.3)
        worth = random.uniform(2, 100, count).astype(np.float32)
        means, _, found, posteriors = kernel.fit(uses, weights, centres, worth, 0, 0, 8)
        priors = found / found.sum()
        np.testing.assert_allclose(unit(means), centres, atol=0.15)
        np.testing.assert_allclose(priors, (counts + worth) / (counts + worth).sum(), atol=0.005)
        np.testing.assert_array_equal(posteriors.argmax(axis=0), senses)


DEGENERATE = {
    "one use": np.eye(1, WIDTH),
    "two uses": np.eye(2, WIDTH),
    "identical uses": np.full((200, WIDTH), 0.2),
    "zeros": np.zeros((200, WIDTH)),
    "mostly zeros": np.eye(200, WIDTH),
    "opposites": np.resize([np.eye(WIDTH)[0], -np.eye(WIDTH)[0]], (200, WIDTH)),
    "denormal": np.full((200, WIDTH), 1e-40),
}


@each_instruction_set
@pytest.mark.parametrize("sample", DEGENERATE)
def test_degenerate_samples(sample):
    uses = DEGENERATE[sample].astype(np.float32)
    even, lopsided = np.ones((2, len(uses)), np.float32)
    lopsided[0] = 1000
    worthless = np.zeros((3, WIDTH), np.float32), np.zeros(3, np.float32)
    for weights in (even, lopsided / lopsided.mean()):
        for earlier in (
            no_earlier_senses(WIDTH),
            worthless,
            (uses[[0, 0]], np.ones(2, np.float32)),
        ):
            for fewest, most in ((1, 1), (1, 5), (2, 2), (3, 3), (5, 5)):
                found = find_senses(uses, weights, *earlier, fewest, most, 0.5)
                assert fewest <= len(found[1]) <= most
                assert_is_a_mixture(*found)


@pytest.mark.parametrize("sample", sorted(DEGENERATE.keys() - {"opposites"}))
def test_no_evidence_makes_one_sense(sample):
    uses = DEGENERATE[sample].astype(np.float32)
    weights, earlier = np.ones(len(uses), np.float32), no_earlier_senses(WIDTH)
    assert find_senses(uses, weights, *earlier, 1, 5, 0.5)[1] == pytest.approx([1])


def assert_finds(senses, posteriors):
    pairs = set(zip(senses, posteriors.argmax(axis=0), strict=True))
    assert len(pairs) == len(set(senses)) == len(posteriors)


@pytest.mark.parametrize("counts", [(48, 32), (60, 40), (70, 58), (90, 40)], ids=str)
@pytest.mark.parametrize(("fewest", "most"), [(1, 5), (1, 3), (1, 2), (2, 2)])
def test_a_sense_that_starts_in_small_pieces_is_found(counts, fewest, most):
    random = np.random.default_rng(0)
    for _ in range(20):
        uses, weights, _, senses = planted(random, counts, noise=0.3)
        found = find_senses(uses, weights, *no_earlier_senses(WIDTH), fewest, most, 0.4)
        assert_finds(senses, found[2])


def test_a_repeated_line_hides_no_other_sense():
    random = np.random.default_rng(0)
    for _ in range(20):
        uses, weights, centres, senses = planted(random, (200, 50, 50, 50, 50), noise=0.3)
        uses[senses == 0] = centres[0]
        assert_finds(senses, find_senses(uses, weights, *no_earlier_senses(WIDTH), 1, 5, 0.4)[2])
