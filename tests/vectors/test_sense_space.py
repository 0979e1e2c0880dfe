"""gensim's indexers and similarity classes, on `sense_space()`."""

import os

import pytest
from gensim.corpora import Dictionary
from gensim.similarities import (
    SoftCosineSimilarity,
    SparseTermSimilarityMatrix,
    WordEmbeddingSimilarityIndex,
)
from gensim.similarities.annoy import AnnoyIndexer
from planted import sense_of, topic_words


@pytest.mark.parametrize("topic", ["money", "river"])
def test_annoy_finds_the_neighbours_of_a_sense(model, topic):
    if "CI" not in os.environ:
        pytest.importorskip("annoy")  # Not in the test extra, since it needs a C++ compiler.
    space, key = model.wv.sense_space(), sense_of(model, "bank", topic).key
    # Annoy is approximate, unless it is asked for every row.
    found = space.most_similar(key, topn=len(space), indexer=AnnoyIndexer(space, num_trees=50))[:6]
    exact = [key for key, _ in space.most_similar(key, topn=5)]
    assert [key for key, _ in found] == [key, *exact]
    # Unlike most_similar_senses, plain vectors also return the word's other senses.
    assert all(key.startswith((topic, "bank#")) for key in exact)


# gensim divides by zero, and then corrects for it, where a document has no similar term.
@pytest.mark.filterwarnings("ignore::RuntimeWarning:gensim.similarities.termsim")
@pytest.mark.parametrize("topic", ["money", "river"])
def test_soft_cosine_retrieves_by_sense(model, topic):
    topics = ["money", "river", "food"]
    documents = [[f"{word}#0" for word in topic_words(name)] for name in topics]
    query = [sense_of(model, "bank", topic).key]
    dictionary = Dictionary([*documents, query])
    terms = WordEmbeddingSimilarityIndex(model.wv.sense_space())
    index = SoftCosineSimilarity(
        [dictionary.doc2bow(document) for document in documents],
        SparseTermSimilarityMatrix(terms, dictionary),
    )
    assert topics[index[dictionary.doc2bow(query)].argmax()] == topic
