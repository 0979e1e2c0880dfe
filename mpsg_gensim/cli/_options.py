"""How a command declares its arguments, and those that several commands share."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

Arguments = argparse.Namespace
Option = Callable[[Any], object]  # It adds itself to a parser, or to a group in one.

# So that the code that commands share need not ask which options a command has.
_IF_ABSENT = {"json": False, "output": None, "tokenizer": None, "unicode_errors": "strict"}


class UsageError(Exception):
    """The command line itself is wrong."""


class Parser(argparse.ArgumentParser):
    """Its errors take one line."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")


def command(*options: Option, usage: str | None = None) -> Callable[[Any], Parser]:
    """Turn a function of `Arguments` into its command's parser. Its docstring ends the help."""

    def parser_of(run: Callable[[Arguments], None]) -> Parser:
        # With abbreviations, every new option would break somebody's script.
        parser = Parser(f"mpsg {run.__name__}", usage, epilog=run.__doc__, allow_abbrev=False)
        parser.set_defaults(run=run, **_IF_ABSENT)
        for add in (_QUIET, _VERBOSE, *options):
            add(parser)
        return parser

    return parser_of


def option(usage: str, help: str, **more: Any) -> Option:
    """An argument by its names and value, as in "-n --topn N"; without a value, it is a switch."""
    names = usage.split()
    if names[-1].startswith("-"):
        more.setdefault("action", "store_true")
    else:
        more["metavar"] = names.pop()
    if isinstance(more.get("default"), int | str):
        help += " (default: %(default)s)"
    return lambda parser: parser.add_argument(*names, help=help, **more)


def group(title: str, *options: Option) -> Option:
    """Options that the help lists under a heading of their own."""

    def add_all(parser: Parser) -> None:
        section = parser.add_argument_group(title)
        for add in options:
            add(section)

    return add_all


def tokenizer(text: str) -> Any:
    """An argument that names one of our tokenizers, or the user's own as `module:function`."""
    if text in ("whitespace", "prose", "cased"):
        return text
    problem: object = "expected prose, cased, whitespace or module:function"
    if ":" in text:
        if os.getcwd() not in sys.path:  # As `python -m` has it, but hiding no installed module.
            sys.path.append(os.getcwd())
        try:
            if callable(function := pkgutil.resolve_name(text)):
                return function
        except (ImportError, AttributeError, ValueError) as error:
            problem = error
    raise argparse.ArgumentTypeError(f"{text!r} is no tokenizer: {problem}")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 up, not {text!r}")
    return int(text)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def corpus(purpose: str, required: bool = False) -> Option:
    """`--corpus`, for text that a command reads beside its other arguments."""
    help = f"a file or folder {purpose}, or - for standard input; may be repeated"
    return option("--corpus TEXT", help, action="append", default=[], required=required)


count = partial(option, type=_count)
output = partial(option, "-o --output FILE")

_QUIET = option("-q --quiet", "show no progress")
_VERBOSE = option("-v --verbose", "log each step, and errors' tracebacks")
JSON = option("--json", "write the results as JSON")
LABELS = option("--labels", "write senses as bank#river, not as bank#1")
TOKENIZER = option(
    "--tokenizer NAME",
    "prose, cased, whitespace or module:function (default: the model's)",
    type=tokenizer,
)
ENCODING = option("--encoding NAME", "of the text (default: the training corpus's)")
UNICODE_ERRORS = option(
    "--unicode-errors WAY",
    "for a broken character in a word2vec or GloVe file: %(choices)s",
    choices=("strict", "replace", "ignore"),
    default="strict",
)
VECTORS = group(
    "word2vec and GloVe files", option("--encoding NAME", "that of the words"), UNICODE_ERRORS
)
DOCUMENTS = (
    option("--text-field NAME", "a table's text, such as body or data.body (default: text)"),
    option("--id-field NAME", "the field that names a record (default: its row)"),
    option("--fields NAME,...", "more fields, for each record", action="extend", type=_names),
    option("--name-pattern REGEX", r"take fields from each file's name, as with '(?P<year>\d{4})'"),
    option("--metadata TABLE", "take fields from a table whose column 'file' names each file"),
    option(
        "--unwrap",
        "join lines, so that only a blank one ends a passage (default: in hard-wrapped files)",
        action=argparse.BooleanOptionalAction,
    ),
)

on_model = partial(command, option("model MODEL", "a saved model"))
on_text = partial(on_model, group("reading text", TOKENIZER, ENCODING, *DOCUMENTS))
