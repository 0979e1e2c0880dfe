"""How a word's senses rise and fall over time, or differ between groups."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._corpus.documents import with_field
from mpsg_gensim._sense import Sense
from mpsg_gensim._uses import Block, Scan, Shelf, Use, UseSampler
from mpsg_gensim._uses.sample import chances
from mpsg_gensim.analysis._groups import Grouping
from mpsg_gensim.analysis._inputs import Model, not_in_text, scan_whole_words
from mpsg_gensim.analysis._trend_report import Trend, TrendRow

_CLEAR = 0.95  # Probabilities are damped: 0.9 often cites too early a use, and 0.99 hardly occurs.
_UNCLEAR = 1e7  # A rank after that of any day.
_FEWEST_DOCUMENTS, _MOST_ROWS = 3, 200


def trend(
    model: Model,
    words: Any,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    by: str,
    step: int | str | None = None,
    examples: int = 2,
    encoding: str | None = None,
) -> Trend:
    """Count senses in each period or category: a row for each word, sense and group, in turn.

    Args:
        words: A word or many. A sense, such as `bank#river`, gives just its own rows.
        sentences: `Documents` that have the field; or a DataFrame, or rows.
        corpus_file: The same, or the files of a table.
        by: The field that holds each document's year, date or category.
        step: A number of years, `"year"`, `"month"`, `"day"` or `"category"`. By default, dates go
            by year, and other values are categories.
        examples: How many uses to cite for each group and sense.

    Raises:
        ValueError: A date is ambiguous or unreadable, or the text has none of the words.
    """
    grouping, examples = Grouping(step), whole_number("examples", examples, 0)
    sentences, corpus_file = (
        None if text is None else with_field(text, by) for text in (sentences, corpus_file)
    )
    # Whole words are sought, since a share is of all a word's uses.
    senses, scan = scan_whole_words(model, words, sentences, corpus_file, encoding)
    with Shelf() as shelf:
        census = _Census(scan, shelf, examples)
        for block in scan.blocks():
            census.add(block, np.array(list(_places(block, grouping, by))))
        if not scan.counts.any():
            raise not_in_text([[word] for word in scan.named])
        groups, order = grouping.groups(), grouping.order
        rows = [row for sense in senses for row in census.rows(sense, groups, order)]
    return Trend(rows, TrendRow, scan.inputs)


class Tally(dict[Hashable, list[int]]):
    """By document, its uses of each sense. To bound memory, a late one takes the oldest row."""

    def __init__(self, senses: int) -> None:
        self.documents, self._senses = 0, senses

    def __missing__(self, document: Hashable) -> list[int]:
        self.documents += 1
        row = self.pop(next(iter(self))) if len(self) == _MOST_ROWS else [0] * self._senses
        return self.setdefault(document, row)


class _Census:
    """What one pass learns about each cell of a `Grouping`."""

    def __init__(self, scan: Scan, shelf: Shelf, examples: int) -> None:
        self._scan, self._shelf, self._examples = scan, shelf, examples
        self._senses = {scan.number(sense): sense for sense in scan.senses}
        # Uses are ranked by their day as read month first and day first, and by chance.
        self._samplers = [UseSampler(shelf, examples) for _ in range(3)]
        self._tokens: Counter[int] = Counter()
        self._tallies: dict[Any, dict[int, Tally]] = {  # By word and cell.
            word: defaultdict(partial(Tally, len(senses))) for word, senses in scan.named.items()
        }
        self._clear: Counter[tuple[int, int]] = Counter()  # By cell and number of a sense.
        self._samples: dict[tuple[int, int], int] = {}  # By the same, the samplers' group.

    def add(self, block: Block, places: np.ndarray) -> None:
        """`places` has a row from `Grouping.place` for each passage."""
        for cell, length in zip(places[:, 0].tolist(), block.lengths.tolist(), strict=True):
            self._tokens[cell] += length - 1
        for found in self._scan.find(block):
            numbers, is_clear = block.numbers(found.positions), found.probabilities >= _CLEAR
            cells, *days = places[numbers].T
            keys = list(zip(cells.tolist(), found.senses.tolist(), strict=True))
            self._clear.update(compress(keys, is_clear))
            for (cell, sense), number in zip(keys, numbers.tolist(), strict=True):
                own, passage = self._senses[sense], block.passages[number]
                self._tallies[own.word][cell][passage.source, str(passage.id)][own.index] += 1
            groups = np.array([self._samples.setdefault(key, len(self._samples)) for key in keys])
            unclear = _UNCLEAR - found.probabilities.astype(float)
            for sampler, ranks in zip(self._samplers, [*days, chances(found)], strict=True):
                sampler.offer(found, groups, np.where(is_clear, ranks, unclear))

    def rows(self, sense: Sense, groups: dict[Any, list[int]], order: int) -> Iterator[TrendRow]:
        """Those of one sense in the groups that these cells make up."""
        number, size = self._scan.number(sense), len(self._scan.named[sense.word])
        by_cell = self._tallies[sense.word]
        tallies = [[by_cell[cell] for cell in own if cell in by_cell] for own in groups.values()]
        tables = [np.reshape([r for t in own for r in t.values()], (-1, size)) for own in tallies]
        for (group, cells), own, table, (low, high) in zip(
            groups.items(), tallies, tables, share_intervals(tables, sense.index), strict=True
        ):
            count, tokens = int(table[:, sense.index].sum()), sum(self._tokens[c] for c in cells)
            yield TrendRow(
                group,
                sense.key,
                sense.label,
                count,
                share=count / int(table.sum()) if own else None,
                low=low,
                high=high,
                per_million=1e6 * count / tokens if tokens else None,
                examples=self._cited([(cell, number) for cell in cells], order),
                word=sense.word,
                clear=sum(self._clear[cell, number] for cell in cells),
                documents=sum(tally.documents for tally in own),
                tokens=tokens,
            )

    def _cited(self, keys: list[tuple[int, int]], order: int) -> list[Use]:
        """The earliest clear use, and then a sample, which may have that use too."""
        if not (groups := [self._samples[key] for key in keys if key in self._samples]):
            return []
        earliest, sample = (self._samplers[at].of(*groups).tickets for at in (order, -1))
        tickets = [*earliest[:1], *sample]
        return self._shelf.order(tickets, lambda uses: [*dict.fromkeys(uses)][: self._examples])


def _places(block: Block, grouping: Grouping, by: str) -> Iterator[tuple[int, int, int]]:
    fields = None
    for passage in block.passages:
        if passage.fields is not fields:  # The passages of a file share theirs.
            fields = passage.fields
            try:
                place = grouping.place(fields[by])
            except ValueError as error:
                where = Use.of(passage, 0, 0).place
                raise ValueError(f"{where}: in the field {by!r}, {error}") from None
        yield place


def share_intervals(groups: list[np.ndarray], sense: int) -> list[tuple[Any, Any]]:
    """The 95% interval of a sense's share in each group, from counts of shape (documents, senses).

    Leaving out each document in turn (the jackknife) gives a share's variance, and so the number
    of independent uses that the documents are worth. That goes into Wilson's interval, with
    Student's t. A percentile bootstrap is too narrow where documents are few and uneven.
    """
    intervals: list[Any] = [(None, None)] * len(groups)
    if not (large := [at for at, counts in enumerate(groups) if len(counts) >= _FEWEST_DOCUMENTS]):
        return intervals
    documents, uses, pairs, shares, variances = np.array(
        [_jackknife(groups[at][:, sense], groups[at].sum(axis=1, dtype=float)) for at in large]
    ).T
    spread = shares * (1 - shares)
    # A group's documents may agree by luck, as at 0%. So it is held no surer than the likeness of
    # uses within one document, over all groups, allows.
    excess, most = (uses**2 * variances - uses * spread).sum(), (pairs * spread).sum()
    likeness = np.clip(excess / most, 0, 1) if most else 1
    pull = np.maximum(  # Wilson's z squared over n.
        stdtrit(documents - 1, 0.975) ** 2 * variances / spread.clip(1e-12),
        ndtri(0.975) ** 2 * (uses + likeness * pairs) / uses**2,
    )
    pull *= groups[large[0]].shape[1] > 1  # A word's only sense is certain.
    reach = np.sqrt(pull * spread + pull**2 / 4)
    low, high = ((shares + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    for at, *ends in zip(large, low.clip(0, shares), high.clip(shares, 1), strict=True):
        intervals[at] = tuple(map(float, ends))
    return intervals


def _jackknife(own: np.ndarray, sizes: np.ndarray) -> tuple[float, ...]:
    """Documents, uses, ordered pairs of uses within a document, the share, and its variance."""
    uses, count = sizes.sum(), own.sum()
    variance = (len(sizes) - 1) * np.var((count - own) / (uses - sizes))
    return len(sizes), uses, (sizes * (sizes - 1)).sum(), count / uses, variance
