"""Senses that differ in how a word is used, in text whose topic never changes."""

from functools import cache

import numpy as np
import pytest
from gensim.models.word2vec import LineSentence
from gensim.test.utils import datapath
from planted import planted_corpus

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._senses.context.space import MAX_RANK

AS_NOUN = ["det0", "rose", "verb1", "det1", "noun2"], 1
AS_VERB = ["det0", "noun2", "rose", "det1", "noun1"], 2


def grammar(sentences=1500):
    """Clauses of "det noun verb det noun". "rose" is a noun or a verb; "pear" is only a noun."""
    random = np.random.default_rng(0)
    words = {
        "det": ["det0", "det1", "det2"],
        "noun": [*(f"noun{n}" for n in range(30)), "rose", "pear"],
        "verb": [*(f"verb{n}" for n in range(15)), "rose"],
    }
    clause = ["det", "noun", "verb", "det", "noun"]
    return [[str(random.choice(words[kind])) for kind in clause * 2] for _ in range(sentences)]


@cache
def trained(**settings):
    return MultiPrototypeWord2Vec(grammar(), vector_size=24, sample=0, workers=1, **settings)


@pytest.mark.parametrize("settings", [{}, {"seed": 2}, {"negative": 5}, {"sg": 0}], ids=str)
def test_a_noun_and_a_verb_of_one_spelling_are_told_apart(settings):
    model = trained(**settings)
    noun, verb = (model.disambiguate(*use) for use in (AS_NOUN, AS_VERB))
    assert noun.argmax() != verb.argmax()
    assert min(noun.max(), verb.max()) > 0.9


def test_each_has_neighbours_of_its_class():
    model = trained()
    for use, kind in ((AS_NOUN, ("noun", "pear")), (AS_VERB, "verb")):
        sense = model.wv.senses("rose")[model.disambiguate(*use).argmax()]
        assert all(word.startswith(kind) for word, _ in model.wv.most_similar(sense, topn=5))


def test_the_number_of_senses_never_falls_as_granularity_rises():
    text = list(LineSentence(datapath("lee_background.cor")))
    base = MultiPrototypeWord2Vec(text, vector_size=16, workers=1, num_senses=1)
    counts = [
        np.diff(MultiPrototypeWord2Vec.from_word2vec(base, text, granularity=g).wv.sense_offsets)
        for g in (0, 0.1, 0.25, 0.5, 0.8, 1)
    ]
    assert (np.diff(counts, axis=0) >= 0).all()
    assert len({each.sum() for each in counts}) > 3


def share_split(wv):
    return np.mean(np.diff(wv.sense_offsets)[wv.expandos["count"] >= 50] > 0)


@pytest.mark.parametrize("length", [6, 200])
@pytest.mark.parametrize("seed", [1, 2])
def test_shuffled_text_has_no_senses_but_those_that_are_asked_for(length, seed):
    tokens = [token for line in LineSentence(datapath("lee_background.cor")) for token in line]
    tokens = np.random.default_rng(seed).permutation(tokens).tolist()
    text = [tokens[start : start + length] for start in range(0, len(tokens), length)]
    model = MultiPrototypeWord2Vec(text[::2], vector_size=32, workers=1, seed=seed)
    assert share_split(model.wv) < 0.03
    model.train(text[1::2], total_examples=len(text) // 2, epochs=1)
    assert share_split(model.wv) < 0.03
    asked = MultiPrototypeWord2Vec.from_word2vec(model, text, multi_sense_words={"said": 3})
    assert len(asked.wv.senses("said")) == 3


@pytest.mark.parametrize("step", [1, -1], ids=["first", "last"])
def test_a_word_that_always_stands_at_the_edge_of_a_short_line_gets_its_senses(step):
    lines = planted_corpus(600) + planted_corpus(3000, seed=1, senses={})
    text = [line[5:10][::step] for line in lines]
    model = MultiPrototypeWord2Vec(text, vector_size=16, sample=0, workers=1)
    assert [len(model.wv.senses(word)) for word in ("bank", "crane", "river1")] == [2, 2, 1]


def test_probabilities_are_damped_but_keep_their_order_and_the_priors():
    model = MultiPrototypeWord2Vec.from_word2vec(
        trained(), grammar(), multi_sense_words={"rose": 3}
    )
    uses = [(line, line.index("rose")) for line in grammar() if "rose" in line]
    damped = np.array(model.disambiguate_batch(uses))
    priors = [sense.prior for sense in model.wv.senses("rose")]
    assert model.disambiguate(["rose"], 0) == pytest.approx(priors)
    model._constants = model._constants | {"damping": 0}
    claimed = np.array(model.disambiguate_batch(uses))
    np.testing.assert_array_equal(damped.argmax(axis=1), claimed.argmax(axis=1))
    np.testing.assert_allclose(damped.sum(axis=1), 1)
    assert (damped.max(axis=1) <= claimed.max(axis=1) + 1e-9).all()
    assert damped.max() < 0.99 < claimed.max()


def test_the_senses_do_not_depend_on_the_workers():
    one, three = (
        MultiPrototypeWord2Vec.from_word2vec(trained(), grammar(), workers=n) for n in (1, 3)
    )
    np.testing.assert_equal(one.wv.sense_table.arrays(), three.wv.sense_table.arrays())


@pytest.mark.parametrize("chosen", [None, {"w1": 2}])
def test_uses_without_a_context_make_no_sense(chosen):
    text = [[f"w{n}"] for n in range(20)] * 60
    model = MultiPrototypeWord2Vec(text, vector_size=8, workers=1, multi_sense_words=chosen)
    assert not len(model.wv.sense_priors)


def test_long_vectors_get_senses_in_a_space_of_bounded_size():
    model = MultiPrototypeWord2Vec(planted_corpus(800), vector_size=700, sample=0, workers=1)
    assert len(model.wv.senses("bank")) == 2
    assert model.wv.sense_contexts.shape[1] < 2 * MAX_RANK
