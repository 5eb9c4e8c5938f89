"""The Forecast tab: the combination, its members, or the structural model with its predictors."""

from typing import Any

import pandas as pd
import streamlit as st

from modelkit import data, ensemble, ets, structural
from modelkit.charts import decomposition as decomposition_charts
from modelkit.charts import forecast as charts
from modelkit.explorer.decomposition import scenario, sentences
from modelkit.explorer.decomposition.model import LECTURE, PRICES
from modelkit.explorer.shell import widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Choice
from modelkit.explorer.shell.text import outlook, places_for

FORECASTERS = {"combined": "Combined", "members": "Its members", "structural": "Structural"}


class Forecasts(scenario.Scenario):
    earlier_defaults = {"1": LECTURE | {"forecaster": "structural"}}

    forecaster = Choice("Forecast", "combined", FORECASTERS)


def forecaster(page: Page[Forecasts]) -> None:
    last = "With a scenario" if page.view.predictors else "Structural and ETS"
    page.control(
        "forecaster", titles=FORECASTERS | {"structural": last}, label_visibility="collapsed"
    )


def jobs(view: Forecasts) -> list[Job[Any]]:
    """The structural fit comes first, since nothing is drawn unless it has converged."""
    if view.forecaster != "structural":
        return [view.fit, view.combined]
    own = structural.predictor_requests(view.request.problem, view.assumed)
    by_name = {name: Call("predictor", ets.fit, view.x_calls[name]) for name in own}
    return [view.fit, view.ets_fit, *(Job(own[name], call) for name, call in by_name.items())]


def forecast(page: Page[Forecasts], fit: structural.Decomposition, other: Any, *_: object) -> None:
    if isinstance(other, ensemble.Fit):
        _combined(page, other)
    else:
        _structural(page, fit, other)
    if doubt := sentences.last_value(fit):
        page.headline.markdown(doubt)
    st.caption(sentences.choice(page.view))


def _combined(page: Page[Forecasts], fit: ensemble.Fit) -> None:
    view = page.view
    table = page.compute(fit.forecast, view.horizon)
    page.answer(outlook, table, view.about, "combined forecast")
    if view.assumed is not None:
        page.headline.markdown(
            "The predictors are held here: see **With a scenario** for your path."
        )
    if view.forecaster == "combined":
        page.chart(charts.combined, fit, view.horizon, view.about)
        st.caption(sentences.about_the_combination(fit))
        return
    page.chart(charts.members, fit, view.horizon, view.about)
    rows = view.memo.call(_last_dates, fit, view.horizon)
    formats = dict.fromkeys(rows, f"{{:z,.{places_for(table.iloc[-1])}f}}")
    heading = f"For {data.label(table.index[-1])}"
    widgets.table(rows.assign(Weight=fit.weights), formats | {"Weight": "{:.0%}"}, heading)
    st.caption(" ".join(f"**{name}:** {what}." for name, what in ensemble.MEMBERS.items()))


def _last_dates(fit: ensemble.Fit, horizon: int) -> pd.DataFrame:
    """A row for each member. Each is simulated afresh, so a view does this once."""
    ends = {name: each.table().iloc[-1] for name, each in fit.outlooks(horizon).items()}
    return pd.DataFrame(ends).T.set_axis(["Forecast", "5%", "95%"], axis=1)


def _structural(page: Page[Forecasts], fit: structural.Decomposition, smoothed: ets.Fit) -> None:
    view = page.view
    ahead = smoothed, fit, view.horizon, view.assumed, view.about
    page.answer(sentences.forecast, *ahead)
    picture, controls = st.columns([3, 1]) if view.predictors else (st.container(), None)
    with picture:
        page.chart(decomposition_charts.forecasts, *ahead)
    if controls:
        with controls:
            scenario.draw(page)
        inflation = view.reference in (*PRICES, view.example[0]) and view.transform != "lin"
        st.caption(sentences.scenario_caveat(inflation and "FEDFUNDS" in view.predictors))
