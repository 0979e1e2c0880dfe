import numpy as np

from .passages import Passages
from .step import OutputLayer, Vectors

class Disambiguator:
    def __init__(self, vectors: Vectors) -> None: ...
    def posterior(self, ids: np.ndarray, position: int) -> np.ndarray: ...
    def best_rows(self, ids: np.ndarray) -> np.ndarray: ...

class PassageDisambiguator(Disambiguator):
    def __init__(
        self, vectors: Vectors, passages: Passages, contexts: np.ndarray, sharpness: float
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
