"""Train on wiki-20M in ten updates, and compare the senses with those of one run.

    python examples/benchmarks/updates.py DATA --cache CACHE

The one run is the quality benchmark's, and shares its cache.
"""

from __future__ import annotations

import argparse
import os
from itertools import chain
from pathlib import Path

import numpy as np
from quality_models import EPOCHS, MIN_COUNT, VECTOR_SIZE, Workshop, replacing
from quality_scores import datasets

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim.evaluation import evaluate

UPDATES = 10
TAGGED_LINES = 5000


def parts_of(shop: Workshop) -> list[str]:
    """Write the corpus as files with equally many lines, and return their paths."""
    lines = Path(shop.text()).read_bytes().splitlines(keepends=True)
    paths = [shop.cache / "text" / f"{shop.corpus}-part{part}.txt" for part in range(UPDATES)]
    for part, path in enumerate(paths):
        with replacing(path) as draft:
            start, stop = (len(lines) * end // UPDATES for end in (part, part + 1))
            draft.write_bytes(b"".join(lines[start:stop]))
    return [str(path) for path in paths]


def update(model: MultiPrototypeWord2Vec, text: str) -> None:
    model.build_vocab(corpus_file=text, update=bool(len(model.wv)))
    model.train(corpus_file=text, total_words=model.corpus_total_words, epochs=EPOCHS)


def tags(model: MultiPrototypeWord2Vec, sentences: list[list[str]]) -> np.ndarray:
    return np.array(list(chain(*model.tag(sentences, labels=True))), object)


def describe(title: str, model: MultiPrototypeWord2Vec, args: argparse.Namespace) -> None:
    is_split = np.diff(model.wv.sense_offsets) > 0
    commonest = np.argsort(-model.wv.expandos["count"], kind="stable")[:100]
    reports = (
        evaluate(model, datasets(args.data, args.split)[name])
        for name in ("coarsewsd", "homographs")
    )
    aris = " | ".join(f"{report.to_dict()['scores']['ari']['value']:.3f}" for report in reports)
    print(f"| {title} | {aris} | {is_split.sum():,} | {is_split[commonest].sum()} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="the folder of corpora and datasets")
    add("--cache", type=Path, required=True, help="where text and models are kept")
    add("--seed", type=int, default=1, help="default: 1")
    add("--workers", type=int, default=os.cpu_count() or 1, help="default: all cores")
    add("--split", choices=["test", "tuning"], default="test", help="default: test")
    args = parser.parse_args()
    shop = Workshop(args.data, args.cache, "wiki-20M", args.workers)

    model = MultiPrototypeWord2Vec(
        vector_size=VECTOR_SIZE, min_count=MIN_COUNT, seed=args.seed, workers=args.workers
    )
    *earlier, last = parts = parts_of(shop)
    sentences = [line.split() for line in Path(parts[0]).read_text("utf-8").splitlines()]
    sentences = sentences[:TAGGED_LINES]
    for text in earlier:
        update(model, text)
    before = tags(model, sentences)
    update(model, last)
    had_label = before != np.array(list(chain(*sentences)), object)
    unchanged = (before == tags(model, sentences))[had_label].mean()

    print("| | CoarseWSD-20 ARI | Homographs ARI | Split words | Of the 100 commonest |")
    print("|---|---:|---:|---:|---:|")
    describe(f"{UPDATES} updates", model, args)
    describe("One run", shop.model("ours-hs", args.seed), args)
    print(f"\nTags with a label that the last update left as they were: {unchanged:.1%}")


if __name__ == "__main__":
    main()
