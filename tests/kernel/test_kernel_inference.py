"""Scores, posteriors and passages against the twin, on each instruction set."""

import numpy as np
import pytest
import twin
from random_models import (
    END,
    OBJECTIVES,
    SIZES,
    Arrays,
    encode,
    find_senses,
    no_earlier_senses,
    normal,
    random_model,
    random_space,
    random_text,
)

from mpsg_gensim._kernel import loops
from mpsg_gensim._kernel.loops import (
    PassageDisambiguator,
    Scorer,
    WindowDisambiguator,
    cut_windows,
    read_windows,
)

each_instruction_set = pytest.mark.usefixtures("instruction_set")
REACH = twin.PASSAGE_REACH


def uses(text, ids):
    """Each known word's position in `ids`, its sentence, and its position there."""
    places = [(sentence, at) for sentence in text for at in range(len(sentence))]
    for position, place in zip(np.flatnonzero(ids >= 0), places, strict=True):
        yield position, *place


def assert_disambiguates_as(expected_posterior, disambiguator, model, text):
    ids = encode(text, unknown_share=0.3)
    positions = np.flatnonzero(ids >= 0)
    expected = np.zeros((len(positions), np.diff(model.sense_offsets).max()))
    for row, (_, sentence, at) in zip(expected, uses(text, ids), strict=True):
        posterior = expected_posterior(sentence, at)
        row[: len(posterior)] = posterior
    found = disambiguator.posteriors(ids, positions)
    np.testing.assert_allclose(found, expected, rtol=3e-4, atol=1e-12, equal_nan=False)
    np.testing.assert_array_equal(found.argmax(axis=1), expected.argmax(axis=1))
    # Uses are read in blocks, which must not show.
    alone = [disambiguator.posteriors(ids, position)[0] for position in positions[:, np.newaxis]]
    np.testing.assert_array_equal(alone, found)
    np.testing.assert_array_equal(
        disambiguator.posteriors(ids, positions[::-1].copy()), found[::-1]
    )
    assert disambiguator.posteriors(ids, positions[:0]).shape == expected[:0].shape


@each_instruction_set
@pytest.mark.parametrize("cbow_weighting", [None, "mean", "sum"])
def test_scores(cbow_weighting):
    text = random_text([8, 0, 1, 3])
    for size in SIZES:
        model = random_model(size)
        method = f"cbow-{cbow_weighting}" if cbow_weighting else "skip-gram"
        scorer = Scorer(Arrays(model).vectors(), Arrays(model).layer(), 2, method)
        expected = [twin.score(model, sentence, 2, cbow_weighting) for sentence in text]
        np.testing.assert_allclose(scorer.score(encode(text, 0.3)), expected, rtol=1e-5)


@each_instruction_set
@pytest.mark.parametrize("word", range(4))
def test_probabilities_sum_to_one(word):
    """A sentence of two words scores both directions, so the others get P(word | other) = 1/32."""
    model = random_model(num_words=32, senses=(3, 0, 2, 5))
    model.paths = [[((32 + w) >> (5 - t), w >> (4 - t) & 1) for t in range(5)] for w in range(32)]
    others = np.arange(32) != word
    model.words[others] = model.senses[np.repeat(others, np.diff(model.sense_offsets))] = 0
    scorer = Scorer(Arrays(model).vectors(), Arrays(model).layer(), 1, "skip-gram")
    scores = scorer.score(encode([[word, other] for other in range(32)]))
    probabilities = np.exp(np.where(others, scores + np.log(32), scores / 2))
    assert probabilities.max() > 2 * probabilities.min()
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)


@each_instruction_set
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("window", [1, 3, 100])
def test_window_posteriors(objective, window):
    for size in SIZES[::2]:
        model = random_model(size, senses=(3, 0, 2, 13), **OBJECTIVES[objective])
        model.priors[:3] = 0.25, 0, 0.75
        arrays = Arrays(model)

        def expected(sentence, at, arrays=arrays):
            word, context = list(twin.windows(sentence, window))[at]
            noise = arrays.noise(0, twin.INFERENCE_NOISE_WORDS)
            return twin.window_posterior(arrays.model, word, context, noise)

        disambiguator = WindowDisambiguator(
            arrays.vectors(), arrays.layer(), window, twin.INFERENCE_NOISE_WORDS
        )
        assert_disambiguates_as(expected, disambiguator, model, [[0], *random_text([8, 2])])


