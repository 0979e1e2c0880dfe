"""Rows of arrays: at length 1, and in blocks."""

from collections.abc import Sized

import numpy as np


def blocks(rows: Sized, size: int = 256) -> list[slice]:
    """Slices of `rows`; by default so few that NumPy's temporary copies stay in the cache."""
    return [slice(start, start + size) for start in range(0, len(rows), size)]


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def unit_rows(vectors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Each row divided by its length. Zero rows stay zero."""
    norms = np.sqrt(squared_lengths(vectors))[:, np.newaxis]
    return np.asarray(np.divide(vectors, np.where(norms, norms, 1), out=out))
