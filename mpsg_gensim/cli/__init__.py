"""The `mpsg` command."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from mpsg_gensim import __version__
from mpsg_gensim.cli import _console
from mpsg_gensim.cli._options import Arguments, Parser, UsageError

__all__ = ["main"]

_DESCRIPTION = "Learn one vector for each sense of a word, and put the senses to use."
_EPILOG = "Start with 'mpsg demo'. 'mpsg COMMAND --help' lists a command's options."
# Each command's module and summary. gensim takes a second to import, and `--help` does not wait.
_COMMANDS = {
    "train": ("_train", "learn words and their senses from text"),
    "senses": ("_senses", "describe the senses of words, or list the most ambiguous words"),
    "neighbors": ("_senses", "list the nearest neighbors of senses or words"),
    "concordance": ("_reports", "list the uses of a word, sense or phrase in their context"),
    "entry": ("_reports", "draft dictionary entries, and a page for sorting usages into senses"),
    "compare": ("_reports", "rank words by how much their use differs between two collections"),
    "trend": ("_reports", "count the senses of words over time, or across groups"),
    "disambiguate": ("_annotate", "give the probability of each sense of the words in a sentence"),
    "tag": ("_annotate", "rewrite text with sense keys, such as bank#1"),
    "annotate": ("_annotate", "list each use of a word with its document, place and sense"),
    "edit": ("_senses", "rename, merge, relearn or teach the senses of a word"),
    "info": ("_models", "show a model's size and settings"),
    "evaluate": ("_models", "score a model on benchmarks, labelled uses or held-out text"),
    "export": ("_models", "write a model in another tool's format"),
    "explore": ("_reports", "write one self-contained web page for browsing the senses"),
    "demo": ("_train", "train on a small sample of Wikipedia, and show some senses"),
}
_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130
# Anything but these is a bug, and keeps its traceback.
_INPUT_ERRORS = (OSError, EOFError, ValueError, TypeError, KeyError)
_OTHER_FAILURES = (ImportError, MemoryError, FloatingPointError)


def main(argv: Sequence[str] | None = None) -> int:
    """Run `mpsg` with these arguments, or the process's own, and return its exit status."""
    _console.prepare_streams()
    verbose = False
    try:
        if argv is None:  # Searching all that is imported for garbage would be a fifth of start-up.
            gc.disable()
        arguments = _parse(list(sys.argv[1:] if argv is None else argv) or ["--help"])
        if argv is None:
            gc.freeze()
            gc.enable()
        verbose = arguments.verbose
        with _console.logging_to_stderr(verbose):
            arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as done:  # After --help or --version.
        return int(done.code or 0)
    except BrokenPipeError:
        _flush_output()
    except KeyboardInterrupt:
        _console.note("mpsg: interrupted")
        return _INTERRUPTED
    except UsageError as error:
        _console.report(error)
        return _MISUSED
    except _INPUT_ERRORS + _OTHER_FAILURES as error:
        if verbose:
            raise
        _console.report(_flush_output() or error)
        return _FAILED
    return 0


def _parse(argv: list[str]) -> Arguments:
    """Options may stand between the other arguments."""
    if argv[0] not in _COMMANDS:
        parser = Parser("mpsg", description=_DESCRIPTION, epilog=_EPILOG, allow_abbrev=False)
        parser.add_argument("--version", action="version", version=f"mpsg {__version__}")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, (_, summary) in _COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(argv)  # It answers --help and --version, and refuses an unknown name.
        parser.error("the command must come first")
    module, summary = _COMMANDS[argv[0]]
    command = getattr(import_module(f"{__name__}.{module}"), argv[0])
    command.description = f"{summary[0].upper()}{summary[1:]}."
    # argparse's intermixed parsing loses the "--" that protects a word such as "-ing".
    return (command.parse_args if "--" in argv else command.parse_intermixed_args)(argv[1:])


def _flush_output() -> OSError | None:
    """Flush the results; or say why that fails, and discard them lest Python try again."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return OSError(error.errno, error.strerror, "standard output")
    return None
