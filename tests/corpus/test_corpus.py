import gzip
import io
import itertools
import logging
import os
import sys
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gensim.models import Word2Vec
from gensim.test.utils import datapath
from gensim.utils import RULE_DEFAULT, RULE_KEEP
from hypothesis import given, settings
from hypothesis import strategies as st

from mpsg_gensim._corpus import text as _text
from mpsg_gensim._corpus.documents import open_corpus
from mpsg_gensim._corpus.files import MAX_TOKEN_BYTES
from mpsg_gensim._corpus.sentences import encode_sentences
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._corpus.tokens import END, UNKNOWN, WordTable, plain_spaces

WHITESPACE = [c for c in map(chr, range(sys.maxunicode + 1)) if c.isspace()]
FRAGMENTS = ["a", "B", "é", "e\u0301", "銀", "😀", "'s", "\u200b", "\x1b", "abcdefgh", ",", "\r\n"]
FRAGMENTS += ["_", "İ", "я", "\u02bc", "'"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(WHITESPACE), max_size=40).map("".join)


def from_file(corpus_file, passes=2, **options):
    return open_corpus(None, corpus_file, passes=passes, **options)


def from_lists(sentences, passes=2, **options):
    return open_corpus(sentences, None, passes=passes, **options)


def codes(corpus, key_to_index, batch_words):
    return [batch.encode().tolist() for batch in corpus.batches(key_to_index, batch_words)]


def expected_codes(sentences, key_to_index, batch_words):
    batches, words = [[]], 0
    for sentence in sentences:
        batches[-1] += [key_to_index.get(token, UNKNOWN) for token in sentence] + [END]
        words += len(sentence)
        if words >= batch_words:
            batches.append([])
            words = 0
    return [batch for batch in batches if batch]


def assert_reads_as(open_again, sentences, batch_words):
    counts = Counter(itertools.chain(*sentences))
    key_to_index = {word: index for index, word in enumerate(list(counts)[::2])}
    assert list(open_again().sentences()) == sentences
    counted = open_again().count()
    assert list(counted.vocab.items()) == list(counts.items())
    assert (counted.words, counted.sentences) == (counts.total(), len(sentences))
    expected = expected_codes(sentences, key_to_index, batch_words)
    batches = list(open_again().batches(key_to_index, batch_words))
    assert [batch.encode().tolist() for batch in batches] == expected
    assert [(batch.words, batch.sentences) for batch in batches] == [
        (len(batch) - batch.count(END), batch.count(END)) for batch in expected
    ]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    text=texts,
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    tokenizer=st.sampled_from(["whitespace", "prose"]),
    block_bytes=st.sampled_from([1, 2, 3, 7, 1000]),
    batch_words=st.integers(1, 6),
)
def test_files_and_lists_agree_with_python(text, encoding, tokenizer, block_bytes, batch_words):
    lines = [Tokenizer(tokenizer).split(line) for line in io.StringIO(text, newline=None)]
    sentences = [line for line in lines if line]
    data = text.encode(encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_text, "BLOCK_BYTES", block_bytes)
        assert_reads_as(
            lambda: from_file(io.BytesIO(data), 1, tokenizer=tokenizer), sentences, batch_words
        )
    assert_reads_as(lambda: from_lists(sentences), sentences, batch_words)


def test_whitespace_is_that_of_str_split_in_all_of_unicode():
    text = "".join(map(chr, range(sys.maxunicode + 1)))
    pieces = plain_spaces(text.encode("utf-8", "surrogatepass")).replace(b"\n", b" ").split(b" ")
    assert [piece.decode("utf-8", "surrogatepass") for piece in pieces if piece] == text.split()


@pytest.mark.parametrize("length", [9_999, 10_000, 10_001, 20_000, 25_000])
@pytest.mark.parametrize("batch_words", [1, 10_000, 15_000])
@pytest.mark.parametrize("gap", [" ", " \t "])
def test_long_sentences_are_cut_and_nothing_is_dropped(tmp_path, length, batch_words, gap):
    long = [f"w{i % 1234}" for i in range(length)]
    path = tmp_path / "long.txt"
    path.write_text(f"a b\n{gap.join(long)}{gap[1:]}\nc")
    pieces = [["a", "b"], *(long[i : i + 10_000] for i in range(0, length, 10_000)), ["c"]]
    assert_reads_as(lambda: from_file(path), pieces, batch_words)

    whole = from_lists([["a", "b"], long, ["c"]])
    index = {"w0": 0, "w127": 1, "c": 2}
    assert codes(whole, index, batch_words) == expected_codes(pieces, index, batch_words)
    assert sum(batch.sentences for batch in whole.batches(index, batch_words)) == 3


