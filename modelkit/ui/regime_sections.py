"""The tabs of the regime page."""

import pandas as pd
import streamlit as st

from modelkit.charts import diagram
from modelkit.charts import regime as charts
from modelkit.errors import InputError
from modelkit.regime import Fit
from modelkit.regime.stories import outlier_regime
from modelkit.ui import diagnostics, widgets
from modelkit.ui.page import Page
from modelkit.ui.text import literal
from modelkit.views import regime_text as text
from modelkit.views.regime import RegimeView

type RegimePage = Page[RegimeView]


def regimes(page: RegimePage, fit: Fit) -> None:
    view = page.view
    st.markdown(page.kept(text.headline, fit, view.kind))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        page.control("kind", label_visibility="collapsed")
        _pin(page)
    page.chart(charts.probabilities, fit, view.kind, view.about)
    st.caption(text.known(view.kind))
    if len(fit.regimes) == 1:
        return
    with st.container():
        _notes(page, fit)
    with st.expander("How the regimes behave", on_change="rerun", key="behaviour") as section:
        if section.open:
            _behaviour(page, fit)


def _notes(page: RegimePage, fit: Fit) -> None:
    view = page.view
    if view.model == "cycle":
        official = view.about.american and view.noun in ("month", "quarter", "year")
        account = text.against_nber if official else text.recession_dates
        st.markdown(page.kept(account, fit, view.kind))
    if view.model == "momentum":
        st.caption(
            "Neither regime means recession. In a random walk, growth forgets the last period. "
            "With momentum, it carries most of it on."
            + f" The priors are scaled by {view.scale:g} to suit this series."
            * (view.scale != 1)
        )
    if len(fit.stories) > 1:
        st.subheader(f"The data allow {len(fit.stories)} different stories", anchor=False)
        st.markdown(
            "\n".join(f"1. **{s.probability:.0%}:** {literal(s.text)}." for s in fit.stories)
        )
        st.caption("The chart above averages them, which is why its band is so wide.")
        page.chart(charts.stories, fit, view.about)
    if view.model != "cycle" and (dates := page.kept(outlier_regime, fit.y, fit.stories)):
        st.info(
            f"One regime does little but hold the extreme values of {dates}.",
            icon=":material/info:",
        )
        with st.container(horizontal=True):
            page.button(
                "Use the business-cycle model, which copes", view.replace(model="cycle", lesson="")
            )


def _behaviour(page: RegimePage, fit: Fit) -> None:
    left, right = st.columns(2)
    with left:
        page.chart(diagram.chain, fit.transitions())
    with right:
        widgets.table(fit.transitions().add_prefix("to ").add_prefix("from ", axis=0), "{:.0%}")
        spans = {
            f"Expected length, {page.view.noun}s": (fit.durations(), "{:,.1f}"),
            "Long-run share": (fit.shares(), "{:.0%}"),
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


def _pin(page: RegimePage) -> None:
    view = page.view
    pinned = view.pin in view.pins
    page.button(
        "Pinned: now change a setting" if pinned else "Pin this fit to compare",
        view.replace(pins=(*view.pins[-2:], view.pin), tab="compare"),
        icon=":material/push_pin:",
        disabled=pinned,
    )


def forecast(page: RegimePage, fit: Fit) -> None:
    view = page.view
    st.markdown(page.kept(text.outlook, fit, view.horizon))
    page.chart(charts.forecast, fit, view.horizon, None, view.about)
    page.control("horizon", label=f"{view.noun.capitalize()}s ahead", width=320)
    st.caption(
        "Bands hold 50% and 90%."
        + " Other series are held at their last values." * bool(view.others)
    )


def compare(page: RegimePage, fit: Fit) -> None:
    view = page.view
    verdict = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        page.control("kind", label_visibility="collapsed")
        _pin(page)
        page.button("Clear the pins", view.replace(pins=()), disabled=not view.pins)
    fits = {name: page.result(other.request) for name, other in view.compared.items()}
    if failed := [name for name, each in fits.items() if not each.converged]:
        raise InputError(f'The pinned fit "{failed[0]}" failed to converge: clear the pins.')
    page.chart(charts.comparison, fits, view.kind, view.about)
    if len(fits) == 1:
        verdict.markdown("Pin this fit, then change the model or a prior. Both will show here.")
        return
    try:
        table = page.result(view.comparison)
    except InputError as reason:
        verdict.markdown(literal(reason))
    else:
        verdict.markdown(text.comparison(table))
        headings = ["Log marginal likelihood", "Probability", "Predictive score"]
        widgets.table(
            table.iloc[:, 1:].set_axis(headings, axis=1),
            dict(zip(headings, ("{:.2f}", "{:.0%}", "{:.3f}"), strict=True)),
        )
        st.caption(
            "The marginal likelihood judges the model with its priors, so vague priors cost it. "
            "The predictive score is the mean log density of one-step forecasts over the later "
            "half, with parameters learnt from the past alone. Higher is better for both."
        )
    medians = {name[0]: each.draws.median().rename(each.labels) for name, each in fits.items()}
    widgets.table(pd.concat(medians, axis=1), index="Posterior median")


def sensitivity(page: RegimePage, fit: Fit) -> None:
    view = page.view
    if len(fit.regimes) > 1:
        table = page.result(view.sensitivity)[view.kind]
        st.markdown(page.kept(text.sensitivity, table))
        page.chart(charts.sensitivity, table, view.about)
        page.control("kind", label_visibility="collapsed")
    st.markdown(page.kept(diagnostics.learning, fit))
    moved = fit.learning().sort_values().rename(fit.labels)
    widgets.table(moved.to_frame("Moved by the data"), "{:.0%}")
    st.caption(
        "The largest gap between prior and posterior distribution functions: 100% is no overlap."
    )


def checks(page: RegimePage, fit: Fit) -> None:
    table = page.kept(fit.predictive_check)
    st.markdown(text.checks(table))
    headings = ["Data", "Simulated 5%", "Median", "95%", "Share below the data"]
    widgets.table(table.set_axis(headings, axis=1), {headings[-1]: "{:.0%}"})
    page.chart(charts.replicates, fit, page.view.about)
