"""gensim's Huffman tree: built by row, and grown without forgetting.

A word's `code` holds its turns from the root, and its `point` the inner node of each turn.
"""

import heapq
from collections import defaultdict

import numpy as np
from gensim.models import KeyedVectors

from mpsg_gensim._vectors.paths import set_paths


def build_tree(wv: KeyedVectors) -> None:
    """Give every word its `code` and `point`."""
    words = len(wv)
    last_turns = _last_turns(wv.expandos["count"].tolist())
    # All words climb together, until each has passed the root.
    levels = [last_turns[:words]]
    while (levels[-1] >= 0).any():
        levels.append(np.where(levels[-1] >= 0, last_turns[words + (levels[-1] >> 1)], -1))
    turns = np.stack(levels[::-1], axis=1)
    offsets = np.cumsum(np.r_[0, (turns >= 0).sum(axis=1)], dtype=np.int64)
    set_paths(wv, offsets, turns[turns >= 0])


def _last_turns(counts: list[float]) -> np.ndarray:
    """For the words and then the inner nodes: twice the parent plus the side; -1 for the root."""
    # A count is known by its identity. Equal ones so leave the heap in gensim's order.
    heap, turns = [count + 0.0 for count in counts], [-1] * (2 * len(counts) - 1)
    nodes = {id(count): word for word, count in enumerate(heap)}
    heapq.heapify(heap)
    for parent in range(len(counts) - 1):
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        turns[nodes.pop(id(left))], turns[nodes.pop(id(right))] = 2 * parent, 2 * parent + 1
        heapq.heappush(heap, both := left + right)
        nodes[id(both)] = len(counts) + parent
    return np.array(turns, np.int32)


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
