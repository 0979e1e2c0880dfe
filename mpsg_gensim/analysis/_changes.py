"""What `compare` returns, and how that shows on the screen and on a page, which has no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._results.pages import COLOURS, as_html, interval_strip, isolated
from mpsg_gensim._results.results import Results
from mpsg_gensim._sense import sense_key
from mpsg_gensim._uses.use import Use
from mpsg_gensim.analysis._sides import SIDES, for_each_side

_TITLE = "What changed: {} against {}"
_GUIDE = """The dot is how far a word's use has moved, style and chance aside, and the line its 95%
interval; at the left end, no change can be shown. Bars divide a word's uses among its senses, each
with its number and label. The examples are those that best show the difference."""


@dataclass(frozen=True)
class Change:
    """How the use of one word differs between two collections.

    Attributes:
        word: The word, or the key of the sense that was named.
        distance: The squared distance between its mean uses on the two sides, less the change of
            style and less what chance could give. At 0, no change can be shown.
        low: The lower end of a 95% interval for the true distance, from resampling documents.
        high: Its upper end.
        first_count: The word's uses on the first side.
        second_count: The same on the second.
        labels: Those of its senses, in the order of `wv.senses`.
        first_shares: Each sense's share of the uses on the first side.
        second_shares: The same on the second.
        first_examples: The uses on the first side that best show the difference.
        second_examples: The same on the second.
    """

    word: Any
    distance: float
    low: float
    high: float
    first_count: int
    second_count: int
    labels: list[str]
    first_shares: list[float]
    second_shares: list[float]
    first_examples: list[Use]
    second_examples: list[Use]

    @property
    def interval(self) -> tuple[float, float]:
        """`low` and `high`."""
        return self.low, self.high

    @property
    def summary(self) -> str:
        """The distance and its interval, for a person."""
        return f"distance {self.distance:.3f} ({self.low:.3f} to {self.high:.3f})"

    def __str__(self) -> str:
        return self.text(SIDES)

    def text(self, sides: Sequence[str]) -> str:
        """All of it for a person, with these names for the two sides."""
        lines = [f"{self.word}  {self.summary}  uses {self.first_count:,} -> {self.second_count:,}"]
        if len(self.labels) > 1:
            names = sense_names(self.word, self.labels)
            rows = zip(self.first_shares, self.second_shares, names, strict=True)
            lines += [f"  {first:4.0%} -> {second:4.0%}  {name}" for first, second, name in rows]
        for side, uses in zip(sides, (self.first_examples, self.second_examples), strict=True):
            lines += [f"  {side}: {use}\n      ({use.place})" for use in uses]
        return printable("\n".join(lines))


class Comparison(Results[Change]):
    """The `Results` of `compare`: a list of `Change`s.

    Attributes:
        names: What the two sides are called.
        compared: How many words were compared, of which these may be only some.
    """

    names: Sequence[str] = SIDES
    compared = 0

    def save(self, path: StrPath, names: Sequence[str] | None = None) -> None:
        """As `Results.save`. A page calls the two sides by these `names`, if any are given."""
        self._save(path, lambda: self._page(names))

    def __str__(self) -> str:
        return "\n\n".join(change.text(self.names) for change in self)

    def _page(self, names: Sequence[str] | None = None) -> tuple[str, str]:
        names = self.names if names is None else for_each_side("names", names)
        title, heading = _TITLE.format(*names), _TITLE.format(*map(isolated, names))
        if not self:
            return title, f"<h1>{heading}</h1><p>No word is frequent enough on both sides.</p>"
        links, sections, scale = "", "", max(change.high for change in self) or 1
        for change in self:
            word, id = isolated(change.word), quote(str(change.word), errors="surrogatepass")
            strip = interval_strip(change.distance / scale, change.low / scale, change.high / scale)
            links += f'<li><a href="#word={id}">{word}{strip}</a></li>'
            sections += f'<section id="word={id}"><h2>{word}</h2>{_sides(change, names)}</section>'
        return title, (
            f'<div class="ranking"><header><h1>{heading}</h1><p class="note">{_GUIDE}</p></header>'
            f'<nav aria-label="Words"><p class="note">{len(self):,} of the '
            f"{max(self.compared, len(self)):,} words compared, most changed first. Choose one to "
            f"read.</p><ol>{links}</ol></nav><div>{sections}</div></div>"
        )


def sense_names(word: Any, labels: list[str]) -> list[str]:
    """The key and label of each sense of a word; just the word, if it has one."""
    if len(labels) == 1:
        return [str(word)]
    return [f"{sense_key(word, index)} {label}" for index, label in enumerate(labels)]


def _sides(change: Change, names: Sequence[str]) -> str:
    def side(name: str, count: int, shares: list[float], uses: list[Use]) -> str:
        senses = _bar(shares, sense_names(change.word, change.labels)) if len(shares) > 1 else ""
        return f"<div><h3>{isolated(name)}: {count:,} uses</h3>{senses}{as_html(uses)}</div>"

    first = side(names[0], change.first_count, change.first_shares, change.first_examples)
    second = side(names[1], change.second_count, change.second_shares, change.second_examples)
    return f'<p class="note">{change.summary}</p><div class="sides">{first}{second}</div>'


def _bar(shares: list[float], senses: list[str]) -> str:
    bars, legend, left = "", "", 0.0
    for index, (share, sense) in enumerate(zip(shares, senses, strict=True)):
        colour = f'class="c{index % COLOURS}"'
        bars += f'<rect {colour} x="{left:.1%}" width="{share:.1%}" height="100%"/>'
        legend += f"<li {colour}>{share:.0%} {isolated(sense)}</li>"
        left += share
    return f'<svg class="strip" aria-hidden="true">{bars}</svg><ul class="legend">{legend}</ul>'
