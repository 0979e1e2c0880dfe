"""`Documents`: tables, rows and hard-wrapped files."""

import csv
import gzip
import io
import json
import logging
import sys
import textwrap
from collections import Counter

import pandas as pd
import pytest
from command_line import mpsg
from small_models import AMBIGUOUS, TEXT, Callback, assert_same, small, trained

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim._corpus.documents import open_corpus
from mpsg_gensim.distributed._shares import Share

AWKWARD = [
    '"Well", he said; ok',
    "",
    "two\r\nlines\n\nand\ta tab",
    "caf\u00e9\u2028\u732b",
    "x " * 70_000,
]
WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "excel.CSV": lambda frame, path: frame.to_csv(
        path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "a.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "a.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
}
PARAGRAPH = "It was late. We sat on the bank of the river, and nobody spoke of the money. " * 12


def passages(documents, **options):
    return list(open_corpus(documents, None, passes=1, **options).passages())


def written(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return folder / name


@pytest.fixture(params=[*WRITERS, "frame", "rows"])
def store(request, tmp_path):
    """Turns some texts into a source of each kind, with the fields `key` and `body`."""

    def source(texts):
        frame = pd.DataFrame({"key": [f"k{n}" for n in range(len(texts))], "body": texts})
        if request.param not in WRITERS:
            return frame if request.param == "frame" else frame.to_dict("records")
        WRITERS[request.param](frame, tmp_path / request.param)
        return tmp_path / request.param

    return source


def test_each_record_is_one_passage_as_written(store):
    source, texts = store([*AWKWARD, None]), [*AWKWARD, ""]
    assert list(Documents(source, text="body")) == texts
    assert [p.id for p in passages(Documents(source, text="body"))] == list(range(6))
    named = Documents(source, text="body", id="key")
    assert [p.id for p in passages(named)] == [f"k{n}" for n in range(6)]
    assert list(trained().tag(named)) == [text.split() for text in texts]


def test_any_source_trains_the_model_of_the_same_lines(store):
    texts = [" ".join(tokens[:4]) + "\n" + " ".join(tokens[4:]) for tokens in TEXT]
    assert_same(small(Documents(store(texts), text="body"), **AMBIGUOUS), trained())


@pytest.mark.parametrize("fields", [{"text": "bdy"}, {"text": "body", "id": "bdy"}])
def test_a_missing_field_is_named_with_those_that_exist(store, fields):
    with pytest.raises(ValueError, match="no field 'bdy'; the fields are 'key', 'body'"):
        list(Documents(store(["a b"]), **fields))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b', r"line 2: .*not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n7', r"line 2, row 1 .*7 has no fields"),
        ("a.jsonl", '{"text": [{}]}', r"line 1, row 0 .*holds \[\{\}\], which is not text"),
        ("a.json", '[{"text": "a"},\n{"text" "b"}]', r"line 2: .*not valid JSON"),
        ("a.csv", 'n,text\n1,"a\nb"\n2,c, d\n', r"line 4, row 1 .*3 cell.*'n', 'text'"),
        ("a.csv", "n,text\n1,a\nb c\n", r"line 3, row 1 .*1 cell"),
        ("a.csv", 'n,text\n1,a\n2,"b\n3,c\n', r"line 3, row 1 .*quotation mark"),
        ("a.csv", "text,text\na,b\n", r"line 1: several fields are called 'text'"),
        ("a.tsv", "n\ttext\n1\ta\tb\n", r"line 2, row 0 .*3 cell"),
        ("a.parquet", "PAR1", "cannot be read as Parquet"),
        ("a.txt", "a b", r"is read as plain text.*\.jsonl"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        list(Documents(written(tmp_path, name, content), text="text"))


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.tsv", 'n\ttext\n1\t"a" b\n2\t"c\n3\td\n4\t"e" f\n', ['"a" b', '"c', "d", '"e" f']),
        ("a.csv", "sep=;\r\nn;text\r\n1;a, b\r\n\r\n", ["a, b"]),
        ("a.csv", "\n text ,n\ra,1,\rb,2", ["a", "b"]),
        ("a.jsonl", '{"text": 42}\n\ufeff{"text": null}\n', ["42", ""]),
        ("a.csv", "", []),
    ],
)
def test_tables_as_people_save_them(tmp_path, caplog, name, content, texts):
    assert list(Documents(written(tmp_path, name, content))) == texts
    assert not caplog.records


