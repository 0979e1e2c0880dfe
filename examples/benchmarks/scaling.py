"""Measure training over MPI and with a million words, and print Markdown tables.

    python examples/benchmarks/scaling.py rules DATA --cache CACHE       # the merge rules
    python examples/benchmarks/scaling.py ranks DATA --cache CACHE       # needs an idle machine
    python examples/benchmarks/scaling.py memory DATA --cache CACHE      # Linux only
    python examples/benchmarks/scaling.py projection DATA --cache CACHE

Results are cached, times too. docs/scale.md explains each table.
"""

from __future__ import annotations

import argparse
import heapq
import json
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from quality_models import EPOCHS, MIN_COUNT, VECTOR_SIZE, Workshop, replacing
from quality_scores import score_model

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec, distributed
from mpsg_gensim.distributed import _cluster
from mpsg_gensim.distributed._merge import Rows, add_up
from mpsg_gensim.distributed._ranks import Ranks, world

Result = dict[str, Any]

QUARTER_LINES = 66_678
ZIPF_WORDS, ZIPF_TOKENS = 1_000_000, 20_000_000


def mean_over_ranks_that_touched(changes: Sequence[Rows]) -> Rows:
    indices, total = add_up(changes)
    touches = add_up([Rows(rows, np.ones((len(rows), 1), np.float32)) for rows, _ in changes])
    return Rows(indices, total / touches.values)


RULES = {
    "Adasum-like": _cluster.merge_changes,
    "mean": mean_over_ranks_that_touched,
    "sum": add_up,
}


class Traffic(logging.Handler):
    """Collects the figures that a rank logs about what it sends."""

    def __init__(self) -> None:
        super().__init__()
        self.exchanges: list[Any] = []
        self.senses = 0

    def emit(self, record: Any) -> None:
        if record.msg.startswith("exchange"):
            self.exchanges.append(record.args)
        else:
            self.senses += record.args[0]


def train_as_one_rank(text: str, rule: str, ranks: str, seed: str, output: str) -> None:
    """What `launch` runs in each process. One rank is the ordinary model, without MPI."""
    settings: dict[str, Any] = {"vector_size": VECTOR_SIZE, "min_count": MIN_COUNT}
    settings |= {"epochs": EPOCHS, "workers": 1, "seed": int(seed)}
    if ranks == "1":
        MultiPrototypeWord2Vec(corpus_file=text, **settings).save(f"{output}.model")
        Path(output).write_text("{}")
        return
    _cluster.merge_changes = RULES[rule]
    _cluster.logger.setLevel(logging.DEBUG)
    _cluster.logger.addHandler(traffic := Traffic())
    try:
        model = distributed.train(corpus_file=text, **settings)
    except FloatingPointError:
        Path(output).write_text(json.dumps({"diverged": True}))
        return
    with Ranks(world()) as team:
        sent, seconds = np.mean(team.gather(traffic.exchanges), axis=0).T
        senses = np.mean(team.gather(traffic.senses))
    if team.rank == 0:
        model.save(f"{output}.model")
        result = {"bytes": sent.tolist(), "exchange_seconds": seconds.sum(), "sense_bytes": senses}
        Path(output).write_text(json.dumps(result))


