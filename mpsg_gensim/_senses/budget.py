"""Which words may have senses, and how many."""

import logging
import reprlib
from collections.abc import Mapping

import numpy as np

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim.keyedvectors import MultiKeyedVectors

logger = logging.getLogger(__name__)

MIN_COUNT = 50  # Without `multi_sense_words`, a rarer word has one sense.


def sense_limits(wv: MultiKeyedVectors, settings: Settings) -> np.ndarray:
    """For each word, a row with the fewest and the most senses that it may have."""
    chosen = settings.multi_sense_words
    counts = word_counts(wv)
    limits = np.ones((len(wv), 2), np.int64)
    if chosen is None:
        limits[counts >= MIN_COUNT, 1] = settings.num_senses
    elif isinstance(chosen, int):
        limits[np.argsort(-counts, kind="stable")[:chosen], 1] = settings.num_senses
    else:
        for word in wv.key_to_index.keys() & chosen:
            limit = chosen[word] if isinstance(chosen, Mapping) else (1, settings.num_senses)
            limits[wv.key_to_index[word]] = limit
    return limits


def warn_of_unknown_words(wv: MultiKeyedVectors, settings: Settings) -> None:
    """Not an error, because a later update of the vocabulary may bring them."""
    chosen, known = settings.multi_sense_words, wv.key_to_index
    if isinstance(chosen, list | Mapping) and (unknown := [w for w in chosen if w not in known]):
        logger.warning(
            f"multi_sense_words names {len(unknown)} words that are not in the vocabulary, such as "
            f"{reprlib.repr(unknown)}; check their spelling, or lower min_count"
        )
