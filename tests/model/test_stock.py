"""To and from stock gensim: its files, `to_word2vec` and `from_word2vec`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from planted import sense_of
from small_models import (
    AMBIGUOUS,
    OBJECTIVES,
    SMALL,
    TEXT,
    assert_same,
    small,
    train_again,
    trained,
)

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec

from_word2vec = MultiPrototypeWord2Vec.from_word2vec

OLD_FILES = [
    *sorted(
        f"old_w2v_models/{path.name}" for path in Path(datapath("old_w2v_models")).glob("*.mdl")
    ),
    *("word2vec_old", "word2vec_old_sep", "word2vec_3.3", "model-from-gensim-3.8.0.w2v"),
    *("word2vec_pre_kv_py2", "word2vec_pre_kv_sep_py3", "w2v-lee-v0.12.0"),
]

ONLY_GENSIM = """
import json, sys
sys.modules["mpsg_gensim"] = None  # Importing it now fails.
from gensim.models import KeyedVectors, Word2Vec

model = Word2Vec.load("stock")
vectors = [
    model.wv["bank"].copy(),
    KeyedVectors.load_word2vec_format("words.txt")["bank"],
    KeyedVectors.load_word2vec_format("senses.bin", binary=True)["bank#1"],
    KeyedVectors.load("space")["bank#1"],
]
model.build_vocab([["bank", "new"]] * 9, update=True)
model.train([["bank", "new"]] * 9, total_examples=9, epochs=1)
print(json.dumps([vector.tolist() for vector in vectors]))
"""


def train_stock(**settings):
    return Word2Vec(TEXT, **SMALL | {"sg": 1, "hs": 0, "negative": 0, "epochs": 6} | settings)


@pytest.fixture(scope="module")
def stock():
    return train_stock(hs=1)


def test_a_stock_file_loads_with_one_sense_a_word_and_gains_more(stock, tmp_path):
    stock.save(str(tmp_path / "stock"), sep_limit=0)
    model = MultiPrototypeWord2Vec.load(tmp_path / "stock", mmap="r")
    assert (type(model), type(model.wv)) == (MultiPrototypeWord2Vec, MultiKeyedVectors)
    np.testing.assert_array_equal(model.wv.vectors, stock.wv.vectors)
    assert model.disambiguate(["bank", "river1"], 0).tolist() == [1]
    train_again(model)
    assert sense_of(model, "bank", "money") != sense_of(model, "bank", "river")


@pytest.mark.parametrize("name", OLD_FILES)
def test_files_of_old_gensim_versions_can_be_trained_on_and_saved(name, tmp_path):
    model = MultiPrototypeWord2Vec.load(datapath(name))
    model.workers, rarest = 1, model.wv.index_to_key[-5:]
    assert train_again(model, [rarest] * 200)[0] > 0
    assert not model.sample or model.wv.expandos["sample_int"].all()
    model.sample = 0
    model.build_vocab([[*rarest, "unheard-of"]] * 50, update=True)
    before = model.wv["unheard-of"].copy()
    train_again(model, [[*rarest, "unheard-of"]] * 50)
    assert not np.array_equal(model.wv["unheard-of"], before)
    for save in model.save, model.save_portable:
        save(tmp_path / "new")
        assert_same(MultiPrototypeWord2Vec.load(tmp_path / "new"), model)


def test_files_of_other_classes_are_refused(stock, tmp_path):
    for other in stock.wv, FastText(vector_size=2, bucket=10):
        other.save(str(tmp_path / "other"))
        with pytest.raises(ValueError, match=r"use MultiKeyedVectors\.load"):
            MultiPrototypeWord2Vec.load(tmp_path / "other")


def test_exports_open_where_this_package_cannot_be_imported(tmp_path):
    model = trained("passage-both")
    model.to_word2vec().save(str(tmp_path / "stock"))
    model.wv.save_word2vec_format(tmp_path / "words.txt")
    model.wv.save_word2vec_format(tmp_path / "senses.bin", binary=True, senses=True)
    model.wv.sense_space().save(str(tmp_path / "space"))
    output = subprocess.check_output([sys.executable, "-c", ONLY_GENSIM], cwd=tmp_path, timeout=120)
    np.testing.assert_allclose(json.loads(output), model.wv[["bank", "bank", "bank#1", "bank#1"]])


def test_files_and_exports_hold_no_generator_that_numpy_1_cannot_rebuild(tmp_path):
    model = trained()
    for saved in model, model.to_word2vec():
        saved.save(str(tmp_path / "saved"))
        assert b"_mt19937" not in (tmp_path / "saved").read_bytes()
        random = type(saved).load(str(tmp_path / "saved")).random
        assert type(random) is np.random.RandomState
        np.testing.assert_equal(random.get_state(), model.random.get_state())


def test_the_vectors_of_a_fasttext_model_leave_its_ngrams_behind(tmp_path):
    source = FastText(TEXT[:50], vector_size=4, bucket=50, min_count=1, epochs=1, workers=1)
    source.save(str(tmp_path / "fasttext"))
    wv = MultiKeyedVectors.load(tmp_path / "fasttext")
    np.testing.assert_array_equal(wv.vectors, source.wv.vectors)
    assert vars(wv).keys() - vars(MultiKeyedVectors(4)).keys() == {
        "lifecycle_events",
        "vectors_lockf",
    }


def test_the_stock_copy_is_independent():
    model, untouched = trained("pair-both"), trained("pair-both")
    copy = model.to_word2vec()
    assert (type(copy), type(copy.wv)) == (Word2Vec, KeyedVectors)
    assert vars(copy).keys() == vars(train_stock(hs=1, negative=1, epochs=1)).keys()
    copy.build_vocab([["new", "bank"]] * 5, update=True)
    train_again(copy)
    for each in model, untouched:
        train_again(each)
    assert_same(model, untouched)


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_trained_model_gains_senses_and_keeps_all_else(sg, objective):
    source = train_stock(sg=sg, **OBJECTIVES[objective])
    vectors, random_state = source.wv.vectors.copy(), source.random.get_state()
    model = from_word2vec(source, iter(TEXT))
    assert sense_of(model, "bank", "money") != sense_of(model, "bank", "river")
    np.testing.assert_array_equal(model.wv.vectors, vectors)
    for layer in {"syn1", "syn1neg"} & vars(source).keys():
        np.testing.assert_array_equal(getattr(model, layer), getattr(source, layer))
    train_again(model)
    assert type(source.wv) is KeyedVectors
    np.testing.assert_equal((source.wv.vectors, source.random.get_state()), (vectors, random_state))


def test_a_model_and_its_corpus_may_be_files(stock, tmp_path):
    expected = from_word2vec(stock, TEXT, multi_sense_words=["bank"])
    assert [len(expected.wv.senses(word)) > 1 for word in ("bank", "crane")] == [True, False]
    (tmp_path / "text").write_text("\n".join(map(" ".join, TEXT)))
    stock.save(str(tmp_path / "stock.gz"))
    expected.save_portable(tmp_path / "ours.npz")
    for name in ("stock.gz", "ours.npz"):
        model = from_word2vec(tmp_path / name, None, tmp_path / "text", multi_sense_words=["bank"])
        assert_same(model, expected)


def test_one_of_our_models_passes_on_its_tokenizer():
    prose = [" ".join(sentence).upper() for sentence in TEXT]
    source = small(prose, tokenizer="prose", num_senses=1, epochs=6)
    assert len(from_word2vec(source, prose, **AMBIGUOUS).wv.senses("bank")) == 2


@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
@pytest.mark.parametrize(
    "write",
    [
        KeyedVectors.save,
        KeyedVectors.save_word2vec_format,
        lambda wv, path: wv.save_word2vec_format(path, binary=True),
        lambda wv, path: wv.save_word2vec_format(path, write_header=False),
    ],
    ids=["pickle", "text", "binary", "glove"],
)
def test_vector_files_are_told_apart_by_content(stock, tmp_path, write, name):
    wv = KeyedVectors(16)
    # A control character does not make a file binary.
    wv.add_vectors(["bank", "river1", "\x1b"], stock.wv.vectors[:3])
    write(wv, str(tmp_path / name))
    settings = {"workers": 1, "epochs": 1}
    expected = from_word2vec(wv, TEXT[:100], **settings)
    assert_same(from_word2vec(tmp_path / name, TEXT[:100], **settings), expected)


def test_a_vector_file_in_utf16(stock, tmp_path):
    path = tmp_path / "wide"
    stock.wv.save_word2vec_format(str(path))
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    model = from_word2vec(path, TEXT, alpha=0, min_alpha=0, epochs=1)
    np.testing.assert_array_equal(model.wv["bank"], stock.wv["bank"])


def test_vectors_alone_are_a_warm_start(stock):
    some = stock.wv.vectors_for_all(stock.wv.index_to_key[:-10])
    frozen = from_word2vec(some, TEXT, alpha=0, min_alpha=0, epochs=1)
    assert frozen.wv.index_to_key == stock.wv.index_to_key
    np.testing.assert_array_equal(frozen.wv.vectors[:-10], some.vectors)
    model = from_word2vec(some, TEXT, sample=0, workers=1)
    assert sense_of(model, "bank", "money") != sense_of(model, "bank", "river")
    np.testing.assert_array_equal(some.vectors, stock.wv.vectors[:-10])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: from_word2vec(m), TypeError, "no corpus"),
        (lambda m: from_word2vec(m, TEXT, window=2), TypeError, r"window cannot.*source\.wv"),
        (lambda m: from_word2vec(m, TEXT, e_step="pair"), ValueError, "e_step='passage'"),
        (lambda m: from_word2vec(m, TEXT, num_senses=0), ValueError, "num_senses"),
        (lambda m: from_word2vec(m, [["BANK"]]), ValueError, "case and tokenizer"),
        (lambda m: from_word2vec(m.wv, [["BANK"] * 9]), ValueError, "case and tokenizer"),
        (lambda m: from_word2vec(m.wv, TEXT, vector_size=3), ValueError, "16 dimensions"),
        (lambda m: from_word2vec(m.wv, iter(TEXT)), TypeError, "one-shot"),
        (lambda m: from_word2vec(TEXT, m), TypeError, "source must be"),
        (lambda _: from_word2vec(Word2Vec(), TEXT), RuntimeError, "build_vocab"),
        (lambda _: from_word2vec(FastText(bucket=10), TEXT), TypeError, "pass its wv"),
    ],
)
def test_mistakes_are_named(stock, call, error, message):
    with pytest.raises(error, match=message):
        call(stock)
