import importlib
import subprocess
import sys

import pytest


def test_the_package_loads_no_extra():
    program = (
        "import sys; from mpsg_gensim import *;"
        "import mpsg_gensim.explore, mpsg_gensim.integrations.projector;"
        "print([m for m in ('matplotlib', 'sklearn', 'spacy', 'tensorboard') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("module", "library", "extra"),
    [
        ("mpsg_gensim.plot", "matplotlib", "plot"),
        ("mpsg_gensim.integrations.sklearn", "sklearn", "sklearn"),
        ("mpsg_gensim.integrations.spacy", "spacy", "spacy"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, module, library, extra):
    for name in [library, *(name for name in sys.modules if name.startswith(f"{library}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        importlib.import_module(module)
