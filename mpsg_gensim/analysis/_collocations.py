"""The words and phrases that go with each sense, counted and scored by logDice."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from math import log2
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._corpus.tokens import END
from mpsg_gensim._results.results import Results
from mpsg_gensim._senses.context.reader import in_batches
from mpsg_gensim._uses import Found, Scan
from mpsg_gensim._uses.shelf import Scratch
from mpsg_gensim.analysis._inputs import Model, not_in_text, phrases_of
from mpsg_gensim.model import scan_of

_REACH = 3  # Tokens on each side.
_FEWEST_USES = 3
_PHRASE_SHARE = 0.6  # Of a collocate's uses, that a longer phrase must have to stand for it.
_CANDIDATES_PER_RESULT = 10
_TOKENS_AT_ONCE = 1 << 20

Frame = tuple[tuple[int, int], ...]  # What stands around the word: ascending (position, id).


class Collocation(NamedTuple):
    """A word or phrase that goes with a sense.

    Attributes:
        sense: The sense's key, such as `charge#1`.
        label: Its label.
        collocate: Another word; or a phrase with the word in it, such as `in charge of`.
        position: Where that starts, in tokens from the word: -1 is just before it.
        count: How many uses of the sense have it there.
        score: logDice, which is at most 14, and falls by 1 as the pair gets half as usual.
    """

    sense: str
    label: str
    collocate: str
    position: int
    count: int  # type: ignore[assignment]
    score: float


Counted = tuple[Collocation, np.ndarray]  # With the numbers of the uses that have it.


def collocations(
    model: Model,
    words: Any,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    topn: int = 15,
    encoding: str | None = None,
) -> Results[Collocation]:
    """Count what stands within three tokens of each sense of a word, in one pass.

    Args:
        words: A word or a sense, or several.
        topn: The most to list for each sense, best first.

    Raises:
        ValueError: The text has no use of any.
    """
    topn, phrases = whole_number("topn", topn, 1), phrases_of(model, words)
    if any(keys[1:] for keys in phrases):
        raise ValueError("collocations are those of a word; for a phrase, sort its concordance")
    scan = scan_of(model, [key for [key] in phrases], sentences, corpus_file, encoding)
    best = best_collocations(scan, topn)
    if not scan.counts.any():
        raise not_in_text(phrases)
    return Results((record for record, _ in best), Collocation, scan.inputs)


def best_collocations(
    scan: Scan, topn: int, see: Callable[[Found], None] = lambda found: None
) -> list[Counted]:
    """Run a scan for named senses, whose uses `see` is shown too. They are numbered from 0."""
    frequencies = np.zeros(len(scan.wv) + 2, np.int64)  # And those of END and UNKNOWN.
    parts = [(np.zeros(0, np.int64), np.zeros((0, 2 * _REACH + 1), np.int32))]
    with closing(Scratch()) as text:  # Which phrases to count in it is known only at the end.
        for block in scan.blocks():
            np.add.at(frequencies, block.ids, 1)
            text.append(block.ids)
            for found in scan.find(block):
                parts.append((found.senses, block.around(found.positions, _REACH)))
                see(found)
        senses, around = map(np.concatenate, zip(*parts, strict=True))
        frames = {
            number: dict(_candidates(around, np.flatnonzero(senses == number), frequencies, topn))
            for number in map(scan.number, scan.senses)
        }
        in_text = _count(set().union(*frames.values()), text, frequencies)
    best = []
    for number, own in frames.items():
        (word, key, label), records = scan.names(number), {}
        for frame, uses in own.items():
            start, words = spelt(frame, word if len(frame) > 1 else None, scan)
            score = 14 + log2(2 * len(uses) / (scan.counts[number] + in_text[frame]))
            records[frame] = Collocation(key, label, words, start, len(uses), score), uses
        best += _distinct(records, topn)
    return best


def spelt(frame: Frame, word: Any, scan: Scan) -> tuple[int, str]:
    """Where a frame starts, and its words, with this one in its place unless it is None."""
    words = {at: scan.wv.index_to_key[id] for at, id in frame} | ({} if word is None else {0: word})
    return min(words), " ".join(str(words[at]) for at in sorted(words))


def usual_phrase(around: np.ndarray, side: int, share: float) -> tuple[Frame, np.ndarray]:
    """The longest frame that such a share of the rows have, and those rows.

    It grows from the word at their centre, first towards one `side`, -1 or 1.
    """
    rows, frame, centre = np.arange(len(around)), {}, around.shape[1] // 2
    for direction in side, -side:
        for at in range(direction, direction * (_REACH + 1), direction):
            ids, counts = np.unique(column := around[rows, centre + at], return_counts=True)
            if counts.max() < max(share * len(around), _FEWEST_USES) or ids[counts.argmax()] < 0:
                break
            frame[at] = int(ids[counts.argmax()])
            rows = rows[column == frame[at]]
    return tuple(sorted(frame.items())), rows


def _candidates(
    around: np.ndarray, uses: np.ndarray, frequencies: np.ndarray, topn: int
) -> Iterator[tuple[Frame, np.ndarray]]:
    """The words with the best scores and the highest counts, and the phrases they stand in."""
    words, most = list[tuple[int, int, int]](), _CANDIDATES_PER_RESULT * topn
    for position in {*range(-_REACH, _REACH + 1)} - {0}:
        ids, counts = np.unique(around[uses, _REACH + position], return_counts=True)
        kept = (ids >= 0) & (counts >= _FEWEST_USES)
        words += [(n, position, id) for n, id in zip(counts[kept], ids[kept].tolist(), strict=True)]
    by_score = sorted(words, key=lambda word: -word[0] / (len(uses) + frequencies[word[2]]))
    for _, position, id in dict.fromkeys(by_score[:most] + sorted(words)[::-1][:most]):
        own = uses[around[uses, _REACH + position] == id]
        phrase, rows = usual_phrase(around[own], 1 if position > 0 else -1, _PHRASE_SHARE)
        if len(phrase) > 1 and (position, id) in phrase:
            yield phrase, own[rows]
        yield ((position, id),), own


def _count(frames: set[Frame], text: Scratch, frequencies: np.ndarray) -> dict[Frame, int]:
    """How often the text has each word, and each phrase with any token in the word's place."""
    anchors = {f: min(f, key=lambda slot: frequencies[slot[1]]) for f in frames if len(f) > 1}
    counts = {frame: 0 if frame in anchors else frequencies[frame[0][1]] for frame in frames}
    is_anchor = np.isin(np.arange(len(frequencies)), [id for _, id in anchors.values()])
    for ids in map(np.concatenate, in_batches(text, _TOKENS_AT_ONCE, first=_TOKENS_AT_ONCE)):
        places = np.flatnonzero(is_anchor[ids])
        ordered = ids[places := places[ids[places].argsort()]]
        for frame, (anchor, rarest) in anchors.items():
            start, stop = ordered.searchsorted(np.array([rarest, rarest + 1], ids.dtype))
            centres = places[start:stop] - anchor
            for position, id in frame:  # Either edge wraps round to the last END.
                centres = centres[ids.take(centres + position, mode="wrap") == id]
            counts[frame] += np.count_nonzero(ids.take(centres, mode="wrap") != END)
    return counts


def _distinct(records: dict[Frame, Counted], most: int) -> list[Counted]:
    """The best, each at one position, without what a better phrase has mostly shown already."""
    best: dict[str, Counted] = {}
    phrases: list[tuple[Frame, np.ndarray]] = []
    for frame in sorted(records, key=lambda frame: (-records[frame][0].score, frame)):
        record, uses = records[frame]
        alike = (own for phrase, own in phrases if not set(phrase).isdisjoint(frame))
        is_shown = any(np.isin(uses, own).mean() > _PHRASE_SHARE for own in alike)
        if not (is_shown or record.collocate in best):
            best[record.collocate] = record, uses
            phrases += [(frame, uses)] * (len(frame) > 1)
        if len(best) == most:
            break
    return list(best.values())
