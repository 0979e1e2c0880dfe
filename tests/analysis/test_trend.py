import json
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from command_line import mpsg
from planted import sense_of, topic_words

from mpsg_gensim import Documents
from mpsg_gensim.analysis import _trend, trend
from mpsg_gensim.analysis._trend import Tally, share_intervals


def use(topic, mark="music1"):
    """Eleven tokens and a mark, with a clear sense of "bank"."""
    return " ".join([*topic_words(topic, 5), "bank", *topic_words(topic)[5:10], mark])


def dated(*values, topic="river"):
    return [{"text": use(topic), "date": value} for value in values]


@pytest.fixture(scope="module")
def river(model):
    return sense_of(model, "bank", "river").key


@pytest.fixture(scope="module")
def century():
    """The 1910s have no text, and the 1920s no "bank"."""
    rows = dated(1901, 1905, 1909, topic="money") + dated(1903, 1935, 1931)
    return [*rows, {"text": "music1 music2 unknown", "date": 1925}, *dated(None)]


def test_counts_shares_rates_and_gaps(model, river, century):
    rows = trend(model, river, century, by="date", step=10)
    assert [(r.group, r.count, r.share, r.per_million, r.documents) for r in rows] == [
        (1900, 1, 0.25, 1e6 / 48, 4),
        (1910, 0, None, None, 0),
        (1920, 0, None, 0, 0),
        (1930, 2, 1, 2e6 / 24, 2),
        (None, 1, 1, 1e6 / 12, 1),
    ]
    assert 0 < rows[0].low < 0.25 < rows[0].high < 1
    assert {(row.low, row.high) for row in rows[1:]} == {(None, None)}
    lines = str(rows).splitlines()
    for line, remark in zip(lines[2:], ["no text", "no use", "2 documents", "1 doc"], strict=False):
        assert remark in line
    assert pickle.loads(pickle.dumps(rows)) == rows


def test_counts_are_those_of_annotate_over_many_blocks(model, planted):
    table = pd.DataFrame({"text": map(" ".join, planted), "year": 1900 + np.arange(4000) % 7})
    words = ["bank", "crane", "music3"]
    rows = trend(model, words, table, by="year")
    uses = model.annotate(Documents(table, fields="year"), words=words)
    assert Counter({(r.sense, r.group): r.count for r in rows}) == Counter(
        (use.sense, use.year) for use in uses
    )
    assert sum(row.tokens for row in rows[:7]) == sum(map(len, planted))
    assert {(row.low, row.high) for row in rows if row.word == "music3"} == {(1, 1)}
    assert {len(row.examples) for row in rows} == {2}
    assert all(use.fields["year"] == row.group for row in rows for use in row.examples)


@pytest.mark.parametrize(
    ("values", "step", "groups"),
    [
        (["3 May 1851", "1849", 1851.0], None, {1849: 1, 1850: 0, 1851: 2}),
        (
            ["2019-12-31T23:00-05:00", "Feb 2020"],
            "month",
            {"2019-12": 1, "2020-01": 0, "2020-02": 1},
        ),
        (["1/3/2020", "28/2/2020"], "day", {"2020-02-28": 1, "2020-02-29": 0, "2020-03-01": 1}),
        (["3/1/2020", "2020-03-09", "3/28/2020"], "month", {"2020-03": 3}),
        (["Whig", " Whig ", "", "democrat"], None, {"democrat": 1, "Whig": 2, None: 1}),
        ([10, 9, 10], None, {"9": 1, "10": 2}),
        ([57, 112], 50, {50: 1, 100: 1}),
        ([1001, 9001], "category", {"1001": 1, "9001": 1}),
    ],
)
def test_groups(model, river, values, step, groups):
    rows = trend(model, river, dated(*values), by="date", step=step)
    assert [(row.group, row.count) for row in rows] == list(groups.items())


@pytest.mark.parametrize(
    ("values", "step", "message"),
    [
        (["3/4/2020", "2020-05-20"], None, "may be 2020-03-04 or 2020-04-03"),
        (["1850", "4/13/62"], None, "id 1: in the field 'date', .* no century"),
        (["1850", "n.d."], None, "only one of '1850' and 'n.d.'"),
        (["n.d.", "1850"], None, "only one of 'n.d.' and '1850'"),
        (["Whig"], 10, "'Whig' is no year or date"),
        (["1850"], "month", "'1850' names no month"),
        (["1500-01-01", "2000-01-01"], "day", "over 100,000 groups"),
        (["1850"], "decade", "a number of years"),
        (["1850"], 0, "step"),
    ],
)
def test_bad_values(model, values, step, message):
    with pytest.raises(ValueError, match=message):
        trend(model, "bank", dated(*values), by="date", step=step)


def test_a_missing_field_or_word(model):
    with pytest.raises(ValueError, match=r"no field 'year'.*'date'"):
        trend(model, "bank", dated(1850), by="year")
    with pytest.raises(ValueError, match="no use of 'crane'"):
        trend(model, "crane", dated(1850), by="date")
    with pytest.raises(KeyError, match="Did you mean 'bank'"):
        trend(model, "bnak", dated(1850), by="date")


