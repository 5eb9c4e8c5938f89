"""Default forecasts of series with a wild ending, a floor at zero, or holidays."""

import numpy as np
import pandas as pd
import pytest
from support import dated

from modelkit import data, ensemble, screening, structural

T = np.arange(96)


def every_forecast(y, horizon):
    fit = ensemble.fit(y)
    return [each.forecast(horizon) for each in (fit, *fit.members.values())]


def test_a_wild_last_value_in_a_noisy_series_is_only_in_the_tail():
    values = 200 + T + np.random.default_rng(0).normal(0, 4, 96)
    y = dated(np.r_[values[:-1], 2900], "2017-01")
    for table in every_forecast(y, 1):
        assert table["mean"].item() == pytest.approx(296, abs=10)
        assert table["lower"].item() > 270
        assert table["upper"].item() > 2800
    trend = structural.fit(y, method="ml").components()["trend"]
    assert trend.iloc[-1] == pytest.approx(295, abs=5)


def test_april_2020_is_a_step_in_payrolls():
    y = data.load("PAYEMS")[:"2020-04"]
    for table in every_forecast(y, 1):
        assert table["mean"].item() == pytest.approx(y.iloc[-1], rel=0.01)


def test_a_recent_step_may_be_undone():
    for table in every_forecast(data.load("UNRATE")[:"2020-05"], 12):
        assert table["lower"].iloc[0] > 11
        assert 2 < table["lower"].iloc[-1] < 6.7


def test_a_policy_rate_can_leave_zero():
    table = ensemble.fit(data.load("FEDFUNDS")[:"2021-06"]).forecast(24)
    assert table["upper"].iloc[0] < 0.35
    assert table["upper"].iloc[-1] > 2


def test_counts_stay_at_or_above_zero():
    rng = np.random.default_rng(0)
    y = dated(rng.binomial(1, 0.25, 96) * (1.0 + rng.poisson(2, 96)), "2017-01")
    combined, *members = every_forecast(y, 12)
    assert all((table["lower"] == 0).all() for table in (combined, *members))
    np.testing.assert_allclose(combined["mean"], y.mean(), rtol=0.3)


def test_growth_that_has_been_positive_can_turn_negative():
    y = data.load("GDPC1", "pch")["2014-04":"2019-12"]
    assert y.min() > 0
    assert not structural.choose(y).log
    assert ensemble.fit(y).outlook(8).paths.min() < 0


def sales(frequency, seed=0):
    index = pd.period_range("2022-01-01", "2025-12-07", freq=frequency)
    noise = np.random.default_rng(seed).normal(0, 0.03, len(index))
    return pd.Series(500 * np.where(index.day_of_week == 5, 1.4, 1) * np.exp(noise), index)


def test_christmas_is_forecast_in_daily_data():
    y = sales("D")
    y[(y.index.month == 12) & y.index.day.isin(range(18, 25))] *= 1.6
    y[(y.index.month == 12) & (y.index.day == 25)] = 0
    assert "same 8 days" in structural.why(y).season
    for table in every_forecast(y, 20):
        ahead = table["mean"][
            ["2025-12-17", "2025-12-20", "2025-12-24", "2025-12-25", "2025-12-26"]
        ]
        np.testing.assert_allclose(ahead, [500, 1120, 800, 0, 500], rtol=0.06)


@pytest.mark.parametrize("shift", [0, -600])
def test_christmas_is_forecast_in_weekly_data(shift):
    y = sales("W") + shift
    y[[pd.Period(f"{year}-12-25", "W") for year in (2022, 2023, 2024)]] += 400
    for table in every_forecast(y, 5):
        np.testing.assert_allclose(table["mean"] - shift, [500, 500, 900, 500, 500], rtol=0.06)


def test_heavy_tails_seldom_pass_for_holidays():
    rng, index = np.random.default_rng(0), sales("D").index
    shocks = rng.standard_t(3, (20, len(index)))
    series = [pd.Series(values, index) for values in (*shocks, *shocks.cumsum(axis=1))]
    assert sum(bool(screening.find_holidays(y)) for y in series) <= 3


def test_the_reasons_are_true_of_payrolls():
    choice = structural.why(data.load("PAYEMS"))
    assert "about 130 thousand jobs a month" in choice.trend
    assert "grown many times over, but" in choice.logs


def test_a_month_of_daily_data_with_one_christmas_is_forecast():
    y = sales("D")["2023-12-10":"2024-01-08"].copy()
    y["2023-12-18":"2023-12-24"] *= 1.6
    y["2023-12-25"] = 0
    assert ensemble.fit(y).forecast(3)["mean"].between(350, 650).all()
