"""Labels: what they look like, where they go, and that they stay with their sense."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from command_line import mpsg
from planted import SENSES, planted_corpus, sense_of
from small_models import TEXT, every_e_step, train_again, trained

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec, Sense
from mpsg_gensim._vectors.table import SenseTable

V1 = Path(__file__).parents[1] / "releases" / "v1"


def labels(wv, word):
    return [sense.label for sense in wv.senses(word)]


def with_neighbours(*words):
    """Both senses of "plant" are nearest to the first of these words, then to the second, ..."""
    wv = MultiKeyedVectors(2)
    wv.add_vectors(["plant", *words], [[1, 0.1 * place] for place in range(len(words) + 1)])
    wv.replace_senses(SenseTable.converted([0] + [2] * len(wv), [[1, 0]] * 2, [0.6, 0.4]))
    return wv


def test_a_sense_is_named_after_its_topic():
    model = trained()
    for word, topics in SENSES.items():
        assert [sense_of(model, word, topic).label.rstrip("0123456789") for topic in topics] == [
            *topics
        ]


@pytest.mark.parametrize("unfit", ["1984", 7, "a#b", "a b", "</s>", "plants", "Plant", "é" * 40])
def test_an_automatic_label_is_safe_and_says_something(unfit):
    assert labels(with_neighbours(unfit, "дерево", "पौधा"), "plant") == ["дерево", "पौधा"]


def test_a_sense_shows_its_label_and_prints_as_its_key():
    sense = Sense("bank", 1, 0.25, np.ones(2), "river")
    assert (repr(sense), str(sense)) == ("Sense('bank#1', label='river', prior=0.250)", "bank#1")


def test_labels_are_made_up_when_words_run_out():
    assert labels(with_neighbours("tree"), "plant") == ["tree", "sense_0"]


def test_a_real_word_wins():
    wv = with_neighbours("tree", "leaf", "root", "plant#tree")
    assert labels(wv, "plant") == ["leaf", "root"]
    wv.add_vectors(["plant#leaf"], [[5, 5]])
    assert wv["plant#leaf"].tolist() == [5, 5]


def test_a_label_goes_wherever_a_number_goes():
    model = trained()
    wv, sense = model.wv, model.wv.senses("bank")[1]
    for query in (
        lambda key: wv[key].tolist(),
        wv.__contains__,
        wv.senses,
        wv.most_similar,
        wv.most_similar_senses,
        lambda key: wv.similarity(key, "crane"),
        lambda key: model.predict_output_word([key]),
    ):
        assert query(f"bank#{sense.label}") == query("bank#1")
    assert wv.sense_space(labels=True)[sense.labelled_key].tolist() == sense.vector.tolist()
    assert wv[wv.senses("river1")[0].labelled_key].tolist() == wv["river1"].tolist()
    assert "bank#nothing" not in wv
    with pytest.raises(KeyError, match=f"labelled .*{sense.label}"):
        wv["bank#nothing"]


@every_e_step
def test_tags_with_labels_name_the_same_senses(variant):
    model = trained(variant)
    keys = {s.key: s.labelled_key for word in SENSES for s in model.wv.senses(word)}
    expected = [[keys.get(tag, tag) for tag in tags] for tags in model.tag(TEXT[:50])]
    assert list(model.tag(TEXT[:50], labels=True)) == expected != list(model.tag(TEXT[:50]))


@pytest.mark.parametrize("variant", ["passage-hs", "window-negative"])
def test_a_label_follows_its_sense_to_another_place(variant):
    model = trained(variant)
    before = sense_of(model, "bank", "river")
    rivers = planted_corpus(1500, seed=1, senses={"bank": {"money": 0.1, "river": 0.9}})
    train_again(model, rivers)
    after = sense_of(model, "bank", "river")
    assert (before.index, after.index, after.label) == (1, 0, before.label)


@pytest.mark.parametrize("kind", ["default", "paper"])
def test_a_version_1_model_gets_labels_and_keeps_them(kind):
    seen, model = (MultiPrototypeWord2Vec.load(V1 / kind / "pickle.model") for _ in range(2))
    words = [word for word in seen.wv.index_to_key if len(seen.wv.senses(word)) > 1]
    text = [line.split() for line in (V1 / "text.txt").read_text("utf-8").splitlines()]
    model.build_vocab(text[:200], update=True)
    train_again(model, text[:200])
    assert words
    for word in words:
        assert len(set(labels(seen.wv, word)) - {""}) == len(seen.wv.senses(word))
        assert set(labels(model.wv, word)) == set(labels(seen.wv, word))


def test_a_sense_from_before_labels_loads():
    for sense in [*pickle.loads((V1 / "senses.pickle").read_bytes()), Sense("a", 0, 1, np.ones(2))]:
        assert (sense.label, sense.labelled_key) == ("", sense.key)


@pytest.mark.parametrize(
    "query",
    [
        lambda wv, key: wv.most_similar(key),
        lambda wv, key: wv.most_similar_cosmul([key, "bank"]),
        lambda wv, key: wv.most_similar_senses(key),
        lambda wv, key: wv.similar_by_key(key),
        lambda wv, key: [wv.rank(key, "bank"), wv.rank("bank", key)],
        lambda wv, key: wv.relative_cosine_similarity(key, "bank"),
        lambda wv, key: wv.distances(key, ["bank", key]),
        lambda wv, key: wv.n_similarity([key], ["bank"]),
        lambda wv, key: wv.get_vecattr(key, "count"),
    ],
)
def test_a_word_and_its_only_sense_are_interchangeable(query):
    wv = trained().wv
    word, sense = (np.array(query(wv, key), object).ravel() for key in ("river1", "river1#0"))
    assert sense.tolist() == pytest.approx(word.tolist(), abs=1e-5)


def test_senses_share_their_words_count():
    wv = trained().wv
    counts = [wv.get_vecattr(sense.labelled_key, "count") for sense in wv.senses("bank")]
    assert counts[0] > counts[1]
    assert sum(counts) == wv.get_vecattr("bank", "count")
    subset = wv.vectors_for_all([*wv.senses("bank"), "bank"], copy_vecattrs=True)
    assert subset.expandos["count"].tolist() == [*counts, sum(counts)]


@pytest.mark.parametrize("file", ["labelled.bin", "vectors.npz"])
def test_labels_come_back_from_an_export(file, tmp_path):
    (model := trained()).rename_sense("bank#1", "河岸")
    if file.endswith(".npz"):
        model.wv.save_portable(tmp_path / file)
        loaded = MultiKeyedVectors.load_portable(tmp_path / file)
        with pytest.raises(ValueError, match="MultiKeyedVectors"):
            MultiPrototypeWord2Vec.load(tmp_path / file)
        assert "label 河岸" in mpsg("senses", tmp_path / file, "bank").out
    else:
        model.save(tmp_path / "model")
        assert mpsg("export", tmp_path / "model", "--labels", "-o", tmp_path / file).status == 0
        loaded = MultiKeyedVectors.load_word2vec_format(tmp_path / file, binary=True, senses=True)
    assert loaded.senses("bank") == model.wv.senses("bank")
    assert labels(loaded, "bank") == labels(model.wv, "bank")


def test_labels_in_the_shell(tmp_path):
    (model := trained()).rename_sense("bank#1", "shore")
    model.save(path := tmp_path / "model")
    text = "river1 bank river2"
    tagged = mpsg("tag", path, "--labels", stdin=text.encode()).out
    assert tagged.split() == ["river1", "bank#shore", "river2"]
    assert "* bank#shore" in mpsg("disambiguate", path, text, "--labels").out
    [reading] = mpsg("disambiguate", path, text, "-w", "bank#shore", "--json").json["words"]
    assert (reading["sense"], reading["label"]) == ("bank#1", "shore")
    assert mpsg("senses", path, "bank#shore", "--json").json[0]["senses"][0]["label"] == "shore"
    found = mpsg("neighbors", path, "bank", "river1", "--labels", "-n", 200, "--json").json
    assert "bank#shore" in found
    assert "bank#shore" in dict(found["river1"])
