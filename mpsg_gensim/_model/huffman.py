"""gensim's Huffman tree: built by row, and grown without forgetting.

A word's `code` holds its turns from the root, and its `point` the inner node of each turn.
"""

import heapq
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec


class _Rows:
    """What gensim's tree builder needs of a `KeyedVectors`, which would take ints for keys."""

    def __init__(self, counts: np.ndarray) -> None:
        self.index_to_key = range(len(counts))
        self.columns: dict[str, Any] = {"count": counts.tolist()}
        self.columns.update({name: np.empty(len(counts), object) for name in ("code", "point")})

    def __len__(self) -> int:
        return len(self.index_to_key)

    def get_vecattr(self, row: int, name: str) -> Any:
        return self.columns[name][row]

    def set_vecattr(self, row: int, name: str, value: Any) -> None:
        self.columns[name][row] = np.asarray(value, np.uint8 if name == "code" else np.uint32)


def build_tree(wv: KeyedVectors) -> None:
    """Give every word its `code` and `point`."""
    rows = _Rows(wv.expandos["count"])
    Word2Vec.create_binary_tree(SimpleNamespace(wv=rows))
    wv.expandos.update(code=rows.columns["code"], point=rows.columns["point"])


def grow_tree(wv: KeyedVectors, old_words: int) -> None:
    """Add the words from `old_words` on, keeping every old node and so all that it has learnt.

    Each new word becomes the sibling of the leaf where it adds least to the mean path length.
    """
    wv.allocate_vecattrs()
    counts = wv.expandos["count"].tolist()
    codes, points = wv.expandos["code"].copy(), wv.expandos["point"].copy()
    leaves_by_depth = defaultdict(list)
    for word in range(old_words):
        leaves_by_depth[len(codes[word])].append((counts[word], word))
    for leaves in leaves_by_depth.values():
        heapq.heapify(leaves)

    new_words = sorted(range(old_words, len(wv)), key=lambda word: -counts[word])
    for node, word in enumerate(new_words, start=old_words - 1):
        _, depth = min(
            (leaves[0][0] + counts[word] * (depth + 1), depth)
            for depth, leaves in leaves_by_depth.items()
            if leaves
        )
        _, sibling = heapq.heappop(leaves_by_depth[depth])
        code, point = codes[sibling], np.append(points[sibling], node).astype(np.uint32)
        for turn, leaf in enumerate((sibling, word)):
            codes[leaf], points[leaf] = np.append(code, turn).astype(np.uint8), point
            heapq.heappush(leaves_by_depth[depth + 1], (counts[leaf], leaf))
    wv.expandos.update(code=codes, point=points)
