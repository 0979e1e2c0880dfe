"""A line for each use of a word or phrase: all of them, a sample, or the likest to an example."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._kernel.loops import cut_windows
from mpsg_gensim._results.results import ResultStream, with_fields
from mpsg_gensim._senses.context.space import Space
from mpsg_gensim._senses.learning.examples import read_marks
from mpsg_gensim._uses import Block, Found, Scan, Shelf, UseSampler
from mpsg_gensim._uses.scan import located
from mpsg_gensim.analysis._inputs import as_it_is_now, not_in_text, phrases_of
from mpsg_gensim.analysis._lines import Concordance, Line
from mpsg_gensim.keyedvectors import selected_senses
from mpsg_gensim.model import MultiPrototypeWord2Vec, scan_of

_USES_AT_ONCE = 2000
_CONTEXT = 150  # Characters on each side.
_CUT_WORD = re.compile(r"\s+\S{0,30}\Z")
# A Chinese or Japanese character; or a word, with the vowel signs of Indic scripts.
_WORD = re.compile(r"[\u2e80-\u9fff]|(?:[^\W\u2e80-\u9fff]|[\u0900-\u0963\u0980-\u0dff])+")
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_SENSE_WEIGHT = 0.3  # In likeness, beside a cosine. Chosen on CoarseWSD-20's training set.

ORDERS: dict[str, Callable[[Line], Any]] = {
    "left": lambda line: _words(line.left)[::-1],
    "right": lambda line: _words(line.right),
    "probability": lambda line: -line.probability,
}

Ranks = Callable[[Found], np.ndarray]
Phrase = list[list[int]]  # For each of its words, the numbers of the senses that will do.


class _Reading(NamedTuple):
    """The numbers of the senses of a phrase's words; and their names, joined by spaces."""

    senses: tuple[int, ...]
    word: Any
    key: str
    label: str


def concordance(
    model: MultiPrototypeWord2Vec,
    words: Any,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    sort: str | None = None,
    like: str | None = None,
    sample: int | None = None,
    encoding: str | None = None,
) -> Concordance | ResultStream[Line]:
    """List the uses of a word with their senses and the text around them, in one pass.

    Args:
        words: A word, a sense such as `"charge#trial"`, a phrase such as `"top up"`, or several.
        sort: `"left"` or `"right"`, by the words on that side, nearest first; or `"probability"`,
            surest first. By default, lines are in the order of the text.
        like: An example, in which brackets may mark the word. The likest uses come first.
        sample: The most lines: the likest, or else a random choice that is the same each time.

    Returns:
        A list of `Line`s. Without `sort`, `like` or `sample`, a stream of them, to be read once.

    Raises:
        ValueError: The text has no use of any.
    """
    if sort is not None and sort not in ORDERS:
        raise ValueError(f"sort must be one of {tuple(ORDERS)}, not {sort!r}")
    size = sys.maxsize if sample is None else whole_number("sample", sample, 1)
    typed = phrases_of(model := as_it_is_now(model), words)
    scan = scan_of(model, (), sentences, corpus_file, encoding)
    phrases = [[_numbers(scan, key) for key in keys] for keys in sorted(typed, key=len)[::-1]]
    ranks = None if like is None else _unlikeness(model, scan, phrases, like)
    is_whole, uses = like is None and sample is None, _search(scan, phrases)
    lines = _all(uses) if is_whole else _drawn(uses, size, ranks)
    if not (first := list(islice(lines, 1))):
        raise not_in_text(typed)
    lines = chain(first, lines)
    if is_whole and not sort:
        return ResultStream(lines, Line, scan.inputs, Concordance)
    return Concordance(sorted(lines, key=ORDERS[sort]) if sort else lines, Line, scan.inputs)


def _numbers(scan: Scan, key: Any) -> list[int]:
    return list(map(scan.number, *selected_senses(scan.wv, [key]).values()))


def _search(scan: Scan, phrases: list[Phrase]) -> Iterator[Found]:
    """Where they start, with `_Reading`s for senses. Of two that start together, the first."""

    @cache
    def reading(*senses: int) -> _Reading:
        by_word = zip(*map(scan.names, senses), strict=True)
        names = (" ".join(map(str, each)) if each[1:] else each[0] for each in by_word)
        return _Reading(senses, *names)

    for block in scan.blocks():
        found = [(np.zeros(0, int),) * 3]
        for phrase in phrases:
            if len(starts := _starts(scan, phrase, block.ids)):
                by_word = (scan.read(block, starts + at) for at in range(len(phrase)))
                senses, probabilities = map(np.array, zip(*by_word, strict=True))
                kept = np.all(list(map(np.isin, senses, phrase)), axis=0)
                readings = np.fromiter(map(reading, *senses[:, kept].tolist()), object)
                found.append((starts[kept], readings, probabilities.prod(axis=0)[kept]))
        columns = list(map(np.concatenate, zip(*found, strict=True)))
        firsts = np.unique(columns[0], return_index=True)[1]
        for at in range(0, len(firsts), _USES_AT_ONCE):
            yield Found(block, *(column[firsts[at : at + _USES_AT_ONCE]] for column in columns))


