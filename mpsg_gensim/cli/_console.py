"""Results go to standard output; progress, warnings and errors go to standard error."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from typing import Any

from mpsg_gensim._corpus.printable import printable, printable_json
from mpsg_gensim._io.json_text import json_text
from mpsg_gensim.cli._options import Arguments


def prepare_streams() -> None:
    """Write UTF-8 to files and pipes on every system, and never fail on a character."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def show(result: object = "") -> None:
    """Print a result for a person."""
    print(printable(result))


def show_json(result: Any) -> None:
    print(json_line(result))


def json_line(result: Any) -> str:
    return printable_json(json_text(result))


def delivered(records: Any, arguments: Arguments) -> bool:
    """Save records or print them as JSON, if either was asked for. Uses get a line each."""
    if arguments.output:
        records.save(arguments.output)
    elif arguments.json and isinstance(records, list) and all(map(is_dataclass, records)):
        show_json(list(map(asdict, records)))
    elif arguments.json:
        for use in records:
            show_json(use._asdict())
    return bool(arguments.output or arguments.json)


def note(message: str) -> None:
    """Say something that is not a result."""
    print(printable(message), file=sys.stderr)


def shows_progress(arguments: Arguments) -> bool:
    """Whether a person is watching, and wants to."""
    return sys.stderr.isatty() and not arguments.quiet


def report(error: BaseException) -> None:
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
    handler.setFormatter(_PrintableFormatter(layout))
    level = root.level
    root.setLevel(logging.INFO if verbose else logging.WARNING)
    root.addHandler(handler)
    try:
        yield
    finally:
        root.removeHandler(handler)
        root.setLevel(level)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))
