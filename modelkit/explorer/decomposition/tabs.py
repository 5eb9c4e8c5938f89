"""The forecasting page: the ways of looking at its fits."""

from typing import Any, Self

import pandas as pd
import streamlit as st

from modelkit import ensemble, ets, structural
from modelkit.charts import decomposition as charts
from modelkit.explorer.decomposition import forecast, impact, scenario, sentences
from modelkit.explorer.shell import diagnostics, picker, widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Choice, Number, Numbers, Whole
from modelkit.explorer.shell.tabs import Tabs
from modelkit.structural import Decomposition

KINDS = {"filtered": "Filtered", "smoothed": "Smoothed"}
WEIGHTS = {
    "alpha": Number("Level's response to a surprise", 0, 0, 1, help=r"$\alpha$"),
    "beta": Number("Slope's response", 0, 0, 1, help=r"$\beta$"),
    "gamma": Number("Season's response", 0, 0, 1, help=r"$\gamma$"),
    "phi": Number("Share of the slope that lasts", 0, 0, 1, help=r"$\phi$"),
}
TABS = Tabs()


class DecompositionView(impact.Intervention):
    path, title, icon = "decomposition", "Trends and forecasts", ":material/timeline:"
    blurb = "Split a series into trend, season and the effect of another, and forecast it."
    invitations = {"Decompose and forecast it": {}}

    tab = TABS
    kind = Choice("What is known about each date", "smoothed", KINDS)
    detail = diagnostics.detail()
    origins = Whole("Forecast origins", 24, 6, 60)
    weights = Numbers("Smoothing parameters", (), 4)

    def changed(self, name: str, value: Any) -> Self:
        view = super().changed(name, value)
        refitted = name in scenario.NEW_DATA or name.startswith("ets_")
        return view.replace(weights=()) if refitted else view


type ThisPage = Page[DecompositionView]


def _fits(view: DecompositionView) -> list[Job[Any]]:
    return [view.fit, view.ets_fit]


@TABS.add("Components", _fits, [picker.kind])
def components(page: ThisPage, fit: Decomposition, smoothed: ets.Fit) -> None:
    view = page.view
    page.answer(sentences.components, fit, view.kind, view.about)
    page.headline.caption(sentences.choice(view))
    left, right = st.columns(2)
    with left:
        page.chart(charts.components, fit, view.kind, view.about)
        st.markdown(sentences.unusual(page.compute(fit.unusual), fit))
        st.caption(sentences.bands(fit))
    with right:
        page.chart(charts.smoothing, smoothed, view.about)
        st.caption(sentences.no_bands(smoothed))
        headings = ["Share of levels", "Share of changes"]
        shares = page.compute(fit.shares).rename(lambda part: sentences.title_of(fit, part))
        widgets.table(shares.set_axis(headings, axis=1), "{:z.0%}", "Structural")


TABS.add("Forecast", forecast.jobs, [picker.horizon, forecast.forecaster])(forecast.forecast)
TABS.add("What would have happened?", impact.jobs, [impact.event])(impact.impact)


@TABS.add("ETS by hand", lambda view: [view.ets_fit])
def smoothing(page: ThisPage, best: ets.Fit) -> None:
    view = page.view
    given = {name: value for name, value in view.weights if name in best.params}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, value in (best.params | given).items():

            def report(value: float, name: str = name) -> None:
                page.change("weights", tuple((given | {name: value}).items()))

            page.widget(WEIGHTS[name], round(value, 2), report, name == "alpha", width=220)
        page.button("Back to the best fit", view.replace(weights=()), disabled=not given)
    fit = page.compute(best.with_params, **given)
    page.answer(sentences.by_hand, best, fit)
    left, right = st.columns(2)
    with left:
        page.chart(charts.smoothing, fit, view.about)
    with right:
        page.chart(charts.forecasts, fit, None, max(view.horizon, 12), None, view.about)
        ranking = best.ranking.assign(aicc=best.ranking["aicc"] - best.aicc)
        headings = ["Log-likelihood", "AICc above the best"]
        widgets.table(ranking.set_axis(headings, axis=1), "{:z,.1f}", "Error, trend, season")


@TABS.add("Residuals", _fits)
def residuals(page: ThisPage, fit: Decomposition, smoothed: ets.Fit) -> None:
    errors = {"ETS": page.compute(smoothed.residuals), "Structural": page.compute(fit.residuals)}
    page.answer(sentences.residuals, errors, page.view.transform in ("pc1", "ch1"))
    page.chart(charts.autocorrelations, errors)
    page.chart(charts.residuals, errors, page.view.about)


def _backtest(view: DecompositionView) -> list[Job[Any]]:
    sizes: dict[str, Any] = {"horizon": max(view.horizon, 2), "origins": view.origins}
    sizes["chosen"] = view.chosen
    fit, task = view.fit.call, ensemble.Backtest(view.request, view.smoother, **sizes)
    options = fit.kwargs | sizes | {"smoothing": view.smoother}
    return [Job(task, Call("scores", ensemble.backtest, *fit.args, **options))]


@TABS.add("Backtest", _backtest, [picker.horizon, "origins"])
def backtest(page: ThisPage, table: pd.DataFrame) -> None:
    if not table["forecasts"].any():
        st.warning("No origin could be scored, as the fits failed or the outcomes are missing.")
        return
    page.answer(sentences.backtest, table)
    page.chart(charts.backtest, table, page.view.about)
    headings = {"rmse": "RMSE", "crps": "CRPS", "coverage": "90% intervals that held"}
    means = table.groupby("forecaster").mean().loc[table.attrs["ranking"], list(headings)]
    formats = {headings["coverage"]: "{:.0%}"}
    widgets.table(means.rename(columns=headings), formats, "Best first, mean over horizons")
    st.caption(sentences.backtest_method(page.view.request))


@TABS.add("Diagnostics", lambda view: [view.fit], name="diagnostics")
def checks(page: ThisPage, fit: structural.Fit | structural.MaximumLikelihood) -> None:
    if isinstance(fit, structural.Fit):
        diagnostics.show(page, fit)
        return
    st.markdown(
        f"The log-likelihood at its maximum is **{fit.loglik:,.2f}**, and AIC is "
        f"**{fit.aic:,.1f}**. The bands take these estimates as known."
    )
    summary = fit.summary().rename(index=fit.labels)
    widgets.table(summary.set_axis(["Estimate", "Standard error"], axis=1))
    st.caption(
        "Starting values are treated as wholly unknown, so AIC ranks only models with the same "
        "trend states, seasons and predictors. An estimate at the edge of its range, such as "
        "an sd of zero, has no standard error."
    )


@TABS.add("Maths")
def maths(page: ThisPage) -> None:
    page.notes("maths")
