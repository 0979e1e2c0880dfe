"""Random sequences of changes, saves and loads keep every word with its own senses."""

import pickle
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from sample_vectors import set_senses

from mpsg_gensim import MultiKeyedVectors

SIZE = 3
WORDS = st.sampled_from(["a", "b", "c", "d", "e", "f#", "g", 100, 200])
WORD_LISTS = st.lists(WORDS, min_size=1, max_size=4)


@dataclass
class Entry:
    """What one word should have; a sense is (prior, vector, context)."""

    vector: np.ndarray
    senses: list = field(default_factory=list)


def unit(vector):
    return vector / np.linalg.norm(vector)


class Vectors(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.saves = 0
        self.wv = MultiKeyedVectors(SIZE)
        self.expected = {}
        self.add_vectors(["a", "b", "c"], replace=False)
        self.learn_senses([2, 0, 3])

    def teardown(self):
        self.folder.cleanup()

    def random(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32)

    def new_path(self):
        self.saves += 1
        return Path(self.folder.name, str(self.saves))

    @rule(counts=st.lists(st.sampled_from([0, 2, 3]), min_size=1))
    def learn_senses(self, counts):
        rows, counts = [], np.resize(counts, len(self.wv))
        for word, count in zip(self.wv.index_to_key, counts, strict=True):
            priors = self.rng.dirichlet(np.ones(count)) if count else []
            senses = [(prior, self.random(SIZE), self.random(2)) for prior in priors]
            self.expected[word].senses = sorted(senses, key=lambda sense: -sense[0])
            rows += senses
        set_senses(
            self.wv,
            np.cumsum([0, *counts]),
            np.reshape([row[1] for row in rows], (-1, SIZE)),
            [row[0] for row in rows],
            np.reshape([row[2] for row in rows], (-1, 2)),
        )

    @rule(words=WORD_LISTS, replace=st.booleans())
    def add_vectors(self, words, replace):
        vectors = self.random(len(words), SIZE)
        self.wv.add_vectors(words, vectors, replace=replace)
        for word, vector in zip(words, vectors, strict=True):
            if replace or word not in self.expected:
                self.expected[word] = Entry(vector)

    @rule(word=WORDS)
    def add_vector(self, word):
        vector = self.random(SIZE)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # gensim advises adding in batches.
            assert self.wv.add_vector(word, vector) == self.wv.key_to_index[word]
        self.expected.setdefault(word, Entry(vector))

    @rule(word=WORDS)
    def assign(self, word):
        self.expected[word] = Entry(self.random(SIZE))
        self.wv[word] = self.expected[word].vector

    @rule(word=WORDS)
    def append_as_build_vocab_does(self, word):
        if word not in self.expected:
            self.wv.key_to_index[word] = len(self.wv)
            self.wv.index_to_key.append(word)
            self.wv.resize_vectors(seed=int(self.rng.integers(1 << 30)))
            self.expected[word] = Entry(self.wv.vectors[-1].copy())

    @rule()
    def sort(self):
        counts = self.rng.integers(3, size=len(self.wv))
        self.wv.expandos["count"] = counts
        self.wv.sort_by_descending_frequency()
        assert list(self.wv.expandos["count"]) == sorted(counts, reverse=True)

    @rule()
    def normalize(self):
        self.wv.unit_normalize_all()
        for entry in self.expected.values():
            entry.vector = unit(entry.vector)
            entry.senses = [(prior, unit(vector), row) for prior, vector, row in entry.senses]

    @rule(words=WORD_LISTS, copy_vecattrs=st.booleans())
    def take_subset(self, words, copy_vecattrs):
        words = [*words, self.wv.index_to_key[-1]]
        self.wv = self.wv.vectors_for_all(words, copy_vecattrs=copy_vecattrs)
        self.expected = {word: self.expected[word] for word in words if word in self.expected}
        assert self.wv.index_to_key == list(self.expected)

    @rule(word=st.sampled_from("abz"), binary=st.booleans())
    def intersect(self, word, binary):
        other, path = MultiKeyedVectors(SIZE), self.new_path()
        other[word] = self.random(SIZE)
        other.save_word2vec_format(path, binary=binary)
        self.wv.intersect_word2vec_format(path, binary=binary)
        if word in self.expected:
            self.expected[word] = Entry(other[word])

    @rule(sep_limit=st.sampled_from([0, 10**7]), mmap=st.sampled_from([None, "r", "c"]))
    def save_and_load(self, sep_limit, mmap):
        path = self.new_path()
        self.wv.save(path, sep_limit=sep_limit)
        self.wv = MultiKeyedVectors.load(path, mmap=mmap)

    @rule()
    def copy_by_pickle(self):
        self.wv = pickle.loads(pickle.dumps(self.wv))

    @invariant()
    def words_have_their_senses(self):
        wv = self.wv
        assert set(wv.index_to_key) == set(self.expected)
        assert len(wv.sense_offsets) == len(wv) + 1
        wv.sense_table.check(len(wv), SIZE)
        for index, word in enumerate(wv.index_to_key):
            entry = self.expected[word]
            assert np.allclose(wv[word], entry.vector, atol=1e-5)
            wanted = entry.senses or [(1, entry.vector, None)]
            for sense, (prior, vector, _) in zip(wv.senses(word), wanted, strict=True):
                assert np.allclose([sense.prior, *wv[sense.key]], [prior, *vector], atol=1e-5)
            contexts = wv.sense_contexts[wv.sense_offsets[index] : wv.sense_offsets[index + 1]]
            assert contexts.tolist() == [row.tolist() for *_, row in entry.senses]

    @invariant()
    def norms_are_fresh(self):
        wv, query = self.wv, unit(np.ones(SIZE))
        senses = [sense for word in wv.index_to_key for sense in wv.senses(word)]
        for found, keys in [
            (wv.most_similar(query, topn=99), wv.index_to_key),
            (wv.most_similar_senses(query, topn=99), [sense.key for sense in senses]),
        ]:
            assert {key for key, _ in found} == set(keys)
            assert all(abs(cosine - unit(wv[key]) @ query) < 1e-5 for key, cosine in found)


TestVectors = Vectors.TestCase
TestVectors.settings = settings(
    max_examples=40, stateful_step_count=20, derandomize=True, deadline=None, database=None
)
