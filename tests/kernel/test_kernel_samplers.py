"""Each random choice, by its frequencies."""

import numpy as np
import pytest
from random_models import END, UNKNOWN, Arrays, encode, random_model, zipf_counts

from mpsg_gensim._kernel.loops import alias_table, choose_uses


def assert_frequencies(counts, trials, chances):
    """Within five standard deviations; exact for what is certain or impossible."""
    chances = np.asarray(chances, float)
    allowed = 5 * np.sqrt(trials * chances * (1 - chances))
    np.testing.assert_array_less(np.abs(counts - trials * chances), allowed + 1e-6)


@pytest.mark.parametrize(
    "weights",
    [[1], [1] * 7, [0, 3, 0, 1, 0], [1000, 1, 1], zipf_counts(300) ** 0.75],
    ids=["single", "even", "zeros", "lopsided", "zipf"],
)
def test_noise_words(weights):
    weights = np.array(weights, float)
    arrays = Arrays(random_model(1, num_words=len(weights), hs=False, negative=1))
    arrays.noise_table = alias_table(weights)
    counts = np.bincount(arrays.layer().noise_words(0, 200_000), minlength=len(weights))
    assert_frequencies(counts, 200_000, weights / weights.sum())


def test_noise_is_independent_of_the_last_draw_and_the_next_seed():
    arrays = Arrays(random_model(1, num_words=4, hs=False, negative=1))
    arrays.noise_table = alias_table(np.ones(4))
    first, second = (np.array(arrays.layer().noise_words(seed, 40_000)) for seed in (0, 1))
    for left, right in ((first[::2], first[1::2]), (first, second)):
        assert_frequencies(np.bincount(4 * left + right), len(left), [1 / 16] * 16)


def test_sub_sampling():
    chances = np.array([0, 0.01, 0.5, 0.9, 1])
    arrays = Arrays(random_model(1, num_words=5))
    arrays.keep_thresholds = (chances * (2**32 - 1)).astype(np.uint32)
    trainer = arrays.trainer("cbow-mean", window=1)
    kept = [trainer.train(np.full(50_000, word, np.int32), 0, word)[0] for word in range(5)]
    assert_frequencies(np.array(kept), 50_000, chances)


def test_dropped_words_leave_no_gap_in_the_window():
    sampled, plain = (Arrays(random_model()) for _ in range(2))
    sampled.keep_thresholds = np.array([0] + [2**32 - 1] * 19, np.uint32)
    sampled.trainer(window=1).train(encode([[1, 0, 0, 2, 0, 3]]), 0.05, 0)
    plain.trainer(window=1).train(encode([[1, 2, 3]]), 0.05, 0)
    np.testing.assert_array_equal(sampled.outputs, plain.outputs)


@pytest.mark.parametrize(
    ("shrink", "chances"), [(True, [1, 0.75, 0.5, 0.25, 0]), (False, [1, 1, 1, 1, 0])]
)
def test_window_reach(shrink, chances):
    """Only the middle word has a target, which moves a vector by alpha / 2 for each prediction."""
    arrays, alpha, trials = (
        Arrays(random_model(1, num_words=12, hs=False, negative=1)),
        2**-40,
        4000,
    )
    arrays.noise_table = alias_table(np.eye(12)[11])
    arrays.words[:] = arrays.targets[:] = 0
    arrays.targets[5] = 1
    trainer = arrays.trainer("skip-gram", window=4, shrink_windows=shrink)
    trainer.train(encode([range(11)] * trials), alpha, 0)
    predictions = np.rint(arrays.words[:, 0] / (alpha / 2))
    assert_frequencies(predictions[6:11], trials, chances)
    np.testing.assert_array_equal(predictions[4::-1], predictions[6:11])


def chosen_uses(ids, wanted, first_word=0, batches=1):
    """The positions of so many uses of each word from `first_word` on."""
    plan = np.zeros((len(wanted), 6), np.int64)
    plan[:, 0], plan[:, 2] = wanted, np.cumsum(wanted) - wanted
    plan[:, 1] = [np.count_nonzero(ids == first_word + row) for row in range(len(wanted))]
    positions, start = np.full(sum(wanted), -1, np.int64), 0
    for batch in np.array_split(ids.astype(np.int32), batches):
        choose_uses(batch, start, first_word, plan, positions)
        start += len(batch)
    return positions


def test_choose_uses_takes_one_from_each_run():
    """Words 1 to 4 are sampled, in any number of batches; 0 and 5 are outside the plan."""
    random = np.random.default_rng(0)
    for _ in range(100):
        totals = random.integers(1, 40, 4)
        wanted = [random.integers(totals[0] + 1), totals[1], 1, 0]
        ids = random.permutation([0, 5, END, UNKNOWN] * 3 + [*np.repeat(range(1, 5), totals)])
        positions = chosen_uses(ids, wanted, 1)
        assert ids[positions].tolist() == np.repeat(range(1, 5), wanted).tolist()
        for word, total, count in zip((1, 2, 3), totals, wanted, strict=False):
            places = np.flatnonzero(ids == word).searchsorted(positions[ids[positions] == word])
            starts = np.arange(count + 1) * total // max(count, 1)
            assert (starts[:-1] <= places).all()
            assert (places < starts[1:]).all()
        for batches in (2, len(ids)):
            np.testing.assert_array_equal(chosen_uses(ids, wanted, 1, batches), positions)


@pytest.mark.parametrize("period", [2, 3, 5, 12])
@pytest.mark.parametrize("periods_per_run", [1, 4])
def test_choose_uses_sees_all_of_a_text_that_repeats_itself(period, periods_per_run):
    """Every run starts at the same place in the period, so even steps would see only that."""
    trials = 3000
    positions = chosen_uses(np.zeros(trials * period * periods_per_run), [trials])
    phases = positions % period
    assert_frequencies(np.bincount(phases, minlength=period), trials, [1 / period] * period)
    pairs = np.bincount(period * phases[::2] + phases[1::2], minlength=period**2)
    assert_frequencies(pairs, trials // 2, [period**-2] * period**2)
