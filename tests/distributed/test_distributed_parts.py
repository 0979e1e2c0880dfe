"""The merge rules and the shares of the corpus, which need no MPI."""

import gzip
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import planted_corpus

from mpsg_gensim import distributed
from mpsg_gensim._corpus.documents import open_corpus
from mpsg_gensim.distributed import _shares
from mpsg_gensim.distributed._cluster import _joined
from mpsg_gensim.distributed._merge import Rows, merge_changes, merge_priors
from mpsg_gensim.distributed._shares import Share, deal

SENTENCES = [[*words, "café"] for words in planted_corpus(300)]
TEXT = "".join(" ".join(words) + "\n" for words in SENTENCES)


def rows(values):
    return Rows(np.array(list(values), np.int64), np.array(list(values.values()), np.float32))


def test_equal_changes_are_damped_and_unrelated_ones_added():
    first = rows({7: [2, 0], 1: [1, 0], 3: [5, 6], 4: [1, 0], 9: [0, 0]})
    second = rows({1: [0, 3], 7: [2, 0], 4: [-3, 0]})
    nothing = Rows(np.zeros(0, np.int64), np.zeros((0, 2), np.float32))
    merged = merge_changes([first, nothing, second])
    expected = rows({1: [1, 3], 3: [5, 6], 4: [-2, 0], 7: [3, 0], 9: [0, 0]})
    np.testing.assert_equal(tuple(merged), tuple(expected))
    assert first.values[0].tolist() == [2, 0]
    assert merge_changes([nothing, nothing]).values.shape == (0, 2)


@pytest.mark.parametrize("ranks", [2, 8, 64])
def test_a_row_that_every_rank_brings_to_its_optimum_settles(ranks):
    error = np.array([1, -2], np.float32)
    for _ in range(20):
        error += merge_changes([rows({0: -error})] * ranks).values[0]
    assert np.abs(error).max() < 1e-4


def test_priors_come_from_the_summed_counts():
    owners = np.array([2, 2, 5, 5, 5, 8, 8])
    priors = np.array([0.5, 0.5, 0.6, 0.3, 0.1, 0.5, 0.5], np.float32)
    merge_priors(priors, np.array([[9, 1, 0, 0, 0, 1, 3], [3, 27, 0, 0, 0, 0, 0]]), owners)
    assert priors == pytest.approx([0.3, 0.7, 0.6, 0.3, 0.1, 0.25, 0.75])


def test_the_ranks_samples_are_joined_word_by_word():
    def part(offsets, positions):
        return np.array(offsets), np.array(positions), np.array(positions)[:, np.newaxis] * [1, -1]

    uses = _joined(np.array([4, 6, 9]), [part([0, 2, 2, 3], [1, 2, 3]), part([0, 1, 2, 2], [7, 8])])
    assert uses.offsets.tolist() == [0, 3, 4, 5]
    assert uses.positions.tolist() == uses.read_windows()[:, 0].tolist() == [1, 2, 7, 8, 3]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=40), st.integers(1, 9))
def test_no_rank_gets_much_more_than_its_part(sizes, ranks):
    loads = np.zeros(ranks)
    for size, owner in zip(sizes, deal(sizes, ranks), strict=True):
        loads += size / ranks if owner is None else size * (np.arange(ranks) == owner)
    assert loads.max() <= 1.151 * sum(sizes) / ranks


def test_pieces_are_read_by_one_rank_where_that_is_fair():
    assert sorted(deal([100, 98, 101, 103], 4)) == [0, 1, 2, 3]
    assert deal([10, 1000, 10], 2) == [0, None, 1]


FILES = {
    "plain": ([TEXT.encode()], {}, True),
    "no last line end": ([TEXT.strip().encode()], {}, True),
    "CRLF and a mark": ([TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig")], {}, True),
    "latin-1": ([TEXT.encode("latin-1")], {"encoding": "latin-1"}, True),
    "prose": ([TEXT.title().replace(" ", ", ").encode()], {"tokenizer": "prose"}, True),
    "stray NULs": ([(TEXT[:5000] + TEXT.replace("\n", " \0\n")).encode()], {}, True),
    "mixed": ([gzip.compress(TEXT[:999].encode()), b"", TEXT.encode(), b"few words"], {}, True),
    "compressed": ([gzip.compress(TEXT.encode())], {}, False),
    "UTF-16": ([TEXT.encode("utf-16")], {}, False),
    "UTF-16 by name": ([TEXT.encode("utf-16-le")], {"encoding": "utf-16-le"}, False),
    "a mark that overrules": ([TEXT.encode("utf-8-sig")], {"encoding": "latin-1"}, False),
    "one line": ([(TEXT * 10).replace("\n", " ").encode()], {}, False),
}


def batches_by_rank(corpus, vocabulary, ranks):
    shares = (Share(corpus, rank, ranks).numbered(vocabulary, 50) for rank in range(ranks))
    return [[(number, batch.encode().tolist()) for number, batch in share] for share in shares]


def check_batches(corpus):
    vocabulary = {word: index for index, word in enumerate(corpus.count().vocab)}
    [alone] = batches_by_rank(corpus, vocabulary, 1)
    whole = [index for batch in corpus.batches(vocabulary, 50) for index in batch.encode()]
    assert [index for _, ids in alone for index in ids] == whole
    for ranks in (2, 3):
        shares = batches_by_rank(corpus, vocabulary, ranks)
        assert sorted(batch for share in shares for batch in share) == alone
        assert max(sum(len(ids) for _, ids in share) for share in shares) < 1.3 * len(whole) / ranks


@pytest.mark.parametrize(("contents", "options", "is_cut"), FILES.values(), ids=FILES)
def test_the_shares_make_up_the_corpus(tmp_path, monkeypatch, contents, options, is_cut):
    monkeypatch.setattr(_shares, "_MIN_PIECE_BYTES", 700)
    for number, content in enumerate(contents):
        (tmp_path / str(number)).write_bytes(content)
    corpus = open_corpus(None, tmp_path, passes=2, **options)
    assert (len(Share(corpus, 0, 2).pieces) > len(contents)) == is_cut
    check_batches(corpus)

    whole, parts = corpus.count(), [Share(corpus, rank, 3).count() for rank in range(3)]
    assert sum((Counter(part.vocab) for part in parts), Counter()) == whole.vocab
    assert sum(part.sentences for part in parts) == whole.sentences


def test_sentences_are_shared_batch_by_batch():
    check_batches(open_corpus(SENTENCES, None, passes=2))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(ImportError, match="pip install mpi4py"):
        distributed.train(SENTENCES)
