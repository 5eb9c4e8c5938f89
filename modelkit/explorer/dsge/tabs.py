"""The DSGE page: the ways of looking at a model."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from modelkit import dsge
from modelkit.charts import dsge as charts
from modelkit.explorer.dsge import sentences
from modelkit.explorer.dsge.model import DsgeModel, slider_range
from modelkit.explorer.shell import diagnostics, widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Job
from modelkit.explorer.shell.settings import Choice, Text
from modelkit.explorer.shell.tabs import Tabs
from modelkit.explorer.shell.waiting import Halt

SUBJECTS = {  # in the order of a model's `reported`
    "gap": "Output gap",
    "inflation": "Inflation",
    "rate": "Policy rate",
    "growth": "Growth",
    "rstar": "Natural rate",
}
HORIZONS = {horizon: horizon.capitalize() for horizon in dsge.result.HORIZONS}
TABS = Tabs()


class DsgeView(DsgeModel):
    path, title, icon = "dsge", "DSGE models", ":material/account_balance:"
    blurb = "Run a central bank's model: shocks, the Taylor principle and the natural rate."

    tab = TABS
    shock = Text("Shock", "")
    subject = Choice("Series", "inflation", SUBJECTS)
    ahead = Choice("Forecast errors over", "long run", HORIZONS)
    detail = diagnostics.detail("priors")

    @property
    def chosen_shock(self) -> str:
        return self.shock if self.shock in self.plain.shocks else self.plain.policy_shock


type ThisPage = Page[DsgeView]


def _fit(view: DsgeView) -> list[Job[Any]]:
    """None is needed while the parameters come from the sliders."""
    return [view.fit] if view.estimated else []


def _at_sliders(page: ThisPage) -> dsge.Analysis:
    view = page.view
    if view.memo.call(view.plain.verdict, view.point) != "unique":
        st.warning(f"There is nothing to draw. {sentences.determinacy(view.plain, view.point)}")
        if sentences.has_map(view.plain, view.point):
            page.button("See the map of policy rules", view.replace(tab="determinacy"))
        raise Halt
    return page.compute(view.plain.analyse, view.point, view.y_call)


def _shock(page: ThisPage) -> None:
    page.control("shock", page.view.chosen_shock, titles=page.view.plain.shocks, width=220)


@TABS.add("Responses", _fit, [_shock])
def responses(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    analysis, shock = fit or _at_sliders(page), page.view.chosen_shock
    page.answer(sentences.responses, analysis, shock)
    page.chart(charts.responses, analysis, shock)
    basis = sentences.basis(analysis, "Bands hold 90% of the posterior.")
    st.caption(f"The shock is one standard deviation. {basis}")


@TABS.add("Determinacy", _fit)
def determinacy(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    model, point = page.view.plain, fit.draws.median().to_dict() if fit else page.view.point
    page.answer(sentences.determinacy, model, point)
    if page.view.memo.call(sentences.has_map, model, point):
        page.chart(charts.determinacy, model, point, slider_range(model, model.rule[1])[1])
    st.caption(
        "The Taylor principle: in the long run the nominal rate must rise by more than inflation. "
        "Otherwise expected inflation lowers the real rate, which raises demand and proves "
        "itself right."
        + " The parameters are their posterior medians, and the estimation admits only rules "
        "above the line." * page.view.estimated
    )


@TABS.add("Variance", _fit, ["ahead"])
def variance(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    analysis = fit or _at_sliders(page)
    page.answer(sentences.variance, analysis, page.view.ahead)
    page.chart(charts.variance, analysis, page.view.ahead)
    st.caption(
        sentences.basis(analysis, "Shares are posterior means. Point at one for its 90% interval.")
    )


@TABS.add("Natural rate", _fit)
def hidden(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    analysis = fit or _at_sliders(page)
    page.answer(sentences.hidden, analysis)
    page.chart(charts.hidden, analysis)
    st.markdown(sentences.whose_gap(analysis))
    st.caption(
        "The natural rate is the real rate in that flexible economy: a short-run rate, not a "
        "slow-moving trend. Bands hold 90%. "
        + sentences.basis(analysis, "They allow for not knowing the parameters.")
    )


@TABS.add("History", _fit, ["subject"])
def history(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    analysis = fit or _at_sliders(page)
    series = list(analysis.model.reported)[list(SUBJECTS).index(page.view.subject)]
    page.answer(sentences.history, analysis, series)
    page.chart(charts.history, analysis, series)
    st.caption(sentences.adding_up(analysis, series))
    if series == "gap":
        st.caption(sentences.whose_gap(analysis))


@TABS.add("Forecast", _fit)
def forecast(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    analysis = fit or _at_sliders(page)
    page.answer(sentences.forecast, analysis)
    page.chart(charts.fans, analysis)
    st.caption(sentences.forecast_limits(analysis))


@TABS.add("Posterior", lambda view: [each.fit for each in view.rivals.values()] or [view.fit])
def posterior(page: ThisPage, fit: dsge.Fit, rival: dsge.Fit | None = None) -> None:
    if rival:
        own, other = page.view.rivals
        page.answer(sentences.under_priors, fits := {own: fit, other: rival})
        if rival.converged:
            page.chart(charts.under_priors, fits, next(iter(page.view.plain.looser_priors)))
            loosened = "; ".join(fit.labels[name] for name in page.view.plain.looser_priors)
            page.button(f"Switch to {other}", page.view.rivals[other], help=f"For: {loosened}")
    _modes(fit)
    diagnostics.show(page, fit)


def _modes(fit: dsge.Fit) -> None:
    shares = fit.posterior.mode_shares[fit.posterior.mode_shares >= 0.005]
    if len(shares) < 2:
        return
    by_mode = fit.draws.groupby(fit.posterior.mode)
    medians = by_mode.median().iloc[: len(shares)]
    differing = (medians.std() / by_mode.std().mean()).nlargest(3).index
    st.markdown(
        f"The posterior under this page's priors has **{len(shares)} separate modes**. Their "
        "medians differ most in:"
    )
    widgets.table(
        medians[differing]
        .rename(columns=fit.labels)
        .set_axis([f"{share:.1%} of the posterior" for share in shares])
    )


@TABS.add("Maths", lambda view: _fit(view) if view.model == "small" else [])
def maths(page: ThisPage, fit: dsge.Fit | None = None) -> None:
    view = page.view
    page.notes(view.model)
    page.notes("solution")
    point = fit.draws.median().to_dict() if fit else view.point
    if view.model == "small" and view.plain.verdict(point) == "unique":
        solution = view.plain.solve(point)
        states = [f"{name}(-1)" if lag else name for name, lag in solution.states]
        observed = list(view.plain.observed)
        values = "posterior medians" if view.estimated else "sliders' values"
        st.markdown(f"At the {values}, leaving out columns of zeros:")
        for title, table in {
            "T and R": pd.DataFrame(
                np.hstack([solution.transition, solution.impact]),
                states,
                [*(f"last {s}" for s in states), *view.plain.shocks],
            ),
            "d and Z": pd.DataFrame(
                np.column_stack([solution.means(observed), solution.design(observed)]),
                observed,
                ["mean", *states],
            ),
        }.items():
            table = table.round(3) + 0
            widgets.table(table.loc[:, table.any()], "{:g}", title)