def test_the_text_column_is_read_unasked(tmp_path):
    rows = [{"n": 1, "text": "a b"}, {"n": 2, "text": "b"}]
    pd.DataFrame(rows).to_csv(path := tmp_path / "a.csv")
    for corpus in {"corpus_file": path}, {"sentences": rows}, {"sentences": pd.DataFrame(rows)}:
        assert small(**corpus, min_count=1).wv.index_to_key == ["b", "a"]
    assert small([Counter("abb")], min_count=1).wv.key_to_index.keys() == {"a", "b"}


def test_a_folder_of_tables_and_plain_files(tmp_path, caplog):
    written(tmp_path, "a.csv", "body\na\nb\n")
    notes = written(tmp_path, "b.txt", "c\nd\n")
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(b'{"body": "e"}'))
    for source in tmp_path, iter(sorted(tmp_path.iterdir())):
        found = [(p.text, p.id, p.start, p.line) for p in passages(Documents(source, text="body"))]
        assert found == [
            ("a", 0, 0, 2),
            ("b", 1, 0, 3),
            ("c", str(notes), 0, 1),
            ("d", str(notes), 2, 2),
            ("e", 2, 0, 1),
        ]
    assert caplog.text.count("b.txt is no table") == 1


def test_a_frames_index_and_column():
    frame = pd.DataFrame({"text": ["a", None]}, pd.Index([7, 9], name="key"), dtype="string")
    assert [(p.id, p.text) for p in passages(Documents(frame, id="key"))] == [(7, "a"), (9, "")]
    assert list(Documents(frame["text"])) == ["a", ""]


def test_rows_that_come_once_cannot_be_trained_on():
    with pytest.raises(TypeError, match="one-shot"):
        small(Documents({"text": "a b"} for _ in range(9)))


@pytest.mark.parametrize(
    ("source", "message"),
    [(["Some text."], "pass texts as rows"), ({"train": []}, "pass one"), (7, "takes files")],
)
def test_what_is_no_source_is_refused(source, message):
    with pytest.raises(TypeError, match=message):
        Documents(source)


