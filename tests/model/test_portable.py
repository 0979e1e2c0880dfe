"""The format without pickle."""

import io
import json
import os
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from small_models import TEXT, assert_same, every_variant, small, train_again, trained

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec
from mpsg_gensim._io import array_io

load = MultiPrototypeWord2Vec.load
load_portable = MultiPrototypeWord2Vec.load_portable


def saved(model):
    file = io.BytesIO()
    model.save_portable(file)
    file.seek(0)
    return file


def edited(edit, compression=zipfile.ZIP_STORED):
    """The file of a model, after `edit` has changed its document and its arrays."""
    with np.load(saved(trained("passage-both")), allow_pickle=False) as archive:
        arrays = dict(archive)
    document = json.loads(arrays.pop("model.json"))
    edit(document, arrays)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.writestr("model.json", json.dumps(document))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                member.write(array) if isinstance(array, bytes) else np.save(member, array)
    file.seek(0)
    return file


@every_variant
def test_a_loaded_model_answers_and_trains_as_the_original(variant):
    model = trained(variant)
    loaded = load_portable(saved(model))
    assert_same(loaded, model)
    assert vars(loaded).keys() == vars(model).keys()
    assert list(loaded.tag(TEXT)) == list(model.tag(TEXT))
    for each in model, loaded:
        each.build_vocab([["bank", "new"]] * 5, update=True)
        train_again(each)
    assert_same(loaded, model)
    assert loaded.disambiguate(["bank", "new"], 0).tolist() == (
        model.disambiguate(["bank", "new"], 0).tolist()
    )


def test_words_settings_and_attributes_come_back_as_they_were():
    words = [1, "1", np.int64(7), 2**70, "new york", "a\nb", "", "\0", "é😀", "\udc80", "c#0"]
    settings = {"multi_sense_words": {1: 2, "1": 3}, "comment": {"by": "me"}, "sample": None}
    model = small([words] * 9, e_step="pair", compute_loss=True, **settings)
    model.wv.set_vecattr("1", "note", "a string")
    model.wv.set_vecattr("1", "weight", 0.5)
    loaded = load_portable(saved(model))
    assert_same(loaded, model)
    for name in (*settings, "loss_history", "corpus_count", "train_count"):
        assert getattr(loaded, name) == getattr(model, name)
    assert [loaded.wv.get_vecattr("1", name) for name in ("note", "weight")] == ["a string", 0.5]


@pytest.mark.parametrize("settings", [{}, {"negative": 2}])
def test_a_model_without_a_vocabulary(settings):
    loaded = load_portable(saved(small(**settings)))
    loaded.build_vocab(TEXT)
    train_again(loaded, epochs=3, total_words=loaded.corpus_total_words)
    assert_same(loaded, small(TEXT, **settings))


@pytest.mark.parametrize("name", ["model.npz", "model", "model.npz.gz", "model.bz2", "model.xz"])
def test_load_recognises_the_file_whatever_its_name(name, tmp_path):
    model = trained()
    model.save_portable(tmp_path / name)
    assert os.listdir(tmp_path) == [name]
    for loaded in load_portable(str(tmp_path / name)), load(tmp_path / name, mmap="r"):
        assert_same(loaded, model)
    assert MultiKeyedVectors.load(tmp_path / name).senses("bank") == model.wv.senses("bank")


def test_streams_that_cannot_seek():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    data = saved(trained()).read()
    assert_same(load_portable(Pipe(data)), trained())
    assert_same(load(io.BufferedReader(Pipe(data))), trained())
    assert_same(load(io.BytesIO(data)), trained())


def test_the_same_model_gives_the_same_bytes():
    first = saved(trained())
    assert saved(load_portable(first)).read() == first.getvalue()


def test_a_file_that_other_tools_repacked():
    def repack(_, arrays):
        arrays["vectors"] = np.asfortranarray(arrays["vectors"])
        arrays["syn1"] = arrays["syn1"].astype(">f4")

    assert_same(load_portable(edited(repack, zipfile.ZIP_DEFLATED)), trained("passage-both"))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    path = tmp_path / "model.npz"
    trained().save_portable(path)
    with pytest.raises(TypeError, match=r"only str and int words, not \('a', 1\)"):
        small([[("a", 1), "b"]] * 5).save_portable(path)
    with pytest.raises(TypeError, match="use save"):
        small(comment=object()).save_portable(path)
    monkeypatch.setattr(array_io, "write_array", full_disk)
    with pytest.raises(OSError, match="no space"):
        small().save_portable(path)
    assert os.listdir(tmp_path) == ["model.npz"]
    assert_same(load_portable(path), trained())


def test_nothing_is_ever_unpickled(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "proof"),)

    with pytest.raises(ValueError, match="if save wrote it and you trust it, use load"):
        load_portable(io.BytesIO(pickle.dumps(MakesAFolder())))
    with pytest.raises(ValueError, match="array of numbers"):
        load_portable(edited(lambda _, arrays: arrays.update(syn1=np.array([MakesAFolder()]))))
    assert not os.listdir(tmp_path)


def test_a_false_header_allocates_nothing():
    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**7, 100)}
    np.lib.format.write_array_header_1_0(header, claim)
    file = edited(lambda _, arrays: arrays.update(vectors=header.getvalue() + bytes(8)))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="4,000,000,000 bytes ends after 8"):
            load_portable(file)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file(share, tmp_path):
    data = saved(trained()).read()
    (tmp_path / "cut.npz").write_bytes(data[: int(share * len(data))])
    with pytest.raises(ValueError, match=r"cut\.npz: it is truncated"):
        load_portable(tmp_path / "cut.npz")


def test_a_flipped_bit():
    model = trained()
    data = bytearray(saved(model).read())
    data[data.index(model.wv["bank"].tobytes())] ^= 1
    with pytest.raises(ValueError, match="CRC"):
        load_portable(io.BytesIO(data))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d, _: d.update(version=4), "pip install --upgrade"),
        (lambda d, _: d.update(format="other"), "not a model that save_portable wrote"),
        (lambda d, _: d["settings"].update(window=0), "window"),
        (lambda d, _: d["settings"].update(vector_size=3), "vectors"),
        (lambda d, _: d["words"].pop(), "vectors"),
        (lambda d, _: d.update(words=["same"] * len(d["words"])), "twice"),
        (lambda d, _: d.update(words=[[word] for word in d["words"]]), "str and int"),
        (lambda d, _: d["tallies"].update(train_count="1"), "train_count"),
        (lambda d, _: d["random_state"].__setitem__(1, 10**6), "random_state"),
        (lambda d, _: d["passage_space"].update(half_weight_count="x"), "half_weight_count"),
        (lambda _, a: a.pop("sense_priors"), "sense_priors"),
        (lambda _, a: a.pop("passage_space.axes"), "axes"),
        (lambda _, a: a.update(sense_priors=a["sense_priors"] * 2), "sum to 1"),
        (lambda _, a: a.update(sense_offsets=a["sense_offsets"] * 9), "sense_vectors"),
        (lambda _, a: a.update(sense_contexts=a["sense_contexts"][:, 1:]), "axes"),
        (lambda _, a: a.update(syn1=a["syn1"][:, 1:]), "syn1"),
        (lambda _, a: a.update(paths=a["paths"][1:]), "paths"),
        (lambda _, a: a.update(paths=-a["paths"]), "paths"),
        (lambda _, a: a.update({"word_attributes.count": np.ones(3)}), "count"),
    ],
)
def test_an_inconsistent_file(edit, message):
    with pytest.raises(ValueError, match=message):
        load_portable(edited(edit))
