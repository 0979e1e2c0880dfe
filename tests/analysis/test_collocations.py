"""`collocations`, against counts that are made by brute force."""

import random
from math import log2

import pytest
from planted import sense_of, topic_words
from small_models import TEXT, trained

from mpsg_gensim._uses.shelf import Shelf
from mpsg_gensim.analysis import _collocations, collocations
from mpsg_gensim.model import scan_of


@pytest.fixture(scope="module")
def model():
    return trained()


@pytest.fixture(scope="module")
def text():
    """A river's bank is often in one phrase, which the text also has around another word."""
    choices, river = random.Random(0).choices, topic_words("river")
    text = [[*choices(river, k=8), "river1", "bank", "river2"] for _ in range(60)]
    return text + [["river1", "unheard", "river2"], ["river1"], [], ["river2"]] * 7 + TEXT


def test_counts_and_scores_are_exact(model, text, monkeypatch):
    monkeypatch.setattr(_collocations, "_TOKENS_AT_ONCE", 500)
    tags, records = list(model.tag(text)), collocations(model, ["bank", "crane#1"], text, topn=30)
    assert {record.sense for record in records} == {"bank#0", "bank#1", "crane#1"}
    everywhere = [(row, at) for row, tokens in enumerate(text) for at in range(len(tokens))]
    for record in records:
        slots = [(at, w) for at, w in enumerate(record.collocate.split(), record.position) if at]

        def has_it(row, at, slots=slots):
            return all(at + by >= 0 and text[row][at + by :][:1] == [w] for by, w in slots)

        uses = [(row, at) for row, at in everywhere if tags[row][at] == record.sense]
        in_text = sum(tokens.count(record.collocate) for tokens in text)
        in_text = in_text or sum(has_it(*place) for place in everywhere)
        assert record.count == sum(has_it(*use) for use in uses)
        assert record.score == pytest.approx(14 + log2(2 * record.count / (len(uses) + in_text)))


def test_a_usual_phrase_leads_and_stands_for_its_words(model, text):
    first, *others = collocations(model, sense_of(model, "bank", "river"), text, topn=5)
    assert (first.collocate, first.position) == ("river1 bank river2", -1)
    assert len(others) == 4
    assert not {("river1", -1), ("river2", 1)} & {record[2:4] for record in others}


def test_each_count_opens_its_uses(model, text):
    scan = scan_of(model, "bank", text)
    with Shelf() as shelf:
        best = _collocations.best_collocations(scan, 3, lambda f: shelf.add(f.block, f.positions))
        opened = [(record, shelf.order(uses)) for record, uses in best]
    assert len(opened) == 6
    for record, quoted in opened:
        assert sum(record.collocate in use.text for use in quoted) == record.count


def test_too_few_uses_give_none_and_no_use_is_an_error(model):
    assert collocations(model, "bank", [["bank", "river1"]]) == []
    with pytest.raises(ValueError, match="no use of 'crane'"):
        collocations(model, "crane", [["bank", "river1"]])
    with pytest.raises(ValueError, match="for a phrase"):
        collocations(model, "bank crane", TEXT)
