"""The twin itself, against the paper's equations."""

import numpy as np
import pytest
import twin
from random_models import OBJECTIVES, random_model


def finite_differences(function, array, step=1e-5):
    slopes = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        array[index] += step
        above = function()
        array[index] -= 2 * step
        slopes[index] = (above - function()) / (2 * step)
        array[index] += step
    return slopes


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("context", [[7], [1, 7, 1, 19]], ids=["pair", "window"])
def test_gradients_match_finite_differences(objective, context):
    model = random_model(4, **OBJECTIVES[objective])
    outputs, (senses, priors) = model.outputs, model.mixture(0)
    outcomes = model.observed(context) + model.rejected(iter([2, 7, 2]), 3, len(context))

    def e_step():
        return twin.bayes(priors, twin.log_likelihoods(senses, outputs, outcomes))

    posterior, _ = e_step()

    def equation_7():
        return twin.expected_log_likelihood(senses, outputs, outcomes, priors, posterior)

    gradients = twin.gradients(senses, outputs, outcomes, posterior)
    for array, gradient in zip((senses, outputs), gradients, strict=True):
        assert np.abs(gradient).max() > 0.01
        np.testing.assert_allclose(gradient, finite_differences(equation_7, array), atol=1e-7)
        # Why EM works: at the E-step's posterior, Q has the slope of the likelihood itself.
        slopes = finite_differences(lambda: e_step()[1], array)
        np.testing.assert_allclose(gradient, slopes, atol=1e-7)


@pytest.mark.parametrize("word", range(4))
def test_probabilities_sum_to_one(word):
    model = random_model()
    logs = [twin.log_probability(model, word, other) for other in range(len(model.words))]
    assert np.exp(logs).sum() == pytest.approx(1, abs=1e-6)