def launch(text: str, rule: str, ranks: int, seed: int, output: Path) -> Result:
    """Train in new processes. The time includes starting them and saving the model."""
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, __file__, "--as-rank", text, rule, ranks, seed, output]
    if ranks > 1:
        folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        command = [shutil.which("mpiexec", path=folders), "-n", ranks, *command]
    started = perf_counter()
    subprocess.run(list(map(str, command)), check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return json.loads(output.read_text()) | {"seconds": perf_counter() - started}


def cached(args: argparse.Namespace, name: str, compute: Callable[[], Result]) -> Result:
    path = args.cache / "scaling" / f"{name}.json"
    if not path.exists():
        result = compute()
        with replacing(path) as draft:
            draft.write_text(json.dumps(result))
    return json.loads(path.read_text())


def scored(
    args: argparse.Namespace, text: str, rule: str, ranks: int, split: str, seed: int
) -> Result:
    name = f"{Path(text).stem}-{rule}-{ranks}-seed{seed}"

    def compute() -> Result:
        result = launch(text, rule, ranks, seed, output := args.cache / "scaling" / name)
        if result.get("diverged"):
            return result
        model = MultiPrototypeWord2Vec.load(f"{output}.model")
        result |= {"words": len(model.wv), "model": f"{name}.model"}
        return result | score_model(model, args.data, split)

    return cached(args, name, compute)


def wiki(args: argparse.Namespace) -> str:
    return Workshop(args.data, args.cache, "wiki-20M", 1).text()


def quality_cells(runs: Sequence[Result]) -> list[str]:
    """Means over the runs."""
    if any(run.get("diverged") for run in runs):
        return ["diverged"] * 3

    def mean(dataset: str, score: str) -> float:
        return float(np.mean([run[dataset]["scores"][score]["value"] for run in runs]))

    return [
        f"{100 * mean('scws', 'spearman_no_context'):.1f}",
        f"{100 * mean('scws', 'spearman_context'):.1f}",
        f"{mean('coarsewsd', 'ari'):.3f}",
    ]


def table(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for cells in (titles, ["---:"] * len(titles)):
        print(f"| {' | '.join(cells)} |")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()


def rules(args: argparse.Namespace) -> None:
    quarter = args.cache / "text" / "wiki-5M.txt"
    with open(wiki(args), "rb") as lines, replacing(quarter) as draft:
        draft.write_bytes(b"".join(islice(lines, QUARTER_LINES)))
    runs = [(rule, ranks) for ranks in (8, 2) for rule in RULES] + [("none", 1)]

    def cells(rule: str, ranks: int) -> list[str]:
        return quality_cells(
            [scored(args, str(quarter), rule, ranks, "tuning", seed) for seed in args.seeds]
        )

    table(
        ["Rule", "Ranks", "Odd SCWS, no context", "In context", "CoarseWSD-20 train ARI"],
        ([*run, *cells(*run)] for run in runs),
    )


def whole_run(args: argparse.Namespace, ranks: int, seed: int) -> Result:
    return scored(args, wiki(args), "Adasum-like" if ranks > 1 else "none", ranks, "test", seed)


def two_jobs_at_once(args: argparse.Namespace, seed: int) -> float:
    """The seconds of two unrelated jobs. Cores that slow each other put a ceiling on two ranks."""
    text, name = wiki(args), f"two-jobs-seed{seed}"

    def job(number: int) -> float:
        return launch(text, "none", 1, seed, args.cache / "scaling" / f"{name}-{number}")["seconds"]

    with ThreadPoolExecutor(2) as pool:
        return cached(args, name, lambda: {"seconds": max(pool.map(job, (1, 2)))})["seconds"]


def ranks(args: argparse.Namespace) -> None:
    runs: dict[int, list[Result]] = {1: [], 2: [], 8: []}
    pairs = []
    for seed in args.seeds:  # In turns, so that a slow minute of the machine hits them all.
        pairs.append(two_jobs_at_once(args, seed))
        for count in runs:
            runs[count].append(whole_run(args, count, seed))
    seconds = {count: np.median([run["seconds"] for run in runs[count]]) for count in runs}
    table(
        ["Ranks", "Seconds", "Speed-up", "SCWS, no context", "In context", "CoarseWSD-20 ARI"],
        (
            [count, f"{time:.1f}", f"{seconds[1] / time:.2f}", *quality_cells(runs[count])]
            for count, time in seconds.items()
        ),
    )
    pair = np.median(pairs)
    table(
        ["Two jobs at once, seconds", "Speed-up"], [[f"{pair:.1f}", f"{2 * seconds[1] / pair:.2f}"]]
    )
    rows = []
    for count in (2, 8):
        run = runs[count][0]
        sizes = np.median(run["bytes"]), max(run["bytes"]), sum(run["bytes"]), run["sense_bytes"]
        rows.append([count, len(run["bytes"]), *(f"{size / 1e6:,.0f}" for size in sizes)])
    table(["Ranks", "Exchanges", "Median, MB", "Largest, MB", "All, MB", "Senses, MB"], rows)


def zipf_shares(words: int) -> np.ndarray:
    shares = 1 / np.arange(1, words + 1)
    return shares / shares.sum()


def write_zipf_corpus(path: Path) -> None:
    """Every word once, and the rest drawn by Zipf's law, in lines of 100."""
    random = np.random.default_rng(0)
    drawn = random.choice(ZIPF_WORDS, ZIPF_TOKENS - ZIPF_WORDS, p=zipf_shares(ZIPF_WORDS))
    lines = random.permutation(np.r_[:ZIPF_WORDS, drawn]).reshape(-1, 100)
    with replacing(path) as draft, draft.open("w") as file:
        file.writelines(f"w{' w'.join(map(str, line.tolist()))}\n" for line in lines)


def train_a_million_words(text: str, folder: str) -> None:
    """What `memory` runs, in a process that has done nothing else."""

    def resident(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])

    before = resident("VmRSS")
    model = MultiPrototypeWord2Vec(
        corpus_file=text, min_count=1, epochs=1, workers=2, checkpoint=folder, **PAPER_SETTINGS
    )
    result = {"peak": resident("VmHWM") - before, "estimate": model.estimate_memory()["total"]}
    result |= {"before": before, "words": len(model.wv), "senses": len(model.wv.sense_priors)}
    print(json.dumps(result | {"checkpoint": Path(folder, "checkpoint.npz").stat().st_size}))


def memory(args: argparse.Namespace) -> None:
    def compute() -> Result:
        text, folder = args.cache / "text" / "zipf.txt", args.cache / "scaling" / "checkpoint"
        if not text.exists():
            write_zipf_corpus(text)
        shutil.rmtree(folder, ignore_errors=True)
        command = [sys.executable, __file__, "--million-words", text, folder]
        return json.loads(subprocess.check_output(command))

    result = cached(args, "memory", compute)
    sizes = (f"{result[name] / 1e6:,.0f}" for name in ("estimate", "peak", "before", "checkpoint"))
    table(
        ["Words", "Sense vectors", "Estimate, MB", "Peak, MB", "Imports, MB", "Checkpoint, MB"],
        [[f"{result['words']:,}", f"{result['senses']:,}", *sizes]],
    )


def bytes_per_exchange(counts: np.ndarray, tokens: float, ranks: int) -> float:
    """What one rank sends after a full round, if words came independently of each other.

    It sends the changes to its own rows, and then its part of everybody's, to each other rank.
    """
    heap = np.sort(counts).tolist()
    nodes = []
    while len(heap) > 1:  # An inner node of the Huffman tree changes with any word below it.
        nodes.append(heapq.heappop(heap) + heap[0])
        heapq.heapreplace(heap, nodes[-1])
    rounds = _cluster.rounds_per_epoch(ranks)
    uses_per_round = np.r_[counts, nodes] / counts.sum() * tokens / rounds
    rows = sum(-np.expm1(-uses_per_round / among).sum() for among in (ranks, 1))
    return rows * (ranks - 1) / ranks * (4 * VECTOR_SIZE + 8)


def projection(args: argparse.Namespace) -> None:
    runs = {count: whole_run(args, count, args.seeds[0]) for count in (2, 8)}
    model = MultiPrototypeWord2Vec.load(args.cache / "scaling" / runs[2]["model"])
    counts = model.wv.expandos["count"]
    ratios = {
        count: np.median(run["bytes"]) / bytes_per_exchange(counts, counts.sum(), count)
        for count, run in runs.items()
    }
    table(["Ranks", "Measured bytes / formula"], ([n, f"{x:.2f}"] for n, x in ratios.items()))

    shares, rows = zipf_shares(ZIPF_WORDS), []
    for machines in (1, 2, 4, 8, 16, 32):
        rows.append(cells := [str(machines)])
        for tokens in (1e9, 1e10):
            sent = max(ratios.values()) * bytes_per_exchange(shares, tokens, machines)
            exchanging = _cluster.rounds_per_epoch(machines) * sent / args.bytes_per_second
            seconds = tokens / args.tokens_per_second / machines + exchanging
            cells += [f"{sent / 1e6:,.0f}", f"{seconds / 60:.1f}"]
    columns = ("MB an exchange", "minutes an epoch")
    table(["Machines", *(f"{size}: {name}" for size in ("1B", "10B") for name in columns)], rows)


def main() -> None:
    if helper := {"--as-rank": train_as_one_rank, "--million-words": train_a_million_words}.get(
        "".join(sys.argv[1:2])
    ):
        helper(*sys.argv[2:])
        return
    tables = {each.__name__: each for each in (rules, ranks, memory, projection)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("table", choices=tables)
    add("data", type=Path, help="the folder of corpora and datasets")
    add("--cache", type=Path, required=True, help="where text, models and scores are kept")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3], help="default: 1 2 3")
    add("--tokens-per-second", type=float, default=4e6, help="a projected machine's; default: 4e6")
    add("--bytes-per-second", type=float, default=3e8, help="of its exchanges; default: 3e8")
    args = parser.parse_args()
    tables[args.table](args)


if __name__ == "__main__":
    main()
