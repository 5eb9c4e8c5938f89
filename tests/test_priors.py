import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from modelkit.priors import StayPrior


def test_mean_durations_follow_the_closed_form():
    assert [StayPrior(*s).mean_duration for s in ((5, 2), (20, 2), (3, 1))] == [6, 21, np.inf]


@given(st.floats(1.1, 200), st.floats(1.1, 100))
def test_a_belief_about_durations_comes_back_from_its_prior(low, ratio):
    high = min(low * ratio, 9000)
    prior = StayPrior.from_durations(low, high)
    np.testing.assert_allclose(
        1 / (1 - stats.beta.ppf([0.05, 0.95], prior.a, prior.b)), [low, high], rtol=1e-5
    )
    np.testing.assert_allclose(prior.duration_quantiles((0.05, 0.95)), [low, high], rtol=1e-5)


def test_updating_is_bayes_rule():
    p = np.linspace(0.0005, 0.9995, 1000)
    product = StayPrior(5, 2).density(p) * p**18 * (1 - p) ** 3
    np.testing.assert_allclose(
        StayPrior(5, 2).updated(18, 3).density(p), product / product.mean(), atol=1e-6
    )


def test_simulated_regimes_stay_as_often_as_the_prior_says():
    regimes = StayPrior.from_mean(0.8, 10).simulate(20_000, 2)
    assert (regimes[:, 0] == regimes[:, 1]).mean() == pytest.approx(0.8, abs=0.01)
