import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpsg_gensim._corpus.prose import tokenize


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
    assert tokenize(text, "prose") == tokens.split()


@settings(derandomize=True, deadline=None)
@given(st.text("aSs1É銀'\u2019_. \n"))
def test_prose_matches_its_regular_expression_in_any_normal_form(text):
    expected = re.findall(r"([^\W_]+)(?:['\u2019]s(?![^\W_]))?", text.lower())
    assert tokenize(text, "prose") == expected
    assert tokenize(unicodedata.normalize("NFD", text), "prose") == expected


def test_whitespace_changes_nothing():
    assert tokenize(" The\u00a0Bank's,\t", "whitespace") == ["The", "Bank's,"]


def test_unknown_tokenizer():
    with pytest.raises(ValueError, match=r"'whitespace'.*'prose'.*'words'"):
        tokenize("a", "words")
