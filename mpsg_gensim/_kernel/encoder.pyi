import numpy as np

from .passages import Passages

NEIGHBOUR_COLUMNS: list[int]

def feature_count(rank: int, class_size: int) -> int: ...

class UseEncoder:
    passages: Passages
    width: int
    def __init__(
        self,
        passages: Passages,
        classes: np.ndarray,
        projection: np.ndarray,
        prediction: np.ndarray,
        passage_weight: float,
    ) -> None: ...
    def uses(self, windows: np.ndarray) -> np.ndarray: ...
    def leaning(
        self, words: np.ndarray, uses: np.ndarray, amount: float, keeps_length: bool = False
    ) -> np.ndarray: ...
