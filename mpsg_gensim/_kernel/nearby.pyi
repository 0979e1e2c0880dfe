from collections.abc import Mapping

import numpy as np

class NearbyWords:
    def __init__(
        self, vectors: np.ndarray, shares: np.ndarray, rules: Mapping[str, float]
    ) -> None: ...
    def scores(
        self, windows: np.ndarray, weights: np.ndarray, posteriors: np.ndarray, vectors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]: ...
