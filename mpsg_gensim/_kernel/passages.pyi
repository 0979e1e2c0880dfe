import numpy as np

WINDOW_WIDTH: int

def cut_windows(ids: np.ndarray, positions: np.ndarray) -> np.ndarray: ...
def read_windows(file: int, positions: np.ndarray) -> np.ndarray: ...

class Passages:
    rank: int
    def __init__(
        self,
        vectors: np.ndarray,
        norms: np.ndarray,
        counts: np.ndarray,
        mean: np.ndarray,
        axes: np.ndarray,
        half_weight_count: float,
        nearness: np.ndarray,
        doubt: float,
    ) -> None: ...
