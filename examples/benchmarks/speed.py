"""Time us beside gensim and fastText on the same text, and print Markdown tables.

    python examples/benchmarks/speed.py DATA [--parts headline training kernel ...]

Run it on an idle machine. Each figure is the median of whole jobs, vocabulary scan included,
and the jobs of a table take turns, so that a slow minute of the machine hits them all.
"""

from __future__ import annotations

import argparse
import bz2
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import gensim
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec
from mpsg_gensim._base.settings import Settings
from mpsg_gensim._corpus.corpus import encode_sentences
from mpsg_gensim._kernel import simd
from mpsg_gensim._senses.network import Network
from mpsg_gensim._training.run import trainer_factory

COMMON = {"vector_size": 100, "window": 5, "sample": 1e-3, "epochs": 5, "min_count": 5, "sg": 1}
OBJECTIVES = {
    "hierarchical softmax": {"hs": 1, "negative": 0},
    "`negative=5`": {"hs": 0, "negative": 5},
}
WINDOW = {"e_step": "window", "num_senses": 5, "multi_sense_words": 7000}
OUR_SETTINGS = ("num_senses", "multi_sense_words", "e_step")

Jobs = dict[str, Callable[[], Any]]


def write_text(data: Path, tokens: int, path: Path) -> str:
    """Write the first lines of the Wikipedia corpus that hold so many tokens."""
    with path.open("wb") as out:
        for part in sorted((data / "wikipedia").glob("wiki-*.txt.bz2")):
            with bz2.open(part) as lines:
                for line in lines:
                    out.write(line)
                    if (tokens := tokens - len(line.split())) <= 0:
                        return str(path)
    if not path.stat().st_size:
        raise SystemExit(f"{data} has no wikipedia/wiki-*.txt.bz2")
    return str(path)


def race(jobs: Jobs, repeats: int) -> dict[str, float]:
    """The median seconds of each job."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            started = perf_counter()
            job()
            seconds[name].append(perf_counter() - started)
    return {name: median(times) for name, times in seconds.items()}


def print_race(title: str, seconds: dict[str, float]) -> None:
    """Print each job's time, and that of the first job over it."""
    print(f"\n| {title} | Seconds | Speed against the first |\n| --- | ---: | ---: |")
    first = next(iter(seconds.values()))
    for name, time in seconds.items():
        print(f"| {name} | {time:.3g} | {first / time:.2f}x |", flush=True)


def contenders(text: str, **settings: Any) -> Jobs:
    """gensim, and our two main configurations, with the same settings."""
    ours = partial(MultiPrototypeWord2Vec, corpus_file=text, **settings)
    return {
        "gensim": partial(Word2Vec, corpus_file=text, **settings),
        "default senses": ours,
        "`num_senses=1`": partial(ours, num_senses=1),
    }


def fasttext_job(text: str, settings: dict[str, Any]) -> Jobs:
    """fastText's skip-gram without subwords, if it is installed."""
    if not find_spec("fasttext"):
        print("\nNo fastText row: pip install fasttext")
        return {}
    arguments = {
        "input": text,
        "model": "skipgram",
        "maxn": 0,
        "lr": 0.025,
        "verbose": 0,
        "loss": "hs" if settings["hs"] else "ns",
        "neg": settings["negative"],
        "dim": settings["vector_size"],
        "ws": settings["window"],
        "t": settings["sample"],
        "epoch": settings["epochs"],
        "minCount": settings["min_count"],
        "thread": settings["workers"],
    }
    # In a process that has trained other models, fastText stops with "Encountered NaN".
    command = [sys.executable, "-c", f"import fasttext; fasttext.train_unsupervised(**{arguments})"]
    return {"fastText without subwords": partial(subprocess.run, command, check=True)}


def headline(text: str, options: argparse.Namespace) -> None:
    """A change of class name alone, and both objectives at equal settings."""
    defaults = {"corpus_file": text, "workers": options.workers}
    jobs: Jobs = {
        "gensim's defaults": partial(Word2Vec, **defaults),
        "our defaults": partial(MultiPrototypeWord2Vec, **defaults),
    }
    print_race("Only the class name changed", race(jobs, options.repeats))
    for title, objective in OBJECTIVES.items():
        jobs = contenders(text, **COMMON, **objective, workers=options.workers)
        print_race(title, race(jobs, options.repeats))


