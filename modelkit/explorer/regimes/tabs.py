"""The regime page: the ways of looking at a fit."""

from collections.abc import Callable
from typing import Any, Self

import pandas as pd
import streamlit as st

from modelkit import regime
from modelkit.charts import diagram
from modelkit.charts import regime as charts
from modelkit.errors import TrendError
from modelkit.explorer.regimes import compare, sentences
from modelkit.explorer.shell import diagnostics, picker, widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.series import SHARED
from modelkit.explorer.shell.settings import Whole
from modelkit.explorer.shell.tabs import Tabs
from modelkit.explorer.shell.text import literal, outlook
from modelkit.explorer.shell.waiting import Halt
from modelkit.regime import Fit
from modelkit.regime.stories import outlier_regime

TABS = Tabs()


class RegimeView(compare.PinnedFits):
    path, title, icon = "regimes", "Regime switching", ":material/swap_vert:"
    blurb = "Find the hidden regimes behind growth, or the recessions, and what your prior adds."
    invitations = {
        "Find its recessions": {"model": "cycle", "kind": "smoothed"},
        "Find its regimes": {"model": "momentum"},
    }
    shared = (*SHARED, "sticky", "leave")
    collected = ("pins",)

    tab = TABS
    detail = diagnostics.detail()
    horizon = Whole("Periods ahead", 8, 1, 40)

    def notices(self, page: Page[Self]) -> None:
        if page.viewer.came_from == "beta":
            meaning = (
                "that a **recession** lasts another quarter"
                if self.model == "cycle"
                else ("of staying in each regime for another period")
            )
            st.info(
                f"Your prior from the Beta page, **{self.prior}**, is on the chance {meaning}.",
                icon=":material/tune:",
            )

    def around_tab(self, page: Page[Self], draw_tab: Callable[[], None]) -> None:
        try:
            draw_tab()
        except TrendError as error:
            st.warning(f"{error.args[0]}. Fit its changes.")
            with st.container(horizontal=True):
                if self.transform in ("lin", "log") and self.y.min() > 0:
                    page.button("Use the percent change", self.replace(units="pch"), type="primary")
                page.button("Use the change", self.replace(units="chg"))
                page.button("Fit it as it is", self.replace(allow_trend=True))
            raise Halt from None


type RegimePage = Page[RegimeView]


def _fit(view: RegimeView) -> list[Job[Any]]:
    return [view.fit]


@TABS.add("Regimes", _fit, [picker.kind, compare.pin_button])
def regimes(page: RegimePage, fit: Fit) -> None:
    view = page.view
    page.answer(sentences.headline, fit, view.kind, view.about)
    page.chart(charts.probabilities, fit, view.kind, view.about)
    if view.model == "cycle":
        official = view.about.american and view.noun in ("month", "quarter", "year")
        record = sentences.against_nber if official else sentences.downturn_dates
        st.markdown(view.memo.call(record, fit, view.kind))
    st.caption(sentences.known(view.kind))
    if len(fit.regimes) == 1:
        return
    with st.container():
        _notes(page, fit)
    with st.expander("How the regimes behave", on_change="rerun", key="behaviour") as section:
        if section.open:
            _behaviour(page, fit)


def _notes(page: RegimePage, fit: Fit) -> None:
    view = page.view
    if view.model == "momentum":
        scaled = f" The priors are scaled by {view.scale:g} to suit this series."
        st.caption(sentences.momentum(fit) + scaled * (view.scale != 1))
    if (
        view.model == "switching"
        and not view.student
        and getattr(fit.model, "errors", "") == "student"
    ):
        st.caption("The series has wild values, so its shocks were given heavy tails.")
    if len(fit.stories) > 1:
        st.subheader(f"The data allow {len(fit.stories)} different stories", anchor=False)
        st.markdown(
            "\n".join(f"1. **{s.probability:.0%}:** {literal(s.text)}." for s in fit.stories)
        )
        st.caption("The chart above averages them, so its band is wide wherever they disagree.")
        page.chart(charts.stories, fit, view.about)
    if view.model != "cycle" and (dates := view.memo.call(outlier_regime, fit.y, fit.stories)):
        st.info(
            f"One regime does little but hold the extreme values of {dates}.",
            icon=":material/info:",
        )
        if view.transform not in ("lin", "log"):
            page.button("Use the business-cycle model, which copes", view.replace(model="cycle"))
        elif getattr(fit.model, "errors", "") != "student":
            page.button(
                "Allow heavy-tailed shocks", view.replace(model="switching", student="true")
            )


