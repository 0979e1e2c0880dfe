"""Statistics with percentile bootstrap intervals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn import metrics

from mpsg_gensim.evaluation._report import Score

_RESAMPLES = 1000
_SLOW_RESAMPLES = 200  # for scikit-learn's statistics, which take one resample a call
_BATCH = 50  # resamples held in memory at once

Agreement = Callable[[np.ndarray, np.ndarray], float]


def spearman(ratings: np.ndarray, similarities: np.ndarray, seed: int) -> Score:
    """Return the rank correlation, resampling pairs."""
    if np.ptp(ratings) == 0 or np.ptp(similarities) == 0:
        return Score(np.nan, np.nan, np.nan)
    resampled = [
        _row_correlations(
            stats.rankdata(ratings[rows], axis=1), stats.rankdata(similarities[rows], axis=1)
        )
        for rows in _resamples(len(ratings), seed)
    ]
    return _score(stats.spearmanr(ratings, similarities).statistic, np.concatenate(resampled))


def mean(values: ArrayLike, seed: int) -> Score:
    """Return the mean, resampling the values."""
    totals = np.asarray(values, dtype=float)
    return ratio(totals, np.ones_like(totals), seed)


def ratio(totals: np.ndarray, counts: np.ndarray, seed: int) -> Score:
    """Return `sum(totals) / sum(counts)`, resampling the two together."""
    resampled = [
        totals[rows].sum(axis=1) / counts[rows].sum(axis=1)
        for rows in _resamples(len(totals), seed)
    ]
    return _score(totals.sum() / counts.sum(), np.concatenate(resampled))


def mean_agreement(
    agreement: Agreement, groups: Sequence[tuple[np.ndarray, np.ndarray]], seed: int
) -> Score:
    """Return the mean over groups of `agreement(gold, predicted)`, resampling within each."""
    rng = np.random.default_rng(seed)
    resampled = [
        [
            agreement(gold[rows], predicted[rows])
            for rows in rng.integers(len(gold), size=(_SLOW_RESAMPLES, len(gold)))
        ]
        for gold, predicted in groups
    ]
    return _score(np.mean([agreement(*group) for group in groups]), np.mean(resampled, axis=0))


def best_threshold(same: np.ndarray, similarities: np.ndarray) -> float:
    """Return the `t` for which `similarities >= t` predicts `same` most often."""
    false_rate, true_rate, thresholds = metrics.roc_curve(
        same, similarities, drop_intermediate=False
    )
    best = int(np.argmax(true_rate * same.sum() - false_rate * (~same).sum()))
    # Halfway to the next value seen, so that new pairs have the widest margin on both sides.
    next_lower = thresholds[best + 1] if best + 1 < len(thresholds) else -np.inf
    return float((thresholds[best] + next_lower) / 2)


def _resamples(size: int, seed: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    for _ in range(_RESAMPLES // _BATCH):
        yield rng.integers(size, size=(_BATCH, size))


def _row_correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):  # a tiny sample can resample to a constant
        return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))


def _score(value: float | np.floating, resampled: np.ndarray) -> Score:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Score(float(value), float(low), float(high))
