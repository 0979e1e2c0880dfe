from collections.abc import Mapping

import numpy as np

_Components = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

class Mixture:
    def __init__(
        self,
        width: int,
        max_uses: int,
        max_components: int,
        sharpness: float,
        rules: Mapping[str, float],
    ) -> None: ...
    def fit(
        self,
        uses: np.ndarray,
        weights: np.ndarray,
        earlier_means: np.ndarray,
        earlier_masses: np.ndarray,
        fewest: int,
        most: int,
        min_uses: int,
    ) -> _Components: ...
    def pooled(self, groups: np.ndarray) -> _Components: ...
