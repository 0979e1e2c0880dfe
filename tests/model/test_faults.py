"""Inputs on which stock gensim hangs, crashes or loses data, and the limits that we state."""

import bz2
import gzip
import lzma
import math
import os
import signal
import threading

import numpy as np
import pytest
from small_models import (
    AMBIGUOUS,
    TEXT,
    VARIANTS,
    Callback,
    assert_same,
    every_e_step,
    learnt_arrays,
    our_threads,
    small,
    train_again,
    trained,
)

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec, ProgressCallback
from mpsg_gensim._training import epoch

WORDS = sum(map(len, TEXT))
CLEAN = "".join(" ".join(sentence) + "\n" for sentence in TEXT)


def assert_usable(model, path):
    assert not our_threads()
    assert model.disambiguate(["bank", "river1"], 0).sum() == pytest.approx(1)
    assert model.wv.most_similar("bank")
    model.save(path)
    assert_same(MultiPrototypeWord2Vec.load(path), model)
    assert train_again(model) == (WORDS, WORDS)


# Errors and Ctrl-C


@every_e_step
@pytest.mark.parametrize("failing_pass", [1, 2])
def test_an_error_in_the_corpus_reaches_the_caller(variant, failing_pass, tmp_path):
    class Failing(list):
        passes = 0

        def __iter__(self):
            self.passes += 1
            yield from TEXT
            if self.passes == failing_pass:
                raise OSError("the disk is gone")

    model = trained(variant)
    model.workers, model.batch_words = 3, 500
    with pytest.raises(OSError, match="the disk is gone"):
        train_again(model, Failing(TEXT), epochs=2)
    assert_usable(model, tmp_path / "model")


def test_an_error_in_a_worker_or_a_callback_reaches_the_caller(monkeypatch, tmp_path):
    def fail(*_):
        raise MemoryError(threading.current_thread().name)

    model = trained()
    with pytest.raises(MemoryError, match="MainThread"):
        train_again(model, callbacks=[Callback(on_epoch_end=fail)])
    with monkeypatch.context() as patch:
        patch.setattr(epoch, "_train_batch", fail)
        with pytest.raises(MemoryError, match="mpsg"):
            train_again(model)
    assert_usable(model, tmp_path / "model")


@pytest.fixture
def ctrl_c():
    """Sends a real SIGINT, also where the tests run in the background and would ignore it."""
    if os.name == "nt":
        pytest.skip("on Windows, os.kill ends the process")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *_: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, earlier)


@every_e_step
def test_ctrl_c_stops_a_batch_midway(variant, ctrl_c, tmp_path):
    model = trained(variant)
    model.workers, model.window, model.batch_words = 2, 1000, 10**9
    # One very long batch. Its last word shows whether it was trained to the end.
    batch = [CLEAN.split() * 300, ["first", "last"] * 5]
    model.build_vocab(batch[1:], update=True)
    last, layers = model.wv["last"].copy(), learnt_arrays(model)
    layer = layers.get("syn1neg", layers.get("syn1"))
    before, waiting = layer.copy(), threading.Event()

    def interrupt_once_it_runs():
        while np.array_equal(layer, before):
            if waiting.wait(0.01):
                return
        ctrl_c()

    threading.Thread(target=interrupt_once_it_runs).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            train_again(model, batch, start_alpha=1e-4)
    finally:
        waiting.set()
    np.testing.assert_array_equal(model.wv["last"], last)
    model.window = 5
    assert_usable(model, tmp_path / "model")


def test_ctrl_c_while_senses_are_learnt_keeps_the_earlier_ones(ctrl_c, tmp_path):
    def interrupt(progress):
        if progress.stage == "senses":
            ctrl_c()

    model = trained()
    senses = model.wv.senses("bank")
    with pytest.raises(KeyboardInterrupt):
        train_again(model, callbacks=[ProgressCallback(interrupt)])
    assert model.wv.senses("bank") == senses
    assert_usable(model, tmp_path / "model")


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cause", ["alpha", "nan"])
def test_divergence_stops_training_with_advice(variant, cause, tmp_path):
    model = trained(variant)
    if cause == "nan":
        model.wv.vectors[model.wv.get_index("river1")] = np.nan
    with pytest.raises(FloatingPointError, match="smaller alpha"):
        train_again(model, start_alpha=1e10 if cause == "alpha" else None)
    assert not our_threads()
    model.save(tmp_path / "model")
    assert_same(MultiPrototypeWord2Vec.load(tmp_path / "model"), model)


