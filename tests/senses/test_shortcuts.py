"""What makes the learning of senses fast must not change what is learnt."""

from copy import deepcopy

import numpy as np
import pytest

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.sentences import encode_sentences
from mpsg_gensim._corpus.tokens import END
from mpsg_gensim._kernel.loops import NEIGHBOUR_COLUMNS, cut_windows
from mpsg_gensim._senses import spool as spools
from mpsg_gensim._senses.context.space import Space
from mpsg_gensim._senses.learning import learner, recipe
from mpsg_gensim._senses.learning.fitting import _with_diagonal_passage
from mpsg_gensim._senses.learning.sampling import by_word
from mpsg_gensim._senses.spool import Spool, Uses


@pytest.fixture(scope="module")
def windows(model, planted):
    ids = encode_sentences(planted[:20], model.wv.key_to_index)
    return cut_windows(ids, np.flatnonzero(ids >= 0))


@pytest.mark.parametrize("unclassed_words", [0, 5])
def test_tables_give_the_same_uses_but_for_rounding_to_bytes(model, windows, unclassed_words):
    wv = (model := deepcopy(model)).wv
    wv.vectors[windows[0, 26]], wv.norms = 0, None
    space = Space.of(model)
    space = space._replace(classes=space.classes[: len(space.classes) - unclassed_words])
    plain, fast = space.encoder(), space.tabled().encoder()
    errors = np.linalg.norm(fast.uses(windows) - plain.uses(windows), axis=1)
    assert errors.mean() < 0.01
    assert errors.max() < 0.03


@pytest.mark.parametrize("variates", [5, 64])
def test_aligning_a_space_changes_no_cosine_and_no_prediction(model, windows, variates):
    space, classes = Space.of(model), model.wv.sense_table.word_classes
    random, rank = np.random.default_rng(0), len(space.passage.axes)
    projection = random.standard_normal((variates, space.projection.shape[1]), np.float32)
    prediction = random.standard_normal((variates, model.vector_size), np.float32)
    maps = space.passage, projection, prediction
    aligned = _with_diagonal_passage(*maps, classes.shape[1])
    assert np.count_nonzero(aligned[1][:, 3 : 3 + rank]) == min(variates, rank)

    answers, flags = [], np.c_[np.ones(len(windows)), windows[:, [24, 26]] < 0]
    for passage, projection, prediction in maps, aligned:
        plain = Space.of_passages(model.wv, passage, classes).encoder()
        of_words = np.c_[unit_rows(passage.whitened(model.wv.vectors)), classes]
        profiles = np.pad(of_words, ((0, 1), (0, 0)))[windows[:, NEIGHBOUR_COLUMNS].T]
        passages = plain.uses(windows)
        found = unit_rows(np.hstack([flags, passages, *profiles]) @ projection.T)
        answers.append(np.c_[passages @ passages.T, found @ found.T, found @ prediction])
    np.testing.assert_allclose(*answers, atol=1e-4)


def test_a_long_text_gives_the_windows_that_a_short_one_would(model, planted, windows, monkeypatch):
    ids = encode_sentences(planted[:20], model.wv.key_to_index)
    for most_tokens in (0, 1 << 20):
        monkeypatch.setattr(spools, "SHORT_TEXT", most_tokens)
        with Spool(len(model.wv)) as spool:
            spool.append(ids)
            spool.finish()
            positions = np.sort(spool.sample(np.arange(len(model.wv)), spool.counts))
            np.testing.assert_array_equal(spool.windows(positions), windows)


def test_a_burst_counts_once_and_a_use_without_context_not_at_all():
    positions, offsets = (
        np.array([1, 2, 3, 9000, 9500, 9600, 9700, 9800]),
        np.array([0, 5, 5, 6, 8]),
    )
    windows = np.zeros((8, 51), np.int32)
    windows[[4, 5]] = END
    found = by_word(Uses(np.arange(4), offsets, positions, lambda: windows))
    assert found[0].weights == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2])
    assert found[1] is found[2] is None
    assert found[3].weights == pytest.approx([1, 1])


@pytest.mark.parametrize("bursts", [[1, 1, 1, 1, 120], [30, 40]])
def test_a_long_burst_keeps_every_use_for_the_priors(bursts):
    positions = np.repeat(10_000 * np.arange(len(bursts)), bursts) + np.arange(sum(bursts))
    windows = np.repeat(positions[:, np.newaxis], 51, axis=1)
    offsets = np.array([0, len(positions)])
    [sample] = by_word(Uses(np.arange(1), offsets, positions, lambda: windows)).values()
    assert sample.windows.tolist() == windows.tolist()
    by_burst = np.bincount(positions // 10_000, sample.weights)
    assert by_burst == pytest.approx(np.mean(bursts))


def relearnt(model, text):
    return type(model).from_word2vec(model, text).wv


def test_a_glance_at_a_large_sample_attests_what_all_of_it_would(model, planted, monkeypatch):
    asked, split_windows = [], learner.split_windows
    monkeypatch.setattr(
        learner, "split_windows", lambda some: asked.append(len(some)) or split_windows(some)
    )
    quick, glanced = relearnt(model, planted), sum(asked)
    asked.clear()
    monkeypatch.setattr(recipe, "GLANCE", recipe.MAX_USES)
    np.testing.assert_array_equal(relearnt(model, planted).sense_vectors, quick.sense_vectors)
    assert len(quick.sense_vectors)
    assert glanced < sum(asked)
