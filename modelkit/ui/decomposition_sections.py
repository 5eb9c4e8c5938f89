"""The tabs of the decomposition page."""

import numpy as np
import pandas as pd
import streamlit as st

from modelkit import data, ets, structural
from modelkit.charts import decomposition as charts
from modelkit.residuals import autocorrelation
from modelkit.ui import diagnostics, scenario, widgets
from modelkit.ui.page import Page
from modelkit.ui.text import literal
from modelkit.views.decomposition import DecompositionView

type ThisPage = Page[DecompositionView]

WEIGHTS = {
    "alpha": ("Level's response to a surprise", r"$\alpha$"),
    "beta": ("Slope's response", r"$\beta$"),
    "gamma": ("Season's response", r"$\gamma$"),
    "phi": ("Share of the slope that lasts", r"$\phi$"),
}


def _fits(page: ThisPage) -> tuple[ets.Fit, structural.Decomposition]:
    smoothed, fit = page.result(page.view.ets_request), page.result(page.view.request)
    if isinstance(fit, structural.Fit):
        diagnostics.require_convergence(page, fit)
    return smoothed, fit


def components(page: ThisPage) -> None:
    view, (smoothed, fit) = page.view, _fits(page)
    shares = page.kept(fit.shares)
    top = shares["levels"].idxmax()
    sentence = (
        f"AICc picks **{smoothed.name}**."
        if len(smoothed.ranking) > 1
        else f"The ETS model is **{smoothed.name}**."
    )
    sentence += (
        f" In the structural model, **{literal(top)}** accounts for "
        f"**{shares['levels'][top]:.0%}** of the movement."
    )
    for name in fit.model.needs[:1]:
        last = fit.band(name).iloc[-1]
        sentence += (
            f" The coefficient on {literal(name)} ends at **{last['mean']:.2g}** (90% band "
            f"{last['lower']:.2g} to {last['upper']:.2g})."
        )
    st.markdown(sentence)
    with st.container(horizontal=True, horizontal_alignment="right"):
        page.control("kind", label_visibility="collapsed")
    left, right = st.columns(2)
    with left:
        page.chart(charts.smoothing, smoothed, view.about)
        st.caption(
            "ETS has one shock, so its states are known exactly from the past and need no bands."
        )
        widgets.table(
            shares.set_axis(["Share of levels", "Share of changes"], axis=1), "{:.0%}", "Structural"
        )
    with right:
        page.chart(charts.components, fit, view.kind, view.about)
        st.caption(
            "Bands hold 90%. Filtered estimates use the data up to each date, and smoothed ones "
            "all of it. The parameters always use the whole sample."
        )


def _with_predictors_held(fit: structural.Decomposition, horizon: int) -> float:
    return float(fit.forecast(horizon)["mean"].iloc[-1])


def forecast(page: ThisPage) -> None:
    view, (smoothed, fit) = page.view, _fits(page)
    future = view.future if view.scenario else None
    ends = [
        table.iloc[-1]
        for table in (
            page.kept(fit.forecast, view.horizon, future),
            page.kept(smoothed.forecast, view.horizon),
        )
    ]
    places = int(np.clip(2 - np.floor(np.log10(ends[0]["upper"] - ends[0]["lower"] + 1e-12)), 0, 9))
    own, rival = (
        "**{mean}** ({lower} to {upper})".format(**end.map(f"{{:,.{places}f}}".format))
        for end in ends
    )
    sentence = (
        f"For {data.label(ends[0].name)} the structural model forecasts {own} and ETS {rival}, "
        "with 90% intervals."
    )
    if view.scenario:
        shift = ends[0]["mean"] - page.kept(_with_predictors_held, fit, view.horizon)
        sentence += f" Your scenario moves the first by **{shift:+,.{places}f}**."
    st.markdown(sentence)
    picture, controls = st.columns([3, 1])
    with picture:
        page.chart(charts.forecasts, smoothed, fit, view.horizon, future, view.about)
    with controls:
        page.control("horizon", label=f"{view.noun.capitalize()}s ahead")
        if view.predictors:
            scenario.draw(page)
    if view.predictors:
        st.caption(
            "A scenario shows what has gone together in the past. **It is an association, not "
            "the effect of a policy:** central banks raise rates *because* inflation is high, so "
            "a higher path here can mean higher inflation."
        )


