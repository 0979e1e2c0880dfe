"""Vectors of length 1."""

import numpy as np


def unit_rows(vectors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Each row divided by its length. Zero rows stay zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, np.newaxis]
    return np.asarray(np.divide(vectors, np.where(norms, norms, 1), out=out))
