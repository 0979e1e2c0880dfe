"""A picture of a word's senses among their neighbours."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.units import unit_rows
from mpsg_gensim._vectors.keys import named_sense
from mpsg_gensim.analysis._changes import sense_names
from mpsg_gensim.analysis._inputs import Model, as_it_is_now
from mpsg_gensim.keyedvectors import MultiKeyedVectors, Sense, selected_senses, vectors_of
from mpsg_gensim.plot._style import LITERAL, new_axes, one_line, sense_colour

_FULL_AREA = 4200  # Of the disc for a prior of 1, in square points.
_GAP = np.array([9, 3])  # Beside and below a label, in points; close words would read as a phrase.


def plot_senses(model_or_wv: Model, word: Any, *, topn: int = 8, ax: Axes | None = None) -> Axes:
    """Draw each sense of `word` as a disc whose area is its prior, among its nearest words.

    Distances on the page approximate those between the vectors; the axes have no meaning.
    Labels move aside where they would overlap, at whatever size the figure is drawn. It returns the
    axes: `ax.figure.savefig(path)` saves the picture.

    Args:
        model_or_wv: A `MultiPrototypeWord2Vec` or its `MultiKeyedVectors`.
        word: A word; or a sense, such as `bank#1` or `bank#river`, to draw just that.
        topn: How many neighbours to show for each sense.
        ax: Where to draw; by default, in a new pyplot figure.
    """
    wv = vectors_of(as_it_is_now(model_or_wv))
    topn = whole_number("topn", topn, 0)
    [senses] = selected_senses(wv, [word]).values()
    neighbours = [(at, near) for at, s in enumerate(senses) for near in _nearest(wv, s, topn)]
    owners = [*range(len(senses)), *(owner for owner, _ in neighbours)]
    points = _flatten(np.array([s.vector for s in senses] + [n.vector for _, n in neighbours]))
    colours = [sense_colour(senses[owner].index) for owner in owners]

    ax, count = ax or new_axes(8, 5)[0], len(senses)
    areas = np.array([_FULL_AREA * sense.prior for sense in senses])
    tints = [0.72 + 0.28 * np.array(to_rgb(colour)) for colour in colours]
    spokes = LineCollection([], colors=tints[count:], linewidths=0.8, zorder=1)
    ax.add_collection(spokes, autolim=False)
    xs, ys = points[:count].T
    ax.scatter(xs, ys, areas, tints[:count], edgecolors=colours[:count], zorder=2, clip_on=False)

    names = sense_names(senses[0].word, [sense.label for sense in wv.senses(word)])
    texts = [f"{one_line(names[sense.index])}\n{sense.prior:.0%}" for sense in senses]
    texts += [one_line(near.word) for _, near in neighbours]
    backing = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 0.5}
    style: dict[str, Any] = {"size": 10, "ha": "center", "va": "center", "in_layout": False}
    labels = [
        ax.text(x, y, text, color=colour, bbox=backing, **style, **LITERAL)
        for (x, y), text, colour in zip(points, texts, colours, strict=True)
    ]
    for label in labels[:count]:
        label.set(fontweight="bold", fontsize=11)
    # Labels have no size until they are drawn, so an empty artist that is drawn first moves them.
    first: Any = ax.add_artist(Artist())
    first.set_in_layout(False)
    first.draw = partial(_arrange, labels, points, owners, areas, spokes)

    ax.update_datalim(points)
    ax.margins(0.12)
    ax.set_axis_off()
    ax.set_title(f"The senses of \u201c{one_line(senses[0].word)}\u201d", **LITERAL)
    return ax


def _nearest(wv: MultiKeyedVectors, sense: Sense, topn: int) -> list[Sense]:
    """The nearest sense of each of the `topn` nearest words."""
    most_senses = int(np.diff(wv.sense_offsets).max(initial=1))
    by_word: dict[Any, Sense] = {}
    for key, _ in wv.most_similar_senses(sense, topn=topn * most_senses):
        word, index = named_sense(wv, key)  # type: ignore[misc]
        by_word.setdefault(word, wv.senses(wv.index_to_key[word])[index])
    return list(by_word.values())[:topn]


def _flatten(vectors: np.ndarray, steps: int = 200) -> np.ndarray:
    """Points in the plane whose distances approximate the cosine distances (SMACOF)."""
    units = unit_rows(vectors.astype(np.float64))
    # The floor keeps apart the two copies of a neighbour that two senses share.
    wanted = np.maximum(1 - units @ units.T, 0.1) * (1 - np.eye(len(units)))
    points = _principal_plane(units) + np.random.default_rng(0).normal(0, 1e-3, (len(units), 2))
    for _ in range(steps):
        offsets = points[:, np.newaxis] - points
        stretch = wanted / np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        points = np.mean(stretch[..., np.newaxis] * offsets, axis=1)
    return _principal_plane(points)  # The long side lies along the figure's.


def _principal_plane(rows: np.ndarray) -> np.ndarray:
    left, scales, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    plane = (left * scales)[:, :2]
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))


def _arrange(
    labels: Sequence[Text],
    points: np.ndarray,
    owners: list[int],
    areas: np.ndarray,
    spokes: Any,
    renderer: Any,
) -> None:
    """Move the labels apart, and draw out the spokes to them."""
    to_pixels, frame = spokes.axes.transData, spokes.axes.bbox
    point, count = renderer.points_to_pixels(1), len(areas)
    wishes = to_pixels.transform(points)
    # Boxes are rows of centre x, centre y, half width and half height.
    radii = np.sqrt(areas)[:, np.newaxis] * point / 2
    discs = np.hstack((wishes[:count], radii, radii))
    taken = np.empty((0, 4))
    for number, (label, wish) in enumerate(zip(labels, wishes, strict=True)):
        size = label.get_window_extent(renderer).size
        half = (size + _GAP * point) / 2
        on_disc = number < count and np.hypot(*size) < 2 * radii[number, 0]
        if backing := label.get_bbox_patch():  # It hides the spokes, and would hide the disc.
            backing.set_visible(not on_disc)
        obstacles = np.vstack((taken, np.delete(discs, number, 0) if on_disc else discs))
        centre = _nearest_free_place(wish, half, obstacles, frame, 2 * point)
        taken = np.vstack((taken, [*centre, *half]))
    places = to_pixels.inverted().transform(taken[:, :2])
    for label, place in zip(labels, places, strict=True):
        label.set_position(place)
    spokes.set_segments(list(np.stack((points[owners], places), axis=1)[count:]))


def _nearest_free_place(
    wish: np.ndarray, half: np.ndarray, obstacles: np.ndarray, frame: Any, step: float
) -> np.ndarray:
    """The centre nearest to `wish` for a box in `frame` that meets no obstacle, if there is one."""
    low, high = frame.min + half, frame.max - half
    xs, ys = (
        np.append(np.arange(low[axis], high[axis], step), np.clip(wish, low, high)[axis])
        for axis in range(2)
    )
    across = abs(xs[:, np.newaxis] - obstacles[:, 0]) < half[0] + obstacles[:, 2]
    down = abs(ys[:, np.newaxis] - obstacles[:, 1]) < half[1] + obstacles[:, 3]
    collisions = across.astype(np.float32) @ down.T.astype(np.float32)
    distances = np.hypot(xs[:, np.newaxis] - wish[0], ys - wish[1])
    distances[collisions > collisions.min()] = np.inf
    x, y = np.unravel_index(distances.argmin(), distances.shape)
    return np.array([xs[x], ys[y]])
