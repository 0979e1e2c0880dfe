"""The mixture over a word's uses: against the twin, and by what must hold for any sample."""

from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import twin_senses
from random_models import CLUSTERING, SHARPNESS, mixture, no_earlier_senses
from twin_senses import unit

each_instruction_set = pytest.mark.usefixtures("instruction_set")
WIDTH, RANK = 20, 12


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
def twin_cases(width, rank, rules):
    """Arguments of `fit`, each with the twin's answer."""
    random, cases = np.random.default_rng(width), []
    rules = SimpleNamespace(**CLUSTERING | dict(rules))
    for count in (15, 16, 33, 47, 64, 129, 255, 400):
        for earlier, fewest, most in (
            (0, 1, 5),
            (0, 3, 3),
            (1, 1, 7),
            (3, 3, 3),
            (4, 1, 5),
            (4, 1, 2),
        ):
            uses, weights = random_sample(random, width, count)
            means, worth = random_earlier(random, uses, earlier)
            limits = fewest, most, random.uniform(0.2, 0.9)
            slow = twin_senses.Mixture(
                uses.astype(float), weights.astype(float), rank, SHARPNESS, rules
            )
            expected = slow.fit(means.astype(float), worth.astype(float), *limits)
            cases.append(((uses, weights, means, worth, *limits), expected))
    return cases


@each_instruction_set
@pytest.mark.parametrize(
    ("width", "rank", "rules"),
    [
        (7, 7, {}),
        (8, 1, {"rounds": 3, "start_rounds": 0, "max_weight": 1, "min_uses": 3}),
        (17, 9, {"components": 3, "power_rounds": 1, "min_share": 0.2, "loyalty": 0.4}),
        (33, 16, {"components": 17, "uses_per_component": 8, "min_uses": 5, "smallness": 0.2}),
        (164, 100, {}),
    ],
)
def test_fit(width, rank, rules):
    """One kernel object takes all the cases, so nothing of one word may reach the next."""
    kernel, sense_counts = mixture(width, rank, max_senses=7, **rules), Counter()
    for arguments, expected in twin_cases(width, rank, tuple(rules.items())):
        found = kernel.fit(*arguments)
        order, expected_order = np.argsort(found[1]), np.argsort(expected[1])
        for actual, desired, error in zip(found, expected, (1e-4, 1e-4, 1e-3), strict=True):
            np.testing.assert_allclose(
                actual[order], desired[expected_order], atol=error, equal_nan=False
            )
        sense_counts[len(order)] += 1
    assert {1, 2, 3, 4} <= set(sense_counts)


@pytest.mark.parametrize("earlier", [0, 1, 3])
def test_the_count_never_falls_as_distinct_rises(earlier):
    random, kernel, rises = np.random.default_rng(earlier), mixture(WIDTH, RANK), 0
    for _ in range(30):
        uses, weights = random_sample(random)
        sample = uses, weights, *random_earlier(random, uses, earlier)
        counts = [len(kernel.fit(*sample, 1, 5, each)[1]) for each in np.linspace(-1, 1.2, 23)]
        assert counts == sorted(counts)
        assert counts[0] == 1
        assert counts[-1] <= 5
        rises += len(set(counts)) > 2
    assert rises > 15


@pytest.mark.parametrize("earlier", [0, 1, 2, 5])
def test_exactly_as_many_senses_as_are_asked_for(earlier):
    random, kernel = np.random.default_rng(earlier), mixture(WIDTH, RANK, max_senses=12)
    for wanted in [*range(1, 13)] * 3:
        uses, weights = random_sample(random, count=random.integers(1, 400))
        sample = uses, weights, *random_earlier(random, uses, earlier)
        found = kernel.fit(*sample, wanted, wanted, random.uniform(0, 1))
        assert len(found[1]) == wanted
        assert_is_a_mixture(*found)


@pytest.mark.parametrize("count", range(1, 6))
def test_refitted_senses_keep_their_order(count):
    """Even one that the new text never uses, and however alike they are held to be."""
    random, kernel = np.random.default_rng(count), mixture(WIDTH, RANK)
    for _ in range(10):
        counts = random.permutation([60, 0, 30, 5, 100][:count])
        uses, weights, centres, senses = planted(random, counts, noise=0.3)
        worth = random.uniform(2, 100, count).astype(np.float32)
        means, priors, posteriors = kernel.fit(uses, weights, centres, worth, count, count, -1)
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
    uses, kernel = DEGENERATE[sample].astype(np.float32), mixture(WIDTH, RANK)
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
                found = kernel.fit(uses, weights, *earlier, fewest, most, 0.5)
                assert fewest <= len(found[1]) <= most
                assert_is_a_mixture(*found)


@pytest.mark.parametrize("sample", sorted(DEGENERATE.keys() - {"opposites"}))
def test_no_evidence_makes_one_sense(sample):
    uses = DEGENERATE[sample].astype(np.float32)
    weights, earlier = np.ones(len(uses), np.float32), no_earlier_senses(WIDTH)
    assert mixture(WIDTH, RANK).fit(uses, weights, *earlier, 1, 5, 0.5)[1].tolist() == [1]


def assert_finds(senses, posteriors):
    pairs = set(zip(senses, posteriors.argmax(axis=0), strict=True))
    assert len(pairs) == len(set(senses)) == len(posteriors)


@pytest.mark.parametrize("counts", [(48, 32), (60, 40), (70, 58), (90, 40)], ids=str)
@pytest.mark.parametrize(("fewest", "most"), [(1, 5), (1, 3), (1, 2), (2, 2)])
def test_a_sense_that_starts_in_small_pieces_is_found(counts, fewest, most):
    random, kernel = np.random.default_rng(0), mixture(WIDTH, RANK, rounds=5)
    for _ in range(20):
        uses, weights, _, senses = planted(random, counts, noise=0.3)
        found = kernel.fit(uses, weights, *no_earlier_senses(WIDTH), fewest, most, 0.4)
        assert_finds(senses, found[2])


def test_a_repeated_line_hides_no_other_sense():
    random, kernel = np.random.default_rng(0), mixture(WIDTH, RANK, rounds=5)
    for _ in range(20):
        uses, weights, centres, senses = planted(random, (200, 50, 50, 50, 50), noise=0.3)
        uses[senses == 0] = centres[0]
        assert_finds(senses, kernel.fit(uses, weights, *no_earlier_senses(WIDTH), 1, 5, 0.4)[2])