def _starts(scan: Scan, phrase: Phrase, ids: np.ndarray) -> np.ndarray:
    """Where its words stand in a row, whatever their senses."""
    first, *others = (scan.owners[numbers[0]] for numbers in phrase)
    starts = np.flatnonzero(ids == np.int32(first))
    for at, word in enumerate(others, 1):  # An END stops a phrase before the ids run out.
        starts = starts[ids[starts + at] == word]
    return starts


def _all(uses: Iterable[Found]) -> Iterator[Line]:
    for passage, spans, tokens, readings in located(uses):
        for token, (reading, probability) in zip(tokens.tolist(), readings, strict=False):
            yield _line(passage, spans[token:], reading, probability)


def _drawn(uses: Iterable[Found], size: int, ranks: Ranks | None) -> Iterator[Line]:
    """By rank, or else in the order of the text."""
    with Shelf() as shelf:
        sampler = UseSampler(shelf, size)
        for found in uses:
            sampler.offer(found, np.zeros_like(found.positions), ranks(found) if ranks else None)
        drawn, lines = sampler.of(0), {}
        rows = drawn.tickets.argsort().tolist()
        for row, (_, passage, spans) in zip(rows, shelf.take(drawn.tickets), strict=True):
            lines[row] = _line(passage, spans, drawn.senses[row], float(drawn.probabilities[row]))
    return map(lines.__getitem__, sorted(rows) if ranks else rows)


def _line(passage: Passage, spans: np.ndarray, reading: _Reading, probability: float) -> Line:
    """That of the phrase which starts at the first of the spans."""
    text, start, end = passage.written, int(spans[0, 0]), int(spans[len(reading.senses) - 1, 1])
    left = _context(text[max(start - _CONTEXT - 1, 0) : start][::-1])[::-1]
    quoted = left, text[start:end], _context(text[end : end + _CONTEXT + 1])
    meaning = reading.label, reading.key, probability, reading.word
    place = passage.source, passage.line_at(start), passage.id
    values = *quoted, *meaning, *place, passage.start + start, passage.start + end
    return with_fields(Line, tuple(passage.fields))._make([*values, *passage.fields.values()])


def _unlikeness(
    model: MultiPrototypeWord2Vec, scan: Scan, phrases: list[Phrase], like: str
) -> Ranks:
    if not isinstance(like, str):
        raise TypeError(f"like must be a string, such as 'a [charge] on my card', not {like!r}")
    tokens, marked = read_marks(like, model.tokenize)
    block = Block([Passage(tokens)], scan.reader.encode([tokens], len(scan.wv)))
    starts = np.sort(np.concatenate([_starts(scan, phrase, block.ids) for phrase in phrases]))
    if not len(starts := starts[np.isin(starts, marked)] if marked else starts):
        raise ValueError(
            f"the example {like!r} does not point to what is sought; write that in it, in brackets"
        )
    if np.count_nonzero(block.ids >= 0) < 2:
        raise ValueError(f"the example {like!r} has no other word that the model knows; add some")
    encoder = Space.of_any(model).encoder()

    def directions(block: Block, positions: np.ndarray) -> np.ndarray:
        return unit_rows(encoder.uses(cut_windows(block.ids, positions)))

    def ranks(found: Found) -> np.ndarray:
        has_sense = np.array([reading.senses[0] == sense for reading in found.senses])
        agreement = _SENSE_WEIGHT * sureness * found.probabilities * has_sense
        return np.asarray(-agreement - directions(found.block, found.positions) @ example)

    [example], ([sense], [sureness]) = directions(block, starts[:1]), scan.read(block, starts[:1])
    return ranks


def _context(text: str) -> str:
    """If there is too much of it, without its last word, which may have been cut."""
    return text if len(text) <= _CONTEXT else _CUT_WORD.sub("", text)


def _words(text: str) -> list[str]:
    """To sort by: without case, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall(_ACCENTS.sub("", letters))
