"""Pictures of a word's senses: among their neighbours, and from one text to the next."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "mpsg_gensim.plot needs matplotlib. "
        'In your clone of mpsg_gensim, run: pip install ".[plot]"'
    ) from error

from mpsg_gensim.plot._senses import plot_senses
from mpsg_gensim.plot._shares import plot_change, plot_shares

__all__ = ["plot_change", "plot_senses", "plot_shares"]
