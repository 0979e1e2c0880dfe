import numpy as np
import pytest
from command_line import write_corpus
from planted import planted_corpus

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim.analysis import compare
from mpsg_gensim.analysis._collection import Artefacts
from mpsg_gensim.model import scan_of


def artefacts_in(documents):
    model = MultiPrototypeWord2Vec(tokenizer="prose", min_count=1, vector_size=4)
    model.build_vocab(documents)
    words = np.array(model.wv.index_to_key)
    blocks, among = list(scan_of(model, None, documents).blocks()), Artefacts(words).among
    following = [*(block.passages[0] for block in blocks[1:]), None]
    found = (block.ids[among(block, after)] for block, after in zip(blocks, following, strict=True))
    return " ".join(words[np.concatenate(list(found))])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So I'm sure that Jo's dog won\u2019t re-enter--not now.", "i m won t re"),
        ("Alfred M. Wilson paid $1,299.55 for an mp3 on the 21st.", "m 1 299 55 21st"),
        ("L'économie qu'il veut à long-terme.", "l qu il"),
        ("Кто-то заплатил ٣٥ рублей.", "кто то ٣٥"),
        ("A Title\r\nMay\r\n\r\nAnd then the text\ngoes on.", "a title may"),
        ("A sentence.\n\nAnd another", ""),
        ("a short query", ""),
        ("17 4 233 item", ""),
    ],
)
def test_what_is_an_artefact(text, expected):
    assert artefacts_in(Documents([{"text": text}, {"text": "..."}])) == expected


def test_only_the_start_of_a_longer_file_is_a_title(tmp_path):
    (tmp_path / "a.txt").write_text(
        "The Title\nIts Author\n" + "It goes on and on. " * 5 + "\nso it does" * 9
    )
    (tmp_path / "b.txt").write_text("one message\n")
    assert artefacts_in(Documents(tmp_path, unwrap=False)) == "the title its author"


def test_files_of_one_short_line_are_all_evidence(model, tmp_path):
    texts = [tokens[:9] for tokens in planted_corpus(400, seed=1) if "bank" in tokens[:9]][:10]
    files = [write_corpus(tmp_path / f"{at}.txt", [tokens]) for at, tokens in enumerate(texts)]
    many = planted_corpus(400, seed=2)
    assert "bank" in [change.word for change in compare(model, files, many)]


def test_artefacts_are_not_ranked_or_quoted_unless_they_are_named(tmp_path):
    for seed, (side, topic) in enumerate([("old", "food"), ("new", "music")]):
        (tmp_path / side).mkdir()
        for part in range(12):
            sentences = [" ".join(tokens) for tokens in planted_corpus(30, seed=20 * seed + part)]
            own = [sentence for sentence in sentences if sentence.startswith(topic)]
            lines = [
                *(f"{s} so I'm 55 moved." for s in own),
                *(f"{s} so I said." for s in sentences),
            ]
            title = f"{topic}{part} Monroe\n\n"
            (tmp_path / side / f"{part}.txt").write_text(title + "\n\n".join(lines))
    model = MultiPrototypeWord2Vec(
        Documents(tmp_path), tokenizer="prose", vector_size=16, workers=1
    )
    sides = tmp_path / "old", tmp_path / "new"
    ranked = {change.word: change for change in compare(model, *sides)}
    assert ranked["moved"].distance > 0
    assert not {"m", "55", "monroe"} & set(ranked)
    assert all(use.parts()[2] == " said." for use in ranked["i"].first_examples)
    named = {change.word: change for change in compare(model, *sides, ["m", "55", "monroe", "i"])}
    assert min(named[word].distance for word in ("m", "55", "monroe")) > 0
    assert named["i"].first_count == ranked["i"].first_count
