"""The tabs of the DSGE page."""

import numpy as np
import pandas as pd
import streamlit as st

from modelkit import data, dsge
from modelkit.charts import dsge as charts
from modelkit.dsge.matrices import WHY_NOT
from modelkit.ui import diagnostics, notes, widgets
from modelkit.ui.page import Page
from modelkit.ui.waiting import Halt
from modelkit.views.dsge import DsgeView, slider_range

type ThisPage = Page[DsgeView]


def _fit(page: ThisPage) -> dsge.Fit:
    fit = page.result(page.view.request)
    diagnostics.require_convergence(page, fit)
    return fit


def _analysis(page: ThisPage) -> dsge.Analysis:
    view = page.view
    if view.estimated:
        return _fit(page)
    if (verdict := page.kept(view.plain.verdict, view.point)) != "unique":
        st.warning(f"{WHY_NOT[verdict]} With no one solution, there is nothing to draw.")
        page.button("See the map of policy rules", view.replace(tab="determinacy"))
        raise Halt
    return page.kept(view.plain.analyse, view.point, view.y)


def _basis(page: ThisPage) -> str:
    return (
        "Bands hold 90% of the posterior."
        if page.view.estimated
        else "The parameters are the sliders', taken as known."
    )


def responses(page: ThisPage) -> None:
    view, analysis = page.view, _analysis(page)
    shock, (gap, inflation, rate, *_) = view.chosen_shock, analysis.model.reported

    def peak(series: str) -> str:
        path = analysis.response(series, shock)["mean"]
        at = path.abs().idxmax()
        return (
            f"**{path[at]:+.2f}** ({f'after {at} quarter' + 's' * (at > 1) if at else 'at once'})"
        )

    widgets.for_setting(
        type(view).shock,
        shock,
        lambda v: page.change("shock", v),
        titles=analysis.model.shocks,
        width=280,
    )
    st.markdown(
        f"At their furthest, the policy rate moves by {peak(rate)}, inflation by "
        f"{peak(inflation)} and the output gap by {peak(gap)}."
    )
    page.chart(charts.responses, analysis, shock)
    st.caption(f"The shock is one standard deviation. {_basis(page)}")


def determinacy(page: ThisPage) -> None:
    view, model = page.view, page.view.plain
    point = _fit(page).draws.median().to_dict() if view.estimated else view.point
    needed = max(model.taylor_boundary(point, np.array([point[model.rule[1]]]))[0], 0)
    verdict = page.kept(model.verdict, point)
    st.markdown(
        f"This rule answers inflation by **{point[model.rule[0]]:.2f}**, and needs more "
        f"than **{needed:.3f}**. "
        + ("So the model has **one stable solution**." if verdict == "unique" else WHY_NOT[verdict])
    )
    page.chart(charts.determinacy, model, point, slider_range(model, model.rule[1])[1])
    st.caption(
        "The Taylor principle: in the long run the nominal rate must rise by more than inflation. "
        "Otherwise expected inflation lowers the real rate, which raises demand and proves "
        "itself right."
    )


def variance(page: ThisPage) -> None:
    view, analysis = page.view, _analysis(page)
    model, shares = analysis.model, analysis.variance_shares(view.ahead)
    inflation = shares.iloc[1]
    st.markdown(
        f"**{model.shocks[inflation.idxmax()]}** shocks cause the most of inflation's "
        f"variance here: **{inflation.max():.0%}**."
    )
    page.control("ahead")
    cells = shares.map("{:.0%}".format)
    if view.estimated:
        lower, upper = (
            (100 * analysis.variance_shares(view.ahead, end)).map("{:.0f}".format)
            for end in ("lower", "upper")
        )
        cells = cells + " (" + lower + " to " + upper + ")"
    widgets.table(
        cells.rename(index=lambda name: model.reported[name].split(",")[0], columns=model.shocks),
        "{}",
    )
    st.caption(f"Each row sums to 100%. {_basis(page)}")


def hidden(page: ThisPage) -> None:
    analysis = _analysis(page)
    rate, gap = (analysis.smoothed(name).iloc[-1] for name in ("rstar", "gap"))
    st.markdown(
        f"In {data.label(rate.name)} the natural rate is **{rate['mean']:.1f}%** (90% band "
        f"{rate['lower']:.1f} to {rate['upper']:.1f}) and the output gap **{gap['mean']:+.1f}%**."
    )
    page.chart(charts.hidden, analysis)
    st.caption(
        "Both are defined by the model: the real rate and the output there would be with flexible "
        f"prices. This is the short-run natural rate, not a slow-moving trend. {_basis(page)}"
    )


def history(page: ThisPage) -> None:
    view, analysis = page.view, _analysis(page)
    table, shocks = analysis.history(view.series), analysis.model.shocks
    at = table.sum(axis=1).idxmax()
    top = table.loc[at, list(shocks)].idxmax()
    page.control("subject", width=280)
    st.markdown(
        f"At its peak in {data.label(at)} it was "
        f"{table.loc[at].sum() - table.loc[at, 'mean']:.1f} above its "
        f"mean. **{shocks[top]}** shocks added the most, **{table.loc[at, top]:.1f}**."
    )
    page.chart(charts.history, analysis, view.series)
    st.caption(
        "The parts add up to the data exactly. The attribution is only as good as the model."
    )


def forecast(page: ThisPage) -> None:
    analysis = _analysis(page)
    name, title = list(analysis.model.reported.items())[1]
    year = analysis.fan(name).iloc[3]
    st.markdown(
        f"For {data.label(year.name)}, inflation is forecast at **{year['mean']:.1f}** "
        f"{title.split(', ')[1]} (90% band {year['lower']:.1f} to {year['upper']:.1f})."
    )
    page.chart(charts.fans, analysis)
    st.caption(
        "Bands hold 50% and 90%, from future shocks and today's unknown state"
        + ", and the parameters." * page.view.estimated
    )


def posterior(page: ThisPage) -> None:
    view, fit = page.view, _fit(page)
    if len(shares := fit.posterior.mode_shares[fit.posterior.mode_shares >= 0.005]) > 1:
        medians = fit.draws.groupby(fit.posterior.mode).median().iloc[: len(shares)]
        differing = (
            (medians.std() / fit.draws.groupby(fit.posterior.mode).std().mean()).nlargest(3).index
        )
        st.markdown(
            f"The posterior has **{len(shares)} separate modes**, weighed by their mass. "
            "They differ most in:"
        )
        widgets.table(
            medians[differing]
            .rename(columns=fit.labels)
            .set_axis([f"{share:.1%} of the posterior" for share in shares])
        )
    if view.model == "small" and not view.prior_means + view.prior_sds:
        st.markdown(
            "The flat Phillips curve here is largely the prior's doing. These priors were chosen "
            "after looser ones gave two modes, with most of the mass on a steep curve."
        )
    diagnostics.show(page, fit)


def maths(page: ThisPage) -> None:
    view = page.view
    notes.show(f"dsge_{view.model}")
    notes.show("dsge_solution")
    if view.model == "small" and view.plain.verdict(view.point) == "unique":
        solution = view.plain.solve(view.point)
        states = [f"{name}(-1)" if lag else name for name, lag in solution.states]
        observed = list(view.plain.observed)
        st.markdown("At the sliders' values, leaving out columns of zeros:")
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
