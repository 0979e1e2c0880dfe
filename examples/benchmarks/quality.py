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
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from quality_models import CORPUS_PARTS, RECIPES, Workshop, replacing
from quality_scores import datasets, score_model
from quality_tables import (
    EXTRA_ROWS,
    ROWS,
    TABLE3,
    TABLE3_ROWS,
    TEST_TABLES,
    TUNING_TABLES,
    Result,
    markdown,
    table2,
)
from quality_tags import (
    AGREEMENT_LINES,
    TIMED_LINES,
    Tags,
    agreement,
    first_lines,
    tags_of,
    words_per_second,
)

FOLDERS = "wikipedia scws wic coarsewsd20 semeval2013 homographs noad plain-words"


def results_of(name: str, shop: Workshop, args: argparse.Namespace) -> list[Result]:
    """Return a model's result for each seed, training and scoring what the cache lacks."""
    runs = [run_of(name, seed, shop, args) for seed in args.seeds]
    results = [result for result, _ in runs if result]
    tags = [tags for _, tags in runs if tags]
    if len(tags) > 1 and any(one.is_split.any() for one in tags):
        between_seeds = mean(agreement(*two) for two in combinations(tags, 2))
        return [result | {"agreement": between_seeds} for result in results]
    return results


def run_of(
    name: str, seed: int, shop: Workshop, args: argparse.Namespace
) -> tuple[Result | None, Tags | None]:
    """Return one seed's scores, and its tags if there are other seeds to compare them with."""
    folder, stem = shop.cache / "results" / shop.corpus, f"{name}-seed{seed}"
    scores, tags = folder / args.split / f"{stem}.json", folder / "tags" / f"{stem}.npz"
    stale = {
        None: [],
        "scores": [scores, tags],
        "models": [shop.model_path(name, seed), *folder.glob(f"*/{stem}.*")],
    }
    for path in stale[args.redo]:
        path.unlink(missing_ok=True)

    model = cache(partial(shop.model, name, seed))
    if not (scores.exists() or args.cached):
        print(f"{shop.corpus}: {name}, seed {seed}", file=sys.stderr, flush=True)
        if name == "transformer":
            from baseline_transformer import score_transformer

            result = score_transformer(datasets(shop.data, args.split), shop.workers, seed)
        else:
            result = score_trained(model(), shop, args.split)
            result["training_seconds"] = shop.training_seconds(name, seed)
        with replacing(scores) as draft:
            draft.write_text(json.dumps(result, indent=1), encoding="utf-8")
    if not scores.exists():
        return None, None
    result = json.loads(scores.read_text(encoding="utf-8"))

    can_tag = "words_per_second" in result and name in RECIPES
    if can_tag and len(args.seeds) > 1 and not (tags.exists() or args.cached):
        found = tags_of(model(), first_lines(shop.text(), AGREEMENT_LINES))
        with replacing(tags) as draft, draft.open("wb") as file:
            np.savez(file, **found._asdict())
    return result, Tags(**np.load(tags)) if tags.exists() else None


def score_trained(model: Any, shop: Workshop, split: str) -> Result:
    result = score_model(model, shop.data, split)
    if hasattr(model, "tag"):
        result["words_per_second"] = words_per_second(model, first_lines(shop.text(), TIMED_LINES))
    return result


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="the folder of corpora and datasets")
    add("--cache", type=Path, required=True, help="where text, models and scores are kept")
    add("--corpus", choices=CORPUS_PARTS, help="default: wiki-20M; wiki-74M for the paper's tables")
    paper = parser.add_mutually_exclusive_group().add_argument
    paper("--table2", action="store_true", help="the paper's table 2, from the first seed")
    paper("--table3", action="store_true", help="the paper's table 3, beside the published one")
    add("--rows", nargs="+", choices=ROWS | EXTRA_ROWS | TABLE3_ROWS, help="default: the usual")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3], help="default: 1 2 3")
    add("--workers", type=int, default=os.cpu_count() or 1, help="default: all cores")
    add("--split", choices=["test", "tuning"], default="test", help="default: test")
    add("--glove", type=Path, help="for that row, the build folder of Stanford's GloVe")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--cached", action="store_true", help="run nothing: print the results that are cached")
    again("--redo", choices=["scores", "models"], help="score, or train and score, the rows anew")
    args = parser.parse_args()

    # Found out now, not after an hour of training.
    if not args.cached:
        for name in FOLDERS.split():
            if not (args.data / name).is_dir():
                parser.error(f"{args.data} has no {name} folder; see docs/evaluation.md")
    if args.table3 and args.split == "tuning":
        parser.error("--table3 is measured on all of SCWS, so it has no tuning split")
    if args.table2 and args.redo:
        parser.error("--table2 has no scores; to train its model anew, give --redo to --table3")
    known = TABLE3_ROWS if args.table3 else ROWS | EXTRA_ROWS
    if args.table2:
        ours = ("paper", "ours", "table3-paper")
        known = {n: row for n, row in (ROWS | TABLE3_ROWS).items() if row.model.startswith(ours)}
        args.rows = args.rows or ["table3-weighted"]
    if not set(args.rows or ()) <= set(known):
        parser.error(f"this table's rows are {', '.join(known)}")
    has_glove = args.glove and (args.glove / "glove").is_file()
    if "glove" in (args.rows or ()) and not (has_glove or args.cached):
        parser.error(
            "the glove row needs --glove: the build folder of stanfordnlp/GloVe, after make"
        )
    usual = [name for name in known if args.cached or name not in EXTRA_ROWS]
    args.rows = [known[name] for name in args.rows or usual]
    args.corpus = args.corpus or ("wiki-74M" if args.table2 or args.table3 else "wiki-20M")
    return args


def main() -> None:
    args = parse_arguments()
    shop = Workshop(args.data, args.cache, args.corpus, args.workers, args.glove)
    models = dict.fromkeys(row.model for row in args.rows)
    if args.table2:
        for name in models:
            if not args.cached or shop.model_path(name, args.seeds[0]).exists():
                wv = shop.model(name, args.seeds[0]).wv
                print(f"### The paper's table 2, {name}, {args.corpus}\n\n{table2(wv)}\n")
        return
    by_model = {model: results_of(model, shop, args) for model in models}
    results = {row: by_model[row.model] for row in args.rows if by_model[row.model]}
    tables = TABLE3 if args.table3 else TEST_TABLES if args.split == "test" else TUNING_TABLES
    for title, columns in tables.items():
        print(f"### {title}, {args.corpus}\n\n{markdown(columns, results)}\n")


if __name__ == "__main__":
    main()
