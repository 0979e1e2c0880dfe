"""Show how time and memory grow with text, vocabulary and vectors, in Markdown tables. Linux only.

    python examples/benchmarks/growth.py DATA [--parts growth memory]

Each job runs in a new process. Its memory is the peak resident size less that after the imports,
so a query's includes the model that it loads; its time does not. Times are the processor's, with
one worker, so that other work on the machine bends the ratios less.
"""

from __future__ import annotations

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from itertools import cycle, islice
from math import nan
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence
from gensim.utils import RULE_DISCARD, RULE_KEEP
from measuring import in_new_process, print_table, wikipedia, write_text

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec, analysis

TIMES = 10
SEARCHES = 2000
MEMORY_SETTINGS = {"sg": 1, "hs": 1, "negative": 0, "min_count": 10, "epochs": 1, "workers": 2}
MEGABYTE = 1e6


class Run(NamedTuple):
    """What a job took, in seconds and megabytes, and how many items it had to work through."""

    seconds: float
    peak: float
    arrays: float
    estimate: float
    items: int


class Meter:
    """Measures a process that has done nothing but import."""

    def __init__(self) -> None:
        self._before = self._resident("VmRSS")

    def run(self, model: Word2Vec, seconds: float, items: int) -> Run:
        peak = self._resident("VmHWM") - self._before
        values = [*vars(model).values(), *vars(model.wv).values()]
        arrays = sum(value.nbytes for value in values if isinstance(value, np.ndarray))
        sizes = (size / MEGABYTE for size in (peak, arrays, model.estimate_memory()["total"]))
        return Run(seconds, *sizes, int(items))

    @staticmethod
    def _resident(field: str) -> int:
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def training(text: str, words: list[str], vector_size: int, path: str) -> Run:
    """Train default senses with just these words, and save the model for the queries."""
    wanted, meter, started = set(words), Meter(), process_time()
    model = MultiPrototypeWord2Vec(
        corpus_file=text,
        vector_size=vector_size,
        trim_rule=lambda word, *_: RULE_KEEP if word in wanted else RULE_DISCARD,
        epochs=3,
        workers=1,
    )
    run = meter.run(model, process_time() - started, model.wv.expandos["count"].sum())
    model.save(path)
    return run


def querying(name: str, text: str, word: str, path: str) -> Run:
    """Load the model, and run one of `QUERIES`."""
    meter, model = Meter(), MultiPrototypeWord2Vec.load(path)
    started = process_time()
    items = QUERIES[name](model, text, word)
    return meter.run(model, process_time() - started, items)


def tag(model: MultiPrototypeWord2Vec, text: str, word: str) -> int:
    return sum("".join(tokens).count("#") for tokens in model.tag(LineSentence(text)))


def annotate(model: MultiPrototypeWord2Vec, text: str, word: str) -> int:
    return sum(1 for _ in model.annotate(corpus_file=text))


def search(model: MultiPrototypeWord2Vec, text: str, word: str) -> int:
    for word in islice(cycle(model.wv.index_to_key), SEARCHES):
        model.wv.most_similar_senses(word)
    return np.diff(model.wv.sense_offsets).clip(1).sum()


def concordance(model: MultiPrototypeWord2Vec, text: str, word: str) -> int:
    return sum(1 for _ in analysis.concordance(model, word, corpus_file=text))


def entry(model: MultiPrototypeWord2Vec, text: str, word: str) -> int:
    return sum(sense.count for sense in analysis.entry(model, word, corpus_file=text))


def trend(model: MultiPrototypeWord2Vec, text: str, word: str) -> int:
    """Each line is a document, and they take turns among a hundred years."""
    with open(text, encoding="utf-8") as lines:
        rows = ({"text": line, "year": 1900 + at % 100} for at, line in enumerate(lines))
        return sum(row.count for row in analysis.trend(model, word, rows, by="year", step=10))


REPORTS = {f"`{report.__name__}`": report for report in (concordance, entry, trend)}
QUERIES = {"`tag`": tag, "`annotate`": annotate, "`most_similar_senses`": search} | REPORTS
ITEMS = {
    "training": "known tokens",
    "`tag`": "uses of words with senses",
    "`annotate`": "uses of words with senses",
    "`most_similar_senses`": "rows to search",
    **dict.fromkeys(REPORTS, "uses of the word"),
}


def measured(job: Callable[..., Run], *arguments: Any) -> Run:
    return Run(*in_new_process(job, *arguments))


