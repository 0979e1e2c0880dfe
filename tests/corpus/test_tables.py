"""Tables as programs write them and as people type them."""

import csv
import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import mpsg
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import small, trained

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim._corpus.documents import open_corpus

FRAME = pd.DataFrame({"id": ["a", "b"], "text": ["one, two", 'say "three"']})
ROWS = list(FRAME.itertuples(index=False, name=None))


def read(source, **fields):
    corpus = open_corpus(Documents(source, **fields), None, passes=1)
    return [(passage.id, passage.text) for passage in corpus.passages()]


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return folder / name


SAME_TABLE = {
    "capitals.csv": 'ID,TEXT\na,"one, two"\nb,"say ""three"""\n',
    "title.csv": 'Posts of May,\nSecond try\n,\nid,text\na,"one, two"\nb,say "three"\n',
    "comments.tsv": '# a\tb\tc\nid\ttext\na\tone, two\nb\tsay "three"',
    "spaces.csv": 'id, text\na, "one, two" \nb, say "three"\n',
    "short.csv": 'id;text;note\na;one, two\nb;say "three";x\n',
    "fenced.csv": f"```csv\n{FRAME.to_csv()}```\n",
    "wide title.csv": "Posts, May 2024\nBy:,me\n" + FRAME.to_csv(index=False),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "hint.csv": 'sep=:\nid:text\na:one, two\nb:say "three"\n',
    "spark.csv": 'id,text\na,"one, two"\nb,"say \\"three\\""\n',
    "tall header.csv": '"a\nb",id,text\n1,a,"one, two"\n2,b,say "three"\n',
    "excel.txt": FRAME.to_csv(index=False, sep="\t"),
    "no ending": FRAME.to_csv(),
    "wiki_00": FRAME.to_json(orient="records", lines=True),
    "array.json": FRAME.to_json(orient="records", indent=2),
    "typed.json": '{"posts": [\n{"id": "a", "text": "one, two"},\n'
    '{"id": "b", "text": "say \\"three\\""}\n]}\n',
    "compact.json": FRAME.to_json(orient="table").replace("},{", "},\n{"),
    "objects.json": "\n".join(json.dumps(row, indent=1) for row in FRAME.to_dict("records")),
    **{f"{o}.json": FRAME.to_json(orient=o) for o in ("columns", "index", "split", "table")},
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_one_table_in_many_forms(tmp_path, name):
    assert read(saved(tmp_path, name, SAME_TABLE[name]), id="id") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", 'text\na, b\n\n"c\nd"\n\n', ["a, b", "", "c\nd"]),
        ("a.csv", 'n,text\n1\n,\n2,"Yes" he said\n', ["", "", '"Yes" he said']),
        ("a.tsv", 'n\ttext\n1\t"a\n2\tb\n3\n4\tc"\n', ['"a', "b", "", 'c"']),
        ("a.csv", "text\n\"['a', \"\"b's\"\"]\"\n['c' 'd']\n[sic]\n", ["a b's", "c d", "[sic]"]),
        ("a.csv", "My posts\ntext\na\nText, please\n", ["a", "Text, please"]),
        ("a.csv", "Text\nn,text\n1,a\n", ["a"]),
        ("a.csv", "Posts\nWhy not?,text,kind\nno,a,text\n", ["a"]),
        ("a.jsonl", '{"n": 1}\n{"Text": ["a", "b"]}\n', ["", "a b"]),
        ("wiki_00", '<doc id="1" title="A">\na\nb\n</doc>\n<doc id="2">\n</doc>\n', ["a\nb\n", ""]),
        ("a.txt", "Text, image, sound\nare all, of them,\nmedia\n", None),
        ("a.txt", "the\triver\na\tbank\nof\tmud\nand\tsand\n", None),
        ("a.txt", "{a} is a set\n", None),
        ("a.txt", "an old Mac\rends lines so\r", None),
    ],
)
def test_rows_keep_their_places_and_prose_is_no_table(tmp_path, name, content, texts):
    assert list(Documents(saved(tmp_path, name, content))) == (texts or content.splitlines())


@pytest.mark.parametrize("name", ["posts.parquet", "posts"])
def test_a_stream_is_not_mistaken_for_a_file_of_its_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    FRAME[::-1].to_parquet(name)
    with zipfile.ZipFile("new.zip", "w") as archive:
        archive.writestr(name, FRAME.to_parquet() if "." in name else FRAME.to_csv())
    with zipfile.ZipFile("new.zip") as archive, archive.open(name) as member:
        assert read(member, id="id") == ROWS
    with open(name, "rb") as file:
        assert read(file, id="id") == ROWS[::-1]


