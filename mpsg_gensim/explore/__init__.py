"""One self-contained web page for browsing a model's senses."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from gensim.utils import grouper

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._io.outputs import check_output
from mpsg_gensim._results.pages import (
    files_in_brief,
    resource,
    script_data,
    short_names,
    write_page,
)
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._uses import Scan, Use
from mpsg_gensim._vectors.search import SenseSearch
from mpsg_gensim.analysis import ambiguous_words
from mpsg_gensim.analysis._evidence import gather
from mpsg_gensim.analysis._inputs import Model, as_it_is_now
from mpsg_gensim.keyedvectors import MultiKeyedVectors, vectors_of
from mpsg_gensim.model import scan_of

__all__ = ["write_explorer"]

_SCRIPTS = "words.js", "cards.js", "picture.js", "navigation.js"
# Beyond the words with several senses, so many from the start are found, and have neighbours.
_FOUND_WORDS, _FAMILIAR_WORDS = 250_000, 30_000
_NEIGHBOURS, _NEIGHBOURS_MAPPED, _CONTEXT_WORDS = 8, 5, 8
_EXAMPLES_PER_SENSE, _EXAMPLES_PER_PAGE = 3, 75_000
_WORDS_PER_BLOCK = 48

_Place = tuple[int, int]  # The indices of a word and of its sense.


def write_explorer(
    model: Model,
    path: StrPath,
    *,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    topn: int = 2000,
    encoding: str | None = None,
) -> None:
    """Write an HTML page with word search, and each word's senses, neighbours and examples.

    The page needs no server and no network. It quotes the corpus: mind that before sharing it.

    Args:
        model: A model; without a corpus, its `wv` is enough.
        path: Where to write. If anything goes wrong, an earlier file there stays whole.
        sentences: Text to take examples and context words from, as for `analysis.describe_senses`.
            So are `corpus_file` and `encoding`.
        topn: Every word with several senses is described in full, and so are this many of the
            most frequent words.
    """
    topn, model = whole_number("topn", topn, 1), as_it_is_now(model)
    if not len(wv := vectors_of(model)):
        raise ValueError("there are no words to explore; train the model first")
    split, scan = [word for word, _ in ambiguous_words(model, None)], None
    if sentences is not None or corpus_file is not None:
        scan = scan_of(model, split + wv.index_to_key[:topn], sentences, corpus_file, encoding)
    check_output(path, scan.inputs if scan else ())
    content = _content(model, [wv.key_to_index[word] for word in split], scan, topn)
    body = resource(__name__, "page.html") + script_data(content)
    style, script = resource(__name__, "page.css"), resource(__name__, *_SCRIPTS)
    write_page(path, "Word senses", body, bool(scan and not scan.counts.any()), style, script)


def _content(model: Model, split: list[int], scan: Scan | None, topn: int) -> dict[str, Any]:
    """The page's data. The split words and the first `topn` are described in full.

    Words go by their number in `spellings`. Rows are lists, since names would take more room:

        senses     by word, for each sense [prior, label, neighbours]
        neighbour  a word that has one sense, or [word, sense]
        maps       by word, for each sense [x, y] of it and its first neighbours, from 0 to 99
        evidence   by word, for each sense [uses, contexts, examples]
        example    [before, word, after, its file's number in `sources`, place]
    """

    def with_first(count: int) -> list[int]:
        return list(dict.fromkeys(chain(split, range(min(count, len(wv))))))

    def sense_rows(word: int) -> list[Any]:
        priors = wv.sense_priors[rows := wv.sense_rows(word)].tolist() or [1]
        labels = wv.labels_of(word) if rows else [""]
        return [
            [round(prior, 3), label, [[numbers[w], k] if k else numbers[w] for w, k in nearest]]
            for prior, label, nearest in zip(priors, labels, neighbours[word], strict=True)
        ]

    wv, familiar = vectors_of(model), max(topn, _FAMILIAR_WORDS)
    found = sorted(with_first(max(familiar, _FOUND_WORDS)))
    numbers = {word: number for number, word in enumerate(found)}
    content, formulaic = _from_corpus(scan, numbers) if scan else ({}, set())
    # A sense that is one sentence over and over stands far from the others, and is no meaning.
    described = sorted(split, key=formulaic.__contains__) + with_first(topn)[len(split) :]
    neighbours = _neighbours(wv, with_first(familiar), familiar)
    return content | {
        "model": _name_of(model),
        "vocabulary": len(wv),
        "minCount": int(getattr(model, "min_count", 0)),
        "frequent": topn,
        "familiar": familiar,
        "spellings": [str(wv.index_to_key[word]) for word in found],
        "counts": word_counts(wv)[found].tolist(),
        "browsed": [numbers[word] for word in described],
        "senses": {numbers[word]: sense_rows(word) for word in neighbours},
        "maps": {numbers[word]: _map(wv, word, neighbours[word]) for word in split},
    }


def _name_of(model: Model) -> str:
    """That of its file, if the last thing done to it was to load or save it."""
    event = (getattr(model, "lifecycle_events", None) or [{}])[-1]
    return "".join(short_names([event.get("fname") or event.get("fname_or_handle", "")]).values())


def _from_corpus(scan: Scan, numbers: dict[int, int]) -> tuple[dict[str, Any], set[int]]:
    """Its part of the data, and the words that have a formula for a sense."""

    def example_row(use: Use) -> list[Any]:
        place = f"line {use.line}" if use.id == use.source else f"id {use.id}"
        return [*use.parts(), sources.setdefault(use.source or "", len(sources)), place]

    room = _EXAMPLES_PER_PAGE // (len(scan.named) + len(scan.wv.sense_priors))
    found = gather(scan, _CONTEXT_WORDS, min(max(room, 1), _EXAMPLES_PER_SENSE))
    evidence = {scan.wv.key_to_index[word]: some for word, some in found.items()}
    sources: dict[str, int] = {}
    rows = {
        numbers[word]: [[e.count, e.context_words, [*map(example_row, e.examples)]] for e in some]
        for word, some in evidence.items()
    }
    text = files_in_brief(scan.inputs) or "a text that was not a file"
    content = {"evidence": rows, "sources": list(short_names(sources).values()), "text": text}
    return content, {word for word, some in evidence.items() if any(e.is_formula for e in some)}


def _neighbours(
    wv: MultiKeyedVectors, words: list[int], familiar: int
) -> dict[int, list[list[_Place]]]:
    """For each sense of these words, the nearest senses of the first `familiar` words."""
    search = SenseSearch(wv, familiar)
    found: dict[int, list[list[_Place]]] = {word: [] for word in words}
    for block in grouper(words, _WORDS_PER_BLOCK):
        places = [(word, k) for word in block for k in range(len(wv.sense_rows(word)) or 1)]
        for (word, _), cosines in zip(places, search.cosines(_units(wv, places)), strict=True):
            found[word].append([near[:2] for near in search.best(cosines, _NEIGHBOURS, [word])])
    return found


def _map(wv: MultiKeyedVectors, word: int, neighbours: list[list[_Place]]) -> list[list[Any]]:
    """The senses and their first neighbours, along the two axes on which they differ most."""
    groups = [[(word, k), *some[:_NEIGHBOURS_MAPPED]] for k, some in enumerate(neighbours)]
    vectors = np.nan_to_num(_units(wv, list(chain(*groups))))
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors @ vectors.T)[1][:, [-1, -2]]
    points = iter((99 * (axes - axes.min(axis=0)) / np.ptp(axes, axis=0).clip(1e-6)).astype(int))
    return [[next(points).tolist() for _ in group] for group in groups]


def _units(wv: MultiKeyedVectors, places: list[_Place]) -> np.ndarray:
    return unit_rows(np.array([wv.sense_vectors_of(word)[k] for word, k in places], np.float32))
