"""What the quality benchmark measures on one trained model."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gensim.test.utils import datapath

from mpsg_gensim.evaluation import Dataset, evaluate, read_dataset

EXAMPLE_WORDS = ("oxygen", "tuesday", "bank", "apple", "cell", "java", "crane")
FREQUENT_WORDS = 10_000
_WORD_PAIRS = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt"}


def measure(model: Any, data: Path, wordnet: Path, split: str) -> dict[str, Any]:
    """Return every report on a model, as plain data. The tuning split opens no test set."""
    wv = getattr(model, "wv", model)
    result: dict[str, Any] = {
        name: evaluate(model, dataset).to_dict() for name, dataset in _datasets(data, split).items()
    }
    if split == "test":
        for name, file in _WORD_PAIRS.items():
            _, spearman, percent_unknown = wv.evaluate_word_pairs(datapath(file))
            result[name] = {"spearman": spearman.statistic, "coverage": 1 - percent_unknown / 100}

    def sense_count(word: str) -> int:
        # An empty context gives the priors; the baselines have no wv.senses().
        return len(model.disambiguate([word], 0)) if hasattr(model, "disambiguate") else 1

    plain_nouns = one_synset_nouns(wordnet).intersection(wv.index_to_key[:FREQUENT_WORDS])
    result["senses"] = {
        "plain_nouns": len(plain_nouns),
        "plain_nouns_with_one": sum(sense_count(word) == 1 for word in plain_nouns),
        "coarsewsd": {word: sense_count(word) for word in result["coarsewsd"]["by_word"]},
        "examples": {word: sense_count(word) if word in wv else 0 for word in EXAMPLE_WORDS},
    }
    return result


@cache
def one_synset_nouns(wordnet: Path) -> frozenset[str]:
    """Return the words whose only WordNet entry, in any part of speech, is one noun synset."""
    entries = defaultdict(list)
    for part_of_speech in ("noun", "verb", "adj", "adv"):
        for line in (wordnet / f"index.{part_of_speech}").read_text("utf-8").splitlines():
            if not line.startswith(" "):  # the licence is indented
                lemma, _, synsets = line.split()[:3]
                entries[lemma].append((part_of_speech, int(synsets)))
    return frozenset(lemma for lemma, found in entries.items() if found == [("noun", 1)])


@cache
def _datasets(data: Path, split: str) -> dict[str, Dataset]:
    scws = read_dataset(data / "scws")
    if split == "tuning":
        return {
            "scws": replace(scws, items=[pair for pair in scws.items if pair.id % 2 == 1]),
            "wic": read_dataset(data / "wic", split="train"),
            "coarsewsd": read_dataset(data / "coarsewsd20", split="train"),
        }
    return {
        "scws": scws,
        "scws_even": replace(scws, items=[pair for pair in scws.items if pair.id % 2 == 0]),
        "wic": read_dataset(data / "wic"),
        "coarsewsd": read_dataset(data / "coarsewsd20"),
        "semeval": read_dataset(data / "semeval2013"),
    }
