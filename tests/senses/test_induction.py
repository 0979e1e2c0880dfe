"""How many senses the default E-step finds, on text whose senses are known."""

import copy
from functools import cache

import numpy as np
import pytest
from planted import TOPICS, planted_corpus, sense_of, topic_words

from mpsg_gensim import MultiPrototypeWord2Vec

SENSES = {
    "oxygen": {"food": 1.0},
    "bank": {"money": 0.7, "river": 0.3},
    "bass": {"music": 0.4, "food": 0.35, "river": 0.25},
    "loan": {"money": 0.995, "bird": 0.005},
}
TEXT = planted_corpus(6000, senses=SENSES)


def train(text=TEXT, **settings):
    return MultiPrototypeWord2Vec(text, vector_size=24, sample=0, workers=1, **settings)


@cache
def default(seed=1):
    return train(seed=seed)


def counts(model, words=SENSES):
    return [len(model.wv.senses(word)) for word in words]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_word_gets_as_many_senses_as_it_has(seed):
    model = default(seed)
    assert counts(model) == [1, 2, 3, 1]
    for word in ("bank", "bass"):
        priors = [sense_of(model, word, topic).prior for topic in SENSES[word]]
        assert priors == pytest.approx(list(SENSES[word].values()), abs=0.06)


def test_words_of_one_topic_have_one_sense_and_take_no_rows():
    model = default()
    assert set(counts(model, [word for topic in TOPICS for word in topic_words(topic)])) == {1}
    assert len(model.wv.sense_vectors) == 2 + 3


@pytest.mark.parametrize("settings", [{}, {"negative": 5}, {"sg": 0}], ids=str)
def test_a_sense_lies_among_the_words_of_its_topic(settings):
    model = train(**settings)
    for topic in SENSES["bass"]:
        neighbours = model.wv.most_similar(sense_of(model, "bass", topic), topn=30)
        nearest = [word for word, _ in neighbours if word not in SENSES][:5]
        assert set(nearest) <= set(topic_words(topic))


def test_senses_leave_the_word_vectors_as_word2vec_has_them():
    np.testing.assert_array_equal(default().wv.vectors, train(num_senses=1).wv.vectors)


def test_num_senses_is_a_ceiling():
    assert counts(train(num_senses=2)) == [1, 2, 2, 1]


def test_a_mapping_is_exact_and_a_list_is_not():
    assert counts(train(multi_sense_words={"oxygen": 3, "bass": 2})) == [3, 1, 2, 1]
    assert counts(train(multi_sense_words=["oxygen", "bass"])) == [1, 1, 3, 1]


def test_a_rare_word_has_one_sense_unless_it_is_named():
    uses = [
        [*words[:5], "crane", *words[5:]]
        for topic in ("bird", "machine")
        for words in np.random.default_rng(0).choice(topic_words(topic), (24, 10)).tolist()
    ]
    text = TEXT.copy()
    for number, use in enumerate(uses):
        text.insert(number * 127 % len(text), use)
    assert counts(train(text), ["crane"]) == [1]
    assert counts(train(text, multi_sense_words=["crane"]), ["crane"]) == [2]


def test_granularity_trades_coarse_for_fine():
    """Two of the three topics of "bass" share words, as jazz and rock would."""
    random = np.random.default_rng(0)

    def blend(word):
        is_shared = word.startswith(("music", "food")) and random.random() < 0.5
        return f"shared{random.integers(20)}" if is_shared else word

    text = [[blend(word) for word in sentence] for sentence in TEXT]
    coarse, fine = (train(text, granularity=value) for value in (0.05, 0.8))
    assert counts(coarse, ["bass"]) == [2]
    assert sense_of(coarse, "bass", "music") == sense_of(coarse, "bass", "food")
    assert len({sense_of(fine, "bass", topic).index for topic in SENSES["bass"]}) == 3


def test_more_text_revises_the_priors():
    model = copy.deepcopy(default())
    more = planted_corpus(1500, seed=1, senses={"bank": {"river": 1.0}})
    old_uses, new_uses = (sum("bank" in line for line in text) for text in (TEXT, more))
    model.build_vocab(more, update=True)
    model.train(more, total_examples=len(more), epochs=1)
    expected = (0.3 * old_uses + new_uses) / (old_uses + new_uses)
    assert sense_of(model, "bank", "river").prior == pytest.approx(expected, abs=0.05)
    assert counts(model, ["bank", "bass"]) == [2, 3]
