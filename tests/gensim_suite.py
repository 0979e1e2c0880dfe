"""Runs the tests that ship with gensim against our classes.

Names are replaced inside a private copy of gensim's test module. gensim itself is left alone:
its `super(Word2Vec, self)` calls would recurse if its classes were patched.
"""

import importlib.util
import unittest

import gensim
import pytest
from gensim.models import keyedvectors, word2vec

import mpsg_gensim


class Overlay:
    """A module with some of its names replaced."""

    def __init__(self, module, **names):
        self._module = module
        vars(self).update(names)

    def __getattr__(self, name):
        return getattr(self._module, name)


def borrow(module_name, *, model_class=word2vec.Word2Vec, differences=None):
    """The test classes of `gensim.test.<module_name>`, to be put into `globals()`.

    `differences` maps "Class.test_name" to the reason why it is meant to fail with our classes.
    """
    spec = importlib.util.find_spec(f"gensim.test.{module_name}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    classes = {"KeyedVectors": mpsg_gensim.MultiKeyedVectors, "Word2Vec": model_class}
    modules = {
        "keyedvectors": Overlay(keyedvectors, KeyedVectors=classes["KeyedVectors"]),
        "word2vec": Overlay(word2vec, **classes),
    }
    package = Overlay(gensim, models=Overlay(gensim.models, **classes, **modules))
    for name, ours in {**classes, **modules, "gensim": package}.items():
        if hasattr(module, name):
            setattr(module, name, ours)

    cases = {
        name: pytest.mark.usefixtures("scratch_folder")(value)
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, unittest.TestCase)
    }
    for test, reason in (differences or {}).items():
        case, method = test.split(".")
        expected_failure = pytest.mark.xfail(reason=reason, strict=True)
        setattr(cases[case], method, expected_failure(getattr(cases[case], method)))
    return {**cases, "scratch_folder": scratch_folder}


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """Some of gensim's tests write into the working directory."""
    monkeypatch.chdir(tmp_path)