def growth(options: argparse.Namespace, folder: Path) -> None:
    """Each job at a base size, and with ten times the text, the vocabulary or the dimensions."""
    short, long, model = folder / "short.txt", folder / "long.txt", folder / "model"
    tokens = write_text(wikipedia(options.data), short, options.base_tokens)
    write_text(wikipedia(options.data), long, TIMES * tokens)
    ranked = [word for word, _ in Counter(short.read_text("utf-8").split()).most_common()]
    words, size = options.base_words, options.base_vector_size
    if len(ranked) < TIMES * words:
        raise SystemExit(f"the text has only {len(ranked):,} words; lower --base-words to a tenth")
    word = ranked[words // 100]  # A frequent one, or its uses would cost nothing.
    print(f"The reports are on {word!r}.")
    cases = {
        f"{tokens:,} tokens, {words:,} words, {size} dimensions": (short, words, size),
        "Ten times the text": (long, words, size),
        "Ten times the vocabulary": (short, TIMES * words, size),
        "Ten times `vector_size`": (short, words, TIMES * size),
    }
    runs: dict[str, list[Run]] = {job: [] for job in ITEMS}
    for case, (text, count, vector_size) in cases.items():
        runs["training"].append(measured(training, text, ranked[:count], vector_size, model))
        for job in QUERIES:
            runs[job].append(measured(querying, job, text, word, model))
        print(f"{case}:", *(f"{job} {runs[job][-1].seconds:.2f} s;" for job in runs), flush=True)

    sizes = [vector_size for *_, vector_size in cases.values()]
    for job, found in runs.items():
        columns = {
            "Seconds": [run.seconds for run in found],
            f"The job: millions of {ITEMS[job]} times dimensions": [
                run.items * size / 1e6 for run, size in zip(found, sizes, strict=True)
            ],
            "Peak, MB": [run.peak for run in found],
            "The model's arrays, MB": [run.arrays for run in found],
        }
        if job == "training":
            columns["`estimate_memory`, MB"] = [run.estimate for run in found]
        print_table([job, *columns], zip(cases, *map(with_ratios, columns.values()), strict=True))


def with_ratios(figures: list[float]) -> list[str]:
    """Each figure, and its ratio to the first, which is zero if a tiny text gave no senses."""
    base = figures[0] or nan
    return [f"{figure:.2f} ({figure / base:.1f}x)" for figure in figures]


def one_epoch(is_ours: bool, text: str, settings: dict[str, Any]) -> Run:
    """Train with the whole vocabulary, in our class or in gensim's."""
    meter, started = Meter(), process_time()
    kind = MultiPrototypeWord2Vec if is_ours else Word2Vec
    model = kind(corpus_file=text, **MEMORY_SETTINGS | settings)
    return meter.run(model, process_time() - started, model.corpus_total_words)


def memory(options: argparse.Namespace, folder: Path) -> None:
    """Peak memory against 1.3 times our arrays plus what gensim needs beside its own."""
    tokens = write_text(wikipedia(options.data), text := folder / "text.txt", options.tokens)
    variants = {
        "default senses": {},
        "`num_senses=1`": {"num_senses": 1},
        "300 dimensions": {"vector_size": 300},
        "`PAPER_SETTINGS`": PAPER_SETTINGS,
    }
    stock = measured(one_epoch, False, text, {})
    rows = [["gensim", f"{stock.arrays:.0f}", f"{stock.peak:.0f}", "", f"{stock.estimate:.0f}"]]
    for title, settings in variants.items():
        ours = measured(one_epoch, True, text, settings)
        allowed = 1.3 * ours.arrays + stock.peak - stock.arrays
        figures = ours.arrays, ours.peak, allowed, ours.estimate
        rows.append([title, *(f"{figure:.0f}" for figure in figures)])
    print_table([f"{tokens:,} tokens", "Arrays, MB", "Peak", "Allowed", "`estimate_memory`"], rows)


PARTS = {part.__name__: part for part in (growth, memory)}


def main(arguments: list[str] | None = None) -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds wikipedia/")
    add("--parts", nargs="+", choices=PARTS, default=["growth"], help="default: growth")
    add("--base-tokens", type=int, default=500_000, help="default: 500000")
    add("--base-words", type=int, default=3000, help="default: 3000")
    add("--base-vector-size", type=int, default=100, help="default: 100")
    add("--tokens", type=int, default=20_000_000, help="for the memory part; default: 20000000")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            PARTS[part](options, Path(folder))


if __name__ == "__main__":
    main()
