"""What the benchmarks of speed, workers and growth share: texts, new processes and tables."""

from __future__ import annotations

import bz2
import inspect
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Any

ONE_BLAS_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"], "1")


def wikipedia(data: Path) -> Iterator[bytes]:
    """The lines of the Wikipedia corpus. Its articles are shuffled, so any stretch is a sample."""
    if not (parts := sorted((data / "wikipedia").glob("wiki-*.txt.bz2"))):
        raise SystemExit(f"{data} has no wikipedia/wiki-*.txt.bz2")
    for part in parts:
        with bz2.open(part) as lines:
            yield from lines


def write_text(lines: Iterable[bytes], path: Path, tokens: float = inf) -> int:
    """Write lines until they hold so many tokens, and return how many they do hold."""
    written = 0
    with path.open("wb") as out:
        for line in lines:
            out.write(line)
            if (written := written + len(line.split())) >= tokens:
                break
    return written


def in_new_process(
    function: Callable[..., Any], *arguments: Any, checkout: Path | None = None
) -> Any:
    """Call a benchmark's function with JSON values, where nothing else has run.

    The process imports `mpsg_gensim` from `checkout`, or else from where this one does.
    """
    source = Path(inspect.getfile(function))
    call = f"{source.stem}.{function.__name__}(*json.load(sys.stdin))"
    paths = [checkout or Path(find_spec("mpsg_gensim").origin).parents[1], source.parent]
    output = subprocess.check_output(
        [sys.executable, "-c", f"import json, sys, {source.stem}; print(json.dumps({call}))"],
        input=json.dumps(arguments, default=os.fspath),
        text=True,
        cwd=source.parent,  # It comes first on the path, so it must not hold a checkout.
        env=os.environ | ONE_BLAS_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, paths))},
    )
    return json.loads(output)


def print_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table whose first column names the rows."""
    lines = [titles, ["---"] + ["---:"] * (len(titles) - 1), *rows]
    print("", *(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n", flush=True)
