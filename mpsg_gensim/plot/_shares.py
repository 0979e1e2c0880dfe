"""Charts of senses' shares: along a time axis, across categories, and on two sides."""

from collections.abc import Iterable, Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mpsg_gensim._vectors.labels import ONLY
from mpsg_gensim.analysis import Change, TrendRow
from mpsg_gensim.analysis._changes import sense_names
from mpsg_gensim.analysis._groups import group_name, is_period
from mpsg_gensim.plot._style import LITERAL, new_axes, one_line, sense_colour

_WIDTH, _FONT_SIZE, _MARKER_SIZE = 3.5, 8, 3.4  # A journal's column in inches, and points.
# Colour never tells senses apart alone.
_MARKERS, _DASHES = "os^Dv<>PXph*", ("-", "--", ":", "-.")
_MOST_CATEGORIES, _MOST_WORDS = 100, 12
_Senses = Iterable[tuple[int, np.ndarray]]  # For each, the number of its look, and its `_figures`.


def plot_change(
    change: Change, names: tuple[str, str] = ("first", "second"), *, ax: Axes | None = None
) -> Axes:
    """Draw one result of `analysis.compare`: each sense's share on both sides. Returns the axes.

    Args:
        change: The result.
        names: What to call the two sides.
        ax: Where to draw; by default, in a new pyplot figure.
    """
    shares = np.array([change.first_shares, change.second_shares]).T  # (senses, sides)
    ax = ax or new_axes(8, 1.4 + 0.35 * max(2, len(shares)))[0]
    bars = [
        ax.barh([0, 1], own, left=end - own, color=sense_colour(index), edgecolor="white")
        for index, (own, end) in enumerate(zip(shares, shares.cumsum(axis=0), strict=True))
    ]
    sides = zip(names, (change.first_count, change.second_count), strict=True)
    ax.set_yticks([0, 1], [f"{one_line(name)} ({uses:,})" for name, uses in sides], **LITERAL)
    ax.set(xlim=(0, 1), ylim=(1.5, -0.5), xlabel="share of the uses (their number)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    senses = sense_names(change.word, change.labels)
    _add_legend(ax, bars, senses, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_title(one_line(f"\u201c{change.word}\u201d: {change.summary}"), **LITERAL)
    return ax


def plot_trend(
    rows: Iterable[TrendRow], *, rates: bool | None = None, ax: Axes | None = None
) -> Axes:
    """Draw what `analysis.trend` returned, or some of its rows, with a panel for each word.

    Periods lie on a time axis, with intervals as bands, and a line breaks at a gap. Categories are
    points with intervals. A hollow point has too few documents for an interval. It returns the
    first axes: `ax.figure.savefig("bank.pdf")` saves the picture.

    Args:
        rows: The rows. Those without a date have no place on a time axis.
        rates: Whether to draw uses per million tokens, which have no intervals, in place of shares.
            By default, only if no word has several senses.
        ax: Where to draw all the words together; by default, in a new pyplot figure.
    """
    rows = list(rows)
    periods = [row for row in rows if is_period(row.group)]
    panels: dict[Any, dict[str, list[TrendRow]]] = {}
    for row in periods or rows:
        panels.setdefault(None if ax else row.word, {}).setdefault(row.sense, []).append(row)
    groups = list(dict.fromkeys(row.group for row in periods or rows))
    if periods:
        groups.sort()
    if not rows or len(panels) > _MOST_WORDS or (not periods and len(groups) > _MOST_CATEGORIES):
        raise ValueError(
            f"a chart takes 1 to {_MOST_WORDS} words and up to {_MOST_CATEGORIES} categories; draw "
            "some of the rows, or save them as a table or a page"
        )
    if rates is None:
        rates = all(row.label == ONLY for row in rows)
    axes = [ax] if ax else _new_panels([*map(len, panels.values())], 0 if periods else len(groups))
    draw = _draw_periods if periods else _draw_categories
    for panel, senses in zip(axes, panels.values(), strict=True):
        firsts = [own[0] for own in senses.values()]
        is_one_word = len({row.word for row in firsts}) == 1
        looks = [row.index if is_one_word else number for number, row in enumerate(firsts)]
        figures = [_figures(own, groups, rates) for own in senses.values()]
        marks = draw(panel, groups, zip(looks, figures, strict=True))
        _finish(panel, "y" if periods else "x", rates)
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2}
        _add_legend(panel, marks, [row.name for row in firsts], fontsize=_FONT_SIZE, **place)
    return axes[0]


def _new_panels(senses: list[int], categories: int) -> list[Axes]:
    heights = [0.08 * categories * (count + 1) + 0.2 if categories else 1.8 for count in senses]
    return new_axes(_WIDTH, sum(heights) + 0.45 * len(senses) + 0.17 * sum(senses), heights)


def _figures(rows: list[TrendRow], groups: list[Any], rates: bool) -> np.ndarray:
    """Rows of values, lows and highs, with a column for each group, and NaN for what is missing."""
    own = {r.group: [r.per_million] * 3 if rates else [r.share, r.low, r.high] for r in rows}
    return np.array([own.get(group, [None] * 3) for group in groups], float).T


def _draw_periods(ax: Axes, groups: list[Any], senses: _Senses) -> list[Line2D]:
    if isinstance(groups[0], int):  # Several years are drawn at their middle.
        times = np.array(groups) + (max(np.gcd.reduce(np.diff(groups)), 1) - 1) / 2
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        ax.ticklabel_format(axis="x", useOffset=False)
    else:
        times = np.array(groups, "datetime64")
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=7))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    marks, size = [], _MARKER_SIZE * min(max(40 / len(groups), 0.5), 1)
    for look, (values, low, high) in senses:
        dashes = _DASHES[look % len(_DASHES)]
        tint, edge = (to_rgba(sense_colour(look), alpha) for alpha in (0.14, 0.7))
        ax.fill_between(times, low, high, facecolor=tint, edgecolor=edge, lw=0.4, ls=dashes)
        marks.append(_plot(ax, times, values, np.isnan(low), look, ms=size, ls=dashes))
    return marks


