"""The constants of learning senses by the default method.

Unlike `Constants` they may be retuned freely: once senses are learnt, no answer depends on them.
"""

from typing import NamedTuple

import numpy as np

MAX_USES = 1000
"""The size of a word's sample."""


class Clustering(NamedTuple):
    """How `_kernel/clusters.pyx` finds a word's senses."""

    # The start has this many components, or so many more than the most senses allowed.
    components: int = 8
    spare_components: int = 3
    uses_per_component: int = 16
    power_rounds: int = 5
    # Rounds of EM: soft ones at the start, and then on each rung of the ladder.
    start_rounds: int = 1
    start_sharpness: float = 20
    rounds: int = 5
    # They end early once no direction turns by more than this, as 1 less the cosine.
    settled: float = 0.004
    # A sense needs this many uses, and this share of them.
    min_uses: float = 16
    min_share: float = 0.04
    # Towards that, a lone use among bursts counts for at most this many.
    max_weight: float = 4
    # When components are compared, the passage counts for this much of what it does in a use, so
    # that topics which take the same substitutes merge.
    merge_passage_weight: float = 0.57
    # Added to every product of two means. A word that can stand anywhere, such as "however", has
    # short means, which so look alike.
    common: float = 0.02
    # A small component must be more distinct: by this much for each e-fold of its share.
    smallness: float = 0.06
    # Senses from earlier text merge with each other only if they are this much more alike.
    loyalty: float = 0.03
    # An update shows only its share of a sense's uses, so it needs only that share of the support,
    # down to this.
    min_new_share: float = 0.25


class Steps(NamedTuple):
    """How `_kernel/senses.pyx` trains sense vectors."""

    # Each sense gets up to this many steps, in up to this many passes over its uses.
    steps_per_sense: int = 100
    passes: int = 3
    # Longer steps would undo what the start knows of word order, which a window does not show.
    rate: float = 0.02
    # Words in a window are far from independent, so their product counts for less than it claims.
    window_temperature: float = 0.3
    min_posterior: float = 0.01


# How far from the word's vector a sense starts, in units of its length. CBOW's other inputs explain
# the context away, which leaves a sense no gradient of its own: its vectors stay where they start.
LEAN, CBOW_LEAN = 0.6, 1.25


def distinct_below(granularity: float) -> float:
    """The likeness from which two components are one sense."""
    return float(np.interp(granularity, (0, 0.25, 1), (0.1, 0.37, 1)))
