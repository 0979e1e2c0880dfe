"""`Trainer` against the twin, on each instruction set."""

import ctypes
import mmap
import sys
from itertools import product

import numpy as np
import pytest
import twin
from random_models import OBJECTIVES, SIZES, Arrays, encode, random_model, random_text

from mpsg_gensim._kernel.loops import METHODS

pytestmark = pytest.mark.usefixtures("instruction_set")
each_method = pytest.mark.parametrize("method", METHODS)
each_objective = pytest.mark.parametrize("objective", OBJECTIVES.values(), ids=OBJECTIVES)
LEARNT = ("words", "senses", "priors", "outputs")
SEED = 2**63 + 5


def assert_trains_as_twin(
    arrays, method, text, *, alpha=0.05, window=3, workers=1, levels=8, ids=None, prior_rate=None
):
    model, start = arrays.model, arrays.outputs
    training = twin.Training(
        model, alpha, arrays.locks.astype(float), arrays.noise(SEED), prior_rate
    )
    expected_loss = training.run(method, text, window, workers, levels)
    trainer = arrays.trainer(method, window=window, workers=workers, prior_rate=prior_rate)
    words, loss = trainer.train(encode(text) if ids is None else ids, alpha, SEED, levels)

    assert words == sum(map(len, text))
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    assert np.abs(model.outputs - start).max() > 1e-3, "too small a step to tell"
    for name in LEARNT:
        np.testing.assert_allclose(
            getattr(arrays, name),
            getattr(model, name),
            rtol=1e-5,
            atol=1e-5,
            equal_nan=False,
            err_msg=f"{name}, with {model.words.shape[1]} dimensions",
        )


@each_method
@each_objective
def test_vector_sizes(method, objective):
    for size in SIZES:
        arrays = Arrays(random_model(size, **objective))
        assert_trains_as_twin(arrays, method, random_text([9, 2]), alpha=0.1 / size**0.5)


def test_every_tile_and_remainder():
    """Up to ten of the widest vectors, with each number of lanes in the last."""
    for size in range(1, 161):
        arrays = Arrays(random_model(size, num_words=6, negative=2))
        for method in ("skip-gram", "window"):
            assert_trains_as_twin(arrays, method, [[0, 5, 2, 3, 1]])


@pytest.mark.parametrize("size", [3, 16, 100])
@pytest.mark.parametrize("num_words", [20, twin.MIN_WORDS_FOR_SHORTCUTS])
def test_every_shape_of_a_skip_gram_step(size, num_words):
    """Each number of inputs has code of its own, with a remainder for each number of outputs."""
    for inputs, negative in product(range(1, twin.SKIP_GRAM_BLOCK + 2), range(1, 5)):
        arrays = Arrays(random_model(size, num_words=num_words, hs=False, negative=negative))
        text = random_text([inputs + 1])
        assert_trains_as_twin(arrays, "skip-gram", text, window=inputs, alpha=0.01)


@pytest.mark.parametrize("method", ["pair", "window"])
@each_objective
@pytest.mark.parametrize("senses", [(0,), (1, 2), (3, 4), (7, 12), (13, 70)], ids=str)
def test_sense_counts(method, objective, senses):
    arrays = Arrays(random_model(senses=senses, **objective))
    assert_trains_as_twin(arrays, method, [[0, 1, 4, 9, 1, 2]])


@each_objective
@pytest.mark.parametrize(("prior_rate", "alpha"), [(0.9, 0.05), (0.9, 0.01), (0, 0.05)])
def test_fast_priors(objective, prior_rate, alpha):
    arrays = Arrays(random_model(**objective))
    arrays.locks[:4] = 0, 0, 0.5, 0.25
    text = [[0, 1, 2, 3, 4, 9, 5, 4]]
    assert_trains_as_twin(arrays, "pair", text, alpha=alpha, prior_rate=prior_rate)


def test_a_fast_prior_never_starves_a_sense():
    arrays = Arrays(random_model(senses=(3,), scale=100))
    arrays.trainer("pair", prior_rate=1).train(encode([[0, 1, 7]]), 0.05, SEED)
    assert arrays.priors.min() == pytest.approx(twin.MIN_FAST_PRIOR, rel=0.05)


