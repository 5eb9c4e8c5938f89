"""Whether to trust a fit: the same view on every page that samples."""

from typing import Any

import streamlit as st

from modelkit.charts import posterior as charts
from modelkit.errors import mid_sentence
from modelkit.explorer.shell import widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.settings import Choice
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.waiting import Halt
from modelkit.inference.fitted import BayesianFit

HEADINGS = {
    "mean": "Mean",
    "sd": "sd",
    "lower": "5%",
    "median": "Median",
    "upper": "95%",
    "ess_bulk": "Effective draws",
    "r_hat": "R-hat",
}
LITTLE_LEARNT = 0.15
DETAILS = {"table": "Table", "traces": "Traces", "pairs": "Pairs", "priors": "Prior and posterior"}


def detail(default: str = "table") -> Choice:
    """The setting, called `detail`, that a page needs in order to show diagnostics."""
    return Choice("Show", default, DETAILS)


def require_convergence(page: Page[Any], fit: object) -> None:
    """A fit that failed is never shown as a result: only its diagnostics are."""
    if isinstance(fit, BayesianFit) and not fit.converged:
        show(page, fit)
        raise Halt


def estimates(fit: BayesianFit, *columns: str) -> None:
    summary = fit.summary().rename(index=fit.labels)[list(columns or HEADINGS)]
    widgets.table(
        summary.rename(columns=HEADINGS), {"Effective draws": "{:,.0f}", "R-hat": "{:.3f}"}
    )


def learning(fit: BayesianFit) -> str:
    moved = fit.learning()
    idle = [mid_sentence(fit.labels[name]) for name in moved.index[moved < LITTLE_LEARNT]]
    if not idle:
        most, least = (
            literal(mid_sentence(fit.labels[name])) for name in (moved.idxmax(), moved.idxmin())
        )
        if most == least:
            return f"The posterior for {most} differs from its prior."
        return (
            f"The posterior is furthest from the prior for {most}, and closest to it for {least}."
        )
    return (
        f"**The data say little about** {literal('; '.join(idle))}. For these, the posterior is "
        "close to the prior."
    )


def show(page: Page[Any], fit: BayesianFit) -> None:
    if fit.converged:
        st.success(fit.verdict, icon=":material/check_circle:")
    else:
        st.error(fit.verdict, icon=":material/error:")
    if (fit.posterior.mode_shares[1:] >= 0.02).any():
        st.caption(
            "This posterior has separate modes. Each was sampled by its own chains and weighed by "
            "its mass, so R-hat and effective draws are measured within modes, and the traces jump."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        page.control("detail", label_visibility="collapsed")
        chosen = _choose_parameters(fit, page.view.detail) if page.view.detail != "table" else ()
    match page.view.detail:
        case "table":
            estimates(fit)
            st.caption(
                "R-hat compares the chains and should be under 1.01. Effective draws should be "
                "over 400. A divergence is a place that the sampler couldn't follow."
            )
        case "traces":
            st.caption(
                "Healthy chains overlap, like four hairy caterpillars lying on top of each other."
            )
            page.chart(charts.traces, fit, chosen)
        case "pairs":
            st.caption(
                "A ridge means that the data can't tell two parameters apart. Divergent "
                "draws are red."
            )
            if len(chosen) > 1:
                page.chart(charts.pairs, fit, chosen)
        case "priors":
            st.markdown(
                f"{page.view.memo.call(learning, fit)} Priors are grey and posteriors blue."
            )
            page.chart(charts.prior_and_posterior, fit, chosen)


def _choose_parameters(fit: BayesianFit, detail: str) -> tuple[str, ...]:
    """In a popover, since a dozen names would push the charts off the screen."""
    names = list(fit.labels)
    default, most = (names[:4], 5) if detail == "pairs" else (names[:12], 12)
    with st.popover("Choose parameters", size="small"):
        chosen = st.multiselect(
            "Parameters", names, default, fit.labels.__getitem__, max_selections=most, width=420
        )
    return tuple(chosen or default)
