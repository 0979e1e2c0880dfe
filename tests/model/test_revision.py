"""A change to a model happens whole or not at all, and a reader sees it before or after."""

import copy
import io
import itertools
import sys
import tracemalloc

import numpy as np
import pytest
from small_models import (
    TEXT,
    assert_same,
    learnt_arrays,
    small,
    train_again,
    trained,
)

from mpsg_gensim import MultiPrototypeWord2Vec, ProgressCallback
from mpsg_gensim._base.revision import Revision, snapshot

NEW_TEXT = [["bank", "ferry", "river1", 3]] * 6
TRACED = ("vocabulary.py", "revision.py", "word2vec.py", "store.py")
OTHER = small(NEW_TEXT)
CHANGES = {
    "update": lambda model: model.build_vocab(NEW_TEXT, update=True),
    "rebuild": lambda model: model.build_vocab(NEW_TEXT),
    "update from counts": lambda model: model.build_vocab_from_freq({"ferry": 9}, update=True),
    "rebuild from counts": lambda model: model.build_vocab_from_freq({"ferry": 9, "bank": 7}),
    "reset_from": lambda model: model.reset_from(OTHER),
    "add_vectors": lambda model: model.wv.add_vectors(["ferry"], np.ones((1, 16))),
    "init_weights": lambda model: model.init_weights(),
}


def content(model):
    wv = model.wv
    return {
        **learnt_arrays(model),
        "words": (wv.index_to_key, wv.key_to_index, wv.expandos["count"]),
        "depths": list(map(np.size, wv.expandos["code"])),
        "rest": (model.cum_table, model.corpus_count, model._passage_space),
        "attributes": sorted(vars(wv)),
    }


def is_same(first, second):
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True


def interrupt(change, model, at_line):
    """Whether `change` ran so many lines of the model's own code, and got Ctrl-C there."""
    lines = itertools.count()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.endswith(TRACED):
            return None
        if event == "line" and next(lines) == at_line:
            raise KeyboardInterrupt
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        change(model)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(earlier)
    return False


@pytest.mark.parametrize("name", CHANGES)
def test_ctrl_c_at_any_line_leaves_the_model_as_before_or_as_after(name):
    original = small([["bank", "river1", "fish"]] * 60, hs=1, negative=2, e_step="pair")
    changed = copy.deepcopy(original)
    CHANGES[name](changed)
    before, after, outcomes = content(original), content(changed), set()
    for line in itertools.count(step=5):
        model = copy.deepcopy(original)
        if not interrupt(CHANGES[name], model, line):
            break
        outcomes.add(undone := is_same(content(model), before))
        assert undone or is_same(content(model), after), line
    assert True in outcomes
    assert not is_same(before, after)


def saved_and_loaded(model, method):
    getattr(model, method)(file := io.BytesIO())
    file.seek(0)
    return MultiPrototypeWord2Vec.load(file).wv.vectors


QUERIES = {
    "vector": lambda model: model.wv["bank"],
    "vectors": lambda model: model.wv[["bank", "river1"]],
    "senses": lambda model: [sense.vector for sense in model.wv.senses("bank")],
    "similarity": lambda model: model.wv.similarity("bank", "river1"),
    "most_similar": lambda model: model.wv.most_similar("bank#0"),
    "most_similar_senses": lambda model: model.wv.most_similar_senses("bank"),
    "disambiguate": lambda model: model.disambiguate(["bank", "river1"], 0),
    "in context": lambda model: model.similarity_in_context(["bank"], 0, ["river1"], 0),
    "predict": lambda model: model.predict_output_word(["bank"], topn=2),
    "save": lambda model: saved_and_loaded(model, "save"),
    "save_portable": lambda model: saved_and_loaded(model, "save_portable"),
}


def with_change_at_call(query, model, at_call):
    """The answer if another thread rebuilds the model as the query makes its nth call."""
    calls = itertools.count()

    def trace(*_):
        if next(calls) == at_call:
            model.build_vocab(NEW_TEXT)

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        return query(model)
    finally:
        sys.settrace(earlier)


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_sees_the_model_before_a_change_or_after_it(name):
    query, rebuilt = QUERIES[name], trained()
    rebuilt.build_vocab(NEW_TEXT)
    answers = query(trained()), query(rebuilt)
    seen = set()
    for call in [*range(25), *range(25, 150, 9)]:
        answer = with_change_at_call(query, trained(), call)
        seen.add(tuple(is_same(answer, each) for each in answers))
    assert seen == {(True, False), (False, True)}


def test_ctrl_c_in_an_evaluation_leaves_the_vocabulary(tmp_path, monkeypatch):
    def ctrl_c(*_, **__):
        raise KeyboardInterrupt

    (tmp_path / "questions").write_text(": all\nbank river1 crane bird1\n")
    wv = trained().wv
    monkeypatch.setattr(type(wv), "most_similar", ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        wv.evaluate_word_analogies(tmp_path / "questions")
    assert "bank" in wv


def test_a_model_that_is_saved_in_mid_update_is_the_old_one(tmp_path):
    model = trained()
    wv = model.wv

    def save(*_):
        model.save(tmp_path / "model")
        return 0

    model.build_vocab(NEW_TEXT, update=True, trim_rule=save)
    assert_same(MultiPrototypeWord2Vec.load(tmp_path / "model"), trained())
    assert model.wv is wv
    assert {"ferry", 3} < set(wv.key_to_index)


def test_senses_and_their_reading_change_together(monkeypatch):
    def fail(*_):
        raise MemoryError

    def spoil(progress):
        if progress.stage == "senses":
            monkeypatch.setattr("mpsg_gensim._senses.context.space.Space.attributes", fail)

    model = trained()
    contexts, space = model.wv.sense_contexts, model._passage_space
    with pytest.raises(MemoryError):
        train_again(model, callbacks=[ProgressCallback(spoil)])
    assert model.wv.sense_contexts is contexts
    assert model._passage_space is space


def test_a_refused_call_of_train_changes_no_setting():
    model = trained()
    with pytest.raises(TypeError, match="corpus_file"):
        train_again(model, "corpus.txt", epochs=9, start_alpha=0.5)
    assert (model.epochs, model.alpha) == (3, 0.025)


def test_a_snapshot_outlasts_revisions_and_shares_its_caches():
    model = trained()
    earlier = snapshot(model)
    earlier.wv.fill_norms()
    assert model.wv.norms is earlier.wv.norms
    model.build_vocab(NEW_TEXT)
    assert_same(earlier, trained())
    assert earlier.wv.most_similar("bank") == trained().wv.most_similar("bank")


def test_a_revision_can_be_entered_again():
    model = trained()
    revision = Revision(model)
    with revision as first:
        first.window = 2
    model.build_vocab(NEW_TEXT, update=True)
    with revision as second:
        assert second is first
        assert second.wv.index_to_key is model.wv.index_to_key
        second.wv.replace_senses()
        assert len(model.wv.senses("bank")) == 2
    assert (model.window, len(model.wv.senses("bank"))) == (2, 1)


def test_an_update_holds_only_one_array_twice():
    tracemalloc.start()
    try:
        model = small(vector_size=20_000, negative=2)
        model.build_vocab(TEXT[:200])
        tracemalloc.reset_peak()
        model.build_vocab(NEW_TEXT, update=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3.3 * model.wv.vectors.nbytes
