"""The part of a long text that a model reads for one word."""

from typing import Any

from mpsg_gensim._kernel.passages import WINDOW_WIDTH


def context_of(known_words: list[Any], position: int, window: int) -> tuple[list[Any], int]:
    """Return the words that a model with this `window` can reach, and the position among them.

    Handing over the whole text for each of its words would take quadratic time.
    """
    reach = max(WINDOW_WIDTH // 2, window)
    start = max(position - reach, 0)
    return known_words[start : position + reach + 1], position - start
