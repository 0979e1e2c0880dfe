"""Fields: from a table's columns, a file's name and a table of metadata, into records."""

import pickle

import pandas as pd
import pytest

from mpsg_gensim import Documents
from mpsg_gensim._corpus.documents import open_corpus, with_field
from mpsg_gensim._results.results import with_fields
from mpsg_gensim.model import Annotation

YEAR = r"(?P<year>\d{4})"
ROWS = [{"text": "a b", "Party": "Whig", "n": "1"}, {"text": "c", "Party": "Tory", "n": "2"}]


def fields_of(documents):
    return [passage.fields for passage in open_corpus(documents, None, passes=1).passages()]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "2024"
    folder.mkdir()
    for name in ("adams-1797.txt", "polk-1845.txt"):
        (folder / name).write_text("some words\n")
    return folder


@pytest.mark.parametrize("form", ["rows", "frame", "csv", "jsonl", "parquet"])
def test_columns_go_with_their_rows(form, tmp_path):
    frame, path = pd.DataFrame(ROWS), tmp_path / f"posts.{form}"
    if form == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif form in ("csv", "parquet"):
        getattr(frame, f"to_{form}")(path, index=False)
    source = {"rows": ROWS, "frame": frame}.get(form, path)
    assert fields_of(Documents(source)) == [{}, {}]
    assert fields_of(Documents(source, id="n", fields="party")) == [
        {"party": "Whig"},
        {"party": "Tory"},
    ]
    assert fields_of(with_field(source, "n")) == [{"n": "1"}, {"n": "2"}]
    with pytest.raises(ValueError, match=r"no field 'date'; the fields are 'text', 'Party', 'n'"):
        fields_of(Documents(source, fields=["date"]))


def test_a_pattern_sees_folders_only_if_it_has_a_slash(folder):
    assert fields_of(Documents(folder, name_pattern=YEAR)) == [{"year": "1797"}, {"year": "1845"}]
    assert fields_of(Documents(folder, name_pattern=YEAR + r"/\w+-1")) == [{"year": "2024"}] * 2


@pytest.mark.parametrize(
    "table",
    [
        "file,party\nadams-1797.txt,F\npolk-1845.txt,D\nother.txt,W\n",
        "Presidents\n\nparty;File\r\nD ;POLK-1845\r\n;\r\nF;2024\\adams-1797.txt\r\n",
        ",file,party\n0,./adams-1797.txt,F\n1,polk-1845.txt,D\n2,polk-1845.txt,D\n",
    ],
)
def test_metadata_is_joined_on_the_name_and_is_no_text(table, folder):
    (folder / "about.csv").write_text(table)
    documents = Documents(folder, name_pattern=YEAR, metadata=folder / "about.csv")
    assert fields_of(documents) == [{"year": "1797", "party": "F"}, {"year": "1845", "party": "D"}]


def test_one_more_field_is_spelt_as_asked_and_leaves_the_documents_alone(folder):
    frame = pd.DataFrame({"file": ["adams-1797", "polk-1845"], "Terms": [1, 2]})
    documents = Documents(folder, metadata=frame)
    assert fields_of(with_field(documents, "terms")) == [{"terms": 1}, {"terms": 2}]
    assert fields_of(documents) == [{"Terms": 1}, {"Terms": 2}]
    with pytest.raises(ValueError, match=r"1797.txt has no field 'party'; its fields are 'Terms'"):
        fields_of(with_field(documents, "party"))


@pytest.mark.parametrize(
    ("pattern", "table", "message"),
    [
        (r"(?P<year>17\d\d)", None, "not found in the name of .*polk-1845.txt"),
        (r"\d{4}", None, "names no field"),
        (r"(?P<year>\d", None, "is no regular expression"),
        (None, "file,party\nadams-1797.txt,F\n", "no row for .*polk-1845.txt"),
        (None, "", "no row for .*adams-1797.txt"),
        (None, "name,party\nadams-1797.txt,F\n", "no field 'file'; the fields are 'name', 'party'"),
        (None, "file,party\nadams-1797.txt,F\nadams-1797.txt,D\n", "line 3.*earlier row"),
        (YEAR, "file,year\nadams-1797.txt,1798\n", "'1797' by its name, but '1798' in the"),
    ],
)
def test_what_is_missed_is_named_before_any_text_is_read(pattern, table, message, folder, tmp_path):
    (metadata := tmp_path / "about.csv").write_text(table or "")
    options = {"name_pattern": pattern, "metadata": None if table is None else metadata}
    with pytest.raises(ValueError, match=message):
        open_corpus(Documents(folder, **options), None, passes=1)


def test_rows_have_no_names_and_metadata_must_exist(folder):
    with pytest.raises(TypeError, match="names of files"):
        Documents(ROWS, name_pattern=YEAR)
    with pytest.raises(FileNotFoundError, match=r"no file nowhere\.csv"):
        Documents(folder, metadata="nowhere.csv")


def test_a_field_never_overwrites_a_column():
    kind = with_fields(Annotation, ("Label", "field_label", "first name", "count"))
    record = kind._make([*range(8), *"abcd"])
    assert isinstance(record, Annotation)
    assert (record.label, record.field_Label, record.count) == (6, "a", "d")
    assert list(pd.DataFrame([record]))[8:] == [
        *("field_Label", "field_field_label", "first name", "count")
    ]
    assert pickle.loads(pickle.dumps(record))._asdict() == record._asdict()
    assert record._replace(label="x")[6:] == ("x", 7, *"abcd")
