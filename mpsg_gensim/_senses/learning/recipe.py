"""The constants of learning senses by the default method.

Unlike `Constants` they may be retuned freely: once senses are learnt, no answer depends on them.
"""

from typing import NamedTuple

import numpy as np

MAX_USES = 1000  # The size of a word's sample.
MAX_USAGES = 12  # A word has this many, unless it is to have more senses than that.


class Mixing(NamedTuple):
    """How `_kernel/usages.pxi` finds a word's usages."""

    power_rounds: int = 3
    # Rounds of EM. The first with new usages is softer, and has equal priors.
    rounds: int = 4
    start_sharpness: float = 20
    # After each, the lightest usage is dropped if it lacks this share of the uses.
    min_share: float = 0.015
    # Towards that, a lone use among bursts counts for at most this many.
    max_weight: float = 4


class Cutting(NamedTuple):
    """How `_kernel/cuts.pxi` parts usages into senses."""

    # Added to every product of two means. A word that can stand anywhere, such as "however", has
    # short means, which so look alike.
    common: float = 0.08
    # Cores must be more distinct if one is small, and if they leave much out: by this much for
    # each e-fold of their share.
    smallness: float = 0.1
    left_out: float = 0.32
    # A core needs this share of the uses.
    min_share: float = 0.04
    # Senses from earlier text stay apart unless they are this much more alike.
    loyalty: float = 0.2


# When cores are compared, the passage counts for this much of what it does in a use, so that a
# difference of word class tells more than one of topic.
PASSAGE_WEIGHT = 0.9

# The uses that a sense needs. An update shows only some of them.
MIN_USES, MIN_USES_IN_UPDATE = 16, 8

# When cuts are judged, earlier text counts for at most this share of the new. Its senses are
# blends of many usages, and would outweigh every cut among the new ones.
MAX_EARLIER_WEIGHT = 0.3

# The two sides of a sense's uses must correlate by this much, and by so many standard errors more.
# The groups were fitted to both sides, so even noise has a little.
MIN_AGREEMENT, AGREEMENT_ERRORS = 0.1, 3
GLANCE = 120  # About so many uses are asked first.

# Senses that have been cut apart are refitted to the uses, and keep this share of what they were,
# so that none can starve. Two seeds then agree better.
ANCHOR = 0.05

# An automatic label stays with a sense whose mean use has this cosine with what it was.
SAME_SENSE = 0.75


class Steps(NamedTuple):
    """How `_kernel/senses.pxi` trains sense vectors."""

    # Each sense gets up to this many steps, in up to this many passes over its uses.
    steps_per_sense: int = 50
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
    """The likeness from which two cores are one sense."""
    return float(np.interp(granularity, (0, 0.25, 1), (0.1, 0.545, 1)))
