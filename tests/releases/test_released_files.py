"""What a release saved opens whole, and answers as it did, in every later version."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import questions
from questions import approximately, ask_model, ask_vectors
from small_models import Callback, train_again

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec, Sense

V1 = Path(__file__).parent / "v1"
ANSWERS = approximately(json.loads((V1 / "answers.json").read_text()))
TEXT = [line.split() for line in (V1 / "text.txt").read_text().splitlines()]

every_kind = pytest.mark.parametrize(
    "kind", ["default", "negative", "cbow", "window", "paper", "prose"]
)
every_file = pytest.mark.parametrize("file", ["pickle.model", "side-files.model", "portable.npz"])
every_format = pytest.mark.parametrize("save", ["save", "save_portable"])


def load(kind, file="pickle.model", **options):
    return MultiPrototypeWord2Vec.load(V1 / kind / file, **options)


def saved_and_loaded(model, save, folder):
    getattr(model, save)(folder / "again")
    return MultiPrototypeWord2Vec.load(folder / "again")


@every_file
@every_kind
def test_a_model_answers_as_it_did(kind, file):
    assert ask_model(load(kind, file)) == ANSWERS[kind]


@every_kind
def test_side_files_can_be_mapped(kind):
    model = load(kind, "side-files.model", mmap="r")
    assert isinstance(model.wv.vectors, np.memmap)
    assert ask_model(model) == ANSWERS[kind]


@every_format
@every_file
@every_kind
def test_saving_again_changes_no_answer(kind, file, save, tmp_path):
    assert ask_model(saved_and_loaded(load(kind, file), save, tmp_path)) == ANSWERS[kind]


@pytest.mark.parametrize(
    ("file", "save"), [("pickle.model", "save_portable"), ("portable.npz", "save")]
)
@every_kind
def test_a_model_can_be_trained_further_and_saved(kind, file, save, tmp_path):
    model = load(kind, file)
    before = model.wv.vectors.copy()
    train_again(model, TEXT)
    assert not np.allclose(model.wv.vectors, before)
    answers = ask_model(model)
    assert answers["words"] == ANSWERS[kind]["words"]
    assert answers["tokens"] == ANSWERS[kind]["tokens"]  # Or its vocabulary would not be found.
    assert ask_model(saved_and_loaded(model, save, tmp_path)) == approximately(answers)


@every_kind
def test_vectors_alone_answer_as_they_did_and_after_saving_again(kind, tmp_path):
    MultiKeyedVectors.load(V1 / kind / "vectors.kv").save(tmp_path / "again")
    for path in (V1 / kind / "vectors.kv", tmp_path / "again"):
        answers = ask_vectors(MultiKeyedVectors.load(path))
        assert answers == {question: ANSWERS[kind][question] for question in answers}


def test_a_large_array_after_the_pickle_is_read_or_mapped(tmp_path):
    assert ask_vectors(MultiKeyedVectors.load(V1 / "wide.kv.gz")) == ANSWERS["wide"]
    (tmp_path / "wide.kv").write_bytes(gzip.decompress((V1 / "wide.kv.gz").read_bytes()))
    wv = MultiKeyedVectors.load(tmp_path / "wide.kv", mmap="r")
    assert isinstance(wv.vectors, np.memmap)
    assert ask_vectors(wv) == ANSWERS["wide"]


def resume(checkpoint, tmp_path):
    """The model from the call that made the checkpoint, and how many epochs that trained."""
    epochs = []
    model = MultiPrototypeWord2Vec(
        TEXT,
        **ANSWERS["checkpoints"]["settings"],
        checkpoint=shutil.copytree(V1 / checkpoint, tmp_path / checkpoint),
        callbacks=[Callback(on_epoch_begin=epochs.append)],
    )
    return model, len(epochs)


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path):
    model, epochs = resume("stopped", tmp_path)
    assert epochs == model.epochs - ANSWERS["checkpoints"]["finished epochs"]
    np.testing.assert_allclose(model.wv.vectors, load("default").wv.vectors, atol=0.01)


def test_a_finished_checkpoint_gives_the_model_that_made_it(tmp_path):
    model, epochs = resume("finished", tmp_path)
    assert epochs == 0
    assert ask_model(model) == ANSWERS["default"]


def test_pickled_senses_are_still_those_of_their_model():
    senses, wv = pickle.loads((V1 / "senses.pickle").read_bytes()), load("default").wv
    assert {type(sense) for sense in senses} == {Sense}
    assert questions.ask_senses(senses) == ANSWERS["default"]["senses"]
    assert senses == [sense for word in questions.WORDS for sense in wv.senses(word)]
    assert dict(wv.most_similar_senses(senses[1], topn=3)) == ANSWERS["default"]["near senses"]
    assert pickle.loads(pickle.dumps(senses)) == senses


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_a_pickled_vectorizer_transforms_as_it_did_and_can_be_fitted_again():
    from sklearn.base import clone

    vectorizer = pickle.loads((V1 / "vectorizer.pickle").read_bytes())
    for one in (vectorizer, pickle.loads(pickle.dumps(vectorizer))):
        assert questions.ask_vectorizer(one) == ANSWERS["vectorizer"]
    assert clone(vectorizer).fit_transform(TEXT[:100]).shape == (100, 8)


@pytest.mark.filterwarnings(r"ignore:\[W095\]")  # The pipeline is from another version of spaCy.
def test_a_spacy_pipeline_annotates_as_it_did_and_after_saving_again(tmp_path):
    import spacy

    import mpsg_gensim.integrations.spacy  # noqa: F401

    spacy.load(V1 / "spacy").to_disk(tmp_path)
    for folder in (V1 / "spacy", tmp_path):
        assert questions.ask_pipeline(spacy.load(folder)) == ANSWERS["spacy"]
