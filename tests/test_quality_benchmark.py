"""The quality benchmark's baselines find planted structure, so beating them means something."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Word2Vec

RIVER, MONEY = ([f"{topic}{n}" for n in range(30)] for topic in ("river", "money"))


@pytest.fixture(autouse=True)
def _benchmarks_on_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples" / "benchmarks")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rng = np.random.default_rng(0)
    lines = (
        " ".join([*rng.choice(topic, 5), "bank", *rng.choice(topic, 5)])
        for topic in [RIVER, MONEY] * 1000
    )
    path = tmp_path_factory.mktemp("quality") / "corpus.txt"
    path.write_text("\n".join(lines))
    return str(path)


def test_pmi_svd_separates_topics(corpus):
    wv = importlib.import_module("baselines").shifted_pmi_svd(corpus, 2, 1, seed=1, shift=1)
    assert wv.similarity("river0", "river1") > 0.9
    assert wv.similarity("river0", "money1") < 0.1


def test_context_clustering_separates_senses(corpus, monkeypatch):
    clustering = importlib.import_module("baselines").ContextClustering
    monkeypatch.setattr(clustering, "SENSES", 2)
    monkeypatch.setattr(clustering, "MULTI_SENSE_WORDS", 1)
    skip_gram = Word2Vec(corpus_file=corpus, vector_size=8, sg=1, workers=1)
    model = clustering(skip_gram, corpus, workers=1, seed=1)
    for method in ("context", "max", "weighted"):
        same, different = (
            model.similarity_in_context(["bank", *RIVER[:5]], 0, ["bank", *topic[5:]], 0, method)
            for topic in (RIVER, MONEY)
        )
        assert same > different + 0.2


def test_one_synset_nouns_have_no_other_entry(tmp_path):
    (tmp_path / "index.noun").write_text("  1 licence\noxygen n 1\nbank n 10\nski n 1\n")
    (tmp_path / "index.verb").write_text("ski v 1\nrelax v 1\n")
    (tmp_path / "index.adj").touch()
    (tmp_path / "index.adv").touch()
    assert importlib.import_module("quality_scores").one_synset_nouns(tmp_path) == {"oxygen"}
