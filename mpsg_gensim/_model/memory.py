"""What senses and training add to gensim's estimate of memory.

The constants are fitted to peak resident sizes on Linux; examples/benchmarks/length.py checks them.
"""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._senses.arrays import word_counts
from mpsg_gensim._senses.budget import MIN_COUNT
from mpsg_gensim._senses.passage_space import MAX_RANK

_FLOAT = np.dtype(np.float32).itemsize
# In natural text, the number of words with at least n uses falls as n to this power.
_ZIPF = -0.75
# Of the words that may have senses most keep one, which takes no row.
_PASSAGE_ROWS_PER_WORD = 0.9

_COUNTING = 265  # Bytes for each distinct word of the text, until the rare ones are dropped.
# Bytes for each word of the vocabulary: gensim's own figure, and the kernel's copy of its path.
_VOCABULARY, _HUFFMAN_PATH = 500, 110
_TRAINER, _SENSE_LEARNER, _SAMPLED_USES = 1_000_000, 2_000_000, 6_000_000

# What each model counted in this process. It is no part of a model, and so is not saved.
distinct_words: WeakKeyDictionary[Word2Vec, int] = WeakKeyDictionary()


def sense_memory(model: Word2Vec, vocab_size: int) -> dict[str, int]:
    """Bytes for the senses that the model will have, and for the work of training."""
    size, reads_passages = model.vector_size, model.e_step == "passage"
    rows = max(_expected_rows(model, vocab_size), len(model.wv.sense_priors))
    senses = rows * _FLOAT * (size + 1 + reads_passages * min(size, MAX_RANK))

    work = vocab_size * _HUFFMAN_PATH * bool(model.hs)
    work += model.workers * (_TRAINER + vocab_size * _FLOAT)
    if rows and reads_passages:
        work += _SAMPLED_USES + model.workers * _SENSE_LEARNER

    # With a high min_count the peak comes earlier, while the words are counted.
    counted = distinct_words.get(model) if vocab_size == len(model.wv) else 0
    distinct = counted or vocab_size / _min_count(model) ** _ZIPF
    kept = senses + vocab_size * (_VOCABULARY + 2 * size * _FLOAT)
    return {"senses": int(senses), "training": int(max(work, distinct * _COUNTING - kept))}


def _expected_rows(model: Word2Vec, vocab_size: int) -> float:
    chosen = model.multi_sense_words
    if isinstance(chosen, Mapping):
        return float(sum(count for count in chosen.values() if count > 1))
    if model.num_senses == 1:
        return 0
    if chosen is not None:
        words: float = chosen if isinstance(chosen, int) else len(chosen)
    elif vocab_size == len(model.wv):
        words = int((word_counts(model.wv) >= MIN_COUNT).sum())
    else:
        words = vocab_size * (MIN_COUNT / _min_count(model)) ** _ZIPF
    per_word = _PASSAGE_ROWS_PER_WORD if model.e_step == "passage" else model.num_senses
    return float(min(words, vocab_size) * per_word)


def _min_count(model: Word2Vec) -> float:
    """`max_final_vocab` may have raised it."""
    return float(max(getattr(model, "effective_min_count", model.min_count), 1))
