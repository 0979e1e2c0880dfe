"""Raw prose, wrapped lines, the letters of print, and spaCy's documents."""

import json
import sys

import numpy as np
import pytest
from command_line import mpsg
from small_models import AMBIGUOUS, TEXT, assert_same, small, trained

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim._corpus.tokenizers import Tokenizer

RAW = [" ".join(tokens).capitalize() + "." for tokens in TEXT]
SENTENCE = "River1, river2 (Bank), river3."


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "raw.txt").write_text("\n".join(RAW))
    return tmp_path / "raw.txt"


def test_documents_of_raw_prose_are_read_as_prose(raw, tmp_path, caplog):
    model = small(Documents(raw), **AMBIGUOUS)
    assert_same(model, trained())
    assert len(caplog.records) == 1
    model.save(tmp_path / "m")
    assert MultiPrototypeWord2Vec.load(tmp_path / "m").tokenizer == "prose"
    (later := small()).build_vocab(Documents([{"text": text} for text in RAW]))
    assert later.tokenizer == "prose"


def test_gensims_calls_a_named_tokenizer_and_tokenised_text_are_left_alone(raw):
    tokenised = [{"text": "Mr. Smith went to the Bank ."}] * 20
    for corpus in {"corpus_file": raw}, {"sentences": Documents(raw), "tokenizer": "whitespace"}:
        model = small(**corpus, epochs=1, num_senses=1)
        assert "river1." in model.wv
        assert list(model.annotate(Documents(raw), words="bank"))
    assert "Bank" in small(Documents(tokenised), num_senses=1).wv


def test_text_without_spaces_needs_a_tokenizer_to_be_named():
    documents = Documents([{"text": "\u94f6\u884c\u5df2\u7ecf\u5173\u95e8\u4e86"}] * 20)
    with pytest.raises(ValueError, match="segmenter"):
        small(documents)
    assert len(small(documents, tokenizer=list).wv) == 7


def test_a_model_of_tokens_refuses_raw_prose(raw):
    model = trained()
    for call in (
        lambda: list(model.annotate([SENTENCE])),
        lambda: list(model.annotate(iter(RAW))),
        lambda: model.annotate(corpus_file=raw),
        lambda: model.build_vocab(Documents(raw), update=True),
        lambda: model.relearn_senses("bank", Documents(raw)),
    ):
        with pytest.raises(ValueError, match="--tokenizer prose"):
            call()
    assert model.train(corpus_file=raw, total_examples=len(RAW), epochs=1)[0]
    model.tokenizer = "prose"
    assert [use.text for use in model.annotate([SENTENCE])] == ["Bank"]


@pytest.mark.parametrize(
    "line",
    [
        "annotate m raw.txt",
        "tag m raw.txt",
        "disambiguate m",
        "senses m bank --corpus raw.txt",
        "compare m bank --first raw.txt --second raw.txt",
        "explore m --corpus raw.txt -o page.html",
        "edit m relearn bank raw.txt -o edited",
    ],
)
def test_the_shell_names_the_remedy_and_takes_it(raw, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    trained().save("m")
    assert "--tokenizer prose" in mpsg(*line.split(), stdin=SENTENCE.encode()).error
    assert mpsg(*line.split(), "--tokenizer", "prose", stdin=SENTENCE.encode()).status == 0
    if "edited" in line:
        assert MultiPrototypeWord2Vec.load("edited").tokenizer == "whitespace"


def test_the_shell_takes_a_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path[:])
    (tmp_path / "my_slashes.py").write_text("def split(text): return text.split('/')")
    (tmp_path / "a.txt").write_text("a/b\n" * 9)
    option = "--tokenizer", "my_slashes:split"
    assert mpsg("train", "a.txt", "-o", "m", "--workers", 1, *option).status == 0
    assert "module:function" in mpsg("tag", "m", "a.txt").error
    assert json.loads(mpsg("tag", "m", "--json", *option, stdin=b"b/a").out) == ["b", "a"]
    assert "No module" in mpsg("tag", "m", "--tokenizer", "nowhere:split").err


@pytest.mark.parametrize(
    ("written", "word"),
    [
        ("o\ufb03ce", "office"),
        ("Congre\u017fs", "congress"),
        ("\uff22ank\uff12", "bank2"),
        ("\u2f08", "\u4eba"),
        ("\ufedb\ufe98\ufe90", "\u0643\u062a\u0628"),
        ("fu\u0364\ua75b", "f\u00fcr"),
        ("m\u00b2", "m\u00b2"),
        ("\u0e19\u0e49\u0e33", "\u0e19\u0e49\u0e33"),
        ("de\u00ac \r\n posit", "deposit"),
    ],
)
def test_other_forms_of_letters_are_those_letters(written, word):
    tokens, spans = Tokenizer("prose").locate(f"\ufb01 {written}\u2122")
    assert (tokens, spans()[1]) == (["fi", word], (2, 2 + len(written)))
    assert Tokenizer("prose", 2).split("\ufb01\u00ad\nn") == ["\ufb01", "n"]


def test_a_plain_hyphen_joins_only_an_attested_word(tmp_path):
    page = "the treaty-\nmaking de-\nposit of un\u00ad\nseen gold\n"
    (tmp_path / "a.txt").write_bytes(page.encode())
    (tmp_path / "b.txt").write_text("Deposit")
    model = small(Documents(tmp_path, unwrap=True), tokenizer="prose", min_count=1)
    assert set(model.wv.index_to_key) == {
        "the",
        "treaty",
        "making",
        "deposit",
        "of",
        "unseen",
        "gold",
    }
    [use] = model.annotate(Documents(tmp_path / "a.txt", unwrap=True), words="deposit")
    assert page[use.start : use.end] == use.text == "de-\nposit"


@pytest.mark.parametrize("tokenizer", ["whitespace", "prose"])
def test_spacy_docs_go_where_tokens_go(tokenizer):
    import spacy

    from mpsg_gensim.integrations.sklearn import SenseVectorizer

    nlp, model, twin = spacy.blank("xx"), trained(), trained()
    model.tokenizer = tokenizer
    doc, other = nlp("(river1)  bank, river2"), nlp("money1 bank")
    tokens = [token.text for token in doc if not token.is_space]
    if tokenizer == "prose":
        tokens = ["river1", "bank", "river2"]
    at = tokens.index("bank")
    np.testing.assert_equal(model.context_vector(doc, 4), model.context_vector(tokens, at))
    np.testing.assert_equal(model.disambiguate(list(other), 1), model.disambiguate(other, -1))
    assert model.predict_output_word(doc) == model.predict_output_word(tokens)
    rows = SenseVectorizer(model).fit_transform([doc, tokens])
    np.testing.assert_equal(rows[0], rows[1])
    assert model.teach_senses("bank", {"a": [(doc, 4)], "b": [other]}) == twin.teach_senses(
        "bank", {"a": [tokens], "b": [["money1", "bank"]]}
    )
    assert model.teach_senses("bank", {"a": doc, "b": [list(other)]}) == twin.teach_senses(
        "bank", {"a": [tokens], "b": [["money1", "bank"]]}
    )