def _draw_categories(ax: Axes, groups: list[Any], senses: _Senses) -> list[Line2D]:
    marks, senses = [], list(senses)
    for number, (look, (values, low, high)) in enumerate(senses, start=1):
        places = np.arange(len(groups)) + number / (len(senses) + 1) - 0.5
        ax.hlines(places, low, high, color=sense_colour(look), lw=1)
        marks.append(_plot(ax, values, places, np.isnan(low), look, ms=_MARKER_SIZE, ls="none"))
    names = [fill(one_line(group_name(group)), 20, break_long_words=False) for group in groups]
    ax.set_yticks(range(len(groups)), names, **LITERAL)
    ax.set_yticks(np.arange(1, len(groups)) - 0.5, minor=True)
    ax.tick_params(axis="y", which="both", length=0)
    ax.grid(axis="y", which="minor", color="0.85", lw=0.5)
    ax.set_ylim(len(groups) - 0.5, -0.5)
    return marks


def _plot(
    ax: Axes, xs: np.ndarray, ys: np.ndarray, is_hollow: np.ndarray, look: int, **style: Any
) -> Line2D:
    style |= {"color": sense_colour(look), "marker": _MARKERS[look % len(_MARKERS)]}
    style |= {"mew": 0.7, "clip_on": False, "in_layout": False}  # Points at 0% are drawn whole.
    [line] = ax.plot(xs, ys, lw=1.1, **style)
    ax.plot(xs[is_hollow], ys[is_hollow], lw=0, mfc="white", **style)
    return line


def _finish(ax: Axes, axis: str, rates: bool) -> None:
    values = getattr(ax, f"{axis}axis")
    values.set_label_text("uses per million tokens" if rates else "share of uses", size=_FONT_SIZE)
    ax.set(**{f"{axis}lim": (0, None if rates else 1)})
    if not rates:
        values.set_major_formatter(PercentFormatter(1))
    ax.tick_params(labelsize=_FONT_SIZE)
    ax.xaxis.get_offset_text().set_fontsize(_FONT_SIZE)
    ax.spines[["top", "right"]].set_visible(False)


def _add_legend(ax: Axes, marks: Sequence[Any], names: Sequence[str], **options: Any) -> None:
    """A legend that shows any name as it is."""
    # The names come afterwards, since a legend drops those that begin with an underscore.
    legend = ax.legend(marks, "x" * len(marks), frameon=False, **options)
    for entry, name in zip(legend.get_texts(), names, strict=True):
        entry.set(text=one_line(name), **LITERAL)
