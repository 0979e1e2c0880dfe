"""Train our models and the baselines on Wikipedia, score them, and print Markdown tables.

    python examples/benchmarks/quality.py DATA --cache CACHE --seeds 1 2 3
    python examples/benchmarks/quality.py DATA --cache CACHE --table3

Models and scores are cached, so rows can be run at different times. docs/evaluation.md describes
the DATA folder and each column.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from quality_models import CORPUS_PARTS, Workshop, replacing
from quality_scores import EXAMPLE_WORDS, measure

Result = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """A line of the table: a trained model, and its method of similarity in context."""

    title: str
    model: str
    method: str = "context"


ROWS = {
    "gensim-hs": Row("gensim skip-gram, hierarchical softmax", "gensim-hs"),
    "gensim-negative": Row("gensim skip-gram, negative sampling", "gensim-negative"),
    "gensim-cbow": Row("gensim CBOW", "gensim-cbow"),
    "pmi-svd": Row("Shifted PMI + SVD", "pmi-svd"),
    "clustering": Row("Context clustering, AvgSimC", "clustering", "weighted"),
    "paper-max": Row("`PAPER_SETTINGS`, MaxSim", "paper", "max"),
    "paper-weighted": Row("`PAPER_SETTINGS`, WeightedSim", "paper", "weighted"),
    "ours-hs": Row("Our defaults", "ours-hs"),
    "ours-negative": Row("Our defaults, `negative=5`", "ours-negative"),
}
TABLE3_ROWS = {
    "table3-gensim": Row("Skip-gram", "table3-gensim"),
    "table3-max": Row("MaxSim", "table3-paper", "max"),
    "table3-weighted": Row("WeightedSim", "table3-paper", "weighted"),
}
PUBLISHED = {"context": 61.7, "max": 63.6, "weighted": 65.4}  # Tian et al. 2014, table 3


@dataclass(frozen=True)
class Column:
    """A figure taken from one seed's result, and the format of its mean over seeds."""

    title: str
    figure: Callable[[Result, Row], float]
    format: str = ".1f"


def _score(title: str, dataset: str, name: str) -> Column:
    scale, digits = (1, ".3f") if name == "ari" else (100, ".1f")

    def figure(result: Result, row: Row) -> float:
        return scale * result[dataset]["scores"][name.format(method=row.method)]["value"]

    return Column(title, figure, digits)


def _coverage(title: str, dataset: str) -> Column:
    return Column(title, lambda result, _: result[dataset]["coverage"], ".1%")


def _sense_count(word: str) -> Column:
    return Column(word, lambda result, _: result["senses"]["examples"][word])


def _one_sense_share(result: Result, _: Row) -> float:
    return result["senses"]["plain_nouns_with_one"] / result["senses"]["plain_nouns"]


def _several_senses(result: Result, _: Row) -> float:
    return sum(count > 1 for count in result["senses"]["coarsewsd"].values())


WORD_COLUMNS = [
    Column("WordSim-353", lambda result, _: 100 * result["wordsim353"]["spearman"]),
    Column("SimLex-999", lambda result, _: 100 * result["simlex999"]["spearman"]),
    _score("SCWS, no context", "scws", "spearman_no_context"),
]
SCWS_COLUMNS = [
    _score("SCWS in context", "scws", "spearman_{method}"),
    _score("SCWS in context, even ids", "scws_even", "spearman_{method}"),
]
SENSE_COLUMNS = [
    Column("One-synset nouns with one sense", _one_sense_share, ".1%"),
    Column("CoarseWSD-20 words with several", _several_senses),
    *map(_sense_count, EXAMPLE_WORDS),
]
TEST_TABLES = {
    "Quality": [
        *WORD_COLUMNS,
        Column("Their mean", lambda *args: mean(column.figure(*args) for column in WORD_COLUMNS)),
        *SCWS_COLUMNS,
        _score("WiC dev", "wic", "accuracy_{method}"),
        _score("CoarseWSD-20 test ARI", "coarsewsd", "ari"),
        _score("SemEval-2013 ARI", "semeval", "ari"),
    ],
    "Sense counts": SENSE_COLUMNS,
    "Coverage": [
        _coverage("WordSim-353", "wordsim353"),
        _coverage("SimLex-999", "simlex999"),
        _coverage("SCWS", "scws"),
        _coverage("WiC", "wic"),
        _coverage("CoarseWSD-20", "coarsewsd"),
        _coverage("SemEval-2013", "semeval"),
    ],
}
TUNING_TABLES = {
    "Quality": [
        _score("Odd SCWS, no context", "scws", "spearman_no_context"),
        _score("Odd SCWS in context", "scws", "spearman_{method}"),
        _score("WiC train", "wic", "accuracy_{method}"),
        _score("CoarseWSD-20 train ARI", "coarsewsd", "ari"),
    ],
    "Sense counts": SENSE_COLUMNS,
}
TABLE3 = {
    "The paper's table 3": [
        Column("Published, on 990M tokens", lambda _, row: PUBLISHED[row.method]),
        *SCWS_COLUMNS,
        WORD_COLUMNS[-1],
        _coverage("Coverage", "scws"),
    ]
}


