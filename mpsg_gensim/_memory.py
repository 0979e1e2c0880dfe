"""What senses and training add to gensim's estimate of memory."""

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._sense_budget import sense_limits

_FLOAT = np.dtype(np.float32).itemsize


def sense_memory(model: Word2Vec, vocab_size: int | None) -> dict[str, int]:
    """Bytes for the senses that the model will have, and for the work of training."""
    return {"senses": int(sense_limits(model)[:, 1].sum()) * _FLOAT}
