"""FRED through the pages, from the entry point to the data that a model is handed."""

from datetime import date

import pandas as pd
import pytest
import streamlit as st
from support.app import click, follow, home, labelled, ran, text
from support.fred_mock import KEY, OTHER_KEY, OUTAGE, TOO_MANY, catalogue

from modelkit.explorer.shell import waiting

WORDS, ID = "Search by words", "Or give a series id"


@pytest.fixture(autouse=True)
def to_fit(fred_server, headless, monkeypatch):
    """The views that got as far as asking for a fit, which is where each page stops."""
    views = []

    def stop(task, viewer, view, *context):
        views.append(view)
        raise waiting.Halt

    monkeypatch.setattr(waiting, "entry", stop)
    yield views
    st.cache_resource.clear()  # the host's client, which knows this test's server


def enter(app, label, text):
    return ran(labelled(app.text_input, label).set_value(text))


def your_data(key=KEY):
    app = ran(home().switch_page("pages/your_data.py"))
    return enter(app, "Your FRED API key", key) if key else app


def follow_link(app, page, **query):
    return follow(app, page, **query, v="1")


def test_a_weekly_series_whose_day_moves_reaches_a_model_whole(to_fit):
    sent = catalogue()["MORTGAGE30US"].values
    app = enter(your_data(), ID, "mortgage30us")
    assert f"{len(sent):,} values, one a week" in text(app)
    assert "no gaps" in text(app)
    assert not click(app, "Find its regimes").error
    assert to_fit[-1].y.tolist() == sent.tolist()


def test_a_daily_series_is_averaged_by_month_and_can_be_had_by_week(to_fit):
    sent = catalogue()["DGS10"].values
    app = enter(your_data(), ID, "DGS10")
    assert f"{sent.count():,} values" in text(app)
    assert "2018-01-02 to 2021-12-31" in text(app)
    assert not click(app, "Decompose and forecast it").error
    assert to_fit[-1].y[pd.Period("2019-07")] == pytest.approx(sent["2019-07"].mean())
    assert not follow_link(app, "regimes", series="fred:DGS10", frequency="W").error
    holiday_week = sent["2019-07-01":"2019-07-07"]
    assert holiday_week.count() == 4
    assert to_fit[-1].y[pd.Period("2019-07-04", "W")] == pytest.approx(holiday_week.mean())


@pytest.mark.parametrize("button", ["Find its regimes", "Find its recessions"])
@pytest.mark.parametrize(("name", "units"), [("BOPGSTB", "chg"), ("NFCI", "lin")])
def test_a_series_that_goes_negative_opens_on_a_model(to_fit, name, units, button):
    assert catalogue()[name].values.min() < 0
    app = click(enter(your_data(), ID, name), button)
    assert not app.error
    assert not app.warning
    assert to_fit[-1].transform == units


@pytest.mark.parametrize(("name", "shaded"), [("MORTGAGE30US", True), ("JPNRGDPEXP", False)])
def test_us_recessions_go_on_the_charts_of_us_series(to_fit, name, shaded):
    follow_link(your_data(), "regimes", series=f"fred:{name}")
    assert to_fit[-1].about.american == shaded


def test_a_vintage_keeps_its_values_and_units_from_the_preview_to_the_model(to_fit):
    app = enter(your_data(), ID, "GDPC1")
    assert "Chained 2017 Dollars" in text(app)
    ran(app.date_input[0].set_value(date(2020, 1, 21)))
    assert "Chained 2012 Dollars" in text(app)
    assert "1947 Q1 to 2019 Q3" in text(app)
    assert "as known on 2020-01-21" in text(app)
    click(app, "Decompose and forecast it")
    view = to_fit[-1]
    assert view.source.unit == "Billions of Chained 2012 Dollars"
    assert view.y.iloc[-1] == pytest.approx(0.9 * catalogue()["GDPC1"].values["2019-07-01"])


def test_a_bundled_series_takes_the_units_of_its_vintage(to_fit):
    app = follow_link(your_data(), "regimes", vintage="2020-01-21")
    assert not app.error
    assert to_fit[-1].source.unit == "Billions of Chained 2012 Dollars"


def test_a_vintage_from_before_the_records_can_be_changed():
    app = enter(your_data(), ID, "GDPC1")
    assert "no record" in text(ran(app.date_input[0].set_value(date(1980, 1, 1))))
    assert not ran(app.date_input[0].set_value(date(2020, 1, 21))).error


def test_the_box_filled_last_chooses_the_series():
    app = enter(enter(your_data(), ID, "GDPC1"), WORDS, "consumer price")
    assert "Consumer Price Index" in text(app)
    assert labelled(app.text_input, ID).value == ""
    assert "Trade Balance" in text(enter(app, ID, "BOPGSTB"))
    assert labelled(app.text_input, WORDS).value == ""


def test_one_refusal_for_too_many_requests_goes_unnoticed(fred_server):
    fred_server.faults.append(TOO_MANY)
    assert "Real Gross Domestic Product" in text(enter(your_data(), ID, "GDPC1"))


@pytest.mark.parametrize(("fault", "words"), [(TOO_MANY, "wait a minute"), (OUTAGE, "try again")])
def test_a_rate_limit_or_outage_is_a_sentence_and_a_button(fred_server, fault, words):
    fred_server.broken["/series/observations"] = fault
    app = enter(your_data(), ID, "GDPC1")
    assert words in app.error[0].value
    assert KEY not in text(app)
    fred_server.broken.clear()
    assert "Real Gross Domestic Product" in text(click(app, "Try again"))


def test_a_rate_limit_on_a_models_page_leaves_the_bundled_series(fred_server, to_fit):
    fred_server.broken["/series"] = TOO_MANY
    app = follow_link(your_data(), "regimes", series="fred:NFCI")
    assert "too many requests" in app.error[0].value
    assert not ran(labelled(app.selectbox, "Series").set_value("INDPRO")).error
    assert to_fit[-1].reference == "INDPRO"


def test_an_outage_of_the_credit_alone_stops_nothing(fred_server, to_fit):
    fred_server.faults += [None, None, OUTAGE]
    app = enter(your_data(), ID, "NFCI")
    assert "Source: series NFCI, through FRED" in text(app)
    assert not click(app, "Find its regimes").error
    assert to_fit[-1].reference == "fred:NFCI"


def test_viewers_share_requests_with_those_who_have_the_same_key(fred_server, monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", KEY)
    keys = ["", "", KEY, OTHER_KEY, OTHER_KEY, OTHER_KEY]
    apps = [enter(your_data(key), ID, "GDPC1") for key in keys]
    assert all("Real Gross Domestic Product" in text(app) for app in apps)
    assert [query["api_key"] for _, query in fred_server.requests] == [KEY] * 3 + [OTHER_KEY] * 3
    assert "doesn't accept" in text(enter(your_data("f" * 32), ID, "GDPC1"))
