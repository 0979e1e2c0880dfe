"""What an evaluation returns: scores with their intervals, in a report."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._io.json_text import plain


@dataclass(frozen=True)
class Score:
    """A statistic and its 95% bootstrap interval; NaN where the data leave one undefined."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        return f"{self.value:6.3f}  [{self.low:.3f}, {self.high:.3f}]"


def bootstrap(
    statistic: Callable[..., float], *groups: Sequence[np.ndarray], seed: int, times: int = 1000
) -> Score:
    """The mean of a statistic over groups of columns, whose rows are resampled within each."""
    rng = np.random.default_rng(seed)

    def resampled(columns: Sequence[np.ndarray]) -> float:
        rows = rng.integers(len(columns[0]), size=len(columns[0]))
        return statistic(*(column[rows] for column in columns))

    with warnings.catch_warnings():  # A sample or a resample may be constant, which gives NaN.
        warnings.simplefilter("ignore", RuntimeWarning)
        value = np.mean([statistic(*columns) for columns in groups])
        others = np.mean([[resampled(columns) for _ in range(times)] for columns in groups], axis=0)
        return Score(float(value), *np.nanpercentile(others, [2.5, 97.5]).tolist())


@dataclass(frozen=True)
class Report:
    """A model's scores on one dataset. `print` it, or pass `to_dict()` to `json.dump`.

    Attributes:
        kind: One of `KINDS`.
        path: Where the dataset was read from.
        scores: Each statistic by name.
        covered: How many of the dataset's items are in the vocabulary, and so were scored.
        total: How many items the dataset has.
        unit: What the items are: "pairs", "uses" or "tokens".
        by_word: For sense-labelled data, each word's own statistics.
        notes: What a reader must know to interpret the scores.
    """

    kind: str
    path: str
    scores: dict[str, Score]
    covered: int
    total: int
    unit: str
    by_word: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def coverage(self) -> float:
        """The share of the dataset that was scored."""
        return self.covered / self.total

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain data that is valid JSON: NaN becomes None."""
        return plain({**asdict(self), "coverage": self.coverage})

    def __str__(self) -> str:
        width = max(map(len, [*self.scores, "coverage"]))
        coverage = f"{self.coverage:6.1%}  ({self.covered:,} of {self.total:,} {self.unit})"
        rows = {**self.scores, "coverage": coverage}
        lines = [
            f"{self.kind}: {self.path} (95% intervals in brackets)",
            *(f"  {name:<{width}}  {figure}" for name, figure in rows.items()),
            *(f"  {note}" for note in self.notes),
        ]
        return printable("\n".join(lines))
