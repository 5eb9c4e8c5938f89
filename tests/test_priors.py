import re
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from modelkit.explorer.beta import sentences as beta_text
from modelkit.explorer.beta.tabs import DURATIONS, STOPS, BetaView
from modelkit.explorer.shell.text import percent
from modelkit.priors import StayPrior

EVERY_PRIOR = [StayPrior(a, b) for a, b in product(STOPS, STOPS)]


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


def test_only_none_and_all_are_written_as_0_and_100_percent():
    written = [percent(share) for share in (0, 1e-9, 0.0025, 0.005, 0.714, 0.995, 0.9996, 1)]
    assert written == ["0%", "under 0.01%", "0.2%", "0.5%", "71%", "99.5%", "99.96%", "100%"]


def test_no_prior_is_described_as_certain():
    for prior in EVERY_PRIOR:
        text = beta_text.headline(prior)
        median, low, high = re.findall(r"(?:median of \*\*|between |and )([\d,]+\.\d+)", text)
        assert len({low, median, high}) == 3, text
        for sentence in (text, beta_text.update(prior, 200, 50), beta_text.update(prior, 1, 0)):
            assert not re.search(r"[ *](0|100)(\.0+)?%", sentence), sentence


def test_a_long_tail_is_blamed_only_where_there_is_one():
    assert "6.0, pulled above the median" in beta_text.mean_duration(StayPrior(5, 2))
    assert "2.0, close to the median" in beta_text.mean_duration(StayPrior(200, 200))
    assert "infinite" in beta_text.mean_duration(StayPrior(5, 1))


def test_an_update_is_described_as_it_happened():
    prior = StayPrior(5, 2)
    assert beta_text.update(prior, 1, 1).startswith("1 stay and 1 switch turn Beta(5, 2) into")
    assert "from 71% to **85%**, and the prior keeps 26%" in beta_text.update(prior, 18, 2)
    assert "remains about **71%**" in beta_text.update(prior, 5, 2)
    assert "the posterior is the prior" in beta_text.update(prior, 0, 0)


def test_the_durations_slider_shows_the_prior_and_any_move_of_it_gives_one():
    for prior in EVERY_PRIOR:
        view = BetaView(sticky=prior.a, leave=prior.b)
        assert view.belief == pytest.approx(prior.duration_quantiles((0.05, 0.95)), rel=0.05)
        low, high = view.belief
        assert view.changed("belief", (low, max(low, 200))).prior.mean > 0
        assert view.changed("belief", (min(high, 1.1), high)).prior.mean > 0


def test_a_belief_that_is_too_firm_is_loosened_around_the_same_mean():
    for low, high in combinations(DURATIONS, 2):
        asked, view = StayPrior.from_durations(low, high), BetaView().changed("belief", (low, high))
        assert 1 - view.prior.mean == pytest.approx(1 - asked.mean, rel=2e-3)
        assert view.belief[0] <= low < high <= view.belief[1]
