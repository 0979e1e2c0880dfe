"""What a program written for `Word2Vec` relies on: arguments, callbacks and further training."""

import copy
import inspect
import pickle
from collections import Counter

import numpy as np
import pytest
from gensim import utils
from gensim.models import KeyedVectors, Word2Vec
from planted import planted_corpus, sense_of, topic_words
from small_models import (
    AMBIGUOUS,
    SMALL,
    TEXT,
    VARIANTS,
    Callback,
    assert_same,
    every_e_step,
    every_variant,
    small,
    train_again,
    trained,
)

from mpsg_gensim import PAPER_SETTINGS, MultiKeyedVectors, MultiPrototypeWord2Vec

SHORT = TEXT[:200]
NEW_TEXT = planted_corpus(
    600, seed=1, senses={"bass": {"music": 0.5, "fish": 0.5}}, topics=("music", "fish")
)


def without_bank(word, count, min_count):
    return utils.RULE_DISCARD if word == "bank" else utils.RULE_DEFAULT


@pytest.mark.parametrize("method", ["__init__", "train", "score", "predict_output_word"])
def test_arguments_have_gensims_order_and_defaults(method):
    def positional(cls):
        parameters = inspect.signature(getattr(cls, method)).parameters.values()
        return [
            (each.name, None if each.name in ("sg", "hs", "negative") else each.default)
            for each in parameters
            if each.kind is each.POSITIONAL_OR_KEYWORD
        ]

    assert positional(MultiPrototypeWord2Vec) == positional(Word2Vec)


@pytest.mark.parametrize(
    ("given", "hs", "negative"),
    [
        ({}, 1, 0),
        ({"hs": 1}, 1, 0),
        ({"negative": 0}, 1, 0),
        ({"hs": 0}, 0, 5),
        ({"negative": 10}, 0, 10),
        ({"hs": 1, "negative": 2}, 1, 2),
    ],
)
def test_naming_one_objective_selects_it(given, hs, negative):
    model = small(SHORT, **given)
    assert (model.sg, model.hs, model.negative) == (1, hs, negative)
    for name, is_used in ("syn1", hs), ("syn1neg", negative):
        assert np.any(getattr(model, name, 0)) == bool(is_used)


@pytest.mark.parametrize("base", [{}, {"sg": 0}, {"e_step": "window"}, {"e_step": "pair"}], ids=str)
@pytest.mark.parametrize(
    "change",
    [
        {"vector_size": 17},
        {"alpha": 0.03},
        {"min_alpha": 0.01},
        {"window": 2},
        {"shrink_windows": False},
        {"sample": 0.001},
        {"seed": 2},
        {"epochs": 2},
        {"hs": 1},
        {"negative": 4},
        {"ns_exponent": 0},
        {"batch_words": 100},
    ],
    ids=str,
)
def test_training_arguments_change_the_vectors(base, change):
    settings = {"negative": 2, **base}
    before, after = small(SHORT, **settings), small(SHORT, **settings | change)
    assert not np.array_equal(before.wv.vectors, after.wv.vectors)


