"""Pictures of a word's senses: among their neighbours, over time, and across groups."""

from mpsg_gensim._base.checks import needing_extra

with needing_extra("plot", __name__, "matplotlib"):
    import matplotlib  # noqa: F401

from mpsg_gensim.plot._senses import plot_senses
from mpsg_gensim.plot._shares import plot_change, plot_trend

__all__ = ["plot_change", "plot_senses", "plot_trend"]
