import numpy as np

def choose_uses(
    ids: np.ndarray, start: int, first_word: int, plan: np.ndarray, positions: np.ndarray
) -> None: ...
def count_neighbours(
    previous: int, ids: np.ndarray, ranks: np.ndarray, first_rank: int, counts: np.ndarray
) -> None: ...
