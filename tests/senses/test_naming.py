"""Labels from the words that stand near a sense's uses."""

import numpy as np
import pytest

from mpsg_gensim import MultiKeyedVectors
from mpsg_gensim._senses.learning.naming import Namer
from mpsg_gensim._senses.learning.sampling import Sample

# Each word's count in ten million tokens, and its vector. The senses lie along the first two axes.
WORDS = {
    "cell": (900, [1, 1, 0]),
    "prison": (500, [1, 0, 0.5]),
    "camp": (500, [1, 0, 0]),
    "cells": (500, [1, 0, 0]),
    "oubliette": (5, [1, 0, 0]),
    "tuesday": (500, [0, 0, 1]),
    "both": (500, [1, 1, 0]),
    "the": (10**7, [1, 0, 0]),
    "phone": (500, [0, 1, 0]),
}


def labels(near_first, given=("", ""), **other_counts):
    """These words stand near every use of the first sense; "phone" and "both" near the second."""
    wv = MultiKeyedVectors(3)
    counts = [other_counts.get(word, count) for word, (count, _) in WORDS.items()]
    vectors = [vector for _, vector in WORDS.values()]
    wv.add_vectors(list(WORDS), vectors, {"count": counts})
    windows = np.full((40, 51), -1, np.int32)
    for rows, words in ((windows[:20], near_first), (windows[20:], ["phone", "both"])):
        rows[:, 25 : 26 + len(words)] = [wv.key_to_index[word] for word in ("cell", *words)]
    sample, posteriors = (
        Sample(windows, np.ones(40, np.float32)),
        np.eye(2, dtype=np.float32).repeat(20, axis=1),
    )
    return Namer(wv).labels(0, sample, posteriors, np.eye(2, 3, dtype=np.float32), given)


@pytest.mark.parametrize("rival", ["cells", "oubliette", "tuesday", "both", "the"])
def test_a_label_is_familiar_near_the_sense_like_it_and_its_own(rival):
    assert labels([rival, "prison"]) == ["prison", "phone"]


def test_in_a_short_text_a_word_that_is_seen_a_few_times_is_not_familiar():
    assert labels(["oubliette", "prison"], the=400_000, oubliette=14, prison=200)[0] == "prison"


def test_a_sense_that_no_word_tells_of_is_left_to_be_named_by_its_neighbours():
    assert labels(["the", "tuesday"]) == ["", "phone"]


def test_a_label_that_is_there_stays_and_is_not_given_twice():
    assert labels(["prison", "camp"], ["", "camp"]) == ["prison", "camp"]
