"""What the pictures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from mpsg_gensim._corpus.printable import printable

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" in a word is no formula.
# Dark enough for small text on white.
_COLOURS = (
    *("#1f63b5", "#c2510a", "#17805a", "#9a3fa8", "#8a6d00"),
    *("#c22f5b", "#0b7c91", "#5b51c9", "#5c7a12", "#6b5b53"),
)


def sense_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def one_line(text: Any) -> str:
    """A user's text, with escapes for what cannot be drawn."""
    return printable(text).replace("\t", r"\t").replace("\n", r"\n")


def new_axes(width: float, height: float, ratios: Sequence[float] = (1,)) -> list[Axes]:
    """Panels one below another in a new pyplot figure, of this size in inches."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return list(figure.subplots(len(ratios), squeeze=False, height_ratios=ratios)[:, 0])
