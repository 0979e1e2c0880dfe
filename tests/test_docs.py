"""Runs the examples in the README, in docs/ and in examples/.

A page's Python blocks and `mpsg` commands run in order, in a folder of stand-in files, with
`model` and `sentences` defined. `SKIPPED` says what does not run.
"""

import os
import re
import runpy
import shlex
import shutil
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest
from command_line import mpsg
from doc_stand_ins import write_stand_ins

from mpsg_gensim import MultiPrototypeWord2Vec

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SCRIPTS = sorted(ROOT.glob("examples/*.py"))

# A Python block or a shell command that matches one of these is not run.
SKIPPED = {
    "installs or builds": r"^(pip|git|python -m (venv|build)|source|cibuildwheel|mkdocs)\b",
    "runs the tests": r"^(python -m pytest|pytest|tox|.+ tox$|tests/|(bash )?\.ci/run)",
    "is a benchmark": r"examples/benchmarks/",
    "is run by test_script": r"^python examples/\w+\.py$",
    "is run by test_cli.py": r"^mpsg demo$",
    "downloads": r"^mpsg train text8 |gensim\.downloader|s3://",
    "needs a cluster": r"^(mpiexec|mpirun|srun|sbatch) |mpi4py|mpsg_gensim.*distributed",
}
if not (os.environ.get("CI") or find_spec("annoy")):
    SKIPPED["needs annoy, which the test extra leaves out"] = r"AnnoyIndexer"
SHELLS = {"sh", "bash", "shell", "console"}
NOT_CODE = {"text", "json", "toml", "yaml", "mermaid"}
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Example(NamedTuple):
    line: int
    is_python: bool
    code: str


def examples_in(markdown):
    """Each Python block and each shell command that is not skipped."""
    for fence in FENCE.finditer(markdown):
        language, code = fence[2], textwrap.dedent(fence[3])
        line = markdown.count("\n", 0, fence.start(3)) + 1
        assert language in {"python", *SHELLS, *NOT_CODE}, f"line {line}: name the block's language"
        if language == "python":
            pieces = [code]
        elif language in SHELLS and "#SBATCH" not in code:
            pieces = commands_in(code, prompt="$ " if language == "console" else "")
        else:
            continue
        for piece in pieces:
            if not any(re.search(pattern, piece) for pattern in SKIPPED.values()):
                yield Example(line, language == "python", piece)


def commands_in(code, prompt):
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.startswith(prompt)]
    lines = [re.sub(r"(^|\s)#.*", "", line.removeprefix(prompt)) for line in lines]
    return [command.strip() for line in lines for command in line.split("&&") if command.strip()]


def run_command(command):
    """Run `mpsg ...`, which may be fed by `echo` or `<`, and may end in `> FILE`."""
    words, stdin, output = shlex.split(command), b"", None
    if words[0] == "echo" and words[2] == "|":
        stdin, words = words[1].encode(), words[3:]
    if words[-2] == ">":
        output, words = Path(words[-1]), words[:-2]
    if words[-2] == "<":
        stdin, words = Path(words[-1]).read_bytes(), words[:-2]
    assert words[0] == "mpsg", f"cannot run `{command}`; add a rule to SKIPPED"
    result = mpsg(*words[1:], stdin=stdin)
    assert result.status == 0, f"{command}\n{result.err}"
    if output:
        output.write_text(result.out, "utf-8")


def run_page(page, namespace):
    for line, is_python, code in examples_in(page.read_text("utf-8")):
        if is_python:
            # The padding makes a traceback show the page's own lines.
            exec(compile("\n" * (line - 1) + code, page, "exec"), namespace)
        else:
            run_command(code)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    return folder, write_stand_ins(folder)


@pytest.fixture
def namespace(stand_ins, tmp_path, monkeypatch):
    """The variables that a page may assume, in a folder with the files that it may assume."""
    folder, sentences = stand_ins
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "page"))
    matplotlib.use("agg")
    model = MultiPrototypeWord2Vec.load("my.model")
    return {"__name__": "__main__", "model": model, "sentences": list(sentences)}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```" in page.read_text("utf-8") and page.name != "tutorial.md"],
    ids=lambda page: page.name,
)
def test_page(page, namespace):
    run_page(page, namespace)


def test_the_tutorial_needs_no_stand_in_and_parts_the_god_from_the_spacecraft(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run_page(ROOT / "docs/tutorial.md", namespace := {})
    god, flight = (
        namespace["model"].disambiguate(namespace[name], 3) for name in ("god", "flight")
    )
    assert god.argmax() != flight.argmax()


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_script(script, stand_ins, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script), str(stand_ins[0])])
    runpy.run_path(str(script), run_name="__main__")
    assert "#1" in capsys.readouterr().out, "no word has a second sense"


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("python\nmodel.wv.sences('bank')", AttributeError),
        ("sh\npip install . && mpsg senses my.model --no-such-option", AssertionError),
        ("console\n$ mpsg senses missing.model\noutput", AssertionError),
        ("sh\nanother-program my.model", AssertionError),
        ("\nno language", AssertionError),
    ],
)
def test_a_broken_example_fails(block, error, namespace):
    page = Path("page.md")
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(error):
        run_page(page, namespace)
