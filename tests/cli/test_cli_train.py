import errno
import gzip
import inspect
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from command_line import mpsg, write_corpus
from gensim import downloader
from gensim.models import KeyedVectors, Word2Vec

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec
from mpsg_gensim._senses.spool import Spool
from mpsg_gensim._training.run import Training

load = MultiPrototypeWord2Vec.load
PARAMETERS = inspect.signature(MultiPrototypeWord2Vec).parameters


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_corpus(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(downloader, "info", lambda: {"corpora": {"text8": {}}})
    write_corpus(tmp_path / "c.txt", planted[:600])


def train(options, **more):
    result = mpsg("train", "-o", "m", *options.split(), **more)
    assert result.status == 0, result.err
    return load("m")


def test_it_trains_the_librarys_model_in_silence():
    assert mpsg("train", "c.txt", "-o", "m", "--vector-size", 8, "--workers", 1) == (0, "", "")
    expected = MultiPrototypeWord2Vec(corpus_file="c.txt", vector_size=8, workers=1)
    np.testing.assert_array_equal(load("m").wv.vectors, expected.wv.vectors)


def test_progress_goes_to_a_terminal_and_changes_nothing():
    unwatched = train("c.txt --workers 1 --sample 0")
    result = mpsg("train", "c.txt", "-o", "m", "--workers", 1, "--sample", 0, terminal=True)
    assert result.out == ""
    for part in ("words/s", "loss", "finding senses", "Saved m"):
        assert part in result.err
    np.testing.assert_array_equal(load("m").wv.sense_vectors, unwatched.wv.sense_vectors)
    assert mpsg("train", "c.txt", "-o", "m", "-q", terminal=True) == (0, "", "")


def test_every_constructor_argument_is_an_option_with_its_default():
    only_in_python = {"sentences", "corpus_file", "hashfxn", "trim_rule", "callbacks", "null_word"}
    entries = re.split(r"\n  --(?=\w)", mpsg("train", "--help").out)
    helps = {entry.split()[0].replace("-", "_"): " ".join(entry.split()) for entry in entries}
    assert set(PARAMETERS) - set(helps) == only_in_python
    for name, default in {"min_count": 5, "sample": 0.001, "shrink_windows": 1}.items():
        assert helps[name].endswith(f"(default: {default})")


@pytest.mark.parametrize(
    "options",
    [
        "c.txt --vector-size 8 --window 2 --epochs 1 --min-count 2 --sg 0 --negative 3 "
        "--alpha 0.05 --sample 1e-2 --workers 2",
        "-train c.txt -size 8 -window 2 -iter 1 -min-count 2 -cbow 1 -negative 3 -hs 0 "
        "-alpha 0.05 -sample 1e-2 -threads 2 -debug 2 -classes 0",
        "cbow -input c.txt -dim 8 -ws 2 -epoch 1 -minCount 2 -neg 3 -loss ns -lr 0.05 -t 1e-2 "
        "-thread 2 -minn 0 -maxn 0 -wordNgrams 1 -verbose 0",
    ],
)
def test_three_dialects_mean_the_same(options):
    expected = {"vector_size": 8, "window": 2, "epochs": 1, "min_count": 2, "sg": 0, "hs": 0}
    expected |= {"negative": 3, "alpha": 0.05, "sample": 0.01, "workers": 2}
    assert vars(train(options)).items() >= expected.items()


@pytest.mark.parametrize("binary", [0, 1])
def test_word2vecs_outputs_come_with_the_model(binary):
    mpsg("train", "-train", "c.txt", "-output", "v", "-binary", binary, "-save-vocab", "words")
    vectors = KeyedVectors.load_word2vec_format("v", "words", binary=bool(binary))
    wv = load("v.model").wv
    np.testing.assert_array_equal(vectors["bank"], wv["bank"])
    assert vectors.get_vecattr("bank", "count") == wv.get_vecattr("bank", "count")


def test_the_papers_settings_yield_to_options():
    model = train("c.txt --paper --epochs 1 --num-senses 2")
    assert {name: getattr(model, name) for name in PAPER_SETTINGS} == PAPER_SETTINGS | {
        "num_senses": 2
    }
    assert train("c.txt --paper --epochs 1 --negative 2").hs == 0


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("bank,crane", ["bank", "crane"]), ("bank=3", {"bank": 3}), ("@list", ["bank"])],
)
def test_multi_sense_words(text, value):
    Path("list").write_bytes(b"\xef\xbb\xbfbank\r\n\r\n")
    assert train(f"c.txt --epochs 1 --multi-sense-words {text}").multi_sense_words == value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o m", "name a corpus"),
        ("c.txt", "name the model once"),
        ("c.txt -o m -output v", "name the model once"),
        ("c.txt -o m --vector_size 8", "unrecognized arguments: --vector_size"),
        ("missing.txt -o m", "no file or folder missing.txt"),
        ("corpus -o m", "no file, folder or gensim.downloader corpus corpus"),
        ("- -o m", "standard input"),
        ("c.txt -o no/m", "no folder no"),
        ("c.txt -o .", "is a folder"),
        ("c.txt -o ./c.txt", "also an input"),
        ("c.txt -o m -save-vocab c.txt", "also an input"),
        ("c.txt -o about.csv --metadata about.csv", "also an input"),
        ("c.txt -o m --window 0", "window must be"),
        ("c.txt -o m --epochs many", "invalid int"),
        ("c.txt -o m --min-count 9999", "lower min_count"),
        ("c.txt -o m -classes 5", "word classes"),
        ("c.txt -o m -minn 3", "character n-grams"),
        ("c.txt -o m -minn 3 -maxn 6", "character n-grams"),
        ("c.txt -o m -loss softmax", "invalid choice"),
        ("c.txt -o m -cbow 1 --sg 1", "contradicts"),
        ("c.txt -o m --multi-sense-words bank=2,crane", "for each word, or for none"),
    ],
)
def test_mistakes_fail_on_one_line_before_training(options, message, monkeypatch):
    monkeypatch.setattr(Training, "run", lambda _: pytest.fail("training began"))
    before = Path("c.txt").read_bytes()
    assert message in mpsg("train", *options.split()).error
    assert (os.listdir(), Path("c.txt").read_bytes()) == (["c.txt"], before)


