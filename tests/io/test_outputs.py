"""Where a file can be written, and that what is written there can be read."""

import http.server
import os
import threading
from functools import partial
from types import SimpleNamespace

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
