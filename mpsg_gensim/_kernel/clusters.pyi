from collections.abc import Mapping

import numpy as np

class Mixture:
    def __init__(
        self,
        width: int,
        rank: int,
        max_uses: int,
        max_senses: int,
        sharpness: float,
        rules: Mapping[str, float],
    ) -> None: ...
    def fit(
        self,
        uses: np.ndarray,
        weights: np.ndarray,
        earlier_means: np.ndarray,
        earlier_uses: np.ndarray,
        fewest: int,
        most: int,
        distinct: float,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
