import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import dated

from modelkit import data
from modelkit.data.fred_series import on_calendar, usual_units


def numbered(days):
    return pd.Series(np.arange(len(days), dtype=float), pd.DatetimeIndex(days), name="y")


@pytest.mark.parametrize("day", ["MON", "WED", "FRI", "SAT"])
def test_weeks_end_on_the_weekday_that_the_dates_keep_to(day):
    days = pd.date_range("2020", periods=30, freq=f"W-{day}")
    assert on_calendar(numbered(days.delete(9)), "W").index.equals(days.to_period())


def test_a_last_value_brought_forward_by_a_holiday_moves_no_week():
    series = on_calendar(numbered(["2024-11-14", "2024-11-21", "2024-11-27"]), "W")
    assert list(map(data.label, series.index)) == ["2024-11-14", "2024-11-21", "2024-11-28"]


@given(st.integers(0, 6), st.lists(st.integers(-3, 3), min_size=1, max_size=40))
def test_dates_that_wander_within_a_week_fill_successive_weeks(weekday, moves):
    days = pd.Timestamp("2020-01-06") + pd.to_timedelta(
        weekday + 7 * np.arange(len(moves)) + moves, "D"
    )
    series = on_calendar(numbered(days), "W")
    assert series.tolist() == list(range(len(moves)))
    assert series.index.equals(days.to_period(series.index.freq))
    assert series.index.freqstr.startswith("W")


def test_dates_that_no_weeks_keep_apart_stay_days():
    values = numbered(["2020-01-06", "2020-01-07", "2020-01-14", "2020-01-15"])
    pd.testing.assert_series_equal(on_calendar(values, "W").dropna(), values.to_period("D"))


@pytest.mark.parametrize(
    "name", sorted(set(data.CATALOGUE) - {"UNRATE", "Nile", "UKDrivers", "UKRearSeats"})
)
def test_the_rule_gives_the_bundled_series_their_own_transforms(name):
    """Those of unemployment and the Nile rest on knowing what the series is. Road casualties have
    a season, but too much noise for the rule to see it."""
    source = data.CATALOGUE[name]
    assert usual_units(data.load(name), source.unit, adjusted=False) == source.usual_units


NOISE, RISE = np.random.default_rng(1).normal(size=200), np.arange(200.0)


@pytest.mark.parametrize(
    ("values", "unit", "units"),
    [
        (NOISE, "Index", "lin"),
        (NOISE > 1, "+1 or 0", "lin"),
        (NOISE - RISE, "Billions of Dollars", "chg"),
        (np.maximum(NOISE + RISE - 20, 0), "Millions of Dollars", "chg"),
        (NOISE + 9, "Change from Preceding Period", "lin"),
        (NOISE + 9, "Growth rate previous period", "lin"),
        (NOISE + 9, "Rate", "lin"),
        (NOISE + 9 + RISE, "Percent of GDP", "chg"),
        (NOISE + 9 + RISE, "Foreign Exchange Units", "pch"),
        (NOISE + np.tile([9, -9, 3, -3], 50), "Millions of Dollars", "ch1"),
    ],
)
def test_the_usual_transform_suits_the_values_and_their_units(values, unit, units):
    assert usual_units(dated(values), unit, adjusted=False) == units


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frequency", "DWMQY")
@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_new_series_with_few_values_has_a_usual_transform(frequency, length):
    levels = pd.Series(-1.0, pd.period_range("2020-01-06", periods=length, freq=frequency))
    assert usual_units(levels, "Index", adjusted=False) == "lin"
