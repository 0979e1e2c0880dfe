"""Show how time and memory grow with the corpus, and print Markdown tables. Linux only.

    python examples/benchmarks/length.py DATA [--parts length memory]

Each job runs in a new process. Its memory is the peak resident size less that after the imports.
"""

from __future__ import annotations

import argparse
import multiprocessing
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from speed import write_text

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec

SETTINGS = {"sg": 1, "hs": 1, "negative": 0, "min_count": 10, "epochs": 1, "workers": 2}
MEGABYTE = 1e6


class Run(NamedTuple):
    """What one job took, in seconds and megabytes."""

    seconds: float
    sense_seconds: float
    peak: float
    arrays: float
    estimate: float


class SenseClock(CallbackAny2Vec):
    """Notes when the last batch of word training ended."""

    words_ended = 0.0

    def _on_progress(self, progress: Any) -> None:
        if progress.stage == "words":
            self.words_ended = perf_counter()


def resident(field: str) -> float:
    """A size from the kernel's account of this process, in megabytes."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / MEGABYTE


def job(kind: type, vocabulary: str, text: str, tokens: int, settings: dict[str, Any]) -> Run:
    """Build the vocabulary from one file and train on another."""
    before, clock = resident("VmRSS"), SenseClock()
    model = kind(**SETTINGS | settings)
    model.build_vocab(corpus_file=vocabulary)
    estimate = model.estimate_memory()["total"] / MEGABYTE
    started = perf_counter()
    model.train(corpus_file=text, total_words=tokens, epochs=model.epochs, callbacks=[clock])
    ended = perf_counter()
    values = [*vars(model).values(), *vars(model.wv).values()]
    arrays = sum(value.nbytes for value in values if isinstance(value, np.ndarray)) / MEGABYTE
    peak = resident("VmHWM") - before
    return Run(ended - started, ended - clock.words_ended, peak, arrays, estimate)


def run(*arguments: Any) -> Run:
    """Run `job` in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def length(data: Path, folder: Path) -> None:
    """One epoch over more and more text, with the vocabulary of the shortest."""
    vocabulary = write_text(data, 7_000_000, folder / "vocabulary.txt")
    print("\n| Tokens | Words, s | Per million | Senses, s | Peak, MB | Arrays, MB |")
    print("|" + " ---: |" * 6)
    for millions in (7, 20, 74):
        text = write_text(data, millions * 1_000_000, folder / "text.txt")
        ours = run(MultiPrototypeWord2Vec, vocabulary, text, millions * 1_000_000, {})
        words = ours.seconds - ours.sense_seconds
        print(
            f"| {millions}M | {words:.1f} | {words / millions:.2f} | {ours.sense_seconds:.1f} "
            f"| {ours.peak:.0f} | {ours.arrays:.0f} |",
            flush=True,
        )


def memory(data: Path, folder: Path, tokens: int) -> None:
    """Peak memory against 1.3 times our arrays plus what gensim needs beside its own."""
    text = write_text(data, tokens, folder / "text.txt")
    stock = run(Word2Vec, text, text, tokens, {})
    print(f"\n| {tokens:,} tokens | Arrays, MB | Peak | Allowed | `estimate_memory` |")
    print("| --- |" + " ---: |" * 4)
    print(f"| gensim | {stock.arrays:.0f} | {stock.peak:.0f} | | {stock.estimate:.0f} |")
    variants = {
        "default senses": {},
        "`num_senses=1`": {"num_senses": 1},
        "300 dimensions": {"vector_size": 300},
        "`PAPER_SETTINGS`": PAPER_SETTINGS,
    }
    for title, settings in variants.items():
        ours = run(MultiPrototypeWord2Vec, text, text, tokens, settings)
        allowed = 1.3 * ours.arrays + stock.peak - stock.arrays
        figures = ours.arrays, ours.peak, allowed, ours.estimate
        print(f"| {title} |", *(f"{figure:.0f} |" for figure in figures), flush=True)


def main() -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds wikipedia/")
    parser.add_argument("--parts", nargs="+", choices=("length", "memory"), default=[])
    parser.add_argument("--tokens", type=int, default=20_000_000, help="for the memory part")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "length" in options.parts or not options.parts:
            length(options.data, Path(folder))
        if "memory" in options.parts or not options.parts:
            memory(options.data, Path(folder), options.tokens)


if __name__ == "__main__":
    main()
