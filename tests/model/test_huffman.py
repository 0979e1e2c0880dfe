"""Checkpoints and stock models rely on our tree being gensim's."""

import numpy as np
import pytest
from gensim.models import Word2Vec

from mpsg_gensim import MultiPrototypeWord2Vec

COUNTS = {
    "two words": [3, 3],
    "all equal": [7] * 37,
    "Zipf, with many ties": (2000 // np.arange(1, 1001)).tolist(),
    "a chain": [2**power for power in range(40)],
}


@pytest.mark.parametrize("sorted_vocab", [0, 1])
@pytest.mark.parametrize("counts", COUNTS.values(), ids=COUNTS)
def test_the_tree_and_the_counts_are_gensims(counts, sorted_vocab):
    settings = {"hs": 1, "negative": 0, "min_count": 1, "sorted_vocab": sorted_vocab}
    ours, stock = MultiPrototypeWord2Vec(**settings), Word2Vec(**settings)
    for model in ours, stock:
        model.build_vocab_from_freq({f"w{number}": count for number, count in enumerate(counts)})
    assert ours.wv.index_to_key == stock.wv.index_to_key
    for name, column in stock.wv.expandos.items():
        for found, expected in zip(ours.wv.expandos[name], column, strict=True):
            np.testing.assert_array_equal(found, expected, strict=True)
