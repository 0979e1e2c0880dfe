"""gensim's own tests of `Word2Vec`, run against `MultiPrototypeWord2Vec`."""

from gensim_suite import borrow

from mpsg_gensim import MultiPrototypeWord2Vec

STRINGS = "a string in place of a list of tokens is an error, where gensim reads its letters"
DIFFERENCES = {  # docs/migrating.md has each of them.
    "TestWord2VecModel.test_build_vocab_warning": STRINGS,
    "TestWord2VecModel.test_persistence_backwards_compatible": STRINGS,
    "TestWord2VecModel.test_predict_output_word": "it works with hierarchical softmax too",
}
CASES = borrow("test_word2vec", model_class=MultiPrototypeWord2Vec, differences=DIFFERENCES)
globals().update(CASES)


def test_the_borrowed_tests_use_our_class():
    names = CASES["TestWord2VecModel"].test_training.__globals__
    assert names["word2vec"].Word2Vec is MultiPrototypeWord2Vec