@pytest.mark.parametrize(
    ("last", "first"), [("25/12/1850", "9/2/1850"), ("12/25/1850", "2/9/1850")]
)
def test_the_earliest_use_goes_by_the_date_as_the_field_writes_it(model, river, last, first):
    rows = trend(model, river, dated("5/5/1850", "9/2/1850", "2/9/1850", last), by="date")
    assert rows.earliest[river].fields["date"] == first
    assert rows[0].examples[0] == rows.earliest[river] != rows[0].examples[1]


def test_an_unclear_use_is_cited_but_not_as_the_earliest(model, river, monkeypatch):
    texts = [{"text": "river1 bank", "date": 1849}, {"text": "river1 bank", "date": 1850}]
    texts += dated(1855)
    faint, _, clear = (use.probability for use in model.annotate(Documents(texts), words=river))
    monkeypatch.setattr(_trend, "_CLEAR", (faint + clear) / 2)
    rows = trend(model, river, texts, by="date", step=10)
    assert [[use.fields["date"] for use in row.examples] for row in rows] == [[1849], [1855, 1850]]
    assert [row.clear for row in rows] == [0, 1]
    assert rows.earliest[river].fields["date"] == 1855


def test_rows_with_one_id_are_one_document(model, river):
    texts = [row | {"thread": at % 2} for at, row in enumerate(dated(*[1850] * 10))]
    [row] = trend(model, river, Documents(texts, id="thread"), by="date")
    assert (row.count, row.documents, row.low) == (10, 2, None)


def test_a_tally_stays_small_and_exact():
    tally = Tally(senses=2)
    for document in range(5000):
        for sense in 0, 1, 1:
            tally[document][sense] += 1
    assert (tally.documents, np.sum([*tally.values()], axis=0).tolist()) == (5000, [5000, 10000])
    assert len(pickle.dumps(tally)) < 5000


@pytest.mark.parametrize("documents", [4, 12, 100])
@pytest.mark.parametrize("concentration", [1, 100])
def test_intervals_hold_the_true_share_of_uneven_documents(documents, concentration):
    random, share = np.random.default_rng(0), 0.2
    sizes = np.ceil(random.lognormal(1, 1, (600, documents))).astype(int)
    own = random.beta(share * concentration, (1 - share) * concentration, sizes.shape)
    counts = random.binomial(sizes, own)
    low, high = np.transpose(share_intervals(list(np.dstack([counts, sizes - counts])), 0))
    assert np.mean((low <= share) & (share <= high)) > 0.92
    assert np.median(high - low) < 2 / np.sqrt(documents)


def test_a_unanimous_group_is_as_sure_as_the_others_allow():
    unanimous, mixed = np.array([[0, 20]] * 6), np.array([[10, 10], [9, 11], [11, 9]] * 2)
    (_, narrow), _ = share_intervals([unanimous, mixed], 0)
    (_, wide), _ = share_intervals([unanimous, np.array([[20, 0], [0, 20]] * 3)], 0)
    assert (narrow, wide) == pytest.approx((3.84 / (120 + 3.84), 3.84 / (6 + 3.84)), abs=1e-3)


@pytest.fixture
def run(model, century, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m")
    table = pd.DataFrame(century).assign(party="<i>=x")
    table.assign(text=table.text + " <b>").to_csv("posts.csv", index=False)
    return lambda *more: mpsg("trend", "m", "bank", "--corpus", "posts.csv", *more)


def test_the_command_shows_and_saves_the_same_rows(run, river, tmp_path):
    decades = "--by", "date", "--step", "10"
    rows = run(*decades, "--json").json
    assert [row["count"] for row in rows if row["sense"] == river] == [1, 0, 0, 2, 1]
    assert f"Earliest clear use of {river} (posts.csv, line 5" in run(*decades).out
    assert run(*decades, "--examples", "1").out.count("[bank]") == 2 + 4
    for name in "t.jsonl", "t.csv":
        assert run(*decades, "-o", name).status == 0
    assert list(map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())) == rows
    assert pd.read_csv("t.csv").share.isna().tolist() == [row["share"] is None for row in rows]


def test_text_stays_text_on_the_page(run, tmp_path):
    assert run("--by", "party", "-o", "t.html").status == 0
    page = (tmp_path / "t.html").read_text("utf-8")
    assert "&lt;i&gt;=x" in page
    assert "&lt;b&gt;" in page
    assert "<i>" not in page
    assert "<b>" not in page


@pytest.mark.parametrize(("kind", "mark"), [("pdf", b"%PDF"), ("SVG", b"<svg"), ("png", b"PNG")])
def test_the_command_draws(run, tmp_path, kind, mark):
    assert run("--by", "date", "--rates", "-o", f"t.{kind}").status == 0
    picture = (tmp_path / f"t.{kind}").read_bytes()
    assert mark in picture[:500]
    assert b"/Type3" not in picture


def test_the_command_refuses_a_bad_output(run):
    assert ".html, .pdf, .svg, .png" in run("--by", "date", "-o", "t.docx").error
    assert "also an input" in run("--by", "date", "-o", "posts.csv").error
