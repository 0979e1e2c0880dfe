"""What `trend` returns, and how that shows on the screen and on a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._results.pages import COLOURS, as_html, files_in_brief, interval_strip, isolated
from mpsg_gensim._results.results import Results
from mpsg_gensim._uses.use import Use
from mpsg_gensim._vectors.labels import ONLY
from mpsg_gensim.analysis._groups import group_name, is_period

_HEADINGS = "group", "count", "share", "95% interval", "per million"
_GUIDE = """<p>Each dot is a sense's share of its word's uses, from 0 to 100%, and its line is a 95%
interval. Rates are for a million tokens of the group's text. Choose a line for its examples.</p>"""


@dataclass(frozen=True)
class TrendRow:
    """One sense in one group.

    Attributes:
        group: A period's first year, as an int; a month or day, as "2020-03" or "2020-03-04"; a
            category; or None for the documents that have no value.
        sense: Its key, such as `bank#1`.
        label: Its label.
        count: Its uses.
        share: Those out of all the word's; None if the group has no use of the word.
        low: The lower end of a 95% interval for the share; None with fewer than 3 `documents`.
        high: The upper end.
        per_million: Its uses in a million tokens; None if the group has no text.
        examples: The earliest clear use (in a category, the first), then clear ones at random.
            Where those run out, the likeliest.
        word: The sense's word.
        clear: How many of its uses have a probability of 0.95 or more.
        documents: How many of the group's have the word.
        tokens: The length of all the group's text.
    """

    group: Any
    sense: str
    label: str
    count: int
    share: float | None
    low: float | None
    high: float | None
    per_million: float | None
    examples: list[Use]
    word: Any
    clear: int
    documents: int
    tokens: int

    @property
    def name(self) -> str:
        """The sense's key and label; or the word, if that has no other."""
        return str(self.word) if self.label == ONLY else f"{self.sense} {self.label}"

    @property
    def index(self) -> int:
        """The sense's place among its word's."""
        return int(self.sense.rpartition("#")[2])


class Trend(Results[TrendRow]):
    """The `Results` of `trend`: a list of `TrendRow`s. On its page, a line opens its examples."""

    @property
    def earliest(self) -> dict[str, Use]:
        """By a sense's key, its earliest clear use, if it has one and the groups are periods."""
        uses: dict[str, Use] = {}
        for row in self:
            if row.clear and row.examples and is_period(row.group):
                uses.setdefault(row.sense, row.examples[0])
        return uses

    def __str__(self) -> str:
        cited = (
            f"\nEarliest clear use of {sense} ({use.place}):\n  {use}"
            for sense, use in self.earliest.items()
        )
        return printable("\n".join([super().__str__(), *cited]))

    def _table(self) -> tuple[list[str], Iterator[list[str]]]:
        return ["sense", *_HEADINGS], ([row.name, *cells] for row, cells in _lines(self))

    def _page(self) -> tuple[str, str]:
        title = f"The senses of {', '.join(dict.fromkeys(str(row.word) for row in self))}"
        files, earliest = as_html(files_in_brief(self._inputs)), self.earliest
        senses = groupby(self, attrgetter("sense"))
        sections = "".join(_section(list(rows), earliest.get(sense)) for sense, rows in senses)
        return title, f'<h1>{as_html(title)}</h1><p class="note">{files}</p>{_GUIDE}{sections}'


def _lines(rows: list[TrendRow]) -> Iterator[tuple[TrendRow, list[str]]]:
    """Rows with their cells for a person. A run of periods without text is one line."""
    for _, (row, *others) in groupby(rows, lambda row: id(row) if row.tokens else row.sense):
        group = group_name(row.group) + (f" to {others[-1].group}" if others else "")
        if not row.tokens:
            yield row, [group, "", "", "no text", ""]
            continue
        share = "" if row.share is None else f"{row.share:.0%}"
        interval = ("no use", "none: 1 document", "none: 2 documents", "")[min(row.documents, 3)]
        interval = interval or f"{row.low:.0%} to {row.high:.0%}"
        yield row, [group, f"{row.count:,}", share, interval, f"{row.per_million:,.1f}"]


def _section(rows: list[TrendRow], earliest: Use | None) -> str:
    parts = [f"<h2>{isolated(rows[0].name)}</h2>"]
    parts += [f"<h3>Earliest clear use</h3>{as_html(earliest)}"] if earliest else []
    parts += [f'<div class="line note">{"".join(map(isolated, _HEADINGS))}</div>']
    for row, cells in _lines(rows):
        strip = "" if row.share is None else interval_strip(row.share, row.low, row.high)
        line, uses = "".join(map(isolated, cells)) + strip, as_html(row.examples)
        opened = f'<details><summary class="line">{line}</summary>{uses}</details>'
        parts.append(opened if uses else f'<div class="line note">{line}</div>')
    return f'<section class="c{rows[0].index % COLOURS}">{"".join(parts)}</section>'
