"""A model splits text for ever as it did in training."""

import copy
from pathlib import Path

import pytest

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim.analysis import describe_senses

RELEASED = Path(__file__).parents[1] / "releases" / "v1" / "prose"
TEXT = "İz bank_river"


class Subclass(MultiPrototypeWord2Vec):
    pass


def descendants(model, folder):
    model.save(folder / "pickle")
    model.save_portable(folder / "portable")
    text = [model.wv.index_to_key] * 3
    return [
        model,
        copy.deepcopy(model),
        MultiPrototypeWord2Vec.load(folder / "pickle"),
        MultiPrototypeWord2Vec.load_portable(folder / "portable"),
        Subclass.load(folder / "pickle"),
        MultiPrototypeWord2Vec.from_word2vec(model, text),
    ]


@pytest.mark.parametrize("name", ["pickle.model", "portable.npz"])
def test_a_released_model_keeps_the_first_revision(tmp_path, name):
    load = Subclass.load_portable if name.endswith("npz") else MultiPrototypeWord2Vec.load
    (tmp_path / "text").write_text(TEXT, "utf-8")
    for model in descendants(load(RELEASED / name), tmp_path):
        assert model.tokenizer == "prose"
        assert model.tokenize(TEXT) == ["i\u0307z", "bank", "river"]
        assert len(next(model.tag([TEXT]))) == 3
        assert model.scan_vocab(corpus_file=tmp_path / "text") == (3, 1)
        senses = describe_senses(model, "bank", corpus_file=tmp_path / "text")["bank"]
        assert sum(sense.count for sense in senses) == 1


def test_a_new_model_keeps_the_latest(tmp_path):
    new = MultiPrototypeWord2Vec([TEXT] * 5, tokenizer="prose", vector_size=4, workers=1)
    assert set(new.wv.index_to_key) == {"iz", "bank_river"}
    for model in descendants(new, tmp_path):
        assert model.tokenize(TEXT) == ["iz", "bank_river"]
    assert not hasattr(new.to_word2vec(), "tokenizer_revision")


def test_a_revision_from_the_future_is_refused(tmp_path):
    model = MultiPrototypeWord2Vec.load(RELEASED / "pickle.model")
    model.tokenizer_revision = 99
    model.save_portable(tmp_path / "portable")
    with pytest.raises(ValueError, match=r"revision 99 .* upgrade"):
        MultiPrototypeWord2Vec.load_portable(tmp_path / "portable")
