"""Each random choice, by its frequencies."""

import numpy as np
import pytest
from random_models import END, Arrays, encode, random_model, zipf_counts

from mpsg_gensim._kernel.senses import choose_uses
from mpsg_gensim._kernel.step import alias_table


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


def test_choose_uses():
    """Words 1 to 3 are sampled over two batches; 0 and 4 are outside the plan."""
    ids = np.random.default_rng(0).permutation([0, 4, END] * 3 + [1] * 20 + [2] * 3 + [3] * 8)
    ids, trials = ids.astype(np.int32), 3000
    counts = np.zeros(len(ids))
    for trial in range(trials):
        plan = np.array([[5, 20, 0], [3, 3, 5], [1, 8, 8]], np.int64)
        positions = np.full(9, -1, np.int64)
        choose_uses(ids[:15], 0, 1, plan, positions, 2 * trial)
        choose_uses(ids[15:], 15, 1, plan, positions, 2 * trial + 1)
        assert ids[positions].tolist() == [1] * 5 + [2] * 3 + [3]
        assert len(set(positions)) == 9
        counts[positions] += 1
    chances = [{1: 5 / 20, 2: 1, 3: 1 / 8}.get(word, 0) for word in ids]
    assert_frequencies(counts, trials, chances)
