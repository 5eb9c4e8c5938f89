import numpy as np
import pandas as pd
import pytest
from support import sample_file

from modelkit import data, ets, regime, structural

WEEKDAYS = sample_file("weekdays_only.csv")["y"]


def prices(holidays=(), days="Mon Tue Wed Thu Fri"):
    """They rise by 1% on each trading day."""
    dates = pd.bdate_range("2023-01-01", "2024-12-31", freq="C", weekmask=days, holidays=holidays)
    return pd.Series(1.01 ** np.arange(len(dates)), dates)


@pytest.mark.parametrize("days", ["Mon Tue Wed Thu Fri", "Sun Mon Tue Wed Thu"])
def test_every_trading_day_has_a_return_whatever_holidays_came_before(days):
    levels = prices(["2023-07-04", "2023-09-04", *pd.date_range("2024-02-12", periods=5)], days)
    returns = data.transform(levels, "pch").dropna()
    assert returns.index.equals(levels.index[1:].to_period("D"))
    np.testing.assert_allclose(returns, 1)
    assert data.transform(levels, "pc1")["2024"].count() == len(levels["2024"])


def test_a_long_gap_or_a_day_missing_from_everyday_data_is_no_holiday():
    month_out = prices(pd.date_range("2023-03-01", "2023-03-31"))
    assert np.isnan(data.transform(month_out, "pch")["2023-04-03"])
    everyday = prices(["2023-03-01"], "1111111")
    assert data.transform(everyday, "pch").isna().sum() == 3


@pytest.mark.parametrize("holidays", [(), ("2023-05-29", "2023-07-04", "2023-09-04")])
def test_forecasts_keep_to_the_weekdays_and_their_pattern(holidays):
    y = WEEKDAYS.mask(WEEKDAYS.index.isin(pd.PeriodIndex(holidays, freq="D")))
    seasons = structural.Model(seasonal="fixed")
    for fit in (ets.fit(y), structural.fit(y, seasons, method="ml")):
        ahead = fit.forecast(10)["mean"]
        assert ahead.index.day_of_week.tolist() == [0, 1, 2, 3, 4] * 2
        np.testing.assert_allclose(ahead, [108, 100, 100, 100, 92] * 2, atol=0.5)
    scores = structural.backtest(y, seasons, horizon=5, origins=3, method="ml")
    assert scores["rmse"].max() < 3


def test_a_regime_models_lag_is_the_trading_day_before():
    y = sample_file("regime_weekday_returns.csv")["y"]
    y["2022-07-04"] = np.nan
    problem = regime.Request.of(y, regime.Switching(lags=1)).problem
    assert problem.scored.sum() == y.count() - 1
    assert problem.columns["lag1"]["2022-07-05"] == y["2022-07-01"]
    fit = regime.fit(y)
    assert fit.problem.scored.all()
    assert fit.forecast(10).index.day_of_week.max() == 4


def test_series_that_differ_only_in_their_holidays_have_different_fits():
    def key(holiday):
        y = prices([holiday]).diff().iloc[1:300]
        y[:] = np.random.default_rng(0).normal(size=len(y))
        return regime.Request.of(y, regime.Momentum()).key

    assert key("2023-07-04") != key("2023-07-05")
