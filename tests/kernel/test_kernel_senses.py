"""Uses, neighbour counts and the steps of sense vectors, against the twin."""

from dataclasses import replace
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import twin_senses
from random_models import (
    END,
    OBJECTIVES,
    STEPS,
    UNKNOWN,
    Arrays,
    encode,
    normal,
    random_model,
    random_space,
    random_table,
    random_text,
)
from twin import PASSAGE_REACH as REACH

from mpsg_gensim._kernel.loops import (
    TabledEncoder,
    UseEncoder,
    chosen_product,
    count_neighbours,
    cut_windows,
    feature_count,
)

each_instruction_set = pytest.mark.usefixtures("instruction_set")
CACHED_WORDS = 8192


def windows_of(text):
    ids = encode(text)
    return cut_windows(ids, np.flatnonzero(ids >= 0))


@cache
def twin_view(size, rank, class_size, axes, num_words=20):
    """Word 4 has no direction, and the last word no class."""
    random, model = (
        np.random.default_rng(0),
        random_model(size, num_words=num_words, senses=[0], hs=False),
    )
    model.words[4] = 0
    shapes = (
        (num_words - 1, class_size),
        (axes, feature_count(rank, class_size)),
        (rank + axes, size),
    )
    maps = [normal(random, 0.5, *shape) for shape in shapes]
    maps[1][:, 3 : 3 + rank] *= np.eye(axes, rank)
    return twin_senses.UseEncoder(model, random_space(model, rank), *maps, 0.7)


def kernel_view(view, *tables):
    maps = [each.astype(np.float32) for each in (view.classes, view.projection, view.prediction)]
    kind = TabledEncoder if tables else UseEncoder
    return kind(Arrays(view.model).passages(view.space), *maps, view.passage_weight, *tables)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-5, equal_nan=False)


each_view_size = pytest.mark.parametrize(
    "sizes",
    [
        (1, 1, 1, 1),
        (7, 3, 0, 0),
        (9, 5, 2, 0),
        (8, 8, 0, 3),
        (17, 15, 1, 17),
        (33, 13, 48, 16),
        (129, 128, 48, 64),
    ],
    ids=str,
)
SENTENCES = [[0], [19, 4], [3, 3, 3], *random_text([28])]


@each_instruction_set
@each_view_size
def test_moments(sizes):
    pytest.importorskip("gensim", reason="the Python of `check.sh aarch64` has none")
    from mpsg_gensim._senses.learning.fitting import _sums_of_products

    expected, windows = twin_view(*sizes), windows_of(SENTENCES)
    rank = len(expected.space.axes)
    plain = replace(
        expected, projection=expected.projection[:0], prediction=expected.prediction[:rank]
    )
    view, words = kernel_view(plain), windows[:, REACH].copy()
    examples = np.array([expected.example(window) for window in windows[1:]])
    units = [twin_senses.unit(vector) for vector in expected.model.words[words[1:]]]
    runs = windows[:1], windows[1:9], windows[9:]  # The first has no use with a context.
    uses = [SimpleNamespace(read_windows=run.copy) for run in runs]
    vectors, space = expected.model.words, expected.space
    whitened = (twin_senses.unit(vectors) - space.mean) @ space.axes.T
    classes = np.pad(expected.classes, ((0, 1), (0, 0)))
    space = SimpleNamespace(
        wv=SimpleNamespace(vectors=np.float32(vectors), vector_size=vectors.shape[1]),
        tables=[SimpleNamespace(values=whitened)],
        classes=np.float32(classes),
        projection=plain.projection,
        width=rank,
        encoder=lambda: view,
    )
    sums = _sums_of_products(space, uses, workers=1)
    assert_close(sums / len(units), examples.T @ np.c_[examples, units] / len(units))
    np.testing.assert_array_equal(_sums_of_products(space, uses, workers=3), sums)


@each_instruction_set
@pytest.mark.parametrize("rows", [(1, 1), (48, 49), (130, 97)], ids=str)
@pytest.mark.parametrize("widths", [(1, 3), (7, 148), (103, 17)], ids=str)
def test_chosen_product(rows, widths):
    random = np.random.default_rng(0)
    left, right = (
        np.float32(normal(random, 0.1, *shape)) for shape in zip(rows, widths, strict=True)
    )
    one, other = (random.integers(count, size=100) for count in rows)  # Some rows go unchosen.
    assert_close(chosen_product(left, one, right, other), left[one].T @ right[other].astype(float))
    assert not chosen_product(left[:0], one[:0], right, other[:0]).any()


@pytest.mark.parametrize("wrong", [[0, 2], [-1, 0], [0], [0, 0, 0]], ids=str)
def test_chosen_product_refuses_wrong_choices(wrong):
    rows, right, wrong = np.ones((2, 3), np.float32), np.int64([0, 1]), np.int64(wrong)
    for one, other in (right, wrong), (wrong, right):
        with pytest.raises(ValueError, match="choice"):
            chosen_product(rows, one, rows, other)


