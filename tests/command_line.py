"""Runs `mpsg` in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from mpsg_gensim.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that a failure must consist of."""
        assert self.status != 0
        assert self.out == ""
        [line] = self.err.splitlines()
        assert line.startswith("mpsg: error: ")
        return line


def mpsg(*arguments, stdin=b"", terminal=False):
    out, err = io.TextIOWrapper(io.BytesIO(), "ascii", newline="\n"), io.StringIO()
    err.isatty = out.buffer.isatty = lambda: terminal
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))):  # noqa: SIM117
        with redirect_stdout(out), redirect_stderr(err):
            status = main(list(map(str, arguments)))
    out.flush()
    return Result(status, out.buffer.getvalue().decode(), err.getvalue())


def write_corpus(path, sentences):
    path.write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), "utf-8")
    return path