def training(text: str, options: argparse.Namespace) -> None:
    """Both objectives; for the first also a list in memory, one worker and the window E-step."""
    for title, objective in OBJECTIVES.items():
        settings = COMMON | objective | {"workers": options.workers}
        jobs = contenders(text, **settings) | fasttext_job(text, settings)
        if objective["hs"]:
            sentences = list(LineSentence(text))
            jobs |= {
                "per-window E-step, 5 senses for 7,000 words": partial(
                    jobs["default senses"], **WINDOW
                ),
                "default senses, from a list": partial(
                    MultiPrototypeWord2Vec, sentences, **settings
                ),
                "gensim, one worker": partial(jobs["gensim"], workers=1),
                "default senses, one worker": partial(jobs["default senses"], workers=1),
            }
        print_race(title, race(jobs, options.repeats))


def dimensions(text: str, options: argparse.Namespace) -> None:
    """The same race with short and long vectors."""
    for size in (50, 300):
        for title, objective in OBJECTIVES.items():
            settings = COMMON | objective | {"workers": options.workers, "vector_size": size}
            jobs = contenders(text, **settings)
            print_race(f"{size} dimensions, {title}", race(jobs, options.repeats))


def paper(text: str, options: argparse.Namespace) -> None:
    """The paper's ten senses and E-step for each pair, against one vector at its settings."""
    settings = COMMON | PAPER_SETTINGS | {"workers": options.workers}
    stock = {name: value for name, value in settings.items() if name not in OUR_SETTINGS}
    jobs = {
        "gensim": partial(Word2Vec, corpus_file=text, **stock),
        "`PAPER_SETTINGS`": partial(MultiPrototypeWord2Vec, corpus_file=text, **settings),
    }
    print_race("The paper's settings", race(jobs, options.repeats))


def kernel(text: str, options: argparse.Namespace) -> None:
    """The arithmetic of the matrix products over all the time in the kernel, on one core."""
    rounds = 100_000_000
    peak = simd.burn(rounds) / race({"": partial(simd.burn, rounds)}, options.repeats)[""]
    print(f"\n| Kernel | GFLOP/s | Share of the core's peak, {peak / 1e9:.0f} |\n|---|---:|---:|")
    variants = OBJECTIVES | {"per-window E-step": WINDOW, "`PAPER_SETTINGS`": PAPER_SETTINGS}
    for title, variant in variants.items():
        settings = COMMON | {"num_senses": 1, "epochs": 1, "workers": 1} | variant
        model = MultiPrototypeWord2Vec(corpus_file=text, **settings)
        ids = encode_sentences(LineSentence(text), model.wv.key_to_index)
        network = Network.of(model)
        step = variant.get("e_step", network.architecture)
        trainer = trainer_factory(network, Settings.of(model), step)()
        seconds = race({"": partial(trainer.train, ids, 0.01, 1)}, options.repeats)[""]
        rate = trainer.operations / options.repeats / seconds
        print(f"| {title} | {rate / 1e9:.0f} | {rate / peak:.0%} |", flush=True)


def queries(text: str, options: argparse.Namespace) -> None:
    """Tagging against an epoch, and the search for senses against gensim's for words."""
    sentences = list(LineSentence(text))
    model = MultiPrototypeWord2Vec(sentences, workers=options.workers, **COMMON)
    plain = MultiPrototypeWord2Vec(workers=options.workers, num_senses=1, **COMMON)
    plain.build_vocab(sentences)
    jobs: Jobs = {
        "one epoch, without senses": partial(
            plain.train, sentences, total_examples=len(sentences), epochs=1
        ),
        "`tag`": lambda: sum(1 for _ in model.tag(sentences)),
    }
    print_race("The whole text", race(jobs, options.repeats))

    space = model.wv.sense_space()
    keys = space.index_to_key[:2000]
    jobs = {
        "gensim's `most_similar`": lambda: [space.most_similar(key) for key in keys],
        "`most_similar_senses`": lambda: [model.wv.most_similar_senses(key) for key in keys],
        "`most_similar_senses_batch`": partial(model.wv.most_similar_senses_batch, keys),
    }
    print_race(f"{len(keys):,} searches of {len(space):,} rows", race(jobs, options.repeats))


PARTS = {part.__name__: part for part in (headline, training, dimensions, paper, kernel, queries)}


def main() -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds wikipedia/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tokens", type=int, default=2_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(
        f"{options.tokens:,} tokens, {options.workers} workers, {platform.machine()} with "
        f"{simd.active()}, gensim {gensim.__version__}, Python {platform.python_version()}"
    )
    with tempfile.TemporaryDirectory() as folder:
        text = write_text(options.data, options.tokens, Path(folder) / "text.txt")
        for part in options.parts:
            PARTS[part](text, options)


if __name__ == "__main__":
    main()