@each_instruction_set
@each_view_size
def test_view(sizes):
    expected, windows = twin_view(*sizes), windows_of(SENTENCES)
    view, words = kernel_view(expected), windows[:, REACH].copy()
    uses = view.uses(windows)
    assert_close(uses, [expected.use(window) for window in windows])
    assert not uses[0].any()
    assert np.linalg.norm(uses, axis=1).max() <= 1 + 1e-6
    leaning = [expected.leaning(*each, 0.6) for each in zip(words, uses, strict=True)]
    assert_close(view.leaning(words, uses, 0.6), leaning)
    length = np.linalg.norm(expected.model.words[3])
    placed = [twin_senses.unit(expected.leaning(3, use, 0.6)) * length for use in uses]
    assert_close(view.leaning(np.full_like(words, 3), uses, 0.6, True), placed)
    assert not view.leaning(np.array([END, UNKNOWN], np.int32), uses[1:3], 0.6).any()
    assert view.uses(windows[:0]).shape == uses[:0].shape


@each_instruction_set
@each_view_size
def test_tabled_view(sizes):
    view, windows, random = twin_view(*sizes), windows_of(SENTENCES), np.random.default_rng(0)
    tables = random_table(random, 20, sizes[1]), random_table(random, 80, sizes[3])
    of_passage, of_places = (values[: len(scales)] * np.c_[scales] for values, scales in tables)
    expected = twin_senses.TabledEncoder(
        *vars(view).values(), of_passage, of_places.reshape(20, 4, sizes[3])
    )
    uses = kernel_view(view, *tables).uses(windows)
    assert_close(uses, [expected.use(window) for window in windows])


def test_weights_on_the_passage_must_form_a_diagonal():
    view = twin_view(9, 5, 2, 8)
    view.projection[0, 4] = 1
    with pytest.raises(ValueError, match="projection is damaged"):
        kernel_view(view)


@each_instruction_set
def test_words_beyond_the_cache():
    """Words on both sides of its end stand in every place, beside and after one another."""
    expected = twin_view(9, 5, 3, 7, CACHED_WORDS + 3)
    words = [0, *range(CACHED_WORDS - 2, CACHED_WORDS + 3)]
    view, windows = (
        kernel_view(expected),
        windows_of(np.random.default_rng(0).choice(words, (15, 7))),
    )
    uses = view.uses(windows)
    assert_close(uses, [expected.use(window) for window in windows])
    np.testing.assert_array_equal(view.uses(windows[::-1].copy()), uses[::-1])


@pytest.mark.parametrize("batches", [1, 2, 31])
def test_count_neighbours(batches):
    text = random_text([300, 0, 1, 2, 0, 0, 1, 50])
    ranks = np.random.default_rng(0).permutation(20).astype(np.int32)
    expected = twin_senses.neighbour_counts(text, ranks)
    for (first, stop), columns in product([(0, 20), (0, 1), (7, 12), (19, 20)], [1, 6, 21]):
        counts, previous = np.zeros((stop - first, 2, columns), np.float32), END
        for batch in np.array_split(encode(text), batches):
            count_neighbours(previous, batch, ranks, first, counts)
            previous = batch[-1]
        np.testing.assert_array_equal(counts, expected[first:stop, :, :columns])


@each_instruction_set
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(
    ("size", "senses", "window", "shrink", "sub_sample"),
    [
        (1, 2, 1, False, False),
        (7, 1, 5, True, False),
        (17, 5, 100, False, True),
        (100, 3, 3, True, True),
    ],
)
def test_sense_steps(objective, size, senses, window, shrink, sub_sample):
    random, arrays = np.random.default_rng(0), Arrays(random_model(size, **OBJECTIVES[objective]))
    if sub_sample:
        arrays.keep_thresholds = random.integers(2**32, size=20, dtype=np.uint32)
    windows = windows_of([[2], *random_text([3, 2 * REACH + 5])])[::3].copy()
    weights = random.lognormal(0, 0.5, len(windows)).astype(np.float32)
    priors = np.ascontiguousarray(random.dirichlet([0.3] * senses, len(windows)).T, np.float32)
    rules, start = STEPS | {"steps_per_sense": 10}, normal(random, 0.3, senses, size)
    settings = {"window": window, "shrink_windows": shrink}

    expected, outputs = start.copy(), arrays.outputs
    twin_senses.Training(
        arrays.model,
        lambda seed: arrays.noise(seed, 1000),
        SimpleNamespace(**rules),
        **settings,
        keep_thresholds=arrays.keep_thresholds,
    ).train(expected, windows, weights, priors, 7)
    assert np.abs(expected - start).max() > 0.01

    trainer = arrays.sense_trainer(rules=rules, **settings)
    for _ in range(2):  # The seed decides, and not what the trainer did before.
        vectors = start.astype(np.float32)
        trainer.train(vectors, windows, weights, priors, 7)
        assert_close(vectors, expected)
    np.testing.assert_array_equal(arrays.outputs, outputs)
