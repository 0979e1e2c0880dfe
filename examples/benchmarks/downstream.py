"""Where senses help and where they do not: classifying texts, and searching for one meaning.

    python examples/benchmarks/downstream.py DATA MODEL
    python examples/benchmarks/downstream.py DATA MODEL --split tune

DATA holds the folders banking77, coarsewsd20, homographs and noad (see docs/evaluation.md).
MODEL is a saved model of lower-cased general text, such as Wikipedia.
"""

from __future__ import annotations

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim.evaluation import read_dataset
from mpsg_gensim.integrations.sklearn import SenseVectorizer

FEATURES = ("words", "senses", "words+context")
FEWEST_USES = 10  # Of a meaning that is searched for.
SEARCHES = ("Any use", "Passage's word vectors", "Sense", "Both")

# It splits every text here as Wikipedia's was.
tokenize = MultiPrototypeWord2Vec(tokenizer="prose").tokenize


def questions(path: Path) -> tuple[list[list[str]], np.ndarray]:
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [tokenize(row["text"]) for row in rows], np.array([row["category"] for row in rows])


def classify(data: Path, model: MultiPrototypeWord2Vec, split: str) -> None:
    """Print accuracies, on the test file or on three tenths of the training file."""
    texts, classes = questions(data / "banking77" / "train.csv")
    if split == "test":
        test, truth = questions(data / "banking77" / "test.csv")
    else:
        parts = train_test_split(texts, classes, test_size=0.3, stratify=classes, random_state=0)
        texts, test, classes, truth = parts

    def hits(vectorizer: SenseVectorizer) -> np.ndarray:
        classifier = LogisticRegression(C=0.3, max_iter=300, tol=1e-3)
        pipeline = make_pipeline(vectorizer, StandardScaler(), classifier)
        return 100.0 * (pipeline.fit(texts, classes).predict(test) == truth)

    own = MultiPrototypeWord2Vec(texts, workers=1)
    print("| Banking77, accuracy |", " | ".join(FEATURES), "| Gain of the last over the first |")
    print("|---" * (len(FEATURES) + 2) + "|")
    for name, one in (("MODEL", model), ("A model of the training questions", own)):
        results = [hits(SenseVectorizer(one, features=features)) for features in FEATURES]
        gains = results[-1] - results[0]
        margin = 1.96 * gains.std() / np.sqrt(len(gains))
        cells = " | ".join(f"{result.mean():.1f}" for result in results)
        print(f"| {name} | {cells} | {gains.mean():+.1f} ± {margin:.1f} |", flush=True)


def precisions(model: MultiPrototypeWord2Vec, uses: list[Any], meanings: Any) -> Iterator[Any]:
    """Yield, for each meaning, each search's precision when one use of it is the query.

    That is the share of the first n other uses that have the meaning, where n is how many do.
    """
    passages = SenseVectorizer(model, features="words").fit_transform(tokens for tokens, _ in uses)
    passages = normalize(passages - passages.mean(axis=0))
    by_passage = passages @ passages.T
    posteriors = np.array(model.disambiguate_batch(uses))
    by_sense = posteriors @ posteriors.T
    chance = np.random.default_rng(0).random(by_sense.shape)
    similarities = chance, by_passage, by_sense + 1e-9 * chance, by_sense + by_passage
    for similarity in similarities:
        np.fill_diagonal(similarity, -np.inf)
    for meaning, count in zip(*np.unique(meanings, return_counts=True), strict=True):
        if FEWEST_USES <= count < len(uses):
            queries = meanings == meaning
            found = (np.argsort(-one[queries])[:, : count - 1] for one in similarities)
            yield [queries[some].mean() for some in found]


def search(data: Path, model: MultiPrototypeWord2Vec, split: str) -> None:
    """Print the mean precision over the meanings of the model's words, split or not."""
    datasets = {
        "CoarseWSD-20": read_dataset(data / "coarsewsd20", split=split.replace("tune", "train")),
        "Homographs": read_dataset(data / "homographs" / f"{split}.tsv"),
        "NOAD": read_dataset(data / "noad" / f"{split}.tsv"),
    }
    print("| One meaning, R-precision | Meanings |", " | ".join(SEARCHES), "|")
    print("|---" * (len(SEARCHES) + 2) + "|")
    for name, dataset in datasets.items():
        by_word = defaultdict(list)
        for use in dataset.items:
            if use.word in model.wv.key_to_index:
                left = tokenize(use.left)
                by_word[use.word].append(
                    (([*left, use.word, *tokenize(use.right)], len(left)), use.label)
                )
        rows = []
        for labelled in by_word.values():
            uses, meanings = zip(*labelled, strict=True)
            rows += precisions(model, list(uses), np.array(meanings))
        cells = " | ".join(f"{100 * mean:.0f}" for mean in np.mean(rows, axis=0))
        print(f"| {name} | {len(rows)} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--split", choices=("test", "tune"), default="test")
    args = parser.parse_args()
    model = MultiPrototypeWord2Vec.load(args.model)
    search(args.data, model, args.split)
    print()
    classify(args.data, model, args.split)


if __name__ == "__main__":
    main()
