"""Files of format version 1 must load, and answer as they did, in every later release."""

import json
import pickletools

import pytest
from format_v1.make import FOLDER, SETTINGS, answers
from small_models import train_again, trained

from mpsg_gensim import MultiPrototypeWord2Vec


@pytest.mark.parametrize("suffix", [".model", ".npz"])
@pytest.mark.parametrize("name", SETTINGS)
def test_a_saved_model_answers_as_it_did_and_can_be_trained(name, suffix):
    model = MultiPrototypeWord2Vec.load(FOLDER / f"{name}{suffix}")
    found, recorded = answers(model), json.loads((FOLDER / f"{name}.json").read_text())
    assert found["keys"] == recorded["keys"]
    for question, numbers in recorded["numbers"].items():
        assert found["numbers"][question] == pytest.approx(numbers, rel=1e-4, abs=1e-5), question
    train_again(model)
    assert model.wv["bank#1"].tolist() != found["numbers"]["sense vector"]


def test_a_pickle_names_only_what_will_last(tmp_path):
    """Not our private modules, nor the helpers of NumPy 2 that 1.26 lacks."""
    trained("passage-both").save(tmp_path / "model")
    texts = {value for _, value, _ in pickletools.genops((tmp_path / "model").read_bytes())}
    modules = {text for text in map(str, texts) if text.startswith(("numpy", "mpsg_gensim"))}
    assert {module.replace("._core.", ".core.") for module in modules} == {
        "mpsg_gensim.keyedvectors",
        "mpsg_gensim.model",
        "numpy",
        "numpy.core.multiarray",
        "numpy.random.mtrand",
    }
