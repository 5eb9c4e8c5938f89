"""Whatever goes wrong on a page, the control that cures it is still there."""

import re

import numpy as np
import pytest
from support import ROOT, dated
from support.app import click, follow, home, in_view, labelled, ran, show, text

from modelkit import data
from modelkit.explorer.decomposition.tabs import DecompositionView
from modelkit.explorer.lessons import course, lessons
from modelkit.explorer.prepared import prepared_tasks
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.shell.library import Library
from modelkit.explorer.shell.uploads import added

pytestmark = pytest.mark.usefixtures("headless")


@pytest.mark.parametrize(
    "other", [{"series": "GNP1989"}, {"series": "INDPRO", "start": "2015", "end": "2019"}]
)
def test_pins_of_another_series_are_drawn_unranked_and_can_be_cleared(other, headless):
    app = show(RegimeView(tab="compare", pins=[RegimeView().pin], **other))
    assert not app.error
    assert "can't be ranked" in text(app)
    headings = " ".join(name for figure in headless for name in figure.table)
    assert "A: US real GDP" in headings
    assert "B: US" in headings
    assert not in_view(click(app, "Clear the pins"), RegimeView).pins


@pytest.mark.parametrize("pin", ["series=file%3Agone", "start=soon", "units=lin&start=1950"])
def test_a_pin_that_cant_be_fitted_affects_only_itself(pin):
    app = show(RegimeView(tab="compare", sticky=20, pins=[pin, "sticky=5"]))
    assert "is left out" in app.warning[0].value
    assert "Bayes factor" in text(app)
    assert in_view(click(app, "Remove fit A"), RegimeView).pins == ("sticky=5",)


@pytest.mark.parametrize("page", [RegimeView, DecompositionView])
@pytest.mark.parametrize(
    "settings",
    [
        {"start": "2090"},
        {"start": "soon"},
        {"start": "2019", "end": "2010"},
        {"start": "2019-07", "end": "2019-12"},
        {"series": "SPREAD", "units": "pch"},
        {"skip_from": "1900", "skip_to": "2100"},
    ],
)
def test_a_window_that_cant_be_used_leaves_the_data_controls(page, settings):
    app = show(page(**settings))
    assert app.error
    assert labelled(app.select_slider, "Window").options
    assert labelled(app.selectbox, "Transform").options
    assert labelled(app.toggle, "Leave out").value == ("skip_to" in settings)


def test_the_business_cycle_model_gets_a_window_with_a_recession_in_it():
    assert str(RegimeView().changed("model", "cycle").y.index[0]) == "1947Q2"
    assert len(RegimeView(start="2005", end="2012").changed("model", "cycle").y) == 32
    assert len(RegimeView(model="cycle").y) == 39  # a link keeps the window that it named


def test_pins_keep_their_letters_and_names_show_what_differs():
    pins = ["sticky=5", "sticky=20"]
    for sticky, more in ((5, []), (10, ["C: stickiness 10"]), (20, [])):
        names = list(RegimeView(sticky=sticky, pins=pins).listed)
        assert names == ["A: stickiness 5", "B: stickiness 20", *more]
    long = "Gross domestic product at constant prices, chained, for the "
    pair = RegimeView(series=f"file:{long}south", pins=[f"series=file:{long}north"], sticky=9)
    assert [name.split()[-3] for name in pair.listed] == ["north,", "south,"]


def test_a_prior_from_the_beta_page_is_announced_with_its_meaning_until_a_setting_changes():
    app = follow(follow(home(), "beta", sticky="20", v="1"), "regimes", sticky="20", v="1")
    assert "Beta(20, 2), is on the chance of staying in each regime" in text(app)
    assert "Beta page" not in text(follow(app, "regimes", sticky="5", v="1"))


def test_a_negative_value_outside_the_window_blocks_nothing():
    assert RegimeView(series="SPREAD", units="pch", start="2009", end="2018").y.count() == 120


def test_a_scenario_doesnt_outlive_the_data_that_it_was_set_against():
    view = lessons()["fed-funds"].view.replace(method="ml")
    app = ran(labelled(show(view).select_slider, "Window").set_range("Jul 1954", "Dec 2006"))
    assert in_view(app, DecompositionView).end == "2006-12"
    assert "Your scenario" not in text(app)
    changes = {"units": "pch", "frequency": "Q", "skip_to": "2021-02", "form": ("FEDFUNDS", "chg")}
    assert not any(view.changed(*change).scenario for change in changes.items())
    assert view.changed("horizon", 9).scenario


def test_dates_left_out_beyond_the_window_dont_show_as_left_out():
    app = show(RegimeView(skip_from="2020Q1", skip_to="2020Q4"))
    assert not labelled(app.toggle, "Leave out").value
    assert "Dates left out" not in [slider.label for slider in app.select_slider]


def test_a_predictors_transform_is_shown_and_can_be_changed():
    app = show(DecompositionView(predictors=["INDPRO"], method="ml", start="2000", end="2010"))
    assert labelled(app.selectbox, "US industrial production enters").value == "pch"
    assert "US industrial production (percent change)" in text(app)
    app = ran(labelled(app.selectbox, "US industrial production enters").set_value("lin"))
    assert "US industrial production (index, 2017 = 100)" in text(app)
    assert in_view(app, DecompositionView).x["INDPRO"].min() > 80


