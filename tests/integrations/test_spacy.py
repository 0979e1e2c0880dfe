import subprocess
import sys
import zipfile

import numpy as np
import pytest
import spacy
from planted import planted_corpus, sense_of
from spacy.tokens import DocBin

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim.integrations.spacy import SenseTagger

TEXT = "River1 river2, river3 Bank river4 unheard river5."


def pipeline(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("mpsg_senses").initialize(model=model)
    return nlp


def annotations(doc):
    return [
        (t._.sense, list(t._.sense_posterior), list(t._.sense_vector)) if t._.sense else None
        for t in doc
    ]


@pytest.fixture(scope="module")
def nlp(model):
    return pipeline(model)


def test_tokens_get_senses_whatever_their_case(nlp, model):
    assert isinstance(nlp.get_pipe("mpsg_senses"), SenseTagger)
    senses = {token.text: token._.sense for token in nlp(TEXT)}
    assert senses["Bank"] == sense_of(model, "bank", "river").key
    assert senses["River1"] == "river1#0"
    assert senses["unheard"] is senses[","] is None
    assert nlp("money1 money2 bank money3")[2]._.sense == sense_of(model, "bank", "money").key
    assert len(nlp("")) == 0


@pytest.mark.parametrize("settings", [{}, {"e_step": "window", "window": 40, "num_senses": 2}])
def test_a_long_document_agrees_with_the_model(settings):
    corpus = planted_corpus(600)
    model = MultiPrototypeWord2Vec(corpus, vector_size=12, workers=1, **settings)
    assert len(model.wv.sense_priors)
    tokens = [token for sentence in corpus[:20] for token in (*sentence, "unheard", "unheard")]
    doc = pipeline(model)(" ".join(tokens))
    for token in doc:
        if token.text != "unheard":
            assert np.array_equal(token._.sense_posterior, model.disambiguate(tokens, token.i))
            assert np.array_equal(token._.sense_vector, model.context_vector(tokens, token.i))


def test_a_batch_gives_each_document_what_it_gets_alone(nlp):
    texts = [TEXT, "", "unheard", "bank", "money1 money2 bank money3"] * 2
    together = [annotations(doc) for doc in nlp.pipe(texts, batch_size=4)]
    assert together == [annotations(nlp(text)) for text in texts]


def test_keys_may_hold_labels_also_after_saving(model, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("mpsg_senses", config={"labels": True}).initialize(model=model)
    nlp.to_disk(tmp_path)
    for one in (nlp, spacy.load(tmp_path)):
        assert one(TEXT)[4]._.sense == f"bank#{sense_of(model, 'bank', 'river').label}"
        assert np.array_equal(model.wv[one(TEXT)[0]._.sense], model.wv["river1"])


def test_a_prose_model_reads_the_words_within_tokens(planted):
    model = MultiPrototypeWord2Vec(planted, vector_size=24, sample=0, workers=1, tokenizer="prose")
    doc = pipeline(model)("river1|river2|river3|river4 BANK")
    assert doc[0]._.sense is None
    assert np.array_equal(doc[1]._.sense_posterior, model.disambiguate(doc.text, 4))
    assert doc[1]._.sense == sense_of(model, "bank", "river").key


def test_a_second_model_leaves_nothing_of_the_first(nlp):
    other = MultiPrototypeWord2Vec([["bank", "unheard"]], min_count=1, vector_size=4)
    doc = pipeline(other)(nlp(TEXT))
    assert [token._.sense for token in doc if token._.sense] == ["bank#0", "unheard#0"]


def test_a_saved_pipeline_loads_by_entry_point_alone(model, tmp_path):
    model.save(tmp_path / "source")
    nlp = pipeline(tmp_path / "source")
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "source").unlink()
    assert zipfile.is_zipfile(tmp_path / "pipeline" / "mpsg_senses" / "model.npz")
    program = (
        "import spacy, sys; spacy.blank('en'); print('gensim' in sys.modules);"
        "print(spacy.load(sys.argv[1])(sys.argv[2])[4]._.sense_posterior.tolist())"
    )
    command = [sys.executable, "-c", program, tmp_path / "pipeline", TEXT]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["False", str(nlp(TEXT)[4]._.sense_posterior.tolist())]


def test_pipelines_and_documents_survive_as_bytes(nlp):
    expected = annotations(nlp(TEXT))
    copy = type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert annotations(copy(TEXT)) == expected
    stored = DocBin(docs=[nlp(TEXT)], store_user_data=True).to_bytes()
    (doc,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
    assert annotations(doc) == expected


def test_several_processes(nlp):
    docs = nlp.pipe([TEXT] * 4, n_process=2, batch_size=1)
    assert [annotations(doc) for doc in docs] == [annotations(nlp(TEXT))] * 4


def test_the_model_can_come_from_the_config(model, nlp, tmp_path):
    model.save_portable(tmp_path / "model.npz")
    fresh = spacy.blank("en")
    fresh.add_pipe("mpsg_senses")
    fresh.config["initialize"]["components"]["mpsg_senses"] = {"model": str(tmp_path / "model.npz")}
    fresh.initialize()
    assert annotations(fresh(TEXT)) == annotations(nlp(TEXT))


def test_a_missing_or_wrong_model_is_named(model, tmp_path):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("mpsg_senses")
    nlp.to_disk(tmp_path)
    with pytest.raises(ValueError, match=r"has no model.*initialize"):
        spacy.load(tmp_path)(TEXT)
    with pytest.raises(TypeError, match="not a MultiKeyedVectors"):
        component.initialize(model=model.wv)
    with pytest.raises(ValueError, match="train it first"):
        component.initialize(model=MultiPrototypeWord2Vec())
