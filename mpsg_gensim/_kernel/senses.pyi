import numpy as np

from .passages import Passages
from .step import OutputLayer

class SenseLearner:
    def __init__(
        self,
        passages: Passages,
        layer: OutputLayer,
        *,
        window: int,
        shrink_windows: bool,
        keep_thresholds: np.ndarray | None,
        max_uses: int,
        max_senses: int,
        method: str = "skip-gram",
    ) -> None: ...
    def discover(
        self,
        windows: np.ndarray,
        weights: np.ndarray,
        fewest: int,
        most: int,
        merge_cosine: float,
        seed: int,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None: ...
    def revise(
        self,
        windows: np.ndarray,
        weights: np.ndarray,
        vectors: np.ndarray,
        uses: np.ndarray,
        contexts: np.ndarray,
        seed: int,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

def choose_uses(
    ids: np.ndarray, start: int, first_word: int, plan: np.ndarray, positions: np.ndarray, seed: int
) -> None: ...