# Every token is trained


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("batch_words", [1, 10_000, 50_000])
def test_long_sentences_and_large_batches_lose_nothing(batch_words, from_file, tmp_path):
    sentence = ["a", "b", "c"] * 8000 + ["tail", "end"] * 5
    (tmp_path / "text").write_text(" ".join(sentence))
    corpus = (None, tmp_path / "text") if from_file else ([sentence], None)
    model = small(batch_words=batch_words)
    model.build_vocab(*corpus)
    before = model.wv["tail"].copy()
    assert model.train(*corpus, total_words=len(sentence), epochs=1) == (len(sentence),) * 2
    assert not np.array_equal(model.wv["tail"], before)


@pytest.mark.parametrize("workers", [2, 7, -1])
def test_workers_share_a_file_without_overlap(workers, tmp_path):
    (tmp_path / "text").write_text(CLEAN)
    model = small(workers=workers, batch_words=300)
    model.build_vocab(corpus_file=tmp_path / "text")
    assert model.workers >= 1
    assert model.train(None, tmp_path / "text", total_words=WORDS, epochs=2) == (2 * WORDS,) * 2


FILES = {
    "clean.txt": CLEAN.encode(),
    "bom.txt": CLEAN.encode("utf-8-sig"),
    "crlf.txt": CLEAN.replace("\n", "\r\n").encode(),
    "cr.txt": CLEAN.replace("\n", "\r").encode(),
    "tabs.txt": CLEAN.replace(" ", "\t ").encode(),
    "no-break-spaces.txt": CLEAN.replace(" ", "\xa0").encode(),
    "blank-lines.txt": CLEAN.replace("\n", "\n \n\n").encode(),
    "no-final-newline.txt": CLEAN.rstrip().encode(),
    "utf-16.txt": CLEAN.encode("utf-16"),
    "text.gz": gzip.compress(CLEAN.encode()),
    "text.bz2": bz2.compress(CLEAN.encode()),
    "text.xz": lzma.compress(CLEAN.encode()),
}