def test_empty_sentences_are_counted_but_leave_no_codes():
    corpus = from_lists([[], ["a"], [], ["a"], []])
    assert codes(corpus, {"a": 0}, 1) == [[0, END], [0, END]]
    assert sum(batch.sentences for batch in corpus.batches({}, 1)) == corpus.count().sentences == 5


def keep_short_words(word, count, min_count):
    return RULE_KEEP if len(word) == 2 else RULE_DEFAULT


@pytest.mark.parametrize("max_vocab_size", [None, 500, 3000])
@pytest.mark.parametrize("trim_rule", [None, keep_short_words])
def test_counts_and_pruning_are_gensims(max_vocab_size, trim_rule):
    path = datapath("lee_background.cor")
    sentences = list(from_file(path).sentences())
    stock = Word2Vec(max_vocab_size=max_vocab_size)
    totals = stock.scan_vocab(corpus_file=path, trim_rule=trim_rule)
    for corpus in from_file(path), from_lists(sentences):
        counts = corpus.count(max_vocab_size, trim_rule)
        assert list(counts.vocab.items()) == list(stock.raw_vocab.items())
        assert (counts.words, counts.sentences) == totals


def test_progress_is_logged(caplog):
    with caplog.at_level(logging.INFO, "mpsg_gensim"):
        from_lists([["a"]] * 5).count(progress_per=2)
    assert [record.args[0] for record in caplog.records] == [0, 2, 4]


def test_batches_are_encoded_on_many_threads():
    corpus = from_file(datapath("lee_background.cor"))
    index = {word: i for i, word in enumerate(corpus.count().vocab)}
    with ThreadPoolExecutor(8) as pool:
        arrays = list(pool.map(lambda batch: batch.encode(), corpus.batches(index, 500)))
    assert {array.dtype for array in arrays} == {np.dtype(np.int32)}
    assert [array.tolist() for array in arrays] == expected_codes(corpus.sentences(), index, 500)


def test_vocabulary_may_change_between_passes_and_hold_any_key(tmp_path):
    (tmp_path / "a").write_text("new york 7")
    corpus = from_file(tmp_path)
    index = {"york": 0, "new york": 1, 7: 2, "": 3, "\ud800": 4}
    assert codes(corpus, index, 9) == [[UNKNOWN, 0, UNKNOWN, END]]
    index["new"] = 5
    assert codes(corpus, index, 9) == [[5, 0, UNKNOWN, END]]


@pytest.mark.parametrize(("text", "length"), [(b"a b\n", 1), (b"a b\n", 4), (b"a b", 3), (b"", 0)])
def test_table_checks_its_text(text, length):
    with pytest.raises(ValueError, match="text"):
        WordTable({}).encode(text, length)