def test_a_window_has_no_fast_prior():
    arrays = Arrays(random_model())
    assert_trains_as_twin(arrays, "window", random_text([9]), prior_rate=0.9)


@each_method
@each_objective
@pytest.mark.parametrize(("window", "length"), [(1, 5), (7, 16), (1_000_000, 27)])
def test_window_widths(method, objective, window, length):
    arrays = Arrays(random_model(**objective))
    assert_trains_as_twin(arrays, method, random_text([length]), window=window, alpha=0.005)


@pytest.mark.parametrize("negative", [0, 2])
@pytest.mark.parametrize(
    ("window", "alpha", "is_tallied"),
    [
        (1, 0.01, False),
        (2, 0.01, True),
        (3, 0.032, True),
        (4, 0.03, True),
        (5, 0.03, True),
        (5, 0.04, False),
        (50, 0.001, True),
        (51, 0.001, False),
    ],
)
def test_the_top_of_the_tree_is_tallied(negative, window, alpha, is_tallied):
    arrays = Arrays(random_model(5, num_words=1000, negative=negative))
    arrays.locks[:4] = 0, 0, 0.5, 0.25
    text = [[0, 1, 2, 3, 3, 0], *random_text([2, 1, 7, 12, 110], 1000)]
    assert bool(twin.Training(arrays.model, alpha, None, None)._tallied_block(window)) == is_tallied
    assert_trains_as_twin(arrays, "skip-gram", text, window=window, alpha=alpha)


def test_tallies_train_every_pair_of_a_shrunken_window():
    """With next to no learning, the loss is that of the pairs, whoever counts them."""
    ids, losses, operations = encode(random_text([300, 2, 40], 1000)), [], []
    for alpha in (1e-9, 1):  # At the second rate nothing is tallied.
        arrays = Arrays(random_model(5, num_words=1000))
        arrays.words[:], arrays.locks[:] = 1e-4 * arrays.words, 0
        trainer = arrays.trainer("skip-gram", window=5, shrink_windows=True)
        losses.append(trainer.train(ids, alpha, SEED)[1])
        operations.append(trainer.step.operations)
    assert losses[0] == pytest.approx(losses[1], rel=1e-6)
    assert operations[0] < 0.85 * operations[1]


@each_method
@pytest.mark.parametrize("negative", [1, 16, 17, 40])
def test_noise_counts(method, negative):
    arrays = Arrays(random_model(hs=False, negative=negative))
    assert_trains_as_twin(arrays, method, random_text([6]), alpha=0.01)


@each_method
@each_objective
def test_repeated_words(method, objective):
    assert_trains_as_twin(Arrays(random_model(**objective)), method, [[0] * 6, [1, 3] * 3])


@each_method
@pytest.mark.parametrize(("num_words", "text"), [(1, [[0, 0, 0]]), (2, [[0, 1, 1]])])
def test_tiny_vocabularies(method, num_words, text):
    assert_trains_as_twin(Arrays(random_model(num_words=num_words, negative=2)), method, text)


@each_method
def test_unknown_words_and_short_sentences(method):
    text = random_text([0, 1, 7, 0, 0, 1, 5])
    without_last_end = encode(text, unknown_share=0.5)[:-1]
    assert_trains_as_twin(Arrays(random_model(negative=2)), method, text, ids=without_last_end)


@each_method
def test_saturated_scores(method):
    """gensim skips scores past 6, even wrong ones. Here they reach the hundreds."""
    arrays = Arrays(random_model(negative=2, scale=100))
    assert_trains_as_twin(arrays, method, [[0, 1, 7]], alpha=0.001)


@each_method
@each_objective
def test_locks(method, objective):
    arrays = Arrays(random_model(**objective))
    arrays.locks[:4] = 0, 0, 0.5, 0.25
    locked = arrays.words[:2], arrays.senses[:3], arrays.priors[:3]
    before = [array.copy() for array in locked]
    assert_trains_as_twin(arrays, method, [[0, 1, 2, 3, 4, 5, 0]])
    np.testing.assert_equal(locked, before)


