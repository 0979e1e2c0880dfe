"""Tags of the start of the corpus: how fast a model gives them, and how far two seeds agree."""

from __future__ import annotations

from itertools import islice
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from quality_scores import sense_count

AGREEMENT_LINES, TIMED_LINES = 20_000, 2000
FEWEST_USES = 30


class Tags(NamedTuple):
    """For each token of a text, its word's number and its sense; for each word, if it is split.

    Words are numbered by the text alone, so that two models' tags compare.
    """

    words: np.ndarray
    senses: np.ndarray
    is_split: np.ndarray


def first_lines(corpus_file: str, count: int) -> list[list[str]]:
    with open(corpus_file, encoding="utf-8") as lines:
        return [line.split() for line in islice(lines, count)]


def words_per_second(model: Any, lines: list[list[str]]) -> float:
    """Return the speed of `model.tag`, by processor time."""
    list(model.tag(lines[:1]))  # What it prepares once is no part of its speed.
    started = process_time()
    return sum(map(len, model.tag(lines))) / (process_time() - started)


def tags_of(model: Any, lines: list[list[str]]) -> Tags:
    """Return a model's tags. Only words with enough uses to be compared count as split."""
    numbers: dict[str, int] = {}
    tokens = [token for line in lines for token in line]
    words = np.array([numbers.setdefault(token, len(numbers)) for token in tokens], np.int32)
    tags = (tag for line in model.tag(lines) for tag in line)
    senses = [
        0 if tag == token else int(tag.rpartition("#")[2])
        for token, tag in zip(tokens, tags, strict=True)
    ]
    is_split = [
        uses >= FEWEST_USES and sense_count(model, word) > 1
        for word, uses in zip(numbers, np.bincount(words), strict=True)
    ]
    return Tags(words, np.array(senses, np.uint8), np.array(is_split))


def agreement(first: Tags, second: Tags) -> float:
    """Return the mean adjusted Rand index over the words that either splits; NaN if none does."""
    compared = first.is_split | second.is_split
    if not compared.any():
        return np.nan
    # scikit-learn takes a word a call, which for thousands of words is longer than the tagging.
    shape = len(compared), int(first.senses.max()) + 1, int(second.senses.max()) + 1
    tables = np.zeros(shape)
    np.add.at(tables, (first.words, first.senses, second.senses), 1)
    tables = tables[compared]

    def pairs(counts: np.ndarray) -> np.ndarray:
        return (counts * (counts - 1) / 2).reshape(len(tables), -1).sum(axis=1)

    in_both, in_first, in_second = pairs(tables), pairs(tables.sum(2)), pairs(tables.sum(1))
    by_chance = in_first * in_second / pairs(tables.sum((1, 2)))
    most = (in_first + in_second) / 2
    differ = in_both < most
    indices = np.divide(in_both - by_chance, most - by_chance, np.ones(len(tables)), where=differ)
    return float(indices.mean())
