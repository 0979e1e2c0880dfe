"""Time us beside gensim and other peers on the same text, and print Markdown tables.

    python examples/benchmarks/speed.py DATA [--parts headline peers kernel ...] [--earlier PATH]

Run it on an idle machine. A training job is timed whole, vocabulary scan included, in a new
process with one BLAS thread and after its imports. The jobs of all parts take turns, so that a
slow minute of the machine hits them all, and a job that several rows need runs once a round.
"""

from __future__ import annotations

import argparse
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from itertools import islice
from math import inf
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import gensim
import speed_programs as programs
from measuring import in_new_process, print_table, wikipedia, write_text
from speed_kernel import rates
from speed_queries import query_seconds

from mpsg_gensim import PAPER_SETTINGS
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._kernel import loops

LINES = 40_000  # About 3 million tokens.

# But for `min_count`, these are the defaults of gensim and of ours. The peers must be told.
COMMON = {"vector_size": 100, "window": 5, "sample": 1e-3, "alpha": 0.025, "epochs": 5}
COMMON |= {"min_count": 10}
SOFTMAX, NEGATIVE = {"sg": 1, "hs": 1, "negative": 0}, {"sg": 1, "hs": 0, "negative": 5}
OBJECTIVES = {"hierarchical softmax": SOFTMAX, "`negative=5`": NEGATIVE}
WINDOW = {"e_step": "window", "num_senses": 5, "multi_sense_words": 7000}


class Job(NamedTuple):
    """A program, what it is told beyond the common settings, and the checkout that it imports."""

    program: Callable[..., programs.Result]
    settings: frozenset[tuple[str, Any]] = frozenset()
    checkout: Path | None = None

    def but(self, **changes: Any) -> Job:
        return self._replace(settings=frozenset((dict(self.settings) | changes).items()))

    def __str__(self) -> str:
        told = (f"{name}={value}" for name, value in sorted(self.settings))
        return " ".join(["earlier" if self.checkout else self.program.__name__, *told])


class Row(NamedTuple):
    """Two jobs, of which the first's time is divided by the second's."""

    title: str
    rival: Job
    job: Job


GENSIM, OURS = Job(programs.gensim), Job(programs.ours)
GENSIM_SOFTMAX, GENSIM_NEGATIVE = GENSIM.but(**SOFTMAX), GENSIM.but(**NEGATIVE)
OURS_NEGATIVE = OURS.but(negative=5)


def headline(options: argparse.Namespace) -> Iterator[Row]:
    """gensim's time over ours"""
    yield Row("Our defaults against gensim's defaults (CBOW, negative sampling)", GENSIM, OURS)
    yield Row(
        "Our defaults against gensim's skip-gram with hierarchical softmax", GENSIM_SOFTMAX, OURS
    )
    yield Row("With senses, `negative=5`", GENSIM_NEGATIVE, OURS_NEGATIVE)
    yield Row("One sense, hierarchical softmax", GENSIM_SOFTMAX, OURS.but(num_senses=1))
    yield Row("One sense, negative sampling", GENSIM_NEGATIVE, OURS_NEGATIVE.but(num_senses=1))


def threads(options: argparse.Namespace) -> Iterator[Row]:
    """The time of one worker over that of more"""
    yield Row("Two workers against one", OURS.but(workers=1), OURS.but(workers=2))


def lists(options: argparse.Namespace) -> Iterator[Row]:
    """The time of gensim's defaults over that of ours, from a list"""
    for tokens in (1_000_000, 100_000, 10_000):
        yield Row(f"{tokens:,} tokens", GENSIM.but(list_of=tokens), OURS.but(list_of=tokens))


def peers(options: argparse.Namespace) -> Iterator[Row]:
    """A peer's time over ours"""
    rivals = []
    if find_spec("fasttext"):
        fasttext = Job(programs.fasttext)
        rivals += [
            ("fastText without subwords, hierarchical softmax", fasttext.but(**SOFTMAX), OURS),
            ("fastText without subwords, `negative=5`", fasttext.but(**NEGATIVE), OURS_NEGATIVE),
        ]
    else:
        print("No fastText rows: pip install fasttext")
    if options.pword2vec and (binary := shutil.which(options.pword2vec / "pWord2Vec")):
        intel = Job(programs.pword2vec).but(negative=5, binary=str(binary))
        rivals.append(("pWord2Vec, `negative=5`", intel, OURS_NEGATIVE))
    else:
        print("No pWord2Vec rows: --pword2vec must name a folder in which pWord2Vec has been built")
    for title, rival, ours in rivals:
        yield Row(f"{title}, against one sense", rival, ours.but(num_senses=1))
        yield Row("The same against default senses", rival, ours)


def training(options: argparse.Namespace) -> Iterator[Row]:
    """gensim's time over ours, in other ways of training"""
    yield Row("Per-window E-step, 5 senses for 7,000 words", GENSIM_SOFTMAX, OURS.but(**WINDOW))
    yield Row("Default senses, two workers", GENSIM_SOFTMAX.but(workers=2), OURS.but(workers=2))


def dimensions(options: argparse.Namespace) -> Iterator[Row]:
    """gensim's time over ours, with short and long vectors"""
    for size in (50, 300):
        for title, objective in OBJECTIVES.items():
            rival, ours = (job.but(**objective, vector_size=size) for job in (GENSIM, OURS))
            yield Row(f"{size} dimensions, {title}, one sense", rival, ours.but(num_senses=1))
            yield Row("The same with default senses", rival, ours)


