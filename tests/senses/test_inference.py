"""Senses in context, and the probability of words, held against the paper's equations."""

import gc
import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gensim.matutils import unitvec
from planted import topic_words
from scipy.special import log_expit, logsumexp, softmax
from small_models import TEXT, every_e_step, every_variant, our_threads, small, trained

RIVER = ["river1", "river2", "bank", "river3"], 2
MIXED = ["crane", "bird1", "machine2"], 0


@pytest.fixture
def model():
    return trained()


def priors(model, word):
    return np.array([sense.prior for sense in model.wv.senses(word)])


def log_likelihoods(model, word, context_word):
    """Equation 4, for each sense of `word`."""
    code, point = (model.wv.get_vecattr(context_word, name) for name in ("code", "point"))
    vectors = np.array([sense.vector for sense in model.wv.senses(word)], np.float64)
    return log_expit((1 - 2.0 * code) * (vectors @ model.syn1[point].T)).sum(axis=1)


@every_variant
def test_an_empty_context_gives_the_priors_and_unknown_words_are_skipped(variant):
    model = trained(variant)
    assert model.disambiguate(["bank"], 0) == pytest.approx(priors(model, "bank"))
    assert model.disambiguate(["?", "bank", "?"], 1) == pytest.approx(priors(model, "bank"))
    posterior = model.disambiguate(["bank", "river1"], 0)
    assert posterior.sum() == pytest.approx(1)
    assert posterior != pytest.approx(priors(model, "bank"))
    assert model.disambiguate(["bank", *"?" * 100, "river1"], 0).tolist() == posterior.tolist()
    assert model.disambiguate(["bank", "river1"], 1).tolist() == [1]


def test_the_posterior_follows_the_order_of_senses(model):
    for topic in ("money", "river"):
        best = model.disambiguate(["bank", *topic_words(topic, 8)], 0).argmax()
        nearest, _ = model.wv.most_similar_senses(model.wv.senses("bank")[best], topn=1)[0]
        assert nearest.startswith(topic)


@pytest.mark.parametrize("variant", ["pair-hs", "window-hs"])
def test_the_papers_posterior_is_equation_11(variant):
    model = trained(variant)
    model.window = 2
    tokens = ["food1", "money1", "river1", "bank", "money2", "river2", "food2"]
    evidence = sum(log_likelihoods(model, "bank", tokens[at]) for at in (1, 2, 4, 5))
    expected = softmax(np.log(priors(model, "bank")) + evidence)
    assert model.disambiguate(tokens, 3) == pytest.approx(expected, rel=1e-3)


@every_e_step
def test_similarities_are_equations_12_and_13(variant):
    model = trained(variant)
    first, second = model.disambiguate(*RIVER), model.disambiguate(*MIXED)
    cosines = np.array(
        [[model.wv.similarity(f"bank#{i}", f"crane#{j}") for j in range(2)] for i in range(2)]
    )
    expected = {
        "max": cosines[first.argmax(), second.argmax()],
        "weighted": first @ cosines @ second,
        "context": unitvec(model.context_vector(*RIVER)) @ unitvec(model.context_vector(*MIXED)),
    }
    for method, value in expected.items():
        assert model.similarity_in_context(*RIVER, *MIXED, method) == pytest.approx(value, abs=1e-5)
    assert model.similarity_in_context(*RIVER, *MIXED) == pytest.approx(expected["context"])


def test_a_context_vector_reads_the_context_of_every_word():
    model = trained()
    among = {
        topic: model.context_vector([*topic_words(topic, 3), "food7", *topic_words(topic, 3)], 3)
        for topic in ("river", "money")
    }
    assert len(model.wv.senses("food7")) == 1
    difference = unitvec(among["river"] - among["money"])
    assert difference @ unitvec(model.wv["river5"] - model.wv["money5"]) > 0.5
    np.testing.assert_array_equal(model.context_vector(["food7"], 0), model.wv["food7"])


