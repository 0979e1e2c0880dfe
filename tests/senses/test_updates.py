"""More text revises the senses: by its size, and without losing what was known."""

import copy
from functools import cache

import numpy as np
import pytest
from planted import planted_corpus, sense_of

from mpsg_gensim import MultiPrototypeWord2Vec

BANK = {"bank": {"money": 0.7, "river": 0.3}}


@cache
def _first(*topics):
    senses = {"bank": {topic: BANK["bank"][topic] if topics[1:] else 1 for topic in topics}}
    text = planted_corpus(1500, senses=senses)
    return MultiPrototypeWord2Vec(text, vector_size=24, sample=0, workers=1)


def updated(model, text):
    model = copy.deepcopy(model)
    model.build_vocab(text, update=True)
    model.train(text, total_examples=len(text), epochs=1)
    return model


def only(topic, sentences, seed=1):
    return planted_corpus(sentences, seed, {"bank": {topic: 1.0}})


@pytest.mark.parametrize("sentences", [100, 1500, 9000])
def test_old_and_new_text_count_by_their_size(sentences):
    first = _first("money", "river")
    model = updated(first, only("river", sentences))
    old_uses = sense_of(first, "bank", "money").prior * first.wv.get_vecattr("bank", "count")
    expected = old_uses / model.wv.get_vecattr("bank", "count")
    assert len(model.wv.senses("bank")) == 2
    assert sense_of(model, "bank", "money").prior == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("topics", [("money",), ("money", "river")])
def test_a_meaning_that_comes_with_new_text_becomes_a_sense(topics):
    model = updated(_first(*topics), only("music", 1000))
    senses = {sense_of(model, "bank", topic).index for topic in (*topics, "music")}
    assert len(senses) == len(model.wv.senses("bank")) == len(topics) + 1


def test_more_of_the_same_changes_no_count():
    model = _first("money", "river")
    for seed in range(1, 5):
        model = updated(model, planted_corpus(1000, seed, BANK))
    assert np.flatnonzero(np.diff(model.wv.sense_offsets)) == [model.wv.key_to_index["bank"]]
    assert [sense.prior for sense in model.wv.senses("bank")] == pytest.approx([0.7, 0.3], abs=0.04)


def test_a_few_sentences_leave_the_answers_nearly_as_they_were():
    first = _first("money", "river")
    model = updated(first, [["river1", "bank", "river2", "novelty"]] * 5)
    use = ["money1", "bank", "money2"], 1
    assert model.disambiguate(*use) == pytest.approx(first.disambiguate(*use), abs=0.01)
    assert np.isfinite(model.context_vector(["river1", "novelty", "bank"], 1)).all()


def test_the_words_classes_move_with_their_rows():
    model = copy.deepcopy(_first("money", "river"))
    use = ["money1", "river3", "bank", "money2"], 2
    before = model.context_vector(*use)
    order = list(model.wv.index_to_key)
    model.wv.sort_by_descending_frequency()
    assert model.wv.index_to_key != order  # gensim reverses ties.
    np.testing.assert_allclose(model.context_vector(*use), before, atol=1e-6)
