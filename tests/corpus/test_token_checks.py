# ruff: noqa: RUF001
"""Tokens that cannot be words get one warning with the remedy, and real words get none."""

from collections import Counter

import pytest
from command_line import mpsg
from gensim.models import Phrases
from gensim.test.utils import datapath

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._corpus.documents import open_corpus
from mpsg_gensim._corpus.token_checks import warn_unless_words
from mpsg_gensim.analysis import sense_frequencies

SMALL = {"vector_size": 4, "min_count": 1, "epochs": 1, "workers": 1}
SENTENCES = [["we", "crossed", "the", "river"], ["the", "bank", "was", "shut"]] * 10
RAW = "We crossed the river. The bank was shut, sadly.\n"


@pytest.fixture(scope="module")
def words_model():
    return MultiPrototypeWord2Vec(SENTENCES, **SMALL)


def warnings_in(caplog):
    return [
        record.getMessage() for record in caplog.records if record.name.endswith("token_checks")
    ]


@pytest.mark.parametrize(
    ("tokens", "remedy"),
    [
        (["今天河水很急", "银行已经关门了"] * 10, "segment"),
        (["วันนี้ธนาคารปิดทำการตั้งแต่เช้า", "ครับ"] * 10, "segment"),
        (["a whole sentence in place of a token"] * 20, "whole sentences"),
        (RAW.split() * 5, "tokenizer='prose'"),
        (["नदी", "बहती", "है।"] * 10, "tokenizer='prose'"),
        ([b"river", b"bank"] * 10, "bytes objects"),
        ([object() for _ in range(20)], "pass strings"),
        ([f"{n:x}" for n in range(6000)], "hardly ever repeat"),
    ],
)
def test_counting_names_the_remedy(caplog, tokens, remedy):
    MultiPrototypeWord2Vec(**SMALL).scan_vocab([tokens])
    [warning] = warnings_in(caplog)
    assert remedy in warning


@pytest.mark.parametrize(
    "text",
    [
        "今天 河水 很 急 ， 银行 已经 关门 了 。",
        "오늘은 은행이 문을 일찍 닫았습니다 그래서 우리는 강으로 갔다",
        "இன்று வங்கி முன்னதாகவே மூடப்பட்டுவிட்டது",
        "die Donaudampfschifffahrtsgesellschaft hat heute wegen des Hochwassers leider geschlossen",
        "the ri@@ ver , the bank . c# and c++ ...",
    ],
)
def test_words_of_any_script_pass(caplog, text):
    warn_unless_words(Counter(text.split() * 10))
    assert warnings_in(caplog) == []


def test_real_text_and_ids_pass(caplog):
    lee = open_corpus(None, datapath("lee_background.cor"), passes=1, tokenizer="prose")
    warn_unless_words(lee.count().vocab)
    warn_unless_words(Counter(list(range(30)) * 2))
    assert warnings_in(caplog) == []


@pytest.mark.parametrize("lines", [10, 5000])
def test_reading_with_a_model_warns_once(caplog, words_model, tmp_path, lines):
    line, remedy = "WE CROSSED THE RIVER\n", "100% of the tokens"
    list(words_model.tag([line.split()] * lines))
    sense_frequencies(words_model, [line] * lines, words="the")
    assert [remedy in warning for warning in warnings_in(caplog)] == [True, True]
    words_model.save(tmp_path / "m")
    for command in ["tag"], ["disambiguate", "--json"]:
        result = mpsg(*command, tmp_path / "m", stdin=(line * lines).encode())
        assert (result.status, result.err.count(remedy)) == (0, 1)


def test_known_words_and_short_queries_pass(caplog, words_model):
    list(words_model.tag(SENTENCES))
    list(words_model.tag([RAW.split()]))
    assert warnings_in(caplog) == []


def test_a_generator_behind_a_wrapper_is_refused():
    once = Phrases(SENTENCES)[iter(SENTENCES)]
    with pytest.raises(TypeError, match="used up, or a wrapper"):
        MultiPrototypeWord2Vec(once, **SMALL)


def test_a_generator_that_build_vocab_used_up_is_refused():
    model, once = MultiPrototypeWord2Vec(**SMALL), iter(SENTENCES)
    model.build_vocab(once)
    with pytest.raises(TypeError, match="used up"):
        model.train(once, total_examples=model.corpus_count, epochs=1)
    assert model.train(iter(SENTENCES), total_examples=20, epochs=1)[1] == 80
