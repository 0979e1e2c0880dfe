"""What the pictures share."""

from typing import Any

from matplotlib.axes import Axes

from mpsg_gensim._corpus.printable import printable

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" in a word is no formula.


def one_line(text: Any) -> str:
    """A user's text, with escapes for what cannot be drawn."""
    return printable(text).replace("\t", r"\t").replace("\n", r"\n")


def new_axes(width: float, height: float) -> Axes:
    """Those of a new pyplot figure, of this size in inches."""
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
