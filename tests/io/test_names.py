"""What a file's name promises, and what is said of it."""

import gzip
import io
import os

import pytest
from sample_vectors import assert_same, sample_vectors

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec
from mpsg_gensim._io.atomic import atomic_write
from mpsg_gensim._io.outputs import check_output
from mpsg_gensim._results.pages import short_names
from mpsg_gensim.explore import write_explorer


@pytest.mark.parametrize("name", ["m.npz", "m.NPZ", "m.npz.gz"])
def test_a_name_in_npz_is_saved_as_portable(tmp_path, name):
    sample_vectors().save(tmp_path / name, sep_limit=0)
    assert os.listdir(tmp_path) == [name]
    assert_same(MultiKeyedVectors.load_portable(tmp_path / name), sample_vectors())
    with pytest.raises(ValueError, match="portable"):
        sample_vectors().save(tmp_path / name, ignore=["sense_vectors"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pickle_named_npz_opens_only_once_it_is_renamed(tmp_path, pack):
    def rename(old, new):
        for file in list(tmp_path.iterdir()):
            file.rename(file.with_name(file.name.replace(old, new)))

    sample_vectors().save(model := tmp_path / "m.model", sep_limit=0)
    model.write_bytes(pack(model.read_bytes()))
    rename(".model", ".npz")
    for load in MultiKeyedVectors.load, MultiPrototypeWord2Vec.from_word2vec:
        with pytest.raises(ValueError, match=r"\.model in place of \.npz, rename its side files"):
            load(tmp_path / "m.npz")
    rename(".npz", ".model")
    assert_same(MultiKeyedVectors.load(model), sample_vectors())


@pytest.mark.parametrize("offset", [32, 46 + len("sense_priors.np")], ids=["comment", "name"])
def test_damage_to_the_list_of_a_portable_file_loses_no_array(offset):
    sample_vectors().save_portable(file := io.BytesIO())
    data = bytearray(file.getvalue())
    data[data.rindex(b"sense_labels.npy") - 46 + offset] ^= 0x40
    with pytest.raises(ValueError, match="damaged"):
        MultiKeyedVectors.load_portable(io.BytesIO(data))


def test_a_file_uri_is_the_file(tmp_path):
    path = tmp_path / "a 100% café"
    sample_vectors().save_word2vec_format(path.as_uri())
    assert os.listdir(tmp_path) == [path.name]
    assert "bank" in MultiKeyedVectors.load_word2vec_format(path.as_uri())
    with pytest.raises(ValueError, match="also an input"):
        check_output(path, [path.as_uri()])
    with pytest.raises(ValueError, match="same file"):
        sample_vectors().save_word2vec_format(path, fvocab=path.as_uri())


@pytest.mark.parametrize("name", ["out", "out.gz", "out.npz"])
def test_a_failed_write_names_its_file(tmp_path, name):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as failure:
            sample_vectors().save(tmp_path / name, sep_limit=0)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (failure.value.filename, os.listdir(tmp_path)) == (str(tmp_path / name), [])


def test_a_failed_read_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(OSError, match="unreadable") as failure, atomic_write(tmp_path / "out"):
        raise OSError(5, "unreadable")
    assert failure.value.filename is None


def test_short_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {
        "old/a.txt": "old/a.txt",
        str(tmp_path / "new" / "b.txt"): "new/b.txt",
        "<stdin>": "<stdin>",
        "https://me:secret@example.org/texts/c.txt?signature=1": "c.txt",
    }
    assert short_names(names) == names


def test_no_words_and_no_text_replace_nothing(model, planted, tmp_path):
    write_explorer(model, path := tmp_path / "out", sentences=(once := iter(planted[:50])))
    good = path.read_bytes()
    with pytest.raises(ValueError, match="empty"):
        write_explorer(model, path, sentences=once)
    with pytest.raises(ValueError, match="empty"):
        MultiKeyedVectors(4).save_word2vec_format(path)
    with pytest.raises(ValueError, match="also an input"):
        write_explorer(model, path, corpus_file=tmp_path)
    assert path.read_bytes() == good
