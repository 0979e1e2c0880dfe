"""Small vectors with senses, for the tests of queries, storage and formats."""

import numpy as np

from mpsg_gensim import MultiKeyedVectors
from mpsg_gensim._vectors.table import SenseTable

PRIORS = {
    "bank": [0.6, 0.3, 0.1],
    "river": [],
    "cell": [0.75, 0.25],
    "money": [],
    "oxygen": [],
    "c#": [0.5, 0.5],
    "café": [],
}


def set_senses(wv, offsets, vectors, priors, contexts=None):
    table = SenseTable.converted(offsets, vectors, priors)
    if contexts is not None:
        table = table._replace(contexts=np.ascontiguousarray(contexts, np.float32))
    table.check(len(wv), wv.vector_size)
    wv.replace_senses(table.most_probable_first())


def sample_vectors(priors=PRIORS, vector_size=8, seed=0):
    """Random vectors, with senses for the words that have priors."""
    rng = np.random.default_rng(seed)
    wv = MultiKeyedVectors(vector_size)
    counts = np.arange(len(priors), 0, -1) * 100
    wv.add_vectors(list(priors), rng.normal(size=(len(priors), vector_size)), {"count": counts})
    flat = [prior for word_priors in priors.values() for prior in word_priors]
    offsets = np.cumsum([0, *map(len, priors.values())])
    vectors, contexts = rng.normal(size=(len(flat), vector_size)), rng.normal(size=(len(flat), 3))
    set_senses(wv, offsets, vectors, flat, contexts)
    return wv


def assert_same(actual, expected):
    """The same words, vectors and senses, to the last bit."""
    assert actual.index_to_key == expected.index_to_key
    for name in ("vectors", "sense_offsets", "sense_vectors", "sense_priors", "sense_contexts"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name), strict=True)
