"""The forecasting page chooses its model, and links from before it did keep theirs."""

import re
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
import pytest
from support import ROOT
from support.app import click, in_view, labelled, ran, script_of, show, text

from modelkit import ets, structural
from modelkit.charts import Figure
from modelkit.explorer.decomposition.tabs import DecompositionView
from modelkit.explorer.lessons import course, lessons
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.shell.library import Library
from modelkit.explorer.shell.uploads import Upload

pytestmark = pytest.mark.usefixtures("headless")
LECTURE = structural.Model("semilocal", dynamic=("FEDFUNDS",), priors="bsts", robust=False)
QUICK = {"method": "ml", "start": "2005", "end": "2015"}


def opened(page, link):
    return page.parse(parse_qs(link, keep_blank_values=True))[0]


def test_the_opening_example_is_the_lectures_model_and_any_other_series_gets_its_own():
    assert DecompositionView().spec == LECTURE
    for view in (
        DecompositionView().changed("series", "AirPassengers"),
        opened(DecompositionView, "series=UNRATENSA&v=2"),
        DecompositionView().changed("units", "pch"),
    ):
        assert view.spec == structural.choose(view.y)
        assert view.changed("series", "CPIAUCSL").changed("units", "pc1").spec == LECTURE


def test_a_link_or_lesson_of_the_first_format_opens_the_model_that_it_named(tmp_path, monkeypatch):
    view = opened(DecompositionView, "series=UNRATE&tab=forecast&v=1")
    assert (view.spec, view.smoother) == (LECTURE, ets.Model(robust=False))
    assert view.forecaster == "structural"
    assert view.from_text(view.link()).values == view.values
    assert opened(RegimeView, "model=switching&series=PAYEMS&v=1").spec.errors == "gaussian"
    assert opened(RegimeView, "model=switching&student=true&v=1").spec.errors == "student"

    entry = '[a]\npage = "decomposition"\nsettings = { series = "UNRATE" }'
    for name, heading, textbook in (
        ("a", "", True),
        ("b", "format = 1", True),
        ("c", "format = 2", False),
    ):
        (tmp_path / name).write_text(f"{heading}\n{entry}")
        monkeypatch.setenv("MODELKIT_LESSONS", str(tmp_path / name))
        assert (course().lessons["a"].view.spec == LECTURE) == textbook


@pytest.mark.parametrize("tab", DecompositionView.tab.options)
def test_a_change_of_series_stays_on_the_tab(tab):
    assert DecompositionView(tab=tab).changed("series", "UNRATE").tab == tab


def test_each_choice_is_explained_and_stays_a_control():
    app = show(DecompositionView(series="AirPassengers", method="ml"))
    assert re.search(r"Chosen for this series.+repeats every year.+in logs", text(app))
    assert labelled(app.button_group, "Seasons").value == "moving"
    app = ran(labelled(app.button_group, "Fit the series").set_value("levels"))
    model = in_view(app, DecompositionView).spec
    assert (model.log, model.seasonal) == (False, "moving")
    assert "modelled in logs" not in text(app)
    assert in_view(click(app, "Choose for this series"), DecompositionView).spec.log


def test_unusual_dates_are_named_and_marked(headless):
    said = text(show(DecompositionView(series="PAYEMS", method="ml", start="2010")))
    assert "Apr 2020 (a " in said
    sizes = headless[0].table.filter(like=": size").loc["2020-04"]
    assert sizes.sum() == pytest.approx(-20_500, rel=0.1)


def test_a_weekly_upload_keeps_its_season():
    content = next(ROOT.glob("tests/**/weekly_yearly_season.csv")).read_bytes()
    files = Library((Upload.read("sales.csv", content, weeks="ending"),))
    view = DecompositionView(files, tab="forecast", horizon=26, method="ml")
    said = text(show(view.changed("series", next(iter(files.titles()))).replace(tab="forecast")))
    assert float(re.search(r"combined forecast is ([\d.]+)", said)[1]) == pytest.approx(
        106, abs=1.5
    )


def test_years_of_daily_sales_stay_daily_and_years_of_a_daily_rate_say_they_are_averaged():
    days, rng = pd.period_range("2020-01-01", periods=1500), np.random.default_rng(1)
    sales = 100 + 20 * (days.day_of_week > 4) + rng.normal(size=1500)
    table = pd.DataFrame({"sales": sales, "rate": rng.normal(size=1500).cumsum()}, days)
    files = Library((Upload.read("days.csv", table.to_csv().encode()),))
    daily, monthly = (
        DecompositionView(files).changed("series", r) for r in list(files.titles())[:2]
    )
    assert (daily.noun, daily.spec.seasonal) == ("day", "moving")
    assert monthly.about.title == "rate (average of each month's days)"


def test_an_unusual_last_value_is_pointed_out():
    view = DecompositionView(series="PAYEMS", tab="forecast", method="ml", start="2010")
    assert "for Apr 2020, is unusual" in text(show(view.replace(end="2020-04")))
    assert "is unusual" not in text(show(view))


def test_choosing_again_keeps_the_predictors():
    app = show(DecompositionView(series="UNRATE", predictors=["GS10"], scale="logs", **QUICK))
    view = in_view(click(app, "Choose for this series"), DecompositionView)
    assert (view.scale, view.predictors) == ("", ("GS10",))


def test_a_predictor_can_lag_and_be_forecast(headless):
    held = DecompositionView(
        tab="forecast", forecaster="structural", lags=[("FEDFUNDS", 3)], **QUICK
    )
    assert held.request.problem.y.count() == 132  # the lag costs no dates
    assert held.request.problem.x["FEDFUNDS"]["2005-04"] == held.x["FEDFUNDS"]["2005-01"]
    show(held)
    show(held.replace(uncertain=True))
    narrow, wide = (figure.table.filter(like="band").iloc[-1] for figure in headless)
    assert not narrow.filter(like="Federal").size
    assert wide.filter(like="Federal").diff().iloc[-1] > 0


@pytest.mark.parametrize(
    "settings",
    [
        {"tab": "forecast", "forecaster": "members"},
        {"tab": "forecast", "forecaster": "structural", "uncertain": True, "predictors": ["GS10"]},
        {"tab": "backtest", "origins": 6},
        {"tab": "impact", "event": "2014-01", "controls": ["GS10"]},
    ],
    ids=lambda settings: settings["tab"],
)
def test_a_chosen_models_script_makes_the_same_charts(settings, headless, tmp_path, monkeypatch):
    code = script_of(DecompositionView(series="UNRATE", **QUICK, **settings))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Figure, "to_svg", lambda figure: figure.title)
    exec(code, made := {})
    assert made["figure"].to_csv() == headless[0].to_csv()


@pytest.mark.parametrize("event", ["1969-03", "2050", "soon"])
def test_an_event_that_cant_be_studied_leaves_its_slider(event):
    app = show(lessons()["seat-belts"].view.replace(event=event))
    assert app.error
    assert labelled(app.select_slider, "From the event").options