def smoothing(page: ThisPage) -> None:
    view, best = page.view, page.result(page.view.ets_request)
    sentence, given = st.empty(), dict(view.weights)
    for column, name in zip(st.columns(4), best.params, strict=False):
        with column:

            def report(value: float, name: str = name) -> None:
                page.change("weights", tuple((given | {name: value}).items()))

            value = float(np.clip(round(given.get(name, best.params[name]), 2), 0, 1))
            widgets.bound(
                st.slider, name, value, report, WEIGHTS[name][0], 0.0, 1.0, help=WEIGHTS[name][1]
            )
    page.button("Back to the best fit", view.replace(weights=()), disabled=not view.weights)
    fit = page.kept(view.adjusted, best)
    loss = (
        f"Your settings lose **{best.loglik - fit.loglik:,.1f}** of log-likelihood."
        if given
        else "The sliders are at the best fit."
    )
    sentence.markdown(
        f"**{best.name}.** {loss} A high response follows the data, and a low one averages "
        "over more of the past."
    )
    left, right = st.columns(2)
    with left:
        page.chart(charts.smoothing, fit, view.about)
    with right:
        page.chart(charts.forecasts, fit, None, max(view.horizon, 12), None, view.about)
        ranking = best.ranking.assign(aicc=best.ranking["aicc"] - best.aicc)
        widgets.table(
            ranking.set_axis(["Log-likelihood", "AICc above the best"], axis=1),
            "{:,.1f}",
            "Error, trend, season",
        )


def residuals(page: ThisPage) -> None:
    smoothed, fit = _fits(page)
    errors = {"ETS": smoothed.residuals(), "Structural": fit.residuals()}
    worst = {
        name: (values := autocorrelation(series)).loc[[values.abs().idxmax()]]
        for name, series in errors.items()
    }
    found = " and ".join(
        f"**{v.iloc[0]:.2f} at lag {v.index[0]}** ({name})" for name, v in worst.items()
    )
    yearly = page.view.transform in ("pc1", "ch1") and worst["ETS"].index[
        0
    ] == data.periods_per_year(fit.y.index)
    cause = (
        " A change from a year ago makes that: each shock leaves the series again a year later."
        * bool(yearly)
    )
    st.markdown(
        "A good model's errors can't be forecast. The largest autocorrelations here are "
        f"{found}.{cause}"
    )
    page.chart(charts.autocorrelations, errors)
    page.chart(charts.residuals, errors, page.view.about)


def backtest(page: ThisPage) -> None:
    view, results = page.view, st.container()
    with st.container(horizontal=True):
        page.control("horizon", label=f"{view.noun.capitalize()}s ahead", width=280)
        page.control("origins", width=280)
    st.caption(
        "At each origin, spread over the later half, both models are fitted afresh to the data up "
        "to then: neither parameters nor priors see the future, and predictors are held. The naive "
        "forecast is no change. CRPS scores the whole forecast distribution, and lower is better. "
        "The data are today's revisions. Maximum likelihood, under Priors and estimation, is "
        "much quicker."
    )
    table = page.result(view.backtest)
    with results:
        if not table["forecasts"].any():
            st.warning("No origin could be scored, as the fits failed or the outcomes are missing.")
            return
        means = table.groupby("forecaster", sort=False).mean()
        best, second = means["crps"].nsmallest(2).index
        lead = table.attrs["lead"]
        verdict = f"{best} forecasts best" if lead >= 2 else "no forecaster is clearly best"
        st.markdown(
            f"Over {table['forecasts'].max()} origins, **{verdict}**. By CRPS, {best} is "
            f"{1 - means['crps'][best] / means['crps'][second]:.1%} ahead of {second}, which is "
            f"{lead:.1f} standard errors."
        )
        page.chart(charts.backtest, table)
        headings = {"rmse": "RMSE", "crps": "CRPS", "coverage": "90% intervals that held"}
        widgets.table(
            means[list(headings)].rename(columns=headings),
            {headings["coverage"]: "{:.0%}"},
            "Mean over horizons",
        )


def checks(page: ThisPage) -> None:
    fit = _fits(page)[1]
    if isinstance(fit, structural.MaximumLikelihood):
        st.markdown(
            f"The log-likelihood at its maximum is **{fit.loglik:,.2f}**. The bands take "
            "these values as known."
        )
        widgets.table(pd.DataFrame({"Estimate": fit.params.rename(fit.labels)}))
    elif isinstance(fit, structural.Fit):
        diagnostics.show(page, fit)