@each_method
@pytest.mark.parametrize(("num_words", "negative"), [(999, 0), (1000, 0), (1000, 2)])
def test_private_copies_of_the_top_nodes(method, num_words, negative):
    arrays = Arrays(random_model(5, num_words=num_words, negative=negative))
    assert_trains_as_twin(arrays, method, random_text([20], num_words), workers=4)


@each_method
@pytest.mark.parametrize("levels", [2, 5, 7, 30])
def test_any_number_of_levels_can_be_private(method, levels):
    arrays = Arrays(random_model(5, num_words=1000))
    assert_trains_as_twin(arrays, method, random_text([20], 1000), workers=4, levels=levels)


def test_threads_share_the_top_nodes_unless_told_otherwise():
    alone, among_many = (Arrays(random_model(5, num_words=1000)) for _ in range(2))
    ids = encode(random_text([20], 1000))
    alone.trainer("skip-gram").train(ids, 0.02, SEED)
    among_many.trainer("skip-gram", workers=16).train(ids, 0.02, SEED)
    np.testing.assert_array_equal(among_many.nodes, alone.nodes)


@pytest.mark.parametrize(("method", "window"), [("skip-gram", 1), ("skip-gram", 2), ("window", 1)])
def test_private_copies_are_published_within_a_batch(method, window):
    arrays = Arrays(random_model(2, num_words=1000, senses=(0,)))
    text = random_text([2 * twin.CENTRES_BETWEEN_PUBLISHING - 30, 80], 1000)
    assert_trains_as_twin(arrays, method, text, window=window, workers=2, alpha=0.01)


@each_objective
@pytest.mark.parametrize("workers", [1, 2, 4, 64])
def test_all_of_a_threads_change_to_the_commonest_words_reaches_the_model(objective, workers):
    arrays = Arrays(random_model(20, num_words=1000, **objective))
    text = random_text([60, 40], 140)
    assert_trains_as_twin(arrays, "skip-gram", text, workers=workers, alpha=0.02)


@pytest.mark.parametrize("workers", [1, 2])
def test_copies_take_up_what_others_changed_between_batches(workers):
    fresh, used = (Arrays(random_model(20, num_words=1000)) for _ in range(2))
    ids, trainer = encode(random_text([60], 140)), used.trainer("skip-gram", workers=workers)
    trainer.train(ids, 0.02, 1, 9)
    used.words[:], used.nodes[:] = fresh.words, fresh.nodes

    trainer.train(ids, 0.02, 2, 9)
    fresh.trainer("skip-gram", workers=workers).train(ids, 0.02, 2, 9)
    np.testing.assert_array_equal(used.words, fresh.words)
    np.testing.assert_array_equal(used.nodes, fresh.nodes)


@each_method
@each_objective
def test_a_batch_depends_on_neither_loss_nor_earlier_batches(method, objective):
    fresh, used = (Arrays(random_model(**objective)) for _ in range(2))
    ids = encode(random_text([30]))
    fresh.trainer(method, shrink_windows=True).train(ids, 0.05, 1)
    trainer = used.trainer(method, shrink_windows=True, wants_loss=False)
    trainer.train(ids[::-1].copy(), 0, 2)
    assert trainer.train(ids, 0.05, 1) == (30, 0)
    for name in LEARNT:
        np.testing.assert_allclose(getattr(used, name), getattr(fresh, name), atol=1e-6)


def before_unreadable_page(array):
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    second_page = ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(second_page, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = memory[mmap.PAGESIZE - array.nbytes : mmap.PAGESIZE].view(array.dtype)
    copy[:] = array.ravel()
    return copy.reshape(array.shape)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@each_method
def test_nothing_past_the_last_row_is_touched(method):
    """AddressSanitizer does not see masked loads and stores; the processor does."""
    for size in range(1, 18):
        arrays = Arrays(random_model(size, num_words=3, negative=2))
        for name in ("words", "senses", "priors", "targets", "locks", "paths"):
            setattr(arrays, name, before_unreadable_page(getattr(arrays, name)))
        assert_trains_as_twin(arrays, method, [[2, 1, 2]])
