"""The words' Huffman codes as two flat arrays, for the kernel and for portable files."""

from itertools import compress, pairwise
from operator import length_hint

import numpy as np
from gensim.models import KeyedVectors

from mpsg_gensim._base.checks import check_array


def flat_paths(wv: KeyedVectors, num_words: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The `path_offsets` and `paths` (2 * node + turn) of all words, or of the first so many."""
    if not {"code", "point"} <= wv.expandos.keys():
        raise ValueError("the words have no Huffman codes: set hs before build_vocab")
    # A word that was added by hand has a 0 in both columns, and gets an empty path.
    codes, points = (list(wv.expandos[name][:num_words]) for name in ("code", "point"))
    if (lengths := list(map(length_hint, codes))) != list(map(length_hint, points)):
        raise ValueError("the Huffman codes and points differ; restore the model from a copy")
    paths = np.concatenate([(), *compress(points, lengths)], dtype=np.int32, casting="unsafe")
    paths *= 2
    paths += np.concatenate([(), *compress(codes, lengths)], dtype=np.uint8, casting="unsafe")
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