def _behaviour(page: RegimePage, fit: Fit) -> None:
    left, right = st.columns(2)
    with left:
        page.chart(diagram.chain, page.compute(fit.transitions))
    with right:
        widgets.table(fit.transitions().add_prefix("to ").add_prefix("from ", axis=0), "{:.0%}")
        spans = {
            f"Expected length, {page.view.noun}s": (page.compute(fit.durations), "{:,.1f}"),
            "Long-run share": (page.compute(fit.shares), "{:.0%}"),
        }
        cells = {
            heading: table.map(form.format).apply(
                lambda r: "{median} ({lower} to {upper})".format(**r), axis=1
            )
            for heading, (table, form) in spans.items()
        }
        widgets.table(pd.DataFrame(cells), "{}")
        st.caption(
            "Medians and 90% intervals." + " Drivers are at their means." * bool(page.view.others)
        )
    page.chart(charts.paths, fit, page.view.about)
    diagnostics.estimates(fit, "mean", "lower", "median", "upper")


@TABS.add("Forecast", _fit, [picker.horizon])
def forecast(page: RegimePage, fit: Fit) -> None:
    view = page.view
    page.answer(outlook, page.compute(fit.forecast, view.horizon), view.about)
    page.chart(charts.forecast, fit, view.horizon, None, view.about)
    st.caption(
        "Bands hold 50% and 90%. They allow for not knowing the parameters"
        + ", and mix every regime that could hold by then" * (len(fit.regimes) > 1)
        + "."
        + " Other series are held at their last values." * bool(view.others)
    )


TABS.add("Compare", compare.jobs, [picker.kind, compare.pin_button, compare.clear_button])(
    compare.compare
)


def _refits(view: RegimeView) -> list[Job[Any]]:
    call = Call("refits", regime.sensitivity, view.fit.call, view.kind)
    refits: Job[pd.DataFrame] = Job(regime.Sensitivity(view.request), call, part=view.kind)
    return [view.fit] if view.model == "switching" and view.regimes == 1 else [view.fit, refits]


@TABS.add("Sensitivity", _refits, [picker.kind])
def sensitivity(page: RegimePage, fit: Fit, table: pd.DataFrame | None = None) -> None:
    view = page.view
    if table is not None:
        page.answer(sentences.sensitivity, table, fit)
        page.chart(charts.sensitivity, table, view.about, fit.model)
    st.markdown(view.memo.call(diagnostics.learning, fit))
    moved = fit.learning().sort_values().rename(fit.labels)
    widgets.table(moved.to_frame("Moved by the data"), "{:.0%}")
    st.caption(
        "The largest gap between prior and posterior distribution functions: 100% is no overlap."
    )


@TABS.add("Model checks", _fit)
def checks(page: RegimePage, fit: Fit) -> None:
    table = page.compute(fit.predictive_check)
    page.answer(sentences.checks, table)
    headings = ["Data", "Simulated 5%", "Median", "95%", "Share below the data"]
    widgets.table(table.set_axis(headings, axis=1), {headings[-1]: "{:.0%}"})
    page.chart(charts.replicates, fit, page.view.about)


TABS.add("Diagnostics", _fit, name="diagnostics")(diagnostics.show)


@TABS.add("Maths")
def maths(page: RegimePage) -> None:
    page.notes(page.view.model)
