"""What senses and training add to gensim's estimate of memory.

The constants are fitted to peak resident sizes on Linux; examples/benchmarks/growth.py checks them.
"""

from collections.abc import Mapping

import numpy as np

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._senses.budget import MIN_COUNT
from mpsg_gensim._senses.context.space import MAX_RANK
from mpsg_gensim._senses.learning.fitting import MAX_VARIATES
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._senses.spool import SHORT_TEXT
from mpsg_gensim.keyedvectors import MultiKeyedVectors

_FLOAT = np.dtype(np.float32).itemsize
# In natural text, the number of words with at least n uses falls as n to this power.
_ZIPF = -0.75

_COUNTING = 265  # Bytes for each distinct word of the text, until the rare ones are dropped.
# Bytes for each word of the vocabulary: gensim's own figure, and the kernel's copy of its path.
_VOCABULARY, _HUFFMAN_PATH = 500, 110
_TRAINER = 1_000_000
# The default method: the sense rows for each word that may have senses, most of which keep one; and
# its bytes for each word beside its row of passages, for each dimension, and for fitting the space.
_ROWS, _OF_WORD, _OF_DIMENSION, _FITTING = 0.7, 310, 18_000, 26_000_000


def sense_memory(
    wv: MultiKeyedVectors, settings: Settings, vocab_size: int, distinct_words: int
) -> dict[str, int]:
    """Bytes for the senses that the model will have, and for the work of training.

    `distinct_words` is the number that was counted for `wv`, or 0 if that is not known.
    """
    size, is_default = settings.vector_size, settings.e_step == "passage"
    rows = max(_expected_rows(wv, settings, vocab_size), len(wv.sense_priors))
    senses = rows * _FLOAT * (size + 1 + is_default * (min(size, MAX_RANK) + MAX_VARIATES))

    work: float = vocab_size * _HUFFMAN_PATH * bool(settings.hs)
    work += settings.workers * (_TRAINER + vocab_size * _FLOAT)
    if rows and is_default:
        work += vocab_size * (_OF_WORD + _FLOAT * min(size, MAX_RANK))
        work += _OF_DIMENSION * size + _FITTING * min(0.5 + vocab_size / 6000, 1)
    if (tokens := int(word_counts(wv).sum())) <= SHORT_TEXT:
        work += (2.2 if rows and is_default else 1.5) * _FLOAT * tokens  # Kept, and then mapped.

    # With a high min_count the peak comes earlier, while the words are counted.
    counted = distinct_words if vocab_size == len(wv) else 0
    distinct = counted or vocab_size / max(settings.min_count, 1) ** _ZIPF
    kept = senses + vocab_size * (_VOCABULARY + 2 * size * _FLOAT)
    return {"senses": int(senses), "training": int(max(work, distinct * _COUNTING - kept))}


def _expected_rows(wv: MultiKeyedVectors, settings: Settings, vocab_size: int) -> float:
    chosen = settings.multi_sense_words
    if isinstance(chosen, Mapping):
        return float(sum(count for count in chosen.values() if count > 1))
    if settings.num_senses == 1:
        return 0
    if chosen is not None:
        words: float = chosen if isinstance(chosen, int) else len(chosen)
    elif vocab_size == len(wv):
        words = int((word_counts(wv) >= MIN_COUNT).sum())
    else:
        words = vocab_size * (MIN_COUNT / max(settings.min_count, 1)) ** _ZIPF
    return min(words, vocab_size) * (_ROWS if settings.e_step == "passage" else settings.num_senses)
