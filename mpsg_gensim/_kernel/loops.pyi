from collections.abc import Mapping
from typing import Any

import numpy as np

def instruction_sets() -> list[str]: ...
def instruction_set() -> str: ...
def use_instruction_set(name: str) -> None: ...
def burn(rounds: int) -> float: ...

class OutputLayer:
    num_words: int
    def __init__(
        self,
        num_words: int,
        size: int,
        *,
        nodes: np.ndarray | None = None,
        path_offsets: np.ndarray | None = None,
        paths: np.ndarray | None = None,
        targets: np.ndarray | None = None,
        noise_table: np.ndarray | None = None,
        negative: int = 0,
    ) -> None: ...
    def noise_words(self, seed: int, count: int) -> list[int]: ...

class Vectors:
    num_words: int
    def __init__(
        self, words: np.ndarray, offsets: np.ndarray, senses: np.ndarray, priors: np.ndarray
    ) -> None: ...

def alias_table(weights: np.ndarray) -> np.ndarray: ...

class Trainer:
    stopped: bool
    def __init__(
        self,
        vectors: Vectors,
        layer: OutputLayer,
        *,
        method: str,
        window: int,
        shrink_windows: bool,
        keep_thresholds: np.ndarray | None,
        locks: np.ndarray,
        wants_loss: bool,
        workers: int,
        prior_rate: float | None = None,
    ) -> None: ...
    def train(
        self, ids: np.ndarray, alpha: float, seed: int, private_levels: int = 0
    ) -> tuple[int, float]: ...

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

SPARE_ROWS: int

class TabledEncoder(UseEncoder):
    def __init__(self, *arguments: Any) -> None: ...

class Disambiguator:
    def __init__(self, vectors: Vectors) -> None: ...
    def posteriors(self, ids: np.ndarray, positions: np.ndarray) -> np.ndarray: ...

class PassageDisambiguator(Disambiguator):
    def __init__(
        self, vectors: Vectors, encoder: UseEncoder, contexts: np.ndarray, sharpness: float
    ) -> None: ...

class WindowDisambiguator(Disambiguator):
    def __init__(
        self, vectors: Vectors, layer: OutputLayer, window: int, noise_words: int
    ) -> None: ...

class Scorer:
    def __init__(
        self, vectors: Vectors, layer: OutputLayer, window: int, cbow_weighting: str | None
    ) -> None: ...
    def score(self, ids: np.ndarray) -> np.ndarray: ...

def choose_uses(
    ids: np.ndarray, start: int, first_word: int, plan: np.ndarray, positions: np.ndarray
) -> None: ...
def count_neighbours(
    previous: int, ids: np.ndarray, ranks: np.ndarray, first_rank: int, counts: np.ndarray
) -> None: ...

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

class Cutter:
    def __init__(self, width: int, max_usages: int, rules: Mapping[str, float]) -> None: ...
    def cuts(
        self,
        means: np.ndarray,
        masses: np.ndarray,
        earlier: int,
        fewest: int,
        most: int,
        distinct: float,
        min_uses: float,
    ) -> np.ndarray: ...

def split_windows(windows: np.ndarray) -> np.ndarray: ...
def agreement(
    left: np.ndarray, right: np.ndarray, weights: np.ndarray, posteriors: np.ndarray
) -> np.ndarray: ...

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

class NearbyWords:
    def __init__(
        self, vectors: np.ndarray, shares: np.ndarray, rules: Mapping[str, float]
    ) -> None: ...
    def scores(
        self, windows: np.ndarray, weights: np.ndarray, posteriors: np.ndarray, vectors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]: ...
