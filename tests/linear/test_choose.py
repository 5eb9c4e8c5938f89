import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import dated, sample_file

from modelkit import InputError, data, screening, structural

ADJUSTED = ["GDPC1", "GNP1989", "INDPRO", "PAYEMS", "UNRATE", "CPIAUCSL", "CPILFESL", "PCEPI"]


def waves(count, *periods):
    return sum(10 * np.sin(2 * np.pi * np.arange(count) / period) for period in periods)


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(count)


def test_only_unadjusted_series_get_a_season():
    for name in [*ADJUSTED, "GDPDEF", "FEDFUNDS", "GS10", "Nile"]:
        assert structural.choose(data.load(name)).seasonal is None, name
    for name in ("AirPassengers", "UNRATENSA", "HOUSTNSA"):
        assert structural.choose(data.load(name)).seasonal == "moving", name


def test_rates_and_the_nile_get_no_lasting_slope_and_growth_does():
    for name in ("FEDFUNDS", "GS10", "TB3MS", "SPREAD", "UNRATE"):
        assert structural.choose(data.load(name)) == structural.Model("damped"), name
    assert structural.choose(data.load("Nile")) == structural.Model("level")
    assert structural.choose(data.load("GDPC1")) == structural.Model("semilocal", log=True)
    choice = structural.why(data.load("AirPassengers"))
    assert choice.model == structural.Model("drift", "moving", log=True)
    assert "rises by about 0.96% a month" in choice.trend


@pytest.mark.parametrize(
    ("frequency", "count", "periods", "expected"),
    [
        ("Q", 12, [4], [4]),
        ("M", 20, [12], []),
        ("W", 160, [52.18], [52.18]),
        ("D", 800, [7], [7]),
        ("D", 800, [365.25], [365.25]),
        ("D", 800, [7, 365.25], [7, 365.25]),
    ],
)
def test_it_finds_the_seasons_that_are_there_despite_a_gap_and_a_spike(
    frequency, count, periods, expected
):
    values = waves(count, *periods) + noise(count) / 2
    if count > 12:
        values[5], values[11] = np.nan, 500
    y = pd.Series(values, pd.period_range("2010-01-04", periods=count, freq=frequency))
    assert list(structural.choose(y).periods(y.index)) == pytest.approx(expected, abs=0.01)


def test_noise_and_random_walks_seldom_show_a_season_or_an_unusual_date():
    series = [dated(f(noise(72, seed)), "2000-01") for seed in range(50) for f in (abs, np.cumsum)]
    screens = [screening.screen(y - 5) for y in series]
    assert sum(bool(screening.seasonal_periods(each)) for each in screens) <= 4
    assert sum(each.blips.any() or each.steps.any() for each in screens) <= 3


def test_a_yearly_peak_is_not_unusual_and_a_wild_first_value_is_a_blip():
    values = 100 + noise(48) + 80 * (np.arange(48) % 12 == 11)
    values[0] = 900
    found = screening.screen(dated(values, "2000-01"))
    assert np.flatnonzero(found.blips).tolist() == [0]
    assert not found.steps.any()


def test_wild_swings_get_logs_unless_that_would_compound_wild_growth():
    assert structural.choose(dated(np.exp(1.5 * noise(100)), "1900")) == structural.Model(log=True)
    boom = dated(np.exp((0.6 + 0.4 * noise(16)).cumsum()) + 20 * np.arange(16), "2000")
    assert structural.choose(boom) == structural.Model("drift")


def test_a_fit_with_no_model_takes_the_choice_and_stays_positive():
    y = sample_file("ets_declining_positive.csv")["y"]
    fit = structural.fit(y, method="ml")
    assert fit.model == structural.choose(y)
    assert (fit.forecast(60) > 0).all().all()
    assert (structural.fit(data.load("FEDFUNDS", end="2020-04"), method="ml").forecast(24) > 0).all(
        axis=None
    )
    with pytest.raises(InputError, match="at least 12"):
        structural.choose(y.iloc[:5])


def test_a_trend_with_drift_and_no_noise_extends_the_mean_change():
    y = dated((2 + noise(40)).cumsum(), "1980")
    fit = structural.fit(y, structural.Model("drift", noise=False, robust=False), method="ml")
    np.testing.assert_allclose(fit.forecast(3)["mean"], y.iloc[-1] + y.diff().mean() * np.r_[1:4])


def test_a_damped_slope_fades_at_its_persistence():
    fit = structural.fit(
        data.load("UNRATE", end="2009-06"), structural.Model("damped"), method="ml"
    )
    changes = fit.forecast(4)["mean"].diff().dropna()
    np.testing.assert_allclose((changes / changes.shift()).dropna(), fit.params["phi"])


def test_choosing_loads_no_compiler():
    script = (
        "import sys; from modelkit import data, ensemble, structural;"
        "ensemble.Request.of(data.load('HOUSTNSA')).key;"
        "assert not {'numba', 'pytensor', 'pymc'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