def test_long_names_in_any_alphabet_can_be_pinned_and_given_a_scenario():
    name = "Валовой внутренний продукт в постоянных ценах, " * 4
    table = data.load("GDPC1", start="2009Q4", end="2019Q3").to_frame(name)
    table["trend"], table[f"{name}2"] = data.load("UNRATE", frequency="Q"), table[name] ** 2
    files = Library(added((), f"{name}.csv", table.to_csv().encode()))
    first, rate, squared = list(files.titles())[:3]
    app = click(show(RegimeView(files, series=first)), "Pin this fit")
    assert not app.error
    assert [view.series for view in in_view(app, RegimeView).pinned.values()] == [first]
    view = DecompositionView(files, series=first, predictors=[squared, rate], method="ml")
    np.testing.assert_allclose(view.with_future(view.future + 1).future, view.future + 1)


def test_a_pin_from_a_link_with_no_file_name_keeps_to_the_file_that_it_found():
    content = data.load("GDPC1", start="2009Q4", end="2019Q3").rename("value").to_csv().encode()
    app = show(RegimeView(Library(added((), "gdp.csv", content)), series="file:value"))
    assert "gdp.csv" in in_view(click(app, "Pin this fit"), RegimeView).pins[0]


def test_a_year_of_daily_data_is_fitted_by_day():
    content = (ROOT / "tests" / "data" / "samples" / "weekdays_only.csv").read_bytes()
    files = Library(added((), "sales.csv", content))
    settings = {"series": "file:y", "seasonal": "fixed", "method": "ml", "predictors": ()}
    app = show(DecompositionView(files, tab="forecast", **settings))
    assert re.search(r"2023-12-25: the combined forecast is 10(7\.9|8\.0)", text(app))


def test_a_pin_outlasts_the_bringing_of_another_file_and_each_is_drawn_with_its_data(headless):
    gdp = data.load("GDPC1", start="2009Q4", end="2019Q3").rename("value")
    first = added((), "a.csv", gdp.to_csv().encode())
    files = Library(added(first, "b.csv", (gdp**2).to_csv().encode()))
    app = click(show(RegimeView(files, series=next(iter(files.titles())))), "Pin this fit")
    ran(follow(app, "your_data").button_group(key="open-file").set_value("b.csv"))
    view = in_view(click(app, "Find its regimes"), RegimeView)
    headless.clear()
    show(view.replace(tab="compare"))
    assert [figure.source for figure in headless] == ["Source: b.csv.", "Source: a.csv."]


def test_a_link_cant_make_a_series_its_own_predictor(headless):
    app = show(DecompositionView(series="FEDFUNDS", method="ml", start="2000"))
    assert "One more unit" not in text(app)


def test_an_uploaded_price_opens_as_its_returns():
    price = dated(80 + np.random.default_rng(3).normal(size=300).cumsum(), "2000-01")
    files = Library(added((), "price.csv", price.to_csv().encode()))
    assert not data.trends(price)
    assert RegimeView(files, series="file:y").transform == "pch"


COURSE = """format = 1
[copied]
page = "regimes"
settings = { sticky = 20, v = 1 }
[typo]
page = "regimes"
settings = { stiky = 1 }
[range]
page = "beta"
settings = { sticky = -1 }
[unfit]
page = "regimes"
settings = { series = "GDP" }
"""


def test_a_bad_lesson_affects_only_itself(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text(COURSE)
    monkeypatch.setenv("MODELKIT_LESSONS", str(tmp_path / "mine.toml"))
    assert set(course().faults) == {"typo", "range"}
    assert "Stickiness" in course().faults["range"]
    reports = []
    keys = {task.key for task in prepared_tasks(reports.append).values()}
    assert RegimeView(sticky=20).request.key in keys
    assert ["unfit" in report for report in reports] == [True]
    app = follow(home(), "regimes", lesson="copied")
    assert (labelled(app.select_slider, "Stickiness").value, len(app.warning)) == (20, 0)
    assert "stiky" in text(follow(app, "regimes", lesson="typo"))
    assert "different stories" in follow(app, "regimes", lesson="pandemic").subheader[0].value


def test_a_lesson_file_that_isnt_toml_leaves_the_built_in_lessons(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text("[a\n")
    monkeypatch.setenv("MODELKIT_LESSONS", str(tmp_path / "mine.toml"))
    assert "pandemic" in lessons()
    assert "line 1" in text(follow(home(), "regimes", lesson="a"))


def test_a_lesson_that_isnt_there_says_so():
    assert 'no lesson called "pandemik"' in text(follow(home(), "regimes", lesson="pandemik"))
    assert "on another page" in text(follow(home(), "regimes", lesson="taylor"))


def test_a_lessons_question_goes_with_its_series():
    lesson = lessons()["pandemic"]
    app = show(lesson.view.replace(sticky=20, end="2019Q3"))
    assert lesson.question in text(app)
    assert in_view(click(app, "Back to the lesson"), RegimeView).values == lesson.view.values
    assert lesson.question not in text(ran(labelled(app.selectbox, "Series").set_value("GNP1989")))
