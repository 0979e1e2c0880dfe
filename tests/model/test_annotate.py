"""`annotate` and `mpsg annotate`."""

import copy
import csv
import io
import itertools
import json

import pandas as pd
import pytest
from command_line import mpsg
from planted import sense_of
from small_models import TEXT, trained_for_prose

from mpsg_gensim import Documents

COLUMNS = ["id", "start", "end", "text", "word", "sense", "label", "probability"]
POSTS = [
    {"post": "=1+1", "body": "\U0001f600 River1, river2:\r\nthe BANK's river3 river4"},
    {"post": "b", "body": ""},
    {"post": "c", "body": "money1 money2 (Ba\u00adnk) money3 money4 money5 money6"},
]


@pytest.fixture(scope="module")
def model():
    return trained_for_prose()


@pytest.fixture
def posts(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m")
    pd.DataFrame(POSTS).to_csv("posts.csv", index=False)
    return Documents("posts.csv", text="body", id="post")


def test_a_record_says_where_a_use_stands_and_what_it_means(model, posts):
    river, money = model.annotate(posts)
    assert river[:5] == ("=1+1", 23, 27, "BANK", "bank")
    assert money[:5] == ("c", 15, 20, "Ba\u00adnk", "bank")
    for use, topic, post in (river, "river", POSTS[0]), (money, "money", POSTS[2]):
        sense, tokens = sense_of(model, "bank", topic), model.tokenize(post["body"])
        assert (use.sense, use.label) == (sense.key, sense.label)
        assert use.probability == model.disambiguate(tokens, tokens.index("bank")).max()


def test_it_agrees_with_tag_on_token_lists(model):
    sentences = TEXT * 3
    uses = list(model.annotate(sentences))
    tags = [(row, key) for row, keys in enumerate(model.tag(sentences)) for key in keys]
    assert [(use.id, use.sense) for use in uses] == [tag for tag in tags if "#" in tag[1]]
    assert all(" ".join(sentences[use.id])[use.start : use.end] == use.word for use in uses)


@pytest.mark.parametrize("unwrap", [False, True])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n\n", "\n\ufeff", " "])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_offsets_in_a_file_count_every_character(model, tmp_path, ending, encoding, unwrap):
    text = ending.join(f"caf\u00e9 {' '.join(tokens).title()}." for tokens in TEXT)
    (path := tmp_path / "book.txt").write_bytes(text.encode(encoding))
    uses = list(model.annotate(Documents(tmp_path, unwrap=unwrap), words="bank"))
    assert len(uses) == text.count("Bank") == len({use.start for use in uses})
    assert {(use.id, text[use.start : use.end]) for use in uses} == {(str(path), "Bank")}


def test_named_words_and_senses(model, posts):
    river = sense_of(model, "bank", "river")
    for key in river, river.key, [river.labelled_key]:
        assert [use.id for use in model.annotate(posts, words=key)] == ["=1+1"]
    [plain] = model.annotate(posts, words=["money1"])
    assert (plain.sense, plain.probability) == ("money1#0", 1)
    assert not list(model.annotate(posts, words=[]))
    with pytest.raises(KeyError, match="bnak"):
        model.annotate(posts, words="bnak")


def test_it_reads_only_a_little_ahead(model):
    rows = itertools.count()
    uses = model.annotate({"text": "river1 bank river2", "row": row} for row in rows)
    assert [use.id for use in itertools.islice(uses, 3)] == [0, 1, 2]
    assert next(rows) < 20


def test_later_changes_to_the_model_leave_the_records_alike(model):
    model = copy.deepcopy(model)
    expected, uses = list(model.annotate(TEXT)), model.annotate(TEXT)
    first = next(uses)
    model.build_vocab([["other"] * 5])
    assert [first, *uses] == expected


def test_to_a_frame_and_to_files(model, posts):
    frame = pd.DataFrame(model.annotate(posts))
    assert list(frame.columns) == COLUMNS
    model.annotate(posts).save("uses.jsonl")
    pd.testing.assert_frame_equal(pd.read_json("uses.jsonl", lines=True), frame)
    model.annotate(posts).save("uses.csv")
    pd.testing.assert_frame_equal(pd.read_csv("uses.csv"), frame.replace("=1+1", "'=1+1"))
    with pytest.raises(ValueError, match="also an input"):
        model.annotate(posts).save("posts.csv")


def test_the_command(model, posts, tmp_path):
    command = "annotate", "m", "posts.csv", "--text-field", "body", "--id-field", "post"
    expected = [use._asdict() for use in model.annotate(posts)]
    assert list(map(json.loads, mpsg(*command, "--json").out.splitlines())) == expected
    assert mpsg(*command, "-o", "uses.csv", terminal=True).status == 0
    assert (printed := mpsg(*command).out) == (tmp_path / "uses.csv").read_bytes().decode()
    assert [row["id"] for row in csv.DictReader(io.StringIO(printed))] == ["'=1+1", "c"]
    assert mpsg("annotate", "m", "-w", "Money1", "--json", stdin=b"a\nMoney1").json["start"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--text-field bdy -o uses.csv", "the fields are 'post', 'body'"),
        ("--text-field body -o posts.csv", "also an input"),
        ("--text-field body -o uses.xlsx", "end it in .csv"),
        ("--text-field body -o uses.csv --json", "end it in .jsonl"),
        ("--text-field body -w bnak", "bank"),
    ],
)
def test_the_command_names_a_mistake_and_writes_nothing(posts, tmp_path, options, message):
    assert message in mpsg("annotate", "m", "posts.csv", *options.split()).error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "posts.csv"]


