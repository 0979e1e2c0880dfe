"""Results go to standard output; progress, warnings and errors go to standard error."""

import io
import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mpsg_gensim.cli._parser import Arguments

# Corpus text must not be able to move the cursor or recolour a terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def prepare_streams() -> None:
    """Write UTF-8 to files and pipes on every system, and never fail on a character."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def show(result: object = "") -> None:
    """Print a result for a person."""
    print(_CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], str(result)))


def show_json(result: Any) -> None:
    """Print a result for a program, on one line."""
    print(json_line(result))


def json_line(result: Any) -> str:
    """A result as one line of JSON."""
    return json.dumps(result, ensure_ascii=False, default=_plain_number)


def note(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def shows_progress(arguments: Arguments) -> bool:
    """Whether a person is watching, and wants to."""
    return sys.stderr.isatty() and not arguments.quiet


def report(error: BaseException) -> None:
    """Print an error on one line."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, KeyError) and error.args:
        message = str(error.args[0])
    elif isinstance(error, MemoryError):
        message = f"out of memory. {error}"
    else:
        message = str(error) or type(error).__name__
    note(f"mpsg: error: {' '.join(message.splitlines())}")


@contextmanager
def logging_to_stderr(verbose: bool) -> Iterator[None]:
    """Show the library's warnings, or all of its log."""
    root, handler = logging.getLogger(), logging.StreamHandler()
    layout = "%(asctime)s %(message)s" if verbose else "mpsg: warning: %(message)s"
    handler.setFormatter(logging.Formatter(layout))
    level = root.level
    root.setLevel(logging.INFO if verbose else logging.WARNING)
    root.addHandler(handler)
    try:
        yield
    finally:
        root.removeHandler(handler)
        root.setLevel(level)


def _plain_number(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)
