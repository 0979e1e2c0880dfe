from collections.abc import Mapping

import numpy as np

from .step import OutputLayer

class SenseTrainer:
    def __init__(
        self,
        layer: OutputLayer,
        *,
        window: int,
        shrink_windows: bool,
        keep_thresholds: np.ndarray | None,
        max_senses: int,
        rules: Mapping[str, float],
    ) -> None: ...
    def train(
        self,
        vectors: np.ndarray,
        windows: np.ndarray,
        weights: np.ndarray,
        priors: np.ndarray,
        seed: int,
    ) -> None: ...