def test_folders_are_read_in_order_without_hidden_files(tmp_path):
    files = {"b.txt": b"four", "a/2.gz": gzip.compress(b"three"), "a/1": b"one two"}
    for name, data in {**files, ".git/x": b"no", "a/.x": b"no", "Thumbs.db": b"\0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    sentences = [["one", "two"], ["three"], ["four"]]
    assert_reads_as(lambda: from_file(tmp_path), sentences, 3)
    assert_reads_as(lambda: from_file([tmp_path / "a", f"file://{tmp_path}/b.txt"]), sentences, 3)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and named pipes")
def test_links_and_pipes(tmp_path):
    (tmp_path / "a").write_text("once")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert from_file(tmp_path).count().vocab == {"once": 1}
    with pytest.raises(TypeError, match="is a pipe"):
        from_file(tmp_path / "pipe")
    (tmp_path / "broken").symlink_to(tmp_path / "gone")
    with pytest.raises(TypeError, match="broken is a link to a missing file"):
        from_file(tmp_path)


@pytest.mark.parametrize(("tokenizer", "gap"), [("whitespace", " "), ("prose", ",")])
def test_one_huge_line_takes_bounded_memory(tmp_path, tokenizer, gap):
    path = tmp_path / "line.txt"
    path.write_text(f"riverbank{gap}" * 3_000_000)
    corpus = from_file(path, tokenizer=tokenizer)
    tracemalloc.start()
    try:
        assert corpus.count().vocab == {"riverbank": 3_000_000}
        assert sum(len(batch.encode()) for batch in corpus.batches({}, 10_000)) == 3_000_300
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("tokenizer", ["whitespace", "prose"])
def test_token_length_limit(tmp_path, tokenizer):
    path = tmp_path / "long.txt"
    longest, paragraph = "x" * MAX_TOKEN_BYTES, "銀行" * 20_000
    path.write_text(f"{paragraph}\na {longest} b\n", "utf-8")
    corpus = from_file(path, tokenizer=tokenizer)
    assert list(corpus.count().vocab) == [paragraph, "a", longest, "b"]
    for excess in 1, 3 * MAX_TOKEN_BYTES:
        path.write_text(f"a\n\nb {longest}{'x' * excess} c\nd\n")
        with pytest.raises(ValueError, match=r"long\.txt, line 3: a token is longer"):
            corpus.count()


def test_arrays_tuples_and_int_tokens():
    corpus = from_lists([np.array([7, 0]), (np.int64(3), 7), np.array(["a"]), [np.str_("b")]])
    vocab = corpus.count().vocab
    assert vocab == {7: 2, 0: 1, 3: 1, "a": 1, "b": 1}
    assert [type(word) for word in vocab] == [int, int, int, str, str]
    assert codes(corpus, {7: 0, 3: 1, "b": 2}, 99) == [
        [0, UNKNOWN, END, 1, 0, END, UNKNOWN, END, 2, END]
    ]


def test_an_iterator_may_reuse_its_list():
    def reusing():
        sentence = [None]
        for sentence[0] in "ab":
            yield sentence

    assert_reads_as(lambda: from_lists(reusing(), 1), [["a"], ["b"]], 5)


def test_prose_tokenises_strings_and_leaves_lists_alone():
    corpus = from_lists(["The Bank's door.", ["New York"]], tokenizer="prose")
    assert list(corpus.sentences()) == [["the", "bank", "door"], ["New York"]]


def test_encode_sentences_neither_cuts_nor_skips():
    encoded = encode_sentences([[], ["a"] * 10_001, ("b",)], {"a": 4})
    assert encoded.tolist() == [END, *[4] * 10_001, END, UNKNOWN, END]
    assert encode_sentences([], {}).tolist() == []


@pytest.mark.parametrize(
    ("sentences", "corpus_file", "message"),
    [
        (None, None, "no corpus"),
        ([["a"]], __file__, "not both"),
        (None, "missing.txt", "existing file or folder, got 'missing.txt'"),
        (None, [], "empty list"),
        (None, [["a"]], "token lists belong in sentences"),
        (None, 3, "must be a path"),
        (None, io.BytesIO(), "save it to a file"),
        (3, None, "iterable of token lists"),
        ("corpus.txt", None, "corpus_file="),
        ((s for s in [["a"]]), None, "one-shot"),
        (map(str.split, ["a"]), None, "one-shot"),
    ],
)
def test_bad_arguments_are_refused_at_once(sentences, corpus_file, message):
    with pytest.raises(TypeError, match=message):
        open_corpus(sentences, corpus_file, passes=2)


def test_empty_folder_is_refused(tmp_path):
    with pytest.raises(TypeError, match="no visible files"):
        from_file(tmp_path)


@pytest.mark.parametrize(
    ("sentence", "message"),
    [("a b", r"text\.split\(\)"), (b"a b", "split it"), (np.nan, "missing"), ([["a"]], "flatten")],
)
def test_bad_sentences_are_refused_wherever_they_stand(sentence, message):
    corpus = from_lists([["a"], sentence])
    with pytest.raises(TypeError, match=message):
        corpus.count()
    with pytest.raises(TypeError, match=message):
        codes(corpus, {}, 5)


class OneShot:
    def __init__(self):
        self.rest = iter([["a"]])

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.rest)


class Rewinding(OneShot):
    def __iter__(self):
        self.__init__()
        return self


def test_hand_written_iterators_are_judged_by_what_they_do():
    rewinding = from_lists(Rewinding())
    assert rewinding.count().words == rewinding.count().words == 1
    one_shot = OneShot()
    corpus = from_lists(one_shot)
    assert corpus.count().words == 1
    for used_up in corpus, from_lists(one_shot):
        with pytest.raises(TypeError, match="used up"):
            used_up.count()
