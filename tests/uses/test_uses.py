"""The scan, the sampler and the class of results."""

import csv
import pickle
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from command_line import write_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

from mpsg_gensim import Documents
from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.sentences import encode_sentences
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._uses import blocks
from mpsg_gensim._uses.sample import UseSampler
from mpsg_gensim._uses.shelf import Shelf
from mpsg_gensim.analysis import Results, align_senses, describe_senses
from mpsg_gensim.model import scan_of

LETTERS = "aAs'\u0130\u03a3\ufb01\u0301\u00ad\ud800\U0001f600\0-. \t\n\r\x1c\u00a0\u3000\u3001"


@pytest.mark.parametrize("rule", ["whitespace", "prose", "cased"])
@settings(derandomize=True, max_examples=150, deadline=None)
@given(texts=st.lists(st.text(st.sampled_from(LETTERS), max_size=30), max_size=12))
def test_blocks_hold_the_tokenizers_tokens_and_spans(rule, texts):
    tokenizer = Tokenizer(rule)
    tokens = list(map(tokenizer.split, texts))
    known = {token: index for index, token in enumerate(sorted(set().union(*tokens))[::2])}
    passages = [Passage(tokenizer, text) for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_PART", blocks.re.compile(r"(?s).{1,4}\S*"))
        ids = [at for block in blocks.read_blocks(passages, known) for at in block.ids]
        assert ids == encode_sentences(tokens, known).tolist()
        for passage in passages:
            assert passage.given is tokenizer  # None was split in Python.
            spans = blocks.spans_of(passage).tolist()
            assert list(map(tuple, spans)) == tokenizer.locate(passage.text)[1]()


def test_a_long_record_is_read_as_its_tokens_are(model, planted, monkeypatch):
    tokens = [token for words in planted for word in words for token in (word, "unheard")]
    uses = [(tokens, at) for at, token in enumerate(tokens) if token == "bank"]
    expected = [posterior.max() for posterior in model.disambiguate_batch(uses)]
    monkeypatch.setattr("mpsg_gensim._senses.context.reader._USES_PER_JOB", 7)
    found = list(model.annotate([text := " ".join(tokens)], words="bank"))
    assert [use.probability for use in found] == pytest.approx(expected, abs=1e-6)
    assert {text[use.start : use.end] for use in found} == {"bank"}


def sample(model, text, size, rank=lambda found: None):
    scan = scan_of(model, "bank", text)
    with Shelf() as shelf:
        sampler = UseSampler(shelf, size, 2)
        for found in scan:
            sampler.offer(found, np.zeros_like(found.senses), rank(found))
        drawn = sampler.of(0)
        uses = shelf.order(drawn.tickets)
    return drawn, uses


def test_a_sample_is_uniform_and_does_not_depend_on_the_blocks(model, monkeypatch):
    text = ["river1 bank x"] * 5000
    drawn, uses = sample(model, text, 400)
    assert np.histogram([use.id for use in uses], 4)[0] == pytest.approx([100] * 4, abs=30)
    assert drawn.around[0].tolist() == [-1, *map(model.wv.get_index, ["river1", "bank"]), -2, -1]
    monkeypatch.setattr(blocks, "_CHARACTERS_PER_BLOCK", 500)
    assert sample(model, text, 400)[1] == uses


def test_with_ranks_the_lowest_are_kept(model, planted):
    drawn, uses = sample(model, planted, 5, lambda found: found.probabilities)
    expected = sorted(model.annotate(planted, words="bank"), key=lambda use: use.probability)[:5]
    assert [(use.id, use.offset) for use in uses] == [(use.id, use.start) for use in expected]
    assert drawn.probabilities.tolist() == [use.probability for use in expected]


class Row(NamedTuple):
    word: str
    share: float | None


def test_results_print_show_and_save(tmp_path):
    rows = Results([Row("<b>\x1b", 0.5), Row("=a", None)], Row)
    assert str(rows).splitlines() == ["word     share", "<b>\\x1b  0.500", "=a"]
    assert "&lt;b&gt;" in rows._repr_html_()
    assert list(pd.DataFrame(rows).columns) == ["word", "share"]
    assert str(pickle.loads(pickle.dumps(rows))) == str(rows)
    rows[1:].save(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text().splitlines() == ["word,share", "'=a,"]
    rows.save(tmp_path / "rows.html")
    assert rows._repr_html_() in (tmp_path / "rows.html").read_text()


def test_descriptions_and_matches_save(model, planted, tmp_path):
    describe_senses(model, ["bank", "crane"], planted).save(tmp_path / "senses.jsonl")
    senses = pd.read_json(tmp_path / "senses.jsonl", lines=True)
    assert list(senses.key) == ["bank#0", "bank#1", "crane#0", "crane#1"]
    example = senses.examples[0][0]
    assert example["text"] == " ".join(planted[example["id"]])
    align_senses(model, model, planted, words="bank").save(tmp_path / "matches.csv")
    rows = csv.DictReader((tmp_path / "matches.csv").read_text().splitlines())
    assert [(row["new"], row["old"]) for row in rows] == [("bank#0",) * 2, ("bank#1",) * 2]


def test_a_sampler_takes_new_groups_and_quotes_with_fields(model, planted):
    rows = [{"text": " ".join(tokens), "row": row} for row, tokens in enumerate(planted)]
    scan = scan_of(model, "bank", Documents(rows, fields="row"))
    with Shelf() as shelf:
        sampler = UseSampler(shelf, size=3)
        for found in scan:
            at = found.block.numbers(found.positions)
            sampler.offer(found, np.array([found.block.passages[n].id // 1000 for n in at]))
        samples = [shelf.order(sampler.of(group).tickets) for group in range(4)]
    for group, uses in enumerate(samples):
        assert [use.fields["row"] // 1000 for use in uses] == [group] * 3


def test_no_page_names_the_folder_of_its_files(model, planted, tmp_path):
    corpus = write_corpus(tmp_path / "a&b.txt", planted)
    describe_senses(model, "bank", corpus_file=corpus).save(tmp_path / "senses.html")
    page = (tmp_path / "senses.html").read_text("utf-8")
    assert page.count("<cite>a&amp;b.txt, line ") == 6
    assert tmp_path.name not in page