def test_evaluate_scores_a_field_as_held_out_text(posts, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(" ".join(text.split()) for text in posts), "utf-8")
    table = mpsg("evaluate", "m", "posts.csv", "--text-field", "body", "--json").json
    assert table["scores"] == mpsg("evaluate", "m", "a.txt", "--json").json["scores"]


def test_other_commands_read_documents(posts, tmp_path):
    tagged = mpsg("tag", "m", "posts.csv", "--text-field", "body").out.splitlines()
    assert [len(line.split()) for line in tagged] == [6, 0, 7]
    assert mpsg("tag", "m", "--unwrap", stdin=b"a\nb\n\nc").out == "a b\nc\n"
    described = mpsg(
        "senses", "m", "bank", "--corpus", "posts.csv", "--text-field", "body", "--json"
    )
    assert [sense["count"] for sense in described.json[0]["senses"]] == [1, 1]


def test_annotations_that_were_read_even_in_part_are_not_saved(model, planted, tmp_path):
    next(uses := model.annotate(planted))
    with pytest.raises(ValueError, match="only once"):
        uses.save(tmp_path / "uses.csv")
    assert not list(tmp_path.iterdir())


def test_annotations_whose_printing_was_interrupted_are_not_saved(model, planted, tmp_path):
    def interrupted():
        yield from planted[:10]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        str(uses := model.annotate(interrupted()))
    for read in (lambda uses: uses.save(tmp_path / "uses.csv"), list):
        with pytest.raises(ValueError, match="cut these records short"):
            read(uses)
    assert not list(tmp_path.iterdir())


def test_fields_are_further_columns_and_overwrite_none(model, posts, tmp_path):
    documents = Documents("posts.csv", text="body", fields="post", name_pattern="(?P<label>p.s)")
    frame = pd.DataFrame(model.annotate(documents))
    assert list(frame) == [*COLUMNS, "post", "field_label"]
    assert frame[["post", "field_label"]].values.tolist() == [["=1+1", "pos"], ["c", "pos"]]
    assert list(frame.label) == [use.label for use in model.annotate(posts)]

    (tmp_path / "about.csv").write_text("file,site\nposts.csv,forum\n")
    command = "annotate", "m", "--fields", "post", "posts.csv", "--text-field", "body"
    command += "--metadata", "about.csv"
    assert mpsg(*command, "-o", "uses.csv").status == 0
    assert mpsg(*command).out.encode() == (tmp_path / "uses.csv").read_bytes()
    assert pd.read_csv("uses.csv").values[1, -2:].tolist() == ["c", "forum"]
    assert "also an input" in mpsg(*command, "-o", "about.csv").error
    with pytest.raises(ValueError, match="also an input"):
        model.annotate(Documents("posts.csv", text="body", metadata="about.csv")).save("about.csv")
