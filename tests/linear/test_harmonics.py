"""Seasons of any length."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from modelkit import InputError, data, structural
from modelkit.structural import Model


def test_weekly_data_keep_their_yearly_season():
    path = ROOT / "tests" / "data" / "samples" / "weekly_yearly_season.csv"
    y = pd.read_csv(path, index_col=0, parse_dates=True)["y"]
    fit = structural.fit(y, Model(seasonal="moving"), method="ml")
    assert fit.forecast(26)["mean"].iloc[-1] == pytest.approx(106, abs=2)


def test_a_full_set_of_fixed_harmonics_is_a_set_of_dummies():
    y, options = data.load("AirPassengers"), {"log": True, "robust": False}
    dummies, waves = (
        structural.fit(y, Model("drift", "fixed", harmonics=count, **options), method="ml")
        for count in (None, 6)
    )
    pd.testing.assert_frame_equal(dummies.components(), waves.components(), atol=0.05)


@pytest.mark.parametrize("days", [5, 7])
def test_daily_data_get_a_week_and_a_year(days):
    dates = pd.period_range("2020", periods=1100, freq="D")
    dates = dates[dates.day_of_week < days]
    weekly, yearly = 3.0 * (dates.day_of_week == 2), 8 * np.sin(2 * np.pi * dates.asi8 / 365.25)
    y = pd.Series(50 + weekly + yearly + np.random.default_rng(0).normal(size=len(dates)), dates)
    parts = structural.fit(y, Model(seasonal="fixed", harmonics=2), method="ml").components()
    assert np.std(parts["season"] - weekly) < 0.2
    assert np.std(parts["season 2"] - yearly) < 0.3


@pytest.mark.parametrize(
    "options",
    [
        {"period": 1.5},
        {"period": (7, 7)},
        {"period": 500},
        {"harmonics": 7},
        {"period": (4, 12), "harmonics": (1, 2, 3)},
    ],
)
def test_impossible_seasons_are_refused(options):
    with pytest.raises(InputError):
        structural.Request.of(data.load("AirPassengers"), Model(seasonal="fixed", **options))
