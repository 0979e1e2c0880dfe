"""Fitting the space of uses to a text: which features best predict the word between them.

The features of a use are its flags, of which the first is always 1, its passage, and the profiles
of its neighbours. Most are a neighbour's profile, and neighbours repeat. So uses are first summed
by word, and each distinct word enters the dense products once.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle, repeat
from typing import Any

import numpy as np
from scipy.linalg import block_diag, eigh, solve_triangular

from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._base.workers import Workers
from mpsg_gensim._kernel.loops import NEIGHBOUR_COLUMNS, WINDOW_WIDTH, UseEncoder, chosen_product
from mpsg_gensim._senses.context.space import PassageSpace, Space, passage_weights
from mpsg_gensim._senses.learning.sampling import Sampler, has_context
from mpsg_gensim._senses.spool import Uses
from mpsg_gensim.keyedvectors import MultiKeyedVectors

MAX_VARIATES = 64
# The sample grows as the root of the text, up to a limit. More would be lost in the noise of the
# word vectors.
FITTED_USES, _USES_PER_ROOT_OF_WORDS = 150_000, 35
# Added to the variances of the features and of their targets, as shares of their means.
_FEATURE_RIDGE, _TARGET_RIDGE = 0.02, 0.1
_ROUNDING = 1e-4  # More than the sums can be wrong by, so that no variance is negative.
_CLASS_SIZE, _NEIGHBOURS = 48, 300
_MAX_SCANS, _MIN_WORDS_PER_SCAN = 16, 4096


def word_classes(sampler: Sampler) -> np.ndarray:
    """For each word of the text, a unit vector for how it is used, as against what it is about.

    It sums up which of the commonest words stand directly to its left and right. Nouns so lie near
    nouns and verbs near verbs, in any language, without a tagger. Other words get zeros.
    """
    by_frequency = np.argsort(-sampler.seen, kind="stable")
    ranks = np.argsort(by_frequency).astype(np.int32)
    present = by_frequency[: np.count_nonzero(sampler.seen)]
    classes = np.zeros((len(ranks), _CLASS_SIZE), np.float32)
    neighbours = min(len(present), _NEIGHBOURS)
    step = max(_MIN_WORDS_PER_SCAN, len(present) // _MAX_SCANS)
    for first in range(0, len(present), step):
        words = present[first : first + step]
        counts = sampler.neighbour_counts(ranks, range(first, first + len(words)), neighbours)
        profiles = unit_rows(np.sqrt(counts, out=counts), out=counts)
        if first == 0:  # The commonest words have the least noisy profiles.
            shares = passage_weights(sampler.seen)[2][words].astype(np.float32)
            mean, axes = sampler.team.broadcast(_main_axes(profiles, shares / shares.sum()))
        classes[words, : axes.shape[1]] = unit_rows(profiles @ axes - mean @ axes)
    return classes


def _main_axes(profiles: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, size = shares @ profiles, profiles.shape[1]
    scaled = profiles * np.sqrt(shares)[:, np.newaxis]
    covariance = scaled.T @ scaled - np.outer(mean, mean)
    return mean, eigh(covariance, subset_by_index=(max(size - _CLASS_SIZE, 0), size - 1))[1]


def fit_space(wv: MultiKeyedVectors, classes: np.ndarray, sampler: Sampler, workers: int) -> Space:
    """The space for these word vectors and classes, from a sample of the whole text."""
    passage = sampler.team.broadcast(PassageSpace.fit(wv))
    plain = Space.of_passages(wv, passage, classes).tabled()
    size = min(int(_USES_PER_ROOT_OF_WORDS * np.sqrt(sampler.seen.sum())), FITTED_USES)
    sums = sampler.total(_sums_of_products(plain, sampler.draw(sampler.thinned(size)), workers))
    if not (count := int(sums[0, 0])):
        return plain
    sums /= count
    projection, prediction = _canonical_correlation(sums, plain.projection.shape[1])
    passage, projection, prediction = sampler.team.broadcast(
        _with_diagonal_passage(passage, projection, prediction, classes.shape[1])
    )
    prediction = np.pad(prediction, ((len(passage.axes), 0), (0, 0)))  # Only variates predict.
    return Space(wv, classes, passage, plain.constants, projection, prediction, count)


def _sums_of_products(plain: Space, runs: Iterable[Uses], workers: int) -> np.ndarray:
    """Of features and the centre's profile: with themselves, and then with its unit vector."""
    profile = plain.width + plain.classes.shape[1]
    ends = plain.projection.shape[1] + profile * np.arange(-len(NEIGHBOUR_COLUMNS), 2)
    sums, encoder = np.zeros((ends[-1], ends[-1] + plain.wv.vector_size)), plain.encoder()
    upper = [np.vsplit(each, ends[:-1])[:n] for n, each in enumerate(np.hsplit(sums, ends), 1)]
    pairs = chain.from_iterable(_pairs(plain, encoder, uses.read_windows()) for uses in runs)
    with Workers(workers, object, backlog=len(ends)) as threads:
        products = threads.map(lambda _, pair: chosen_product(*pair[0], *pair[1]), pairs)
        for product, block in zip(products, cycle(chain(*upper))):
            block += product
    for row in range(len(sums)):
        sums[row, :row] = sums[:row, row]
    return sums  # The first row holds the number of uses that have a context, and the plain sums.


