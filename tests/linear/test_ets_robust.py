"""What the default ETS does that the textbook's doesn't, and the optimiser behind both."""

import numpy as np
import pandas as pd
import pytest
from support import dated, sample_file

from modelkit import data, ets
from modelkit.ets import estimation, optimiser
from modelkit.ets.sample import Sample

NOISE = np.random.default_rng(0).standard_normal(120)
SEASON = 10 * np.sin(2 * np.pi * np.arange(132) / 12)


def test_one_spike_is_a_blip_and_no_season():
    y = sample_file("ets_spike.csv")["y"]
    fit = ets.fit(y)
    assert fit.unusual()["kind"].to_dict() == {pd.Period("2016Q2"): "blip"}
    assert fit.unusual()["size"].iloc[0] == pytest.approx(2400, abs=10)
    np.testing.assert_allclose(fit.forecast(8), [[100, 89, 111]] * 8, atol=3)
    textbook = ets.fit(y, robust=False)
    assert textbook.unusual().empty
    assert textbook.forecast(8)["mean"].max() > 150


def test_a_lockdown_leaves_the_season_as_it_was():
    y = sample_file("ets_lockdown.csv")["y"]
    np.testing.assert_allclose(ets.fit(y).forecast(12)["mean"], y["2019"], rtol=0.1)


def test_a_declining_positive_series_stays_positive():
    y = sample_file("ets_declining_positive.csv")["y"]
    assert (ets.fit(y).forecast(60) > 0).all().all()
    assert (ets.fit(y, ets.Model("A", "A", "N")).forecast(60) > 0).all().all()


@pytest.mark.parametrize("when", [60, 117])
def test_a_lasting_step_is_followed(when):
    fit = ets.fit(dated(100 + SEASON[:120] + NOISE + 30 * (np.arange(120) >= when), "2000-01"))
    assert fit.unusual()["kind"].to_dict() == {fit.y.index[when]: "step"}
    ahead = fit.forecast(12)
    np.testing.assert_allclose(ahead["mean"], 130 + SEASON[120:], atol=2)
    widths = ahead["upper"] - ahead["lower"]
    assert widths.iloc[0] < 6
    assert (ahead["upper"] - ahead["mean"]).max() < 3
    assert (widths.max() < 6) == (when == 60)  # a recent step may yet be undone


def test_an_unusual_last_value_may_or_may_not_last():
    fit = ets.fit(dated([*(100 + NOISE[:59]), 150], "2000-01"))
    assert fit.unusual()["kind"].tolist() == ["blip or step"]
    np.testing.assert_allclose(fit.forecast(1).iloc[0], [100, 98.5, 150], atol=2)


def test_weekly_data_keep_their_year():
    fit = ets.fit(sample_file("weekly_yearly_season.csv", weeks="ending")["y"])
    assert fit.forecast(26)["mean"].iloc[-1] == pytest.approx(106, abs=2)
    assert fit.states()["pattern"].max() == pytest.approx(30, abs=2)


@pytest.mark.parametrize(("name", "limit"), [("PAYEMS", 300), ("UNRATE", 0.3)])
def test_2020_does_not_set_the_width_of_later_intervals(name, limit):
    _, lower, upper = ets.fit(data.load(name)).forecast(1).iloc[0]
    assert limit / 3 < (upper - lower) / 2 < limit


@pytest.mark.parametrize("form", ["A Ad A", "M Ad M", "M A A", "A N M"])
def test_the_gradient_equals_finite_differences_across_gaps_and_steps(form):
    y = data.load("AirPassengers").mask(lambda y: y.index.isin(y.index[[7, 50]]))
    form = estimation.form_of(Sample(y, np.array([20]), np.array([70])), ets.Model(*form.split()))
    point = np.random.default_rng(1).uniform(
        0.05, 0.3, np.isnan(form.given).sum() + len(form.basis)
    )
    squares, out, scale = optimiser.evaluate(form, point)
    products = optimiser.normal_equations(form, point, out, scale)
    nudges = 1e-6 * np.eye(len(point))
    slopes = (optimiser.costs(form, point + nudges) - optimiser.costs(form, point - nudges)) / 2e-6
    np.testing.assert_allclose(2 * products[-1, :-1], slopes, rtol=1e-5, atol=1e-7 * squares)
    assert products[-1, -1] == pytest.approx(squares)


def test_forecastable_means_that_the_discount_matrix_is_stable():
    rng, period, verdicts = np.random.default_rng(2), 12, []
    transition = np.eye(2 + period, k=-1)  # on the level, the slope, and the seasons, newest first
    transition[:3], design = 0, np.zeros(2 + period)
    for alpha, beta, gamma, phi in rng.uniform([0, 0, 0, 0.8], 1, (300, 4)):
        beta, gamma = beta * alpha, max(gamma**8 * (1 - alpha), 1e-4)
        transition[:2, :2], transition[2, -1] = [[1, phi], [0, phi]], 1
        design[[0, 1, -1]] = 1, phi, 1
        discount = transition - np.outer([alpha, beta, gamma, *[0] * (period - 1)], design)
        verdicts.append(np.abs(np.linalg.eigvals(discount)).max() < 1 + 1e-6)
        assert optimiser.is_forecastable(np.array([alpha, beta, gamma, phi]), 12) == verdicts[-1]
    assert 10 < sum(verdicts) < 290
