"""Describes what a program can rely on: names, parameters, fields, commands and flags."""

import argparse
import dataclasses
import inspect
from unittest import mock

from mpsg_gensim.cli import main


def parameters(function):
    """Each as its name, its kind and the `repr` of its default, which is None if it has none."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(getattr(cls, "_fields", ()))


def broken_calls(old, new):
    """Why some call that suited the parameters `old` would fail or change under `new`."""
    places = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    kinds = {kind for _, kind, _ in new}
    for place, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR_"):
            if kind not in kinds:
                yield f"*{name} is gone"
        elif name not in places:
            yield f"{name} is gone"
        else:
            new_place, new_kind, new_default = places.pop(name)
            if new_kind not in (kind, "POSITIONAL_OR_KEYWORD"):
                yield f"{name} is now {new_kind}"
            elif kind != "KEYWORD_ONLY" and new_place != place:
                yield f"{name} has moved"
            if default not in (None, new_default):
                yield f"{name} defaults to {new_default}, not {default}"
    for name, (_, kind, default) in places.items():
        if default is None and not kind.startswith("VAR_"):
            yield f"{name} is new and required"


def actions(*command):
    """Those of the parser that `mpsg COMMAND --help` reaches, with the flags that help hides."""
    with mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help:
        assert main([*command, "--help"]) == 0
    return print_help.call_args.args[0]._actions


def arguments(*command):
    """What each flag takes, and under "1", "2" and so on each argument that has no flag."""
    found, position = {}, 0
    for action in actions(*command):
        position += not action.option_strings
        for name in action.option_strings or [str(position)]:
            found[name] = {
                "values": {None: 1, "A...": "+"}.get(action.nargs, action.nargs),
                "choices": action.choices and list(action.choices),
                "required": action.required and action.nargs != "*",
                "repeats": isinstance(action, argparse._AppendAction),
            }
    return found
