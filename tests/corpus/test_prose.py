# ruff: noqa: RUF001
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpsg_gensim._corpus.prose import FIRST_REVISION
from mpsg_gensim._corpus.tokenizers import Tokenizer


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The BANK'S door, in 1984.", "the bank door in 1984"),
        ("John\u2019s O'Shea 'sup' don't", "john o shea sup don t"),
        ("snake_case well-known 😀", "snake case well known"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("Cafe\u0301 café \u0301x", "café café x"),
        ("می\u200cروم \u200cx\u200c", "می\u200cروم x"),
        ("hy\u00adphen", "hyphen"),
        ("\ud800a\0b", "a b"),
        ("", ""),
    ],
)
def test_prose(text, tokens):
    assert Tokenizer("prose", FIRST_REVISION).split(text) == tokens.split()
    assert Tokenizer("prose").split(text) == tokens.replace("snake case", "snake_case").split()


@pytest.mark.parametrize(
    ("text", "tokens", "at_first"),
    [
        (
            "İnsan I\u0307nsan İzmir'de",
            "insan insan izmir de",
            "i\u0307nsan i\u0307nsan i\u0307zmir de",
        ),
        ("п'ять п\u2019ять п\u02bcять", "п'ять п'ять п'ять", "п ять п ять п\u02bcять"),
        ("'дім' Google'ом", "дім google ом", "дім google ом"),
        ("New_York's _italic_ a__b", "new_york italic a b", "new york italic a b"),
        ("col·legi 约翰·史密斯", "col·legi 约翰 史密斯", "col legi 约翰 史密斯"),
        ('צה"ל צה\u05f4ל ג\u05f3ק "גן"', 'צה"ל צה"ל ג\'ק גן', "צה ל צה ל ג ק גן"),
        ("ինչ\u055eու", "ինչու", "ինչ ու"),
        ("ba\u200enk ba\ufeffnk one\u200btwo", "bank bank one two", "ba nk ba nk one two"),
        ("كت\u0640ب", "كتب", "كت\u0640ب"),
        ("l'eau o\u02bbzbek", "l eau o\u02bbzbek", "l eau o\u02bbzbek"),
    ],
)
def test_words_stay_whole_since_the_second_revision(text, tokens, at_first):
    assert Tokenizer("prose").split(text) == tokens.split()
    assert Tokenizer("prose").split(tokens) == tokens.split()
    assert Tokenizer("prose", FIRST_REVISION).split(text) == at_first.split()


@settings(derandomize=True, deadline=None)
@given(st.text("aSs1É銀'\u2019_. \n"))
def test_prose_matches_its_regular_expression_in_any_normal_form(text):
    expected = re.findall(r"([^\W_]+)(?:['\u2019]s(?![^\W_]))?", text.lower())
    assert Tokenizer("prose", FIRST_REVISION).split(text) == expected
    assert Tokenizer("prose", FIRST_REVISION).split(unicodedata.normalize("NFD", text)) == expected
    expected = re.findall(r"([^\W_]+(?:_[^\W_]+)*)(?:['\u2019]s(?![^\W_]))?", text.lower())
    assert Tokenizer("prose").split(text) == expected
    assert Tokenizer("prose").split(unicodedata.normalize("NFD", text)) == expected


def test_whitespace_changes_nothing():
    assert Tokenizer("whitespace").split(" The\u00a0Bank's,\t") == ["The", "Bank's,"]


def test_unknown_tokenizer():
    with pytest.raises(ValueError, match=r"'whitespace'.*'prose'.*'words'"):
        Tokenizer("words")
