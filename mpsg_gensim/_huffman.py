"""gensim's Huffman tree: built by row, grown without forgetting, and flattened for the kernel.

A word's `code` holds its turns from the root, and its `point` the inner node of each turn.
"""

import heapq
from collections import defaultdict
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from mpsg_gensim._sense_table import check_array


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


def flat_paths(wv: KeyedVectors, num_words: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The `path_offsets` and `paths` (2 * node + turn) of all words, or of the first so many."""
    if not {"code", "point"} <= wv.expandos.keys():
        raise ValueError("the words have no Huffman codes: set hs before build_vocab")
    # A word that was added by hand has a 0 in both columns, and gets an empty path.
    codes, points = (
        [path if hasattr(path, "__len__") else () for path in wv.expandos[name][:num_words]]
        for name in ("code", "point")
    )
    if (lengths := list(map(len, codes))) != list(map(len, points)):
        raise ValueError("the Huffman codes and points differ; restore the model from a copy")
    paths = np.concatenate([(), *points], dtype=np.int32, casting="unsafe")
    paths *= 2
    paths += np.concatenate([(), *codes], dtype=np.uint8, casting="unsafe")
    return np.cumsum([0, *lengths], dtype=np.int64), paths


def set_paths(wv: KeyedVectors, offsets: np.ndarray, paths: np.ndarray) -> None:
    """The reverse of `flat_paths`."""
    check_array("path_offsets", offsets, np.int64, (len(wv) + 1,))
    check_array("paths", paths, np.int32, (int(offsets[-1]),))
    if offsets[0] or (offsets[1:] < offsets[:-1]).any() or (paths < 0).any():
        raise ValueError("path_offsets must rise from 0, and paths must not be negative")
    for name, steps in ("code", (paths & 1).astype(np.uint8)), ("point", paths.view("u4") >> 1):
        rows = (steps[start:stop] for start, stop in pairwise(offsets.tolist()))
        wv.expandos[name] = np.fromiter(rows, object, len(wv))