@pytest.mark.parametrize("variant", ["window-negative", "pair-both"])
def test_a_context_vector_lies_between_the_word_and_its_expected_sense(variant):
    model = trained(variant)
    word = model.wv["bank"]
    towards = model.disambiguate(*RIVER) @ model.wv[["bank#0", "bank#1"]] - word
    moved = model.context_vector(*RIVER) - word
    assert moved.dtype == np.float32
    assert np.linalg.norm(moved) <= np.linalg.norm(towards) * 1.001
    assert unitvec(moved) @ unitvec(towards) == pytest.approx(1, abs=1e-3)
    np.testing.assert_array_equal(model.context_vector(RIVER[0], 0), model.wv["river1"])


def test_tokens_may_be_any_sequence_and_positions_negative():
    model, (tokens, position) = trained(), RIVER
    expected = model.disambiguate(tokens, position).tolist()
    for same in (tuple(tokens), 2), (np.array(tokens), np.int64(2)), (iter(tokens), -2):
        assert model.disambiguate(*same).tolist() == expected
    model.tokenizer = "prose"
    assert model.disambiguate("River1, river2; BANK river3.", 2).tolist() == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.disambiguate(["bnak"], 0), KeyError, "Did you mean 'bank'"),
        (lambda m: m.context_vector(["bank"], 1), IndexError, "outside the 1 tokens"),
        (lambda m: m.disambiguate([], 0), IndexError, "outside the 0 tokens"),
        (lambda m: m.disambiguate(["bank"], "bank"), TypeError, r"tokens.index\('bank'\)"),
        (lambda m: m.disambiguate("the bank", 1), TypeError, "model.tokenize"),
        (lambda m: m.similarity_in_context(*RIVER, *MIXED, "avg"), ValueError, "one of"),
        (lambda m: m.tag("the bank"), TypeError, "many sentences"),
        (lambda m: list(m.tag(["the", "bank"])), TypeError, "list of tokens"),
        (lambda m: m.predict_output_word("bank"), TypeError, "model.tokenize"),
        (lambda m: m.score(TEXT, chunksize=0), ValueError, "chunksize"),
        (lambda _: trained("pair-negative").score(TEXT), RuntimeError, "hs=1"),
        (lambda _: small().tag(TEXT), RuntimeError, "build_vocab"),
    ],
)
def test_mistakes_are_named(model, call, error, message):
    with pytest.raises(error, match=message):
        call(model)


@every_e_step
def test_threads_may_disambiguate_at_once(variant):
    model = trained(variant)
    sentences = [sentence for sentence in TEXT if "bank" in sentence]

    def posterior(sentence):
        return model.disambiguate(sentence, 5).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(posterior, sentences)) == list(map(posterior, sentences))


@every_variant
def test_tag_agrees_with_disambiguate(variant):
    model = trained(variant)
    model.workers = 3
    long = [word for sentence in TEXT[:40] for word in sentence]
    sentences = [*TEXT[:200], [], ["?", "bank"], ["crane"], long, []]
    expected = [
        [
            f"{word}#{model.disambiguate(sentence, at).argmax()}"
            if word in ("bank", "crane")
            else word
            for at, word in enumerate(sentence)
        ]
        for sentence in sentences
    ]
    assert list(model.tag(iter(sentences))) == expected
    assert not our_threads()


def test_tag_is_lazy_and_may_be_abandoned(model):
    numbers = itertools.count()
    tagged = model.tag(["bank", number] for number in numbers)
    assert next(numbers) == 0
    assert not our_threads()
    assert next(tagged) == ["bank#0", 1]
    assert next(numbers) < 20
    del tagged
    gc.collect()
    assert not our_threads()


def test_python_exits_with_a_tag_unfinished(model, tmp_path):
    model.save(tmp_path / "model")
    program = (
        "import itertools, sys, mpsg_gensim\n"
        "model = mpsg_gensim.MultiPrototypeWord2Vec.load(sys.argv[1])\n"
        "tagged = model.tag(itertools.repeat(['bank']))\n"
        "print(*next(tagged))"
    )
    command = [sys.executable, "-c", program, tmp_path / "model"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=True
    )
    assert (done.stdout, done.stderr) == ("bank#0\n", "")