CELLS = st.text('ab "\\,;', max_size=6)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6))
def test_the_lines_of_a_rectangular_tsv_are_its_rows(rows):
    file = io.BytesIO(
        "".join(["text\tid\tx\n", *(f"{a}\t{n}\t{b}\n" for n, (a, b) in enumerate(rows))]).encode()
    )
    file.name = "stream.tsv"
    assert [id for id, _ in read(file, id="id")] == list(map(str, range(len(rows))))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.text('a "\\,;\t\n', max_size=6)] * 2), min_size=1, max_size=6))
def test_what_the_csv_module_writes_is_read_back(rows):
    csv.writer(text := io.StringIO()).writerows([("id", "text"), *rows])
    (file := io.BytesIO(text.getvalue().encode())).name = "stream.csv"
    assert read(file, id="id") == rows


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "mail,body\nnone,text\n"),
        ("a.txt", "mail, body\n" + "a@b.c, we sat on the bank\n" * 5),
        ("a.csv", "All posts\nmail,body\na@b.c,hello\n"),
        ("a.txt", "mail\tbody\n" + "a@b.c\twe sat on the bank\n" * 3),
        ("part-00000", '{"mail": "a@b.c", "body": "hello"}\n'),
    ],
)
def test_a_table_without_the_text_field_is_refused(tmp_path, name, content):
    with pytest.raises(ValueError, match="no field 'text'; the fields are 'mail', 'body'"):
        small(corpus_file=saved(tmp_path, name, content), min_count=1)


def test_a_long_cell_changes_no_setting_of_the_process(tmp_path):
    limit, text = csv.field_size_limit(), "a, " * 100_000
    assert list(Documents(saved(tmp_path, "a.csv", f'n,text\n1,"{text}"'))) == [text]
    assert csv.field_size_limit() == limit < len(text)


def test_a_field_within_another(tmp_path):
    rows = [{"Post": {"body": "a"}, "read": True}, {"Post": None, "read": False}]
    pq.write_table(table := pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    for source in rows, table, pd.DataFrame(rows), tmp_path, io.BytesIO(json.dumps(rows).encode()):
        assert read(source, text="post.body") == [(0, "a"), (1, "")]
    with pytest.raises(ValueError, match=r"the fields are 'Post\.body'"):
        read(rows)


def test_missing_rows_and_an_arrow_column():
    for source in [None, {"text": "a"}, None], pa.chunked_array([[None, "a", None]]):
        assert list(Documents(source)) == ["", "a", ""]
    assert list(Documents([{"text": "a"}, None])) == ["a", ""]


def test_folders_of_parquet_and_arrow(tmp_path):
    FRAME.assign(year=[1990, 2020]).to_parquet(tmp_path / "hive", partition_cols=["year"])
    saved(tmp_path / "hive", "_SUCCESS", "{}")
    assert read(tmp_path / "hive", id="year") == [(1990, ROWS[0][1]), (2020, ROWS[1][1])]

    (folder := tmp_path / "dataset").mkdir()
    saved(folder, "state.json", '{"_split": null}')
    table = pa.Table.from_pandas(FRAME.set_axis(pd.RangeIndex(10, 14, 2, name="n")))
    with pa.ipc.new_stream(str(folder / "data-00000-of-00001.arrow"), table.schema) as writer:
        writer.write(table)
    assert read(folder, id="id") == ROWS
    assert [id for id, _ in read(folder, id="n")] == [10, 12]


def test_an_underscore_hides_no_plain_file(tmp_path):
    saved(tmp_path, "_preface.txt", "a")
    assert list(Documents(tmp_path)) == ["a"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "Uses\nSentence;Label\nriver1 bank;Shore\nbank river2; shore \nbank money1;firm"),
        ("t", "Shore\triver1 bank\nSHORE\tbank river2\nfirm\tbank , money1\n"),
        (
            "t.json",
            '[{"label": "Shore", "text": "bank river1"},{"label":"firm","text":"bank money1"}]',
        ),
    ],
)
def test_a_table_to_teach(tmp_path, name, content):
    trained().save(model := tmp_path / "m")
    table = saved(tmp_path, name, content)
    assert mpsg("edit", model, "teach", "bank", table, "-o", tmp_path / "e").status == 0
    senses = MultiPrototypeWord2Vec.load(tmp_path / "e").wv.senses("bank")
    assert {sense.label for sense in senses} == {"Shore", "firm"}
