"""What the regime and forecasting pages say is true of the world."""

import re

import numpy as np
import pandas as pd
import pytest
from support import dated
from support.app import in_view, labelled, ran, show, text

from modelkit import data, ets
from modelkit.explorer.decomposition import sentences as decomposition_text
from modelkit.explorer.decomposition.tabs import DecompositionView
from modelkit.explorer.lessons import lessons
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.shell.text import amount

pytestmark = pytest.mark.usefixtures("headless")
AIRLINE = lessons()["airline"].view


def test_payrolls_are_said_to_be_stalling_and_their_false_alarms_are_counted(headless):
    said = text(show(RegimeView(series="PAYEMS", model="cycle")))
    assert "this series is shrinking or stalling" in said
    assert int(re.search(r"9 of the NBER's 9 and gives (\d+) false alarms", said)[1]) >= 10
    assert re.search(r"Of the 1\d\d months that it flags, \d\d were outside", said)
    assert not any("recession" in heading for heading in headless[0].table)


def test_a_recession_in_dates_that_are_left_out_isnt_counted_as_missed():
    dates = {"start": "2000", "end": "2020Q4", "skip_from": "2020Q1", "skip_to": "2020Q4"}
    said = text(show(RegimeView(model="cycle", **dates)))
    assert "of the NBER's 2" in said
    assert "missing 2020" not in said


def test_a_series_direction_is_shown_and_can_be_changed():
    app = show(RegimeView(series="UNRATE", model="cycle", start="2005", end="2012"))
    assert "this series is rising" in text(app)
    app = ran(labelled(app.button_group, "In a recession").set_value("falls"))
    assert not in_view(app, RegimeView).spec.countercyclical


def test_the_airline_example_forecasts_about_500_thousand_passengers():
    said = text(show(AIRLINE.replace(tab="forecast")))
    found = re.search(
        r"Dec 1962: the combined forecast is (\d+) thousand, .*? (\d+) to (\d+)\.", said
    )
    mean, lower, upper = map(int, found.groups())
    assert 350 < lower < 480 < mean < 560 < upper < 750


@pytest.mark.parametrize(
    ("series", "units", "words"),
    [
        ("UNRATE", "lin", "**0.06%**"),
        ("UNRATE", "chg", "a change of **+0.06** percentage points over the month"),
        ("PAYEMS", "ch1", "a change of **+0.06 thousand** jobs from a year ago"),
        ("GDPC1", "pca", "a change of **+0.06%** over the month at an annual rate"),
        ("GDPC1", "cch", "a change of **+0.06%** over the month"),
        ("CPIAUCSL", "pc1", "a change of **+0.06%** from a year ago"),
        ("GNP1989", "lin", "**0.06%** per quarter"),
        ("GDPC1", "log", "**0.06** (natural log)"),
    ],
)
def test_a_number_in_a_headline_has_its_units(series, units, words):
    assert (
        amount(0.0602, 2, data.About.of(data.CATALOGUE[series], units), pd.Period("2020-01"))
        == words
    )


def test_a_choice_that_doesnt_suit_the_series_is_pointed_out():
    in_levels = AIRLINE.replace(
        tab="forecast",
        forecaster="structural",
        trend="linear",
        scale="levels",
        method="ml",
        robust=False,
    )
    assert "try it in logs" in text(show(in_levels))
    settings = {
        "predictors": (),
        "cycle": True,
        "ar": 2,
        "trend": "linear",
        "method": "ml",
        "robust": False,
        "scale": "logs",
        "priors": "bsts",
    }
    assert "no cycle" in text(show(DecompositionView(series="GDPC1", **settings)))


def test_amounts_are_fitted_in_logs_and_rates_are_not():
    opening = DecompositionView()
    logged = {name for name in data.CATALOGUE if opening.changed("series", name).spec.log}
    assert logged == {"GDPC1", "INDPRO", "HOUSTNSA", "AirPassengers"}
    assert DecompositionView.parse({"series": ["PAYEMS"], "v": ["1"]})[0].spec.log
    assert not AIRLINE.replace(scale="levels").spec.log


def test_the_backtest_says_which_naive_forecast_it_uses():
    seasonal, plain = (
        decomposition_text.backtest_method(view.request) for view in (AIRLINE, DecompositionView())
    )
    assert "the same season" in seasonal
    assert "repeats the last value." in plain


def test_central_banks_explain_only_the_scenario_that_is_about_them():
    view = DecompositionView(
        tab="forecast", forecaster="structural", method="ml", start="2000", end="2010"
    )
    assert "central banks" in text(show(view))
    assert "central banks" not in text(show(view.replace(series="UNRATE", predictors=["FEDFUNDS"])))


def test_errors_are_called_forecastable_only_if_they_are():
    noise = dated(np.random.default_rng(0).normal(size=300))
    noise.iloc[40:43] = np.nan
    said = decomposition_text.residuals({"White": noise, "Slow": noise.rolling(2).mean()}, False)
    assert re.search(
        r"White: .{30,40}within chance.+Slow: .+more than chance.+0\.[45]\d, at lag 1", said
    )


def test_settings_that_beat_the_search_arent_said_to_lose():
    best = ets.fit(data.load("CPIAUCSL", "pc1", "1990", "2000"), ets.Model("A", "N", "N"))
    worse = best.with_params(alpha=0.5)
    assert "lose" in decomposition_text.by_hand(best, worse)
    assert "gain" in decomposition_text.by_hand(worse, best)