def paper(options: argparse.Namespace) -> Iterator[Row]:
    """gensim's time for one vector over ours for the paper's ten"""
    stock = {
        name: PAPER_SETTINGS[name] for name in PAPER_SETTINGS.keys() - Settings.names(ours=True)
    }
    yield Row("`PAPER_SETTINGS`", GENSIM_SOFTMAX.but(**stock), OURS.but(paper=True))


def as_run(row: Row, options: argparse.Namespace) -> list[list[Job]]:
    """A row's two jobs with their workers, for this checkout and for any earlier one."""
    now = [job.but(**{"workers": options.workers} | dict(job.settings)) for job in row[1:]]
    earlier = [
        job._replace(checkout=options.earlier) if job.program is programs.ours else job
        for job in now
    ]
    return [now, earlier] if options.earlier else [now]


def race(jobs: Iterable[Job], text: str, repeats: int) -> dict[Job, float]:
    """The median seconds of each distinct job."""
    times: dict[Job, list[float]] = {job: [] for job in jobs}
    for turn in range(1, repeats + 1):
        for job in times:
            settings = COMMON | dict(job.settings)
            seconds, words = in_new_process(job.program, text, settings, checkout=job.checkout)
            print(f"round {turn}: {seconds:7.2f} s, {words:,} words, {job}", flush=True)
            times[job].append(seconds)
    return {job: median(seconds) for job, seconds in times.items()}


def ratio(rival: float, ours: float) -> str:
    return f"{rival / ours:.2f}x ({rival:.3g} s / {ours:.3g} s)"


def print_races(text: str, options: argparse.Namespace) -> None:
    """Time the jobs of all the parts that compare whole trainings, and print a table for each."""
    tables = {
        RACES[part]: [(row.title, as_run(row, options)) for row in RACES[part](options)]
        for part in options.parts
        if part in RACES
    }
    jobs = (job for rows in tables.values() for _, pairs in rows for pair in pairs for job in pair)
    seconds = race(jobs, text, options.repeats)
    columns = ["This checkout", "The earlier one"] if options.earlier else ["Speed"]
    for part, rows in tables.items():
        cells = [
            [title, *(ratio(seconds[rival], seconds[job]) for rival, job in pairs)]
            for title, pairs in rows
        ]
        if part is headline:
            cells.append(peak_row(text, options.repeats) + [""] * (len(columns) - 1))
        if cells:
            print_table([part.__doc__, *columns], cells)


def peak_row(text: str, repeats: int) -> list[str]:
    """The kernel part in one cell: both objectives, with the instruction set in use."""
    name = loops.instruction_set()
    shares = (
        f"{rates(text, COMMON | objective, [name], repeats)[name].share:.0%} with {title}"
        for title, objective in OBJECTIVES.items()
    )
    return ["The kernel's share of the core's measured peak", ", ".join(shares)]


def kernel(text: str, options: argparse.Namespace) -> None:
    """Each step's rate with each instruction set that the processor has, over that set's peak."""
    variants = OBJECTIVES | {"per-window E-step": WINDOW, "`PAPER_SETTINGS`": PAPER_SETTINGS}
    rows = []
    for title, variant in variants.items():
        found = rates(text, COMMON | variant, loops.instruction_sets(), options.repeats).values()
        cells = (f"{r.share:.0%} ({r.kernel / 1e9:.1f} / {r.peak / 1e9:.1f})" for r in found)
        rows.append([title, *cells])
    print_table(["The kernel's GFLOP/s over the core's peak", *loops.instruction_sets()], rows)


def queries(text: str, options: argparse.Namespace) -> None:
    """The time of each kind of query, and that of its table's first job over it."""
    settings = COMMON | {"workers": options.workers}
    for title, seconds in in_new_process(query_seconds, text, settings, options.repeats).items():
        first = next(iter(seconds.values()))
        rows = ([name, ratio(first, time)] for name, time in seconds.items())
        print_table([title, "Speed against the first"], rows)


RACES = {
    part.__name__: part for part in (headline, threads, lists, peers, training, dimensions, paper)
}
OTHERS = {part.__name__: part for part in (kernel, queries)}


def absolute(path: str) -> Path:
    return Path(path).resolve()


def built_checkout(path: str) -> Path:
    """Refuse any other folder, for which Python would quietly import the installed package."""
    if not any(Path(path, "mpsg_gensim").rglob(f"*{EXTENSION_SUFFIXES[0]}")):
        raise argparse.ArgumentTypeError(
            f"{path} has no mpsg_gensim built for this Python; "
            "run `python setup.py build_ext --inplace` in a checkout, and name that"
        )
    return absolute(path)


def main(arguments: list[str] | None = None) -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds wikipedia/")
    add("--parts", nargs="+", choices=[*RACES, *OTHERS], default=[*RACES, *OTHERS])
    add("--tokens", type=int, help=f"default: those of the first {LINES:,} lines")
    add("--workers", type=int, default=1, help="default: 1")
    add("--repeats", type=int, default=3, help="the runs that a median is of; default: 3")
    add("--earlier", type=built_checkout, help="another checkout, to time in a column of its own")
    add("--pword2vec", type=absolute, help="the folder of pWord2Vec's source, with its binary")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        lines = islice(wikipedia(options.data), None if options.tokens else LINES)
        tokens = write_text(lines, text, options.tokens or inf)
        print(
            f"{tokens:,} tokens, workers={options.workers}, {platform.machine()} with "
            f"{loops.instruction_set()}, gensim {gensim.__version__}, "
            f"Python {platform.python_version()}"
        )
        print_races(str(text), options)
        for part in options.parts:
            if part in OTHERS:
                OTHERS[part](str(text), options)


if __name__ == "__main__":
    main()
