"""A short text that cannot vary is read once for all epochs, and trains the same model."""

import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._corpus.base import Corpus
from mpsg_gensim._training import run

SETTINGS = {"vector_size": 8, "min_count": 1, "epochs": 3, "workers": 1, "batch_words": 50}
TEXT = [[f"w{word}" for word in line] for line in np.random.default_rng(0).zipf(1.5, (60, 9)) % 40]


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "text.txt").write_text("".join(" ".join(line) + "\n" for line in TEXT))
    return path


@pytest.fixture
def reads(monkeypatch):
    """It gains an item for each pass of training over the text."""
    reads, numbered = [], Corpus.numbered
    monkeypatch.setattr(Corpus, "numbered", lambda *call: reads.append(1) or numbered(*call))
    return reads


@pytest.mark.parametrize(("most_tokens", "passes"), [(540, 1), (539, 3)])
def test_only_a_short_file_is_kept(path, reads, monkeypatch, most_tokens, passes):
    monkeypatch.setattr(run, "SHORT_TEXT", most_tokens)
    from_file = MultiPrototypeWord2Vec(corpus_file=path, **SETTINGS)
    assert len(reads) == passes
    from_tuple = MultiPrototypeWord2Vec(tuple(TEXT), **SETTINGS)
    np.testing.assert_array_equal(from_file.wv.vectors, from_tuple.wv.vectors)


@pytest.mark.parametrize("with_words", [False, True])
def test_a_file_that_is_longer_than_its_totals_is_not_kept(path, reads, monkeypatch, with_words):
    monkeypatch.setattr(run, "SHORT_TEXT", 200)
    model = MultiPrototypeWord2Vec(**SETTINGS)
    model.build_vocab(TEXT[:10])
    words = model.corpus_total_words if with_words else None
    _, read = model.train(corpus_file=path, total_examples=10, total_words=words, epochs=3)
    assert (len(reads), read) == (3, 3 * 540)


def test_the_users_tokenizer_runs_in_every_epoch(path, reads):
    MultiPrototypeWord2Vec(corpus_file=path, tokenizer=lambda text: text.split(), **SETTINGS)
    assert len(reads) == 3


class Sentences(list):
    """A subclass may shuffle or sample in its `__iter__`."""


@pytest.mark.parametrize(
    ("sentences", "passes"), [(TEXT, 1), (Sentences(TEXT), 3), ([*TEXT, Sentences(TEXT[0])], 3)]
)
def test_only_plain_lists_are_kept(reads, sentences, passes):
    MultiPrototypeWord2Vec(sentences, **SETTINGS)
    assert len(reads) == passes


def test_a_callback_may_change_the_file_between_epochs(path):
    class Shorten(CallbackAny2Vec):
        def on_epoch_end(self, model):
            path.write_text("w1 w2 w3\n")

    model = MultiPrototypeWord2Vec(**SETTINGS)
    model.build_vocab(corpus_file=path)
    size = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
    _, read = model.train(corpus_file=path, epochs=3, callbacks=[Shorten()], **size)
    assert read == model.corpus_total_words + 2 * 3
