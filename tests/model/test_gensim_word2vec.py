"""gensim's own tests of `Word2Vec`, run against `MultiPrototypeWord2Vec`."""

from gensim.test.utils import common_texts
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


def test_there_is_a_training_loss_whenever_a_pair_was_trained():
    trained = []
    for seed in range(1, 21):
        model = MultiPrototypeWord2Vec(min_count=1, sg=1, negative=5, hs=1, seed=seed)
        model.build_vocab(common_texts)
        model.train(
            common_texts, compute_loss=True, total_examples=model.corpus_count, epochs=model.epochs
        )
        trained.append(model.syn1.any())
        assert (model.get_latest_training_loss() > 0) == trained[-1]
    assert sum(trained) > 10


def test_the_borrowed_tests_use_our_class():
    names = CASES["TestWord2VecModel"].test_training.__globals__
    assert names["word2vec"].Word2Vec is MultiPrototypeWord2Vec