@each_instruction_set
@pytest.mark.parametrize(("size", "rank"), [(1, 1), (7, 3), (17, 17), (50, 9), (300, 128)])
def test_passage_posteriors(size, rank):
    model = random_model(size)
    model.words[4] = 0
    arrays, space = Arrays(model), random_space(model, rank)
    contexts = normal(np.random.default_rng(0), 0.5, len(model.priors), rank)
    disambiguator = PassageDisambiguator(
        arrays.vectors(), arrays.passage_view(space), contexts.astype(np.float32), 4
    )
    assert_disambiguates_as(
        lambda sentence, at: twin.passage_posterior(model, space, contexts, 4, sentence, at),
        disambiguator,
        model,
        [[0], [0, 4, 0, 2], *random_text([2 * REACH + 5])],
    )


@each_instruction_set
@pytest.mark.parametrize(("size", "rank"), [(3, 2), (33, 17), (129, 128)])
def test_passage_vector(size, rank):
    """With the axes and the origin as its senses' contexts, a word's log-odds spell it out."""
    model = random_model(size, num_words=40, senses=[rank + 1] + [0] * 39)
    model.priors[:] = 1 / (rank + 1)
    arrays, space = Arrays(model), random_space(model, rank)
    contexts = np.eye(rank + 1, rank, dtype=np.float32)
    disambiguator = PassageDisambiguator(arrays.vectors(), arrays.passage_view(space), contexts, 1)
    sentence = [*range(1, 31), 0, *range(39, 9, -1)]
    logs = np.log(disambiguator.posteriors(encode([sentence]), np.array([30]))[0])
    expected = twin.passage_vector(model, space, sentence, 30)
    np.testing.assert_allclose(logs[:-1] - logs[-1], expected, atol=2e-6)


def window_around(sentence, at):
    return ([END] * REACH + sentence + [END] * REACH)[at : at + 2 * REACH + 1]


def test_read_windows(tmp_path):
    text = random_text([1, 3 * REACH, 0, 4])
    ids = np.pad(encode(text), REACH, constant_values=END)
    (tmp_path / "ids").write_bytes(ids.tobytes())
    with open(tmp_path / "ids", "rb") as file:
        windows = read_windows(file.fileno(), np.flatnonzero(ids >= 0).astype(np.int64))
        for outside in (REACH - 1, len(ids) - REACH):
            with pytest.raises(OSError, match="cannot read"):
                read_windows(file.fileno(), np.array([outside], np.int64))
    assert windows.tolist() == [window_around(sentence, at) for _, sentence, at in uses(text, ids)]


def test_cut_windows():
    text = random_text([1, 3 * REACH, 0, 4])
    ids = encode(text, unknown_share=0.3)[:-1]
    windows = cut_windows(ids, np.flatnonzero(ids >= 0))
    assert windows.tolist() == [window_around(sentence, at) for _, sentence, at in uses(text, ids)]
    for outside in (-1, len(ids)):
        with pytest.raises(ValueError, match="outside the text"):
            cut_windows(ids, np.array([outside]))


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("size", [7, 50])
def test_instruction_sets_discover_the_same_senses(use_instruction_set, objective, size):
    """Word 0 stands among the words of three topics, each of which lies along one axis."""
    random, shares = np.random.default_rng(0), [0.5, 0.3, 0.2]
    model = random_model(size, num_words=61, senses=(0,), **OBJECTIVES[objective])
    model.words[1:] = np.eye(size)[np.arange(60) // 20] + random.normal(0, 0.02, (60, size))
    # As after training, the word lies between its topics and the targets tell them apart.
    mean = model.words[0] = model.words[1:].mean(axis=0)
    model.outputs[61:] = 3 * (model.words - mean)
    directions = (np.eye(3, size) - mean) / np.sqrt(2 / 3)
    space = twin.PassageSpace(np.ones(61, np.int64), mean, np.eye(size), 1.0)
    topics = random.permutation(np.repeat(range(3), [round(390 * share) for share in shares]))
    windows = 1 + 20 * topics[:, np.newaxis] + random.integers(20, size=(390, 2 * REACH + 1))
    windows[:, REACH] = 0
    windows, weights = windows.astype(np.int32), np.ones(390, np.float32)

    results = []
    for name in loops.instruction_sets():
        use_instruction_set(name)
        arrays = Arrays(model)
        view = arrays.passage_view(space)
        means, priors, posteriors = find_senses(
            view.uses(windows), weights, *no_earlier_senses(size), 1, 5, 0.5
        )
        order = np.argsort(-priors)
        np.testing.assert_allclose(priors[order], shares, atol=1e-3)
        contexts = means / np.linalg.norm(means, axis=1, keepdims=True)
        np.testing.assert_allclose(contexts[order], directions, atol=0.03)
        vectors = arrays.words[[0, 0, 0]]
        arrays.sense_trainer().train(vectors, windows, weights, posteriors, 1)
        assert np.abs(vectors - model.words[0]).max(axis=1).min() > 0.05
        results.append(vectors[order])
    for vectors in results[1:]:
        np.testing.assert_allclose(vectors, results[0], atol=1e-4)