def test_architecture_arguments_change_the_vectors():
    choices = {"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}
    assert len({small(SHORT, **choice).wv.vectors.tobytes() for choice in choices}) == 3


@pytest.mark.parametrize(
    "change",
    [
        {"min_count": 15},
        {"max_vocab_size": 100},
        {"max_final_vocab": 30},
        {"trim_rule": without_bank},
        {"sorted_vocab": 0},
        {"null_word": 1},
        {"sample": 0.001},
        {"sample": 2},
        {"ns_exponent": -0.5},
    ],
    ids=lambda change: next(iter(change)),
)
def test_vocabulary_arguments_do_what_they_do_in_gensim(change):
    def vocabulary(cls, **settings):
        model = cls(SHORT, **SMALL | {"hs": 1, "negative": 2} | settings)
        columns = {
            name: [np.ravel(v).tolist() for v in values]
            for name, values in model.wv.expandos.items()
        }
        return model.wv.index_to_key, columns, model.cum_table.tolist()

    ours = vocabulary(MultiPrototypeWord2Vec, **change)
    assert ours == vocabulary(Word2Vec, **change)
    assert ours != vocabulary(MultiPrototypeWord2Vec)


def test_remaining_arguments_are_kept():
    model = small(SHORT, comment="note", hashfxn=len, compute_loss=True)
    assert (model.comment, model.hashfxn) == ("note", len)
    assert model.get_latest_training_loss() > 0
    assert small(SHORT).get_latest_training_loss() == 0


def test_the_initial_vectors_are_gensims():
    models = small(seed=7), Word2Vec(**SMALL, seed=7)
    for model in models:
        model.build_vocab(SHORT)
    np.testing.assert_array_equal(models[0].wv.vectors, models[1].wv.vectors)


@every_variant
def test_locked_words_keep_their_vectors(variant):
    model = small(**AMBIGUOUS, **VARIANTS[variant])
    model.build_vocab(SHORT)
    locked = [model.wv.get_index(word) for word in ("bank", "river1")]
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    model.wv.vectors_lockf[locked] = 0
    before = model.wv.vectors.copy()
    train_again(model, SHORT)
    assert set(np.flatnonzero((model.wv.vectors == before).all(axis=1))) == set(locked)


@every_e_step
def test_locked_words_keep_their_senses(variant):
    model, before = trained(variant), trained(variant).wv
    model.wv.vectors_lockf = np.float32([word != "bank" for word in model.wv.index_to_key])
    train_again(model)
    assert model.wv["bank#1"] == pytest.approx(before["bank#1"], abs=1e-6)
    assert model.wv["crane#1"] != pytest.approx(before["crane#1"], abs=1e-6)


@every_e_step
def test_callbacks_come_in_order_and_see_current_vectors_and_senses(variant):
    events, seen = [], []

    def look(model):
        events.append("epoch end")
        wv = model.wv
        assert dict(wv.most_similar("bank", topn=len(wv)))["river1"] == pytest.approx(
            wv.similarity("bank", "river1"), abs=1e-5
        )
        seen.append(
            (wv["bank"].copy(), wv["bank#1"].copy(), model.disambiguate(["bank", "river1"], 0))
        )

    callback = Callback(
        on_train_begin=lambda _: events.append("begin"),
        on_epoch_begin=lambda _: events.append("epoch begin"),
        on_epoch_end=look,
        on_train_end=lambda _: events.append("end"),
    )
    model = small(TEXT, **AMBIGUOUS, **VARIANTS[variant], callbacks=[callback])
    assert events == ["begin", *["epoch begin", "epoch end"] * 3, "end"]
    for values in zip(*seen, strict=True):
        assert len({value.tobytes() for value in values}) == 3
    final = model.wv["bank"], model.wv["bank#1"], model.disambiguate(["bank", "river1"], 0)
    np.testing.assert_equal(seen[-1], final)
    assert_same(model, trained(variant))  # Looking changes nothing.


@every_e_step
def test_a_callback_can_save_checkpoints(variant, tmp_path):
    path = tmp_path / "checkpoint"
    saver = Callback(on_epoch_end=lambda model: model.save(path))
    model = small(SHORT, **VARIANTS[variant], callbacks=[saver])
    assert_same(MultiPrototypeWord2Vec.load(path), model)


@every_variant
def test_repeated_training_goes_on_learning(variant):
    model = small(**AMBIGUOUS, **VARIANTS[variant])
    model.build_vocab(TEXT)
    words = sum(map(len, TEXT))
    for _ in range(3):
        assert train_again(model, compute_loss=True, end_alpha=0.02) == (words, words)
    assert model.train_count == 3
    assert model.loss_history[0] > model.loss_history[1] > model.loss_history[2]
    assert model.get_latest_training_loss() == model.loss_history[2]
    assert len(model.wv.senses("bank")) == 2


@every_variant
def test_an_update_keeps_old_senses_and_finds_new_ones(variant):
    model = small(TEXT, multi_sense_words={"bank": 2, "bass": 2}, epochs=8, **VARIANTS[variant])
    old_words, senses = list(model.wv.index_to_key), model.wv.senses("bank")
    posterior = model.disambiguate(["river1", "bank"], 1)
    meanings = [sense_of(model, "bank", topic).key for topic in ("money", "river")]

    model.build_vocab(NEW_TEXT, update=True)
    assert model.wv.index_to_key[: len(old_words)] == old_words
    assert model.wv.senses("bank") == senses
    assert model.disambiguate(["river1", "bank"], 1) == pytest.approx(posterior, abs=0.05)

    train_again(model, NEW_TEXT, epochs=8)
    assert [sense_of(model, "bank", topic).key for topic in ("money", "river")] == meanings
    assert len(model.wv.senses("bass")) == 2
    assert model.wv.most_similar("fish1", topn=1)[0][0] in topic_words("fish")


def test_a_word_that_becomes_frequent_gains_senses():
    model = small(TEXT + NEW_TEXT[:20], epochs=8)
    assert len(model.wv.senses("bass")) == 1
    model.build_vocab(NEW_TEXT, update=True)
    train_again(model, NEW_TEXT, epochs=8)
    assert sense_of(model, "bass", "music") != sense_of(model, "bass", "fish")


@pytest.mark.parametrize(("old", "new"), [([10, 20, 30], [0, 1]), (["a", "b"], ["a#0", "a#7"])])
def test_an_update_adds_words_that_are_spelt_like_a_row_or_a_sense(old, new):
    model = small([old] * 5)
    model.build_vocab([new] * 5, update=True)
    assert type(model.wv) is MultiKeyedVectors
    assert model.wv.index_to_key[len(old) :] == new
    assert train_again(model, [new] * 5) == (10, 10)


@every_e_step
def test_an_update_takes_in_words_that_were_added_by_hand(variant):
    model = trained(variant)
    model.wv["fish1"] = np.ones(16)
    with pytest.raises(ValueError, match=r"build_vocab\(update=True\)"):
        train_again(model, NEW_TEXT)
    model.build_vocab(NEW_TEXT, update=True)
    train_again(model, NEW_TEXT)
    assert (model.wv["fish1"] != 1).all()


@every_e_step
def test_a_vocabulary_from_counts_or_from_another_model_trains_alike(variant):
    counted, borrowing = (small(**AMBIGUOUS, **VARIANTS[variant]) for _ in range(2))
    counted.build_vocab_from_freq(Counter(word for sentence in TEXT for word in sentence))
    lender = Word2Vec(**SMALL)
    lender.build_vocab(TEXT)
    borrowing.reset_from(lender)
    for model in counted, borrowing:
        model.train(TEXT, epochs=3, total_words=sum(map(len, TEXT)))
        assert_same(model, trained(variant))
    borrowing.build_vocab(NEW_TEXT, update=True)
    assert "bass" not in lender.wv


def test_a_new_vocabulary_starts_afresh():
    model, fresh = trained(), small()
    for each in model, fresh:
        each.build_vocab(NEW_TEXT)
    assert_same(model, fresh)


def test_the_memory_estimate_adds_senses_to_gensims():
    model = trained("pair-both")
    ours, stock = model.estimate_memory(), model.to_word2vec().estimate_memory()
    assert ours.pop("total") == sum(ours.values()) > stock.pop("total")
    assert stock.items() < ours.items()


@pytest.mark.parametrize("e_step", ["passage", "pair"])
def test_the_memory_estimate_foresees_the_sense_arrays(e_step):
    model = small(e_step=e_step, multi_sense_words={"bank": 3, "crane": 2, "river1": 1})
    model.build_vocab(TEXT)
    foreseen = model.estimate_memory()["senses"]
    train_again(model)
    wv = model.wv
    assert foreseen == wv.sense_vectors.nbytes + wv.sense_priors.nbytes + wv.sense_contexts.nbytes


def test_the_memory_estimate_needs_no_corpus():
    def senses(**settings):
        return small(**settings).estimate_memory(vocab_size=1_000_000)["senses"]

    assert senses(num_senses=1) == 0 < senses(min_count=5) < senses(min_count=50)
    assert senses(**PAPER_SETTINGS) == 7000 * 10 * (50 + 1) * 4


@every_e_step
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_copies_are_independent_and_train_alike(variant, duplicate):
    model = trained(variant)
    model.disambiguate(["bank", "river1"], 0)  # Makes compiled objects, which cannot be pickled.
    twin = duplicate(model)
    train_again(twin)
    assert_same(model, trained(variant))
    train_again(model)
    assert_same(model, twin)


@every_e_step
def test_plain_keyedvectors_can_be_assigned(variant):
    model = trained(variant)
    model.wv = plain = model.to_word2vec().wv
    assert model.disambiguate(["bank", "river1"], 0).tolist() == [1]
    assert list(model.tag([["bank"]])) == [["bank"]]
    train_again(model)
    assert len(model.wv.senses("bank")) == 2
    model.wv["new"] = np.ones(16)
    assert type(plain) is KeyedVectors
    assert len(plain) == len(plain.vectors) == len(model.wv) - 1


class Counting(MultiPrototypeWord2Vec):
    def __init__(self, *arguments, **settings):
        self.calls = 0
        super().__init__(*arguments, **settings)

    def train(self, *arguments, **settings):
        self.calls += 1
        return super().train(*arguments, **settings)


def test_a_subclass_keeps_its_class_and_its_overrides(tmp_path):
    model = Counting(SHORT, **SMALL)
    assert model.calls == 1
    model.save(tmp_path / "pickled")
    model.save_portable(tmp_path / "portable")
    assert Counting.load(tmp_path / "pickled").calls == 1
    assert type(Counting.load(tmp_path / "portable")) is Counting
    assert type(Counting.from_word2vec(model, SHORT)) is Counting
    assert Counting.from_word2vec(model.wv, SHORT).calls == 1