def test_prose_in_a_folder_gets_a_lasting_tokenizer():
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("The Bank, they said, is shut.\n" * 5)
    Path("texts/b.gz").write_bytes(gzip.compress("A Café's bank!\n".encode() * 5))
    assert mpsg("train", "texts", "-o", "m", "--tokenizer", "prose") == (0, "", "")
    assert mpsg("train", "texts", "-o", "m").err.count("raw prose") == 1
    assert mpsg("senses", "m", "CAFÉ", "--json").json[0]["word"] == "café"
    assert mpsg("tag", "m", stdin=b"The BANK!").out == "the bank\n"
    assert mpsg("disambiguate", "m", "A [Bank]'s café", "--json").json["tokens"] == [
        "a",
        "bank",
        "café",
    ]


def test_from_a_model_keeps_its_vectors_and_needs_one_pass(planted):
    stock = Word2Vec(planted, vector_size=24, sg=1, hs=1, negative=0, sample=0, workers=1, epochs=2)
    stock.save("stock")
    model = train("- --from stock", stdin=write_corpus(Path("all"), planted).read_bytes())
    np.testing.assert_array_equal(model.wv.vectors, stock.wv.vectors)
    assert len(model.wv.senses("bank")) > 1
    stock.wv.save_word2vec_format("vectors.bin", binary=True)
    assert train("c.txt --from vectors.bin").vector_size == 24


@pytest.mark.parametrize("record", [["one", "two"], {"data": "one two", "topic": "x"}])
def test_a_downloader_corpus(record, monkeypatch):
    def download(name):
        print(f"downloading {name}")
        return [record] * 5

    monkeypatch.setattr(downloader, "load", download)
    result = mpsg("train", "text8", "-o", "m", "--json")
    assert (result.json["words"], result.err) == (2, "downloading text8\n")


