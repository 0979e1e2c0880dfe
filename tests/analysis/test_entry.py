"""Entries: their records, and the round trip from the page to a taught model."""

import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browsers import chromium
from browsers import page as page
from command_line import mpsg, write_corpus
from planted import planted_corpus
from selenium.webdriver import Keys
from small_models import AMBIGUOUS, small

from mpsg_gensim import MultiPrototypeWord2Vec, analysis
from mpsg_gensim.analysis._usages import best_examples

ODD = {"money1": '</script>"\\', "money2": "[sic]", "river1": "=1,é"}
SENSES = {"bank": {"money": 0.6, "river": 0.3, "bird": 0.1}, "crane": {"machine": 1}}
TEXT = [[ODD.get(t, t) for t in tokens] for tokens in planted_corpus(1000, senses=SENSES)]


@pytest.fixture(scope="module")
def untaught():
    return small(TEXT, **AMBIGUOUS)


@pytest.fixture
def model(untaught, tmp_path, monkeypatch):
    """Also saved, beside its text, in the working folder."""
    monkeypatch.chdir(tmp_path)
    write_corpus(Path("text.txt"), TEXT)
    untaught.save("the.model")
    return MultiPrototypeWord2Vec.load("the.model")


def entry(*arguments):
    return mpsg("entry", "the.model", "--corpus", "text.txt", *arguments)


def assert_same_senses(model, other, word="bank"):
    for ours, theirs in zip(model.wv.senses(word), other.wv.senses(word), strict=True):
        assert (ours.label, ours.prior) == (theirs.label, pytest.approx(theirs.prior))
        np.testing.assert_allclose(ours.vector, theirs.vector, atol=1e-5)
    np.testing.assert_allclose(model.wv.sense_contexts, other.wv.sense_contexts, atol=1e-6)


def test_examples_come_from_lines_that_are_far_apart_in_one_file():
    uses = [analysis.Use(f"A bank {'abc'[n]}.", 2, 6, "f", line=(7, 9, 900)[n]) for n in range(3)]
    chosen = best_examples(2, np.array([1, 0.9, 0.5]), np.arange(6).reshape(3, 2), uses)
    assert [use.line for use in chosen] == [7, 900]


def test_an_entry_has_the_counts_and_collocations_of_the_text(model):
    senses = analysis.entry(model, ["bank", "food3"], iter(TEXT), topn=4, examples=2)
    counts = Counter(use.sense for use in model.annotate(TEXT, words=["bank", "food3"]))
    assert {sense.sense: sense.count for sense in senses} == counts
    assert sum(sense.share for sense in senses) == pytest.approx(2)
    for sense in senses:
        found = analysis.collocations(model, sense.sense, TEXT, topn=4)
        assert sense.collocations == {each.collocate: each.count for each in found}
        lines = {(use.id, use.start) for use in model.annotate(TEXT, words=sense.sense)}
        assert len({(use.id, use.offset) for use in sense.examples} & lines) == 2
    assert analysis.entry(model, "bank#1", TEXT, topn=4, examples=2) == senses[1:2]


def test_a_sense_that_the_text_lacks_has_an_empty_entry(model):
    senses = analysis.entry(model, "bank", [["money3", "money4", "bank", "money5"]])
    assert sorted((sense.count, len(sense.examples)) for sense in senses) == [(0, 0), (1, 1)]
    senses.save("entry.html")


def test_the_shell_writes_each_format(model):
    senses = analysis.entry(model, "bank", corpus_file="text.txt")
    assert entry("bank").out == f"{senses}\n"
    for name in "entry.csv", "entry.jsonl":
        assert entry("bank", "-o", name).status == 0
    assert pd.read_csv("entry.csv")["count"].tolist() == [sense.count for sense in senses]
    first = json.loads(Path("entry.jsonl").read_text("utf-8").splitlines()[0])
    assert first["collocations"] == senses[0].collocations
    assert first["examples"][0]["line"] == senses[0].examples[0].line
    assert "Did you mean 'bank'" in entry("bnak").error
    assert "implies no format" in entry("bank", "-o", "entry.doc").error


