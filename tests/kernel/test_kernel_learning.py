"""Whole models, on corpora whose answer is known."""

from functools import cache

import numpy as np
import pytest
from planted import SENSES, TOPICS, planted_corpus, sense_of

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec

OBJECTIVES = {"hs": {"hs": 1}, "negative": {"negative": 5}, "both": {"hs": 1, "negative": 5}}
E_STEPS = ("passage", "window", "pair")
SEEDS = range(3)


@cache
def corpus(seed):
    return planted_corpus(2000, seed)


def train(e_step, objective, seed, **settings):
    settings = {"vector_size": 24, "sample": 0, "workers": 1, **OBJECTIVES[objective], **settings}
    if e_step != "passage":  # Only "passage" finds the number of senses by itself.
        settings["multi_sense_words"] = dict.fromkeys(SENSES, 2)
    return MultiPrototypeWord2Vec(corpus(seed), e_step=e_step, seed=seed, **settings)


def assert_recovers_senses(model):
    for word, shares in SENSES.items():
        senses = {topic: sense_of(model, word, topic) for topic in shares}
        assert len(model.wv.senses(word)) == len({sense.index for sense in senses.values()}) == 2
        for topic, sense in senses.items():
            assert sense.prior == pytest.approx(shares[topic], abs=0.06)
            closeness = {other: model.wv.similarity(senses[other], f"{topic}0") for other in shares}
            assert closeness.pop(topic) > max(closeness.values()) + 0.1


@pytest.mark.parametrize("e_step", E_STEPS)
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_planted_senses_are_recovered(request, e_step, objective):
    if (e_step, objective) == ("pair", "negative"):
        reason = "this objective hardly pushes equal senses apart; see docs/testing.md"
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError))
    for seed in SEEDS:
        assert_recovers_senses(train(e_step, objective, seed))


@pytest.mark.parametrize("seed", SEEDS)
def test_pairs_with_negative_sampling_keep_senses_that_start_apart(seed):
    model = train("window", "negative", seed, epochs=2)
    model.e_step = "pair"
    model.train(corpus(seed), total_examples=model.corpus_count, epochs=5)
    assert_recovers_senses(model)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_paper_settings_part_senses_that_come_in_articles(seed):
    """A fast prior needs runs of one meaning. Where meanings alternate, one sense takes all."""

    def topic_of(sentence):
        return TOPICS.index(sentence[0].rstrip("0123456789"))

    text = corpus(seed)
    articles = [
        sentence
        for start in range(0, len(text), 120)
        for sentence in sorted(text[start : start + 120], key=topic_of)
    ]
    settings = PAPER_SETTINGS | {"vector_size": 24, "multi_sense_words": dict.fromkeys(SENSES, 2)}
    model = MultiPrototypeWord2Vec(articles, seed=seed, workers=1, **settings)
    for word, topics in SENSES.items():
        assert {sense_of(model, word, topic).index for topic in topics} == {0, 1}


@pytest.mark.parametrize("e_step", E_STEPS)
@pytest.mark.parametrize("negative", [1, 5])
def test_dot_products_approach_shifted_pmi(e_step, negative):
    """Levy and Goldberg (2014): the optimum is PMI - log k, if noise follows the word counts."""
    random = np.random.default_rng(0)
    chances = random.uniform(0.2, 1, (6, 6)) ** 2
    pairs = np.column_stack(
        np.divmod(random.choice(36, 10_000, p=chances.ravel() / chances.sum()), 6)
    )
    together = np.zeros((6, 6))
    np.add.at(together, tuple(pairs.T), 1)
    together += together.T
    pmi = np.log(together * together.sum() / np.outer(together.sum(0), together.sum(0)))

    settings = {"vector_size": 12, "sample": 0, "ns_exponent": 1, "epochs": 20, "workers": 1}
    model = MultiPrototypeWord2Vec(
        pairs.astype(str).tolist(), negative=negative, num_senses=1, e_step=e_step, **settings
    )
    rows = [model.wv.key_to_index[str(word)] for word in range(6)]
    errors = model.wv.vectors[rows] @ model.syn1neg[rows].T - (pmi - np.log(negative))
    assert pmi.std() > 0.4
    assert np.sqrt(np.mean(errors**2)) < 0.06


@pytest.mark.parametrize("e_step", E_STEPS)
def test_the_seed_decides_the_model(e_step):
    def learnt(seed):
        model = MultiPrototypeWord2Vec(
            corpus(0),
            vector_size=8,
            seed=seed,
            workers=1,
            epochs=2,
            batch_words=1000,
            e_step=e_step,
            multi_sense_words=dict.fromkeys(SENSES, 2),
            **OBJECTIVES["both"],
        )
        wv = model.wv
        arrays = wv.sense_priors, wv.vectors, wv.sense_vectors, model.syn1, model.syn1neg
        return [array.tobytes() for array in arrays]

    first = learnt(1)
    assert learnt(1) == first
    # Clear-cut senses have the same priors from any seed.
    assert set(first[1:]).isdisjoint(learnt(2))