def test_ctrl_c_keeps_both_the_old_model_and_the_new_work(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("m").write_bytes(b"\x80\x04earlier")
    monkeypatch.setattr(Training, "_end_epoch", interrupt)
    assert mpsg("train", "c.txt", "-o", "m").status == 130
    assert Path("m").read_bytes() == b"\x80\x04earlier"
    assert "bank" in load("m.interrupted").wv


@pytest.mark.parametrize(
    "line", ["train c.txt", "demo", "edit m rename bank#0 x", "export m -f gensim"]
)
def test_no_model_replaces_a_text(line, model, monkeypatch):
    monkeypatch.setattr(Training, "run", lambda _: pytest.fail("training began"))
    model.save("m")
    Path("notes").write_text("precious")
    assert "holds text" in mpsg(*line.split(), "-o", "notes").error
    assert Path("notes").read_text() == "precious"


def test_a_model_that_cannot_be_saved_is_rescued(monkeypatch, tmp_path):
    Path("out").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(Training, "_end_epoch", lambda *_: Path("out").rename("moved"))
    error = mpsg("train", "c.txt", "-o", "out/m", "--epochs", 1).error
    assert "bank" in load(error.rpartition("the model is in ")[2]).wv


def test_ctrl_c_waits_for_the_save_unless_it_is_pressed_twice(monkeypatch):
    save = MultiPrototypeWord2Vec.save

    def interrupted_save(model, path):
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        save(model, path)

    monkeypatch.setattr(MultiPrototypeWord2Vec, "save", interrupted_save)
    presses = 2
    assert mpsg("train", "c.txt", "-o", "m", "--epochs", 1).status == 130
    assert os.listdir() == ["c.txt"]
    presses = 1
    assert mpsg("train", "c.txt", "-o", "m", "--epochs", 1).status == 130
    assert load("m").train_count == 1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), MemoryError()])
def test_running_out_of_room_keeps_the_work(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(Spool, "finish", fail)
    result = mpsg("train", "c.txt", "-o", "m", "--epochs", 1)
    assert result.status == 1
    assert "the unfinished model is in m.interrupted" in result.err
    assert load("m.interrupted").syn1.any()


def test_without_a_temporary_folder_the_rescue_goes_to_the_current_one(monkeypatch, tmp_path):
    save = MultiPrototypeWord2Vec.save
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    monkeypatch.setattr(
        MultiPrototypeWord2Vec, "save", lambda model, to: save(model, "no/m" if to == "m" else to)
    )
    error = mpsg("train", "c.txt", "-o", "m", "--epochs", 1, "--num-senses", 1).error
    rescued = Path(error.rpartition("the model is in ")[2])
    assert rescued.parent.parent == tmp_path
    assert "bank" in load(rescued).wv


def test_word2vecs_output_is_text_with_the_model_beside_it():
    assert mpsg("train", "-train", "c.txt", "-output", "v.txt", "-iter", 1) == (0, "", "")
    vectors = KeyedVectors.load_word2vec_format("v.txt")
    np.testing.assert_array_equal(vectors.vectors, load("v.txt.model").wv.vectors)
    assert mpsg("info", "v.txt", "--json").json["kind"] == "vectors"
    assert "v.txt.model" in mpsg("tag", "v.txt").error


@pytest.mark.parametrize(
    ("options", "files", "said"),
    [
        ("skipgram -input c.txt -output m", ["m", "m.vec"], ""),
        ("-train c.txt -output m", ["m"], "add -binary 0"),
        ("-train c.txt -output m.model", ["m.model"], ""),
        ("-input c.txt -o m.txt", ["m.txt"], ""),
    ],
)
def test_other_outputs_hold_the_model(options, files, said):
    result = mpsg("train", *options.split(), "--epochs", 1)
    assert said in result.err if said else not result.err
    assert sorted(os.listdir()) == ["c.txt", *files]
    wv = load(files[0]).wv
    for name in files[1:]:
        np.testing.assert_array_equal(KeyedVectors.load_word2vec_format(name).vectors, wv.vectors)
