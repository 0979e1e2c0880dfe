"""A model answers by the constants that it was trained with, whatever today's are."""

import pickle
from functools import partialmethod

import numpy as np
import pytest
from small_models import AMBIGUOUS, TEXT, small

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._senses.context.space import Constants

USE = ["money1", "money4", "river2", "river3", "bank", "money2"], 4


@pytest.mark.parametrize("save", ["save", "save_portable"])
@pytest.mark.parametrize(
    "change", [{"sharpness": 3}, {"doubt": 50}, {"reach": 1}, {"decay": 2}, {"damping": 0}]
)
def test_a_saved_model_outlives_a_retuning(change, save, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Constants, "__init__", partialmethod(Constants.__init__, **change))
        earlier = small(TEXT, **AMBIGUOUS)
        answer = earlier.disambiguate(*USE)
        getattr(earlier, save)(tmp_path / "model")
    loaded = MultiPrototypeWord2Vec.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.disambiguate(*USE), answer)
    today = small(TEXT, **AMBIGUOUS).disambiguate(*USE)
    assert not np.allclose(np.log(today), np.log(answer), atol=0.1)


def test_damaged_constants_are_refused_on_loading(tmp_path):
    model = small(TEXT)
    model._constants["sharpness"] = float("nan")
    (tmp_path / "model").write_bytes(pickle.dumps(model))  # `save` would refuse.
    with pytest.raises(ValueError, match="sharpness must be a finite number"):
        MultiPrototypeWord2Vec.load(tmp_path / "model")
