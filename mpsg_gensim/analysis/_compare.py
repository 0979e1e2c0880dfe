"""Which words are used differently in two collections, and how."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._corpus.documents import with_field
from mpsg_gensim._senses.context.space import Space
from mpsg_gensim._uses import Block, Scan
from mpsg_gensim.analysis._changes import Change, Comparison
from mpsg_gensim.analysis._collection import Collection, Occurrences
from mpsg_gensim.analysis._distance import MOST_USES, Style, beyond_chance, interval
from mpsg_gensim.analysis._inputs import as_it_is_now
from mpsg_gensim.analysis._sides import SIDES, Division, for_each_side, names_of_files
from mpsg_gensim.keyedvectors import selected_senses
from mpsg_gensim.model import MultiPrototypeWord2Vec, scan_of

logger = logging.getLogger(__name__)

_FEWEST_USES, _FEWEST_DOCUMENTS = 10, 3  # Of a word, on each side.
_STYLE_WORDS, _STYLE_USES = 1000, 200

_Shift = tuple[int, np.ndarray, np.ndarray, Occurrences, Occurrences]


def compare(
    model: MultiPrototypeWord2Vec,
    first: Any,
    second: Any = None,
    words: Any = None,
    *,
    by: str | None = None,
    values: Iterable[Any] | None = None,
    names: Iterable[str] | None = None,
    topn: int | None = None,
    examples: int = 2,
    encoding: str | None = None,
) -> Comparison:
    """Rank words by how much their use differs between two collections, the largest `Change` first.

    It compares the uses themselves, so it also sees change in a word that has one sense. Each
    side is read once, into temporary files; memory does not grow with it.

    Args:
        model: A model, at best one that was trained on both sides.
        first: `Documents`, a file or folder or a list of them, or sentences.
        second: The same for the other side, unless `by` divides `first`.
        words: The words or senses to compare; a sense stands for just the uses that have it. By
            default, all words that have 10 uses on each side, not counting numbers, pieces of
            words and title lines. A word must be in 3 documents on each side; a warning names
            those given that are not.
        by: A field of the documents, whose values are the two sides.
        values: Two of its values, or ranges of numbers or dates such as `"1901..1945"` and
            `"1946.."`. They need not be given if it has only two.
        names: What to call the two sides; by default their values, files or folders.
        topn: How many words to return; None for all.
        examples: How many examples to give for each word from each side.
    """
    model = as_it_is_now(model)
    if (by is None) == (second is None) or (by is None and values is not None):
        raise TypeError(
            "compare takes two texts, or one text with by=FIELD and perhaps values= and words="
        )
    division = None if by is None else Division(by, values)
    sides = None if names is None else for_each_side("names", names)
    texts = (first, second) if by is None else [with_field(first, by)]
    scans = [scan_of(model, None, *_as_arguments(text), encoding) for text in texts]
    wv, examples = model.wv, whole_number("examples", examples, 0)
    topn = None if topn is None else whole_number("topn", topn, 0)
    chosen = selected_senses(wv, () if words is None else words)
    whole = [word for word, some in chosen.items() if len(some) == len(wv.senses(word))]
    apart = [s for word, some in chosen.items() if len(some) < len(wv.senses(word)) for s in some]
    keys = [*wv.index_to_key, *(sense.key for sense in apart)]
    named = [*(wv.key_to_index[word] for word in whole), *range(len(wv), len(keys))]
    with ExitStack() as stack:
        pair = [Collection(scans[at], apart, named, examples > 0, stack) for at in (0, -1)]
        (one, two), found_sides = pair, _read(scans, division, pair)
        space = Space.of_any(model)
        found = list(_measures(pair, space, None if words is None else named, examples))
        if missing := sorted(set(named) - {word for word, *_ in found}):
            logger.warning(
                "left out, for want of uses in %i documents on each side: %s",
                _FEWEST_DOCUMENTS,
                ", ".join(str(keys[word]) for word in missing),
            )
        comparison = Comparison((), Change, [file for scan in scans for file in scan.inputs])
        comparison.names, comparison.compared = sides or found_sides, len(found)
        for word, score, low, high, firsts, seconds in sorted(found, key=lambda m: -m.score)[:topn]:
            senses = wv.senses(keys[word]) if word < len(wv) else [apart[word - len(wv)]]
            change = Change(
                word=keys[word],
                distance=(distance := max(score, 0.0)),
                low=min(max(low, 0.0), distance),
                high=max(high, distance),
                first_count=int(one.totals[word]),
                second_count=int(two.totals[word]),
                labels=[sense.label for sense in senses],
                first_shares=one.shares(word),
                second_shares=two.shares(word),
                first_examples=one.quotes(firsts),
                second_examples=two.quotes(seconds),
            )
            comparison.append(change)
    return comparison


def _as_arguments(text: Any) -> tuple[Any, Any]:
    """A text that comes as one argument, as `sentences` and `corpus_file`."""
    is_list = isinstance(text, list | tuple) and text
    if is_list and all(isinstance(item, str) for item in text):
        # Single words are no use as sentences, so those are the names of missing files.
        is_files = os.path.exists(text[0]) or all(len(item.split()) == 1 for item in text)
    else:
        first = text[0] if is_list else text
        is_files = isinstance(first, str | os.PathLike) or hasattr(first, "read")
    return (None, text) if is_files else (text, None)


def _read(scans: list[Scan], division: Division | None, sides: Sequence[Collection]) -> list[str]:
    """Fill the two sides, from a scan for each or from one divided, and return their names."""
    blocks = ((side, block) for side, scan in enumerate(scans) for block in scan.blocks())
    waiting: dict[int, Block] = {}  # A title is told by what follows it.
    for side, block in division.divide(scans[0].blocks()) if division else blocks:
        if side in waiting:
            sides[side].add(waiting[side], block.passages[0])
        waiting[side] = block
    for side, name in enumerate(division.values if division else SIDES):
        if side in waiting:
            sides[side].add(waiting[side], None)
        sides[side].finish(name)
    return division.values if division else names_of_files([side.files for side in sides])


class _Measure(NamedTuple):
    word: int
    score: float
    low: float
    high: float
    first_examples: list[int]
    second_examples: list[int]


def _measures(
    sides: Sequence[Collection], space: Space, words: list[int] | None, examples: int
) -> Iterator[_Measure]:
    """Each of these words, or of all that are frequent enough, if it is in enough documents."""

    def shifts(words: np.ndarray, most: int) -> Iterator[_Shift]:
        words = np.sort(words[counts[words] >= _FEWEST_DOCUMENTS])
        samples = (side.occurrences(words, most, encoder) for side in sides if len(words))
        for word, one, two in zip(words.tolist(), *samples, strict=True):
            if min(len(one.sample.means), len(two.sample.means)) >= _FEWEST_DOCUMENTS:
                at = sides[0].word_of[word]
                word_class = space.classes[at : at + 1].sum(axis=0)  # Zero if the model has none.
                yield word, word_class, two.sample.mean - one.sample.mean, one, two

    counts, encoder = np.minimum(sides[0].counts, sides[1].counts), space.encoder()
    frequent = np.flatnonzero(counts >= _FEWEST_USES)
    commonest = frequent[np.argsort(-counts[frequent], kind="stable")[:_STYLE_WORDS]]
    common = [(word_class, shift) for _, word_class, shift, *_ in shifts(commonest, _STYLE_USES)]
    style = Style(*zip(*common, strict=True)) if common else None
    wanted = frequent if words is None else np.array(words, int)
    for word, word_class, shift, one, two in shifts(wanted, MOST_USES):
        shift = style.without(word_class, shift) if style else shift
        score = beyond_chance(shift, one.sample, two.sample)
        furthest = one.furthest(-shift, examples), two.furthest(shift, examples)
        yield _Measure(word, score, *interval(shift, one.sample, two.sample), *furthest)