@pytest.mark.parametrize("keep", [False, True])
def test_a_corrected_concordance_is_taught_as_it_is(model, keep):
    lines = list(analysis.concordance(model, ["bank", "crane"], TEXT, sample=80))
    analysis.concordance(model, ["bank", "crane"], TEXT, sample=80).save("lines.csv")
    table = pd.read_csv("lines.csv")
    table.loc[table.left.str.contains("bird"), "label"] = "roost"
    table.loc[:9, "label"] = ""
    table.to_csv("lines.csv", sep=";", index=False, encoding="utf-8-sig")
    lesson = {}
    for label, line in zip(table.label[10:], lines[10:], strict=True):
        if line.word == "bank":
            lesson.setdefault(label, []).append((TEXT[line.id], 5))
    arguments = ["teach", "bank", "lines.csv", "-o", "edited", *["--keep"] * keep]
    assert mpsg("edit", "the.model", *arguments).status == 0
    assert len(model.teach_senses("bank", lesson, keep=keep)) == 3
    assert_same_senses(MultiPrototypeWord2Vec.load("edited"), model)


def test_a_damaged_download_names_its_line(model):
    Path("bank.csv").write_text('label,context,weight,share\na,"[[], ""bank"", []]",heavy,0.1\n')
    with pytest.raises(ValueError, match=r"line 2: .*download the table again"):
        model.teach_senses("bank", "bank.csv")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def open_entries(page, *words, width=1200):
    assert entry(*words, "-o", "entries.html").status == 0
    download = {"behavior": "allow", "downloadPath": str(Path.cwd())}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", download)
    page.open(Path("entries.html").resolve(), width=width)
    page.browser.execute_script("localStorage.clear()")
    page.browser.refresh()
    return page.browser.find_elements("css selector", "#w0 .card")


def taught_by(page):
    """The model that comes of the download and the command."""
    page.find(".download").click()
    _, *command = shlex.split(page.find("code").text)
    page.wait_until(Path(command[4]).exists)
    assert (result := mpsg(*command)).status == 0, result.err
    return MultiPrototypeWord2Vec.load(command[-1])


@pytest.mark.parametrize("width", [1200, 360], ids=["keyboard", "phone"])
def test_the_page_teaches_what_python_does(page, model, width):
    cards = open_entries(page, "bank", "crane", width=width)
    usages, senses = analysis.usages(model, "bank", TEXT), model.wv.senses("bank")
    assert len(cards) == len(usages) > 4
    cards[0].find_element("tag name", "input").send_keys("-a new <b>", Keys.ENTER)
    if width == 1200:
        assert page.press("3", "0", "1") == cards[4]
    else:
        for card, button in zip(cards[1:], (2, 3, 0), strict=False):
            card.find_elements("tag name", "button")[button].click()
    assert page.measure("scrollWidth") <= width
    page.browser.refresh()

    lesson = {"-a_new_<b>": [*usages[:2]], senses[0].label: [usages[3]]}
    for usage in usages[4:]:
        lesson.setdefault(usage.label, []).append(usage)
    model.teach_senses("bank", lesson)
    assert_same_senses(taught_by(page), model)
    page.find(".card .choices :last-child").click()
    assert taught_by(page).wv.senses("bank") != model.wv.senses("bank"), "the first table again"


def test_the_page_keeps_a_taught_sense_that_has_no_card(page, model):
    model.teach_senses("bank", {"meal": ["food1 food2 bank food3 food4"]}, keep=True)
    model.save("the.model")
    open_entries(page, "bank")
    assert "--keep" in page.find("code").text
    assert taught_by(page).wv["bank#meal"].tolist() == model.wv["bank#meal"].tolist()


def test_a_word_with_one_sense_needs_two_and_sound_labels(page, model):
    open_entries(page, "food3")
    for label, choices in ("a#b", 1), ("12", 1), ("meal", 2):
        (field := page.find(".card input")).send_keys(Keys.CONTROL, "a")
        field.send_keys(label, Keys.ENTER)
        assert len(page.texts(".card:first-child button")) == choices
    assert not page.find(".download").is_enabled()


def test_every_count_opens_its_lines(page, model):
    open_entries(page, "bank")
    script = """return [...document.querySelectorAll("details")].map(
        d => [d.firstChild.textContent, [...d.querySelectorAll("q")].map(q => q.textContent)])"""
    opened = dict(page.browser.execute_script(script))
    for sense in analysis.entry(model, "bank", TEXT):
        assert len(opened[f"{sense.count} uses, {sense.share:.0%}"]) == min(sense.count, 50)
        for collocate, count in sense.collocations.items():
            assert [collocate in line for line in opened[f"{collocate} {count}"]] == [True] * count
    assert not page.find("details q").is_displayed()
    page.find("summary").click()
    assert page.find("details q").is_displayed()
    assert str(Path.cwd()) not in Path("entries.html").read_text("utf-8")
