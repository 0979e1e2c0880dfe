from types import SimpleNamespace

import numpy as np
import pytest
import smart_open
from command_line import mpsg
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.projector.projector_plugin import ProjectorPlugin
from werkzeug.test import Client

from mpsg_gensim import MultiKeyedVectors
from mpsg_gensim.integrations.projector import write_projector


def as_served(folder):
    """The vectors and metadata rows that TensorBoard's plugin sends to its page."""
    routes = ProjectorPlugin(TBContext(logdir=str(folder))).get_plugin_apps()

    def get(route, **query):
        response = Client(routes[route]).get(route, query_string={"run": ".", **query})
        assert response.status_code == 200, response.text
        return response

    (embedding,) = get("/info").json["embeddings"]
    name = embedding["tensorName"]
    vectors = np.frombuffer(get("/tensor", name=name).data, np.float32)
    header, *rows = (line.split("\t") for line in get("/metadata", name=name).text.split("\n")[:-1])
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    return vectors.reshape(embedding["tensorShape"]), rows


def test_tensorboard_reads_every_sense_exactly(model, tmp_path):
    write_projector(model.wv, tmp_path / "new" / "logs")
    vectors, rows = as_served(tmp_path / "new" / "logs")
    space = model.wv.sense_space()
    assert np.array_equal(vectors, space.vectors)
    assert [row["sense"] for row in rows] == space.index_to_key
    row = rows[space.get_index("bank#1")]
    assert (row["word"], row["senses"]) == ("bank", "2")
    assert row["label"] == f"bank#{model.wv.senses('bank')[1].label}"
    assert rows[space.get_index("river1#0")]["label"] == "river1"
    assert float(row["prior"]) == pytest.approx(model.wv.senses("bank")[1].prior, rel=1e-3)
    assert int(row["count"]) == space.get_vecattr("bank#1", "count")


@pytest.mark.parametrize("options", [[], ["--labels"]])
def test_the_shell_names_the_points_by_label_if_asked(model, tmp_path, options):
    model.wv.save(saved := tmp_path / "vectors")
    assert mpsg("export", saved, "-f", "projector", "-o", tmp_path / "logs", *options).status == 0
    _, rows = as_served(tmp_path / "logs")
    assert [row["sense"] for row in rows] == model.wv.sense_space(labels=bool(options)).index_to_key


def test_a_smaller_export_replaces_an_earlier_one(model, tmp_path):
    write_projector(model.wv, tmp_path)
    write_projector(model.wv, tmp_path, restrict_vocab=3)
    vectors, rows = as_served(tmp_path)
    assert {row["word"] for row in rows} == set(model.wv.index_to_key[:3])
    assert len(vectors) == len(rows)


def test_odd_words_keep_their_rows(tmp_path):
    wv = MultiKeyedVectors(2)
    wv.add_vectors(["a\tb", "c\nd", '"é', 7, "\udc80"], np.arange(10).reshape(5, 2))
    write_projector(wv, tmp_path)
    vectors, rows = as_served(tmp_path)
    assert [row["word"] for row in rows] == [r"a\tb", r"c\nd", '"é', "7", r"\udc80"]
    assert np.array_equal(vectors, wv.vectors)


@pytest.mark.parametrize("name", ["projector_config.pbtxt", "metadata.tsv"])
def test_other_embeddings_are_not_overwritten(model, tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(FileExistsError, match="another folder"):
        write_projector(model.wv, tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_bad_arguments(model, tmp_path):
    with pytest.raises(TypeError, match=r"model\.wv"):
        write_projector(model, tmp_path)
    with pytest.raises(ValueError, match="restrict_vocab"):
        write_projector(model.wv, tmp_path, restrict_vocab=0)
    with pytest.raises(ValueError, match="no vectors"):
        write_projector(MultiKeyedVectors(2), tmp_path)


def test_a_uri_goes_to_its_store_and_makes_no_folder(model, tmp_path, monkeypatch):
    store, here = tmp_path / "store", tmp_path / "here"
    for folder in store, here:
        folder.mkdir()
    monkeypatch.chdir(here)
    transport = SimpleNamespace(
        __name__="shelf",
        open_uri=lambda uri, mode, _: (store / uri.removeprefix("shelf://senses/")).open(mode),
    )
    monkeypatch.setitem(smart_open.transport._REGISTRY, "shelf", transport)
    for uri in "shelf://senses", "shelf://senses/":
        write_projector(model.wv, uri, restrict_vocab=5)
    assert {row["word"] for row in as_served(store)[1]} == set(model.wv.index_to_key[:5])
    assert list(here.iterdir()) == []
    (store / "projector_config.pbtxt").write_text("another's")
    with pytest.raises(FileExistsError, match="shelf://senses/projector_config"):
        write_projector(model.wv, "shelf://senses")


def test_a_uri_that_cannot_be_written_is_refused(model):
    with pytest.raises(ValueError, match="cannot write nowhere://senses/"):
        write_projector(model.wv, "nowhere://senses")
