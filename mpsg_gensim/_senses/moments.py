"""The sums of products of the features of uses, to which the space of uses is fitted.

Most features are a neighbour's profile, and neighbours repeat. So the uses are first summed by
word, and each distinct word enters the dense products once.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._kernel.passages import WINDOW_WIDTH
from mpsg_gensim._kernel.view import NEIGHBOUR_COLUMNS, View
from mpsg_gensim._senses.sampling import has_context


class _Repeated(NamedTuple):
    """The matrix `rows[choices]`."""

    rows: np.ndarray
    choices: np.ndarray

    def times(self, other: "_Repeated") -> np.ndarray:
        """The transpose of this one times the other."""
        if len(other.rows) < len(self.rows):
            return other.times(self).T
        if other is self:  # NumPy halves the work if both factors are one array.
            scaled = self.rows * np.sqrt(np.bincount(self.choices), dtype=np.float32)[:, np.newaxis]
            return scaled.T @ scaled
        ones, shape = np.ones(len(self.choices), np.float32), (len(self.rows), len(other.rows))
        meetings = csr_array((ones, (self.choices, other.choices)), shape)
        return np.asarray(self.rows.T @ (meetings @ other.rows))


def moments(view: View, vectors: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Of features and the centre's profile: with themselves, and then with its unit vector.

    Uses without a context are left out. The first feature is 1, so the first row holds the number
    of uses and the plain sums.
    """
    windows = windows[has_context(windows)]
    parts = [_Repeated(view.own_features(windows), np.arange(len(windows)))]
    for column in (*NEIGHBOUR_COLUMNS, WINDOW_WIDTH // 2):
        words, choices = np.unique(windows[:, column], return_inverse=True)
        parts.append(_Repeated(view.profiles(words), choices))
    units = _Repeated(unit_rows(vectors[words]), choices)
    blocks: list[list[np.ndarray]] = []
    for number, part in enumerate(parts):
        mirrored = [row[number].T for row in blocks]
        blocks.append(mirrored + [part.times(other) for other in (*parts[number:], units)])
    return np.block(blocks)