@every_e_step
@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them_give_the_same_model(name, variant, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    model = small(corpus_file=tmp_path / name, **AMBIGUOUS, **VARIANTS[variant])
    assert_same(model, trained(variant))


def test_one_long_line_gives_the_same_model_as_one_long_sentence(tmp_path):
    (tmp_path / "text8").write_text(CLEAN.replace("\n", " ") * 2)
    assert_same(small(corpus_file=tmp_path / "text8"), small([CLEAN.split() * 2]))


def test_another_encoding_is_named_and_can_be_read(tmp_path):
    (tmp_path / "latin.txt").write_bytes("a b\ncafé b\n".encode("latin-1"))
    with pytest.raises(ValueError, match=r"latin\.txt, line 2.*encoding"):
        small(corpus_file=tmp_path / "latin.txt")
    assert "café" in small(corpus_file=tmp_path / "latin.txt", encoding="latin-1", min_count=1).wv


def test_arrays_as_sentences():
    assert_same(small([np.array(sentence) for sentence in TEXT], **AMBIGUOUS), trained())


@pytest.mark.parametrize("variant", ["passage-both", "pair-both"])
def test_int_tokens_train_as_strings_do(variant, tmp_path):
    expected = trained(variant)
    # Each number is the row of some other word.
    number = {word: n for n, word in enumerate(reversed(expected.wv.index_to_key))}
    text = [np.array([number[word] for word in sentence]) for sentence in TEXT]
    chosen = {number["bank"]: 2, number["crane"]: 2}
    small(text, multi_sense_words=chosen, **VARIANTS[variant]).save(tmp_path / "model")
    model = MultiPrototypeWord2Vec.load(tmp_path / "model")
    np.testing.assert_array_equal(model.cum_table, expected.cum_table)
    unnamed = {"sense_labels": None}  # A number cannot be a label.
    np.testing.assert_equal(learnt_arrays(model) | unnamed, learnt_arrays(expected) | unnamed)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_vocabulary_of_one_word(variant):
    model = small([["a"] * 60], **VARIANTS[variant])
    assert model.predict_output_word(["a"]) == [("a", pytest.approx(1))]
    model.build_vocab([["a", "b"] * 5], update=True)
    assert train_again(model, [["a", "b"] * 5]) == (10, 10)


# Refusals


class Unread:
    def __iter__(self):
        raise AssertionError("the corpus was read before the settings were checked")


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "window": [0, -1, 2.5, 1_000_001],
        "vector_size": [0, 100_001],
        "num_senses": [0, 1001],
        "workers": [0, -2, 4097],
        "negative": [-1, 10_001],
        "epochs": [0, -1],
        "batch_words": [0],
        "alpha": [math.nan, math.inf, -0.1],
        "min_alpha": [math.nan],
        "sample": [-1],
        "ns_exponent": [math.nan, 11],
        "min_count": [-1],
        "max_final_vocab": [-1],
        "granularity": [1.5],
        "multi_sense_words": [-1, {"bank": 0}, {"bank": 1001}],
        "e_step": ["word"],
        "prior_rate": [-0.1, 1.5, math.nan],
        "encoding": ["utf-9"],
        "tokenizer": ["words"],
    }.items(),
)
def test_bad_settings_are_refused_at_once(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            small(Unread(), **{name: value})


@pytest.mark.parametrize("e_step", ["passage", "window", "pair"])
@pytest.mark.parametrize(
    "limit",
    [{"window": 1_000_000}, {"num_senses": 1000}, {"negative": 10_000}, {"workers": 4096}],
    ids=str,
)
def test_the_limits_themselves_work(limit, e_step):
    model = small([["a", "b", "c"] * 2] * 25, e_step=e_step, epochs=1, alpha=0.001, **limit)
    assert model.disambiguate(["a", "b"], 0).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: small(["a b", "c d"]), TypeError, r"text\.split\(\)"),
        (lambda: small("corpus.txt"), TypeError, "corpus_file="),
        (lambda: small(map(list, TEXT)), TypeError, "one-shot"),
        (lambda: small([]), ValueError, "corpus is empty"),
        (lambda: small([[], []]), ValueError, "corpus is empty"),
        (lambda: small([["a", "b"]]), ValueError, "min_count=5"),
        (lambda: small([["a", "b"]] * 5, max_final_vocab=1), ValueError, "max_final_vocab=1"),
        (lambda: small(TEXT, hs=0, negative=0), ValueError, "nothing to train"),
        (lambda: small(TEXT, sg=0, e_step="pair"), ValueError, "sg=1"),
        (lambda: small(TEXT, window="5"), TypeError, "window"),
        (lambda: small(TEXT, multi_sense_words="bank"), TypeError, r"\['bank'\]"),
        (lambda: train_again(small()), RuntimeError, "build vocabulary"),
        (lambda: train_again(trained(), total_examples=0), ValueError, "above 0"),
        (lambda: train_again(trained(), epochs=None), ValueError, "epochs=model.epochs"),
        (lambda: train_again(trained(), start_alpha=math.nan), ValueError, "alpha"),
        (lambda: small().build_vocab(TEXT, update=True), RuntimeError, "without update"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_mistaken_rebuild_leaves_the_model_whole():
    model = trained()
    with pytest.raises(ValueError, match="min_count"):
        model.build_vocab([["rare"]])
    assert_same(model, trained())


SPOILERS = {
    "short": lambda array: array[:-1],
    "narrow": lambda array: np.ascontiguousarray(array[..., :-1]),
    "float64": lambda array: array.astype(np.float64),
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
}


@pytest.mark.parametrize("variant", ["passage-both", "pair-both"])
@pytest.mark.parametrize("spoil", SPOILERS)
@pytest.mark.parametrize("name", ["syn1", "syn1neg", "vectors", "sense_vectors", "sense_priors"])
def test_malformed_arrays_are_named(name, spoil, variant):
    model = trained(variant)
    owner = model if name.startswith("syn1") else model.wv
    setattr(owner, name, SPOILERS[spoil](getattr(owner, name)))
    with pytest.raises(ValueError, match=name):
        train_again(model)


@pytest.mark.parametrize("point", [[10**6], [2**32 - 1], []])
def test_a_malformed_tree_is_refused(point):
    model = trained()
    points = model.wv.expandos["point"] = model.wv.expandos["point"].copy()
    points[0] = np.array(point * len(points[0]), np.uint32)
    for use in train_again, lambda model: model.score(TEXT):
        with pytest.raises(ValueError, match="Huffman"):
            use(model)


def test_settings_that_were_changed_later_are_checked():
    for name, value in ("window", 0), ("negative", 5), ("num_senses", 0):
        model = trained()
        setattr(model, name, value)
        with pytest.raises(ValueError, match=name):
            train_again(model)


# Loss, updates and files


def test_the_loss_is_exact_with_any_workers_and_beyond_float32():
    losses = []
    for workers in (1, 4):
        model = small(workers=workers, batch_words=50, alpha=0, min_alpha=0, shrink_windows=False)
        model.build_vocab(TEXT)
        begin = Callback(on_train_begin=lambda m: setattr(m, "running_training_loss", 2.0**30))
        train_again(model, compute_loss=True, epochs=2, callbacks=[begin])
        assert model.get_latest_training_loss() - 2**30 == pytest.approx(sum(model.loss_history))
        losses.append(model.loss_history)
    assert losses[0] == losses[1]
    assert losses[0] == pytest.approx([-model.score(TEXT).sum(dtype=float)] * 2, rel=1e-5)


def test_an_update_keeps_what_the_huffman_tree_has_learnt():
    model = trained()
    before = model.score(TEXT).mean()
    model.build_vocab([[f"new{n}" for n in range(10)]] * 30, update=True)
    assert model.score(TEXT).mean() == pytest.approx(before, rel=0.03)
    everything = model.predict_output_word(["bank"], topn=len(model.wv))
    assert sum(probability for _, probability in everything) == pytest.approx(1)


@every_e_step
def test_a_mapped_model_trains_on_a_copy(variant, tmp_path):
    path, expected = tmp_path / "model", trained(variant)
    expected.save(path, sep_limit=0)
    model = MultiPrototypeWord2Vec.load(path, mmap="r")
    assert isinstance(model.wv.sense_vectors, np.memmap)
    assert list(model.tag(TEXT)) == list(expected.tag(TEXT))
    for each in model, expected:
        train_again(each)
    assert_same(model, expected)
    assert_same(MultiPrototypeWord2Vec.load(path), trained(variant))


@pytest.mark.skipif(os.name == "nt", reason="Windows does not replace a mapped file")
def test_saving_over_a_mapped_model_and_failing_to_save(tmp_path):
    path = tmp_path / "model"
    trained().save(path, sep_limit=0)
    model = MultiPrototypeWord2Vec.load(path, mmap="r")
    model.save(path, sep_limit=0)
    model.comment = threading.Lock()
    with pytest.raises(TypeError, match="pickle"):
        model.save(path, sep_limit=0)
    assert_same(model, trained())
    assert_same(MultiPrototypeWord2Vec.load(path), trained())


@pytest.mark.parametrize("part", [lambda model: model, lambda model: model.wv], ids=["model", "wv"])
def test_half_an_update_does_not_replace_a_saved_model(part, tmp_path):
    saved = part(model := trained())
    saved.save(path := tmp_path / "model")
    earlier = path.read_bytes()
    model.scan_vocab([["new", "bank"]] * 9)
    model.prepare_vocab(update=True)
    with pytest.raises(ValueError, match=r"call prepare_weights\(update=True\)"):
        saved.save(path)
    assert path.read_bytes() == earlier
    model.prepare_weights(update=True)
    saved.save(path)
    assert MultiKeyedVectors.load(path)["new"].tolist() == model.wv["new"].tolist()


def test_half_an_update_is_not_exported(tmp_path):
    model, path = trained(), tmp_path / "vectors"
    model.scan_vocab([["new", "bank"]] * 9)
    model.prepare_vocab(update=True)
    for senses in False, True:
        with pytest.raises(ValueError, match="with the `update` that prepare_vocab had"):
            model.wv.save_word2vec_format(path, senses=senses)
    with pytest.raises(ValueError, match="with the `update` that prepare_vocab had"):
        model.save_portable(path)
    assert not any(tmp_path.iterdir())


def test_a_vocabulary_trimmed_by_hand_loads_with_a_warning(tmp_path, caplog):
    model = trained()
    del model.wv.key_to_index[model.wv.index_to_key.pop()]
    model.wv.vectors = model.wv.vectors[:-1]
    for save in model.save, model.save_portable:
        caplog.clear()
        save(tmp_path / "model")
        loaded = MultiPrototypeWord2Vec.load(tmp_path / "model")
        assert "queried, but not trained" in caplog.text
        assert loaded.disambiguate(TEXT[0] + ["bank"], -1).sum() == pytest.approx(1)
        with pytest.raises(ValueError, match="syn1"):
            train_again(loaded)


def test_a_key_with_a_space_is_refused_before_an_export(tmp_path):
    model = small([["new york", "city"]] * 5)
    with pytest.raises(ValueError, match="new york"):
        model.wv.save_word2vec_format(tmp_path / "vectors")
    assert not list(tmp_path.iterdir())


@every_e_step
def test_query_add_a_key_and_query_again(variant, tmp_path):
    def answers(model):
        return (
            model.disambiguate(["bank", "river1"], 0).tolist(),
            list(model.tag(TEXT[:20])),
            model.predict_output_word(["bank"]),
            model.score(TEXT[:20]).tolist() if model.hs else None,
        )

    model = trained(variant)
    before = answers(model)
    model.wv.most_similar_senses("bank#1")
    model.wv.add_vectors(["twin"], [model.wv["bank#1"]])
    assert model.wv.most_similar_senses("bank#1")[0][0] == "twin#0"
    assert answers(model) == before
    assert next(model.tag([["twin", "bank"]]))[0] == "twin"
    for save in model.save, model.save_portable:
        save(tmp_path / "model")
        assert answers(MultiPrototypeWord2Vec.load(tmp_path / "model")) == before
        assert "twin" in MultiKeyedVectors.load(tmp_path / "model")