def markdown(columns: list[Column], results: dict[Row, list[Result]]) -> str:
    """Return a table of means over seeds."""

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [line(["Model", "Seeds", *(c.title for c in columns)])]
    lines.append(line(["---", *["---:"] * (len(columns) + 1)]))
    for row, runs in results.items():
        means = (format(mean(c.figure(run, row) for run in runs), c.format) for c in columns)
        lines.append(line([row.title, str(len(runs)), *means]))
    return "\n".join(lines)


def results_of(model: str, shop: Workshop, args: argparse.Namespace) -> list[Result]:
    """Return a model's result for each seed, training and scoring what the cache lacks."""
    results = []
    for seed in args.seeds:
        folder, name = shop.cache / "results" / shop.corpus, f"{model}-seed{seed}.json"
        path = folder / args.split / name
        if args.redo == "models":
            for stale in [shop.model_path(model, seed), *folder.glob(f"*/{name}")]:
                stale.unlink(missing_ok=True)
        if args.redo or not (path.exists() or args.cached):
            print(f"{shop.corpus}: {model}, seed {seed}", file=sys.stderr, flush=True)
            result = measure(shop.model(model, seed), shop.data, args.wordnet, args.split)
            with replacing(path) as draft:
                draft.write_text(json.dumps(result, indent=1), encoding="utf-8")
        if path.exists():
            results.append(json.loads(path.read_text(encoding="utf-8")))
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="the folder of corpora and datasets")
    add("--cache", type=Path, required=True, help="where text, models and scores are kept")
    add("--corpus", choices=CORPUS_PARTS, help="default: wiki-20M, or wiki-74M with --table3")
    add("--table3", action="store_true", help="the paper's table 3, beside the published one")
    add("--rows", nargs="+", choices=[*ROWS, *TABLE3_ROWS], help="default: all of the table's")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3], help="default: 1 2 3")
    add("--workers", type=int, default=os.cpu_count() or 1, help="default: all cores")
    add("--split", choices=["test", "tuning"], default="test", help="default: test")
    add("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet's index files")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--cached", action="store_true", help="run nothing: print the results that are cached")
    again("--redo", choices=["scores", "models"], help="score, or train and score, the rows anew")
    args = parser.parse_args()

    # Found out now, not after an hour of training.
    if not args.cached:
        for name in ("wikipedia", "scws", "wic", "coarsewsd20", "semeval2013"):
            if not (args.data / name).is_dir():
                parser.error(f"{args.data} has no {name} folder; see docs/evaluation.md")
        if not (args.wordnet / "index.noun").is_file():
            parser.error(f"no WordNet in {args.wordnet}: install wordnet-base, or give --wordnet")
    if args.table3 and args.split == "tuning":
        parser.error("--table3 is measured on all of SCWS, so it has no tuning split")
    known = TABLE3_ROWS if args.table3 else ROWS
    if not set(args.rows or ()) <= set(known):
        parser.error(f"this table's rows are {', '.join(known)}; table3-* rows need --table3")
    args.rows = [known[name] for name in args.rows or known]
    args.corpus = args.corpus or ("wiki-74M" if args.table3 else "wiki-20M")
    return args


def main() -> None:
    args = parse_arguments()
    shop = Workshop(args.data, args.cache, args.corpus, args.workers)
    models = dict.fromkeys(row.model for row in args.rows)
    by_model = {model: results_of(model, shop, args) for model in models}
    results = {row: by_model[row.model] for row in args.rows if by_model[row.model]}
    tables = TABLE3 if args.table3 else TEST_TABLES if args.split == "test" else TUNING_TABLES
    for title, columns in tables.items():
        print(f"### {title}, {args.corpus}\n\n{markdown(columns, results)}\n")


if __name__ == "__main__":
    main()