def test_the_encoding_is_the_models_unless_named(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("text\ncaf\u00e9".encode("cp1252"))
    assert passages(Documents(path), encoding="cp1252")[0].text == "caf\u00e9"
    assert list(Documents(path, encoding="cp1252")) == ["caf\u00e9"]
    with pytest.raises(ValueError, match=r"a\.csv, line 2: byte 0xe9"):
        list(Documents(path))


def test_parquet_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[parquet\]"'):
        list(Documents(written(tmp_path, "a.parquet", "")))


def test_spacy_docs_keep_their_tokens_unless_the_model_has_a_tokenizer():
    import spacy

    doc = spacy.blank("en")("Well.  The bank's shut!")
    [whole, span] = passages([doc, doc[3:6]])
    assert whole.tokens == ["Well", ".", "The", "bank", "'s", "shut", "!"]
    assert (span.text, span.spans()) == ("The bank's", [(0, 3), (4, 8), (8, 10)])
    assert passages(Documents([doc]), tokenizer="prose")[0].tokens == [
        "well",
        "the",
        "bank",
        "shut",
    ]


def test_unwrapped_files_train_the_model_of_their_paragraphs(tmp_path):
    text = "\r\n \r\n".join(textwrap.fill(" ".join(tokens), 30) for tokens in TEXT)
    documents = Documents(written(tmp_path, "a.txt", text), unwrap=True)
    assert [p.tokens for p in passages(documents)] == TEXT
    assert_same(small(documents, **AMBIGUOUS), trained())


def test_a_long_paragraph_trains_as_one_line_does(tmp_path):
    wrapped = Documents(written(tmp_path, "a.txt", "river bank\n" * 9000), unwrap=True)
    sizes = map(len, open_corpus(wrapped, None, passes=1).sentences())
    assert list(sizes) == [10_000, 8000]


@pytest.mark.parametrize(
    ("text", "unwrap", "joins"),
    [
        ("\n\n".join([textwrap.fill(PARAGRAPH, 72)] * 3), None, True),
        ("\n\n".join([textwrap.fill(PARAGRAPH, 72)] * 3), False, False),
        ("\n".join([PARAGRAPH] * 40), None, False),
        ("\n".join([PARAGRAPH[:76]] * 40), None, False),
        ("\n".join(map(" ".join, TEXT[:99])), None, False),
    ],
    ids=["wrapped", "settled", "paragraphs", "sentences", "tokens"],
)
def test_wrapped_lines_are_joined_and_that_is_said_once(tmp_path, caplog, text, unwrap, joins):
    caplog.set_level(logging.WARNING)
    documents = Documents(written(tmp_path, "a.txt", text), unwrap=unwrap)
    model, lines = small(documents, tokenizer="prose", num_senses=1), text.replace("\n\n", "\n")
    assert model.corpus_count == (3 if joins else len(lines.splitlines()))
    assert len(list(model.tag(documents))) == len(lines.splitlines())
    assert caplog.text.count("--no-unwrap") == joins


def test_ranks_share_out_tables_and_wrapped_files(tmp_path):
    lines = [" ".join(tokens) for tokens in TEXT * 3]
    written(tmp_path, "a.jsonl", "".join(json.dumps({"body": line}) + "\n" for line in lines))
    csv.writer(table := io.StringIO()).writerows([["body"], *([f"a\n{line}"] for line in lines)])
    written(tmp_path, "b.csv", table.getvalue())
    written(tmp_path, "c.txt", "\n\n".join(line.replace(" ", "\n") for line in lines))
    corpus = open_corpus(Documents(tmp_path, text="body", unwrap=True), None, passes=2)
    whole, shares = corpus.count(), [Share(corpus, rank, 3) for rank in range(3)]
    assert len(shares[0].pieces) > 3
    counts = [share.count() for share in shares]
    assert sum((Counter(part.vocab) for part in counts), Counter()) == whole.vocab
    batches = [batch for share in shares for _, batch in share.numbered({}, 1000)]
    assert sum(batch.words for batch in batches) == whole.words
    assert sum(batch.sentences for batch in batches) == 3 * len(lines)


def test_a_checkpoint_resumes_and_knows_its_field(tmp_path):
    lines = [" ".join(tokens) for tokens in TEXT]
    pd.DataFrame({"a": lines, "b": lines[::-1]}).to_csv(path := tmp_path / "a.csv")
    settings = {"checkpoint": tmp_path / "saved", **AMBIGUOUS}

    def stop(model):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        small(Documents(path, text="a"), **settings, callbacks=[Callback(on_train_end=stop)])
    with pytest.raises(ValueError, match="another corpus"):
        small(Documents(path, text="b"), **settings)
    assert_same(small(Documents(path, text="a"), **settings), trained())


def test_train_takes_a_field(tmp_path):
    table = written(tmp_path, "a.csv", "n,body\n" + "1,The Bank.\n" * 5)
    options = "--text-field", "body", "--tokenizer", "cased", "--workers", 1
    assert mpsg("train", table, "-o", tmp_path / "m", *options).status == 0
    assert set(MultiPrototypeWord2Vec.load(tmp_path / "m").wv.index_to_key) == {"The", "Bank"}