def _pairs(plain: Space, encoder: UseEncoder, windows: np.ndarray) -> Iterator[tuple[Any, Any]]:
    """Each part of the features with those up to it, as distinct rows and the one of each use."""
    windows = windows[has_context(windows)]
    edges = windows[:, WINDOW_WIDTH // 2 - 1 : WINDOW_WIDTH // 2 + 2 : 2] < 0
    rows = np.c_[np.ones(len(windows), np.float32), edges, encoder.uses(windows)]
    parts = [(rows, np.arange(len(rows), dtype=np.int64))]
    yield parts[0], parts[0]
    for column in (*NEIGHBOUR_COLUMNS, WINDOW_WIDTH // 2):
        words, choices = np.unique(windows[:, column], return_inverse=True)
        rows = plain.tables[0].values[words].astype(np.float32)
        parts.append((np.c_[unit_rows(rows, out=rows), plain.classes[words]], choices))
        parts[-1][0][words < 0] = 0
        yield from zip(parts, repeat(parts[-1]))  # The workers go on while the next is made.
    yield from zip(parts, repeat((unit_rows(plain.wv.vectors[words]), choices)))


def _canonical_correlation(moments: np.ndarray, num_features: int) -> tuple[np.ndarray, np.ndarray]:
    """The mixes of features that correlate best with the centre's profile: the variates.

    It uses up the mean products. It returns the projection onto the variates, (variates, features),
    and what each predicts of the centre's unit vector, (variates, vector_size).
    """
    means, size = moments[0].copy(), len(moments)
    covariance = np.subtract(moments, np.outer(means[:size], means), out=moments)
    features, profile = slice(1, num_features), slice(num_features, size)
    unit_vector = slice(size, None)

    # Once both sides are white, the singular values of their covariance are the correlations.
    of_features = _square_root(covariance[features, features], _FEATURE_RIDGE)
    of_profile = _square_root(covariance[profile, profile], _TARGET_RIDGE)
    between = solve_triangular(of_profile, covariance[profile, features], lower=True)
    between = solve_triangular(of_features, between.T, lower=True)
    white_mixes, correlations, _ = np.linalg.svd(between, full_matrices=False)
    mixes = solve_triangular(of_features.T, white_mixes[:, :MAX_VARIATES]).T
    correlations = correlations[:MAX_VARIATES, np.newaxis]

    # A variate counts as far as it predicts. The first feature, always 1, centres the others.
    projection = np.c_[-mixes @ means[features], mixes] * correlations
    return projection, mixes @ covariance[features, unit_vector] / correlations.clip(1e-6)


def _square_root(covariance: np.ndarray, ridge: float) -> np.ndarray:
    """The lower triangle that whitens when it is divided by. It adds the ridge in place."""
    spread = max(ridge * covariance.diagonal().mean(), _ROUNDING)
    np.fill_diagonal(covariance, covariance.diagonal() + spread)
    return np.linalg.cholesky(covariance)


def _with_diagonal_passage(
    passage: PassageSpace, projection: np.ndarray, prediction: np.ndarray, class_size: int
) -> tuple[PassageSpace, np.ndarray, np.ndarray]:
    """The same maps, turned so that each axis of the passage adds to just one variate.

    That changes no cosine, and saves a matrix product for every use.
    """
    rank, places = len(passage.axes), len(NEIGHBOUR_COLUMNS)
    flags = projection.shape[1] - rank - places * (rank + class_size)
    of_passage = slice(flags, flags + rank)
    # The weights on the passage are turn_variates @ diagonal @ turn_passage.
    turn_variates, _, turn_passage = np.linalg.svd(projection[:, of_passage])
    # A neighbour's profile starts with its direction among passages, which turns too.
    turn_profile = turn_passage, np.eye(class_size)
    turn_features = block_diag(np.eye(flags), turn_passage, *turn_profile * places)
    projection = turn_variates.T @ projection @ turn_features.T
    projection[:, of_passage] *= np.eye(len(projection), rank)  # The rest is rounding error.
    axes, projection, prediction = (
        np.ascontiguousarray(each, np.float32)
        for each in (turn_passage @ passage.axes, projection, turn_variates.T @ prediction)
    )
    return passage._replace(axes=axes), projection, prediction