def test_tag_passes_on_errors_and_keeps_the_model_that_it_began_with():
    model = trained()
    with pytest.raises(ZeroDivisionError):
        list(model.tag(["bank", 1 / number] for number in range(50, -1, -1)))
    tagged = model.tag(TEXT)
    next(tagged)
    model.build_vocab([["bank", "ferry"]] * 5)
    assert list(tagged) == list(trained().tag(TEXT))[1:]
    assert not our_threads()


def gensims_log_sigmoid(x):
    """Its table has 1000 / 12 entries for each unit, but is read as if it had 83."""
    return log_expit(np.floor((x + 6) * 83) * 12 / 1000 - 6)


def score_by_hand(model, sentence, log_sigmoid):
    words, total = [word for word in sentence if word in model.wv], 0
    for at, word in enumerate(words):
        context = words[max(at - model.window, 0) : at] + words[at + 1 : at + 1 + model.window]
        inputs = model.wv[context] if context else np.zeros((0, model.vector_size))
        if not model.sg:
            inputs = inputs.sum(axis=0) / (max(len(context), 1) if model.cbow_mean else 1)
        code, point = (model.wv.get_vecattr(word, name) for name in ("code", "point"))
        total += log_sigmoid((1 - 2.0 * code) * (inputs @ model.syn1[point].T)).sum()
    return total


@pytest.mark.parametrize("architecture", [{}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}], ids=str)
def test_score_with_one_sense_is_gensims_without_its_rounding(architecture):
    model = small(TEXT, num_senses=1, epochs=1, alpha=0.01, workers=2, **architecture)
    sentences = [*TEXT[:20], ["?", "bank", "?", "river1"], ["bank"], []]
    scores = model.score(sentences, chunksize=3)
    assert scores.dtype == np.float32
    ours = [score_by_hand(model, sentence, log_expit) for sentence in sentences]
    np.testing.assert_allclose(scores, ours, rtol=1e-5)
    gensims = [score_by_hand(model, sentence, gensims_log_sigmoid) for sentence in sentences[:-1]]
    np.testing.assert_allclose(model.to_word2vec().score(sentences[:-1], 999), gensims, rtol=5e-4)
    np.testing.assert_array_equal(model.score(iter(sentences), total_sentences=7), scores[:7])


@pytest.mark.parametrize("variant", ["passage-hs", "window-both", "pair-hs"])
def test_score_is_equation_2_over_all_pairs(variant):
    model = trained(variant)
    sentence = ["river1", "bank", "crane", "bird2"]
    expected = sum(
        logsumexp(log_likelihoods(model, word, other), b=priors(model, word))
        for word, other in itertools.permutations(sentence, 2)
    )
    assert model.score([sentence]) == pytest.approx([expected], rel=1e-4)


@pytest.mark.parametrize("cbow_mean", [0, 1])
def test_prediction_with_one_sense_is_gensims(cbow_mean):
    model = small(TEXT, num_senses=1, negative=3, cbow_mean=cbow_mean)
    context = ["bank", "?", "river1", 7]
    ours, stock = (dict(m.predict_output_word(context)) for m in (model, model.to_word2vec()))
    assert ours == pytest.approx(stock, rel=1e-4)
    assert model.predict_output_word(["?"]) is None


@every_e_step
def test_prediction_is_a_mixture_over_senses(variant):
    model = trained(variant)

    def distribution(word):
        found = dict(model.predict_output_word([word, "river1"], topn=len(model.wv)))
        return np.array([found[key] for key in model.wv.index_to_key])

    by_sense = np.array([distribution(sense) for sense in model.wv.senses("bank")])
    assert by_sense.sum(axis=1) == pytest.approx([1, 1])
    expected = model.disambiguate(["bank", "river1"], 0) @ by_sense
    assert distribution("bank") == pytest.approx(expected, rel=1e-4)
    assert distribution(model.wv.get_index("bank")) == pytest.approx(expected, rel=1e-4)
