"""Many threads must learn the top of the tree as one does."""

import numpy as np
import pytest

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._base.workers import SHORT_JOBS, Workers
from mpsg_gensim._training import epoch


@pytest.mark.parametrize(("warm_up", "threads_agree"), [(None, True), (1, False)])
def test_threads_share_the_top_of_the_tree_at_first(monkeypatch, warm_up, threads_agree):
    """The text is one batch, so one thread trains it however many there are."""
    if warm_up is not None:
        monkeypatch.setattr(epoch, "_WARM_UP_WORDS", warm_up)
    text = np.random.default_rng(0).integers(1500, size=(90, 100)).tolist()
    one, many = (
        MultiPrototypeWord2Vec(text, min_count=1, vector_size=8, num_senses=1, workers=workers)
        for workers in (1, 16)
    )
    assert np.array_equal(one.syn1, many.syn1) == threads_agree


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("burst", [1, SHORT_JOBS])
def test_results_come_in_order_up_to_the_job_that_fails(count, burst):
    found = []
    with Workers(count, lambda: 60, burst=burst) as workers, pytest.raises(ZeroDivisionError):
        found.extend(workers.map(divmod, range(-50, 50)))
    assert found == [divmod(60, job) for job in range(-50, 0)]


@pytest.mark.parametrize(
    ("words", "levels"),
    [(0, 0), (99_999, 0), (100_000, 5), (199_999, 5), (200_000, 6), (800_000, 8)],
)
def test_a_deeper_level_is_shared_for_twice_as_long(words, levels):
    assert epoch._private_levels(words) == levels
