"""Where a file can be written, and that what is written there can be read."""

import gzip
import http.server
import os
import threading
from functools import partial
from types import SimpleNamespace

import pandas as pd
import pytest
import smart_open
from sample_vectors import assert_same, sample_vectors
from small_models import trained

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec
from mpsg_gensim._io import outputs
from mpsg_gensim._io.outputs import check_output


def test_a_check_leaves_the_folder_as_it_was(tmp_path):
    sample_vectors().save(tmp_path / "model", sep_limit=0)
    files = set(os.listdir(tmp_path))
    check_output(tmp_path / "model")
    check_output(tmp_path / "new.gz")
    assert set(os.listdir(tmp_path)) == files
    assert_same(MultiKeyedVectors.load(tmp_path / "model"), sample_vectors())


@pytest.mark.parametrize(
    ("uri", "message"), [("https://example.invalid/m", "only be read"), ("s4://b/m", "scheme 's4'")]
)
def test_uris_that_cannot_be_written(uri, message):
    with pytest.raises(ValueError, match=f"cannot write {uri}: .*{message}"):
        check_output(uri)


def test_s3_is_asked_and_never_written_to(monkeypatch):
    def answer(uri, mode, compression):
        assert mode == "rb"
        raise OSError("NoSuchKey" if "known" in uri else "NoSuchBucket")

    monkeypatch.setattr(
        outputs, "get_transport", lambda _: SimpleNamespace(__name__="smart_open.s3")
    )
    monkeypatch.setattr(smart_open, "open", answer)
    check_output("s3://known/model")
    with pytest.raises(ValueError, match="NoSuchBucket"):
        check_output("s3://typo/model")


@pytest.mark.parametrize("ending", smart_open.compression.get_supported_extensions())
def test_each_compression_is_read_back_or_refused_before_the_work(tmp_path, ending):
    path, wv = tmp_path / f"file{ending}", sample_vectors()
    try:
        smart_open.open(path, "wb").close()
    except ImportError:
        with pytest.raises(ValueError, match=rf"pip install 'smart_open\[{ending[1:]}\]'"):
            check_output(path)
        return
    check_output(path)
    wv.save(path)
    assert_same(MultiKeyedVectors.load(path), wv)
    trained().save_portable(path)
    assert MultiKeyedVectors.load(path).senses("bank") == trained().wv.senses("bank")
    for binary in False, True:
        wv.save_word2vec_format(path, binary=binary)
        loaded = MultiKeyedVectors.load_word2vec_format(path, binary=binary)
        assert loaded["bank"].tolist() == wv["bank"].tolist()


def test_a_web_server_need_not_serve_ranges(tmp_path, monkeypatch):
    pytest.importorskip("requests")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    model = trained()
    model.save_portable(tmp_path / "portable")
    model.save(tmp_path / "pickle", sep_limit=100)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            for name in "portable", "pickle":
                loaded = MultiPrototypeWord2Vec.load(
                    f"http://127.0.0.1:{server.server_port}/{name}"
                )
                assert loaded.wv.senses("bank") == model.wv.senses("bank")
        finally:
            server.shutdown()


CORPORA = {
    "corpus.txt": b"we sat on the bank\n",
    "latin.txt": "caf\u00e9\n".encode("cp1252"),
    "wide.txt": "bank\n".encode("utf-16"),
    "unmarked.txt": "bank\n".encode("utf-16-be"),
    "scanned.txt": b"de\x02\nposit\n",
    "numbers.txt": b"3 7\n1 5 9\n",
    "corpus.txt.gz": gzip.compress(b"we sat on the bank\n"),
    "posts.parquet": pd.DataFrame({"text": ["a bank"]}).to_parquet(),
    "corpus.npz": b"bank\n",
}


@pytest.mark.parametrize("name", CORPORA)
def test_no_model_replaces_a_corpus(tmp_path, name):
    (path := tmp_path / name).write_bytes(CORPORA[name])
    model = trained()
    for save in model.save, model.save_portable, model.wv.save, model.wv.save_portable:
        with pytest.raises(ValueError, match=f"{name} holds text.*another name"):
            save(path)
    assert (os.listdir(tmp_path), path.read_bytes()) == ([name], CORPORA[name])


def test_a_model_replaces_vectors_an_empty_file_and_a_damaged_model(tmp_path):
    path, wv = tmp_path / "file", sample_vectors()
    for write_earlier in (
        path.touch,
        partial(path.write_bytes, bytes(100)),
        partial(wv.save, path, pickle_protocol=0),
        partial(wv.save_word2vec_format, path),
        partial(wv.save_word2vec_format, path, binary=True),
    ):
        write_earlier()
        wv.save(path)
        assert_same(MultiKeyedVectors.load(path), wv)
