"""A program or script that was written for a release keeps working. Additions are free."""

import json
from pathlib import Path
from pkgutil import resolve_name

import pytest
from public_api import arguments, broken_calls, fields, parameters

API = json.loads((Path(__file__).parent / "v1" / "api.json").read_text())
# For a number of values in argparse's notation, those that accept all that it does.
WIDER = {0: [0], 1: [1, "?", "+", "*"], "?": ["?", "*"], "+": ["+", "*"], "*": ["*"]}


def test_every_name_is_still_there():
    for name in API["names"]:
        assert resolve_name(name) is not None


def test_every_call_still_means_the_same():
    broken = [
        f"{name}: {reason}"
        for name, old in API["parameters"].items()
        for reason in broken_calls(old, parameters(resolve_name(name)))
    ]
    assert broken == []


@pytest.mark.parametrize("name", API["fields"])
def test_a_record_keeps_its_fields_in_order(name):
    old = API["fields"][name]
    assert fields(resolve_name(name))[: len(old)] == old


@pytest.mark.parametrize("name", API["members"])
def test_a_constant_keeps_its_members(name):
    assert set(resolve_name(name)) >= set(API["members"][name])


@pytest.mark.parametrize("command", API["commands"])
def test_a_command_accepts_what_it_did(command):
    before, now = API["commands"][command], arguments(*command.split())
    assert now.keys() >= before.keys()
    for name, new in now.items():
        old = before.get(name)
        assert not new["required"] or (old and old["required"]), name
        if old:
            assert new["values"] in WIDER[old["values"]], name
            assert new["repeats"] >= old["repeats"], name
            if new["choices"]:
                assert set(new["choices"]) >= set(old["choices"] or ["any value"]), name


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda a=0, b=1, c=2, new=3, *, newer=4, **more: 0, False),
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, b=1, **more: 0, True),
        (lambda a, b=5, *, c=2, **more: 0, True),
        (lambda a, new=0, b=1, *, c=2, **more: 0, True),
        (lambda a, *, b=1, c=2, **more: 0, True),
        (lambda a, b=1, *, c=2, new, **more: 0, True),
    ],
)
def test_breaks_are_told_from_additions(later, breaks):
    released = parameters(lambda a, b=1, *, c=2, **more: 0)
    assert any(broken_calls(released, parameters(later))) == breaks
