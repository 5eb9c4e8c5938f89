"""Beta priors: what does a prior on the chance of staying say about regimes?"""

import streamlit as st

from modelkit.charts import priors as charts
from modelkit.ui import beta_controls, frame
from modelkit.ui.page import open_page
from modelkit.views.beta import BetaView
from modelkit.views.regime import RegimeView

with open_page(BetaView) as page:
    view, prior = page.view, page.view.prior
    with st.sidebar:
        beta_controls.draw(page)
        if st.button("Use this prior on the regime page", type="primary", width="stretch"):
            frame.switch_to(RegimeView, page.viewer.query_for(RegimeView))

    with page.tabs():
        if view.tab == "shape":
            st.markdown(view.headline())
            page.chart(charts.density, prior)
            st.caption(
                "Beta(a, b) is what you would believe after seeing about a stays and b switches. "
                "Its mean is a / (a + b), and the larger a + b is, the more data it takes to move "
                "it."
            )
        elif view.tab == "durations":
            st.markdown(view.headline())
            page.chart(charts.histories, prior, view.seed)
            page.chart(charts.durations, prior)
            st.caption(
                "A regime that stays with chance p lasts 1 / (1 - p) periods on average. "
                + (
                    f"The prior mean of that is {prior.mean_duration:,.1f}, pulled up by "
                    "the long tail."
                    if prior.b > 1
                    else (
                        "With b at most 1 the prior mean of that is infinite, so "
                        "quantiles are shown."
                    )
                )
            )
        else:
            after = prior.updated(view.stays, view.switches)
            st.markdown(
                f"{view.stays} stays and {view.switches} switches turn Beta({prior.a:g}, "
                f"{prior.b:g}) into **Beta({after.a:g}, {after.b:g})**. The chance of staying "
                f"goes from {prior.mean:.0%} to **{after.mean:.0%}**, and the prior keeps "
                f"{prior.concentration / after.concentration:.0%} of the say."
            )
            page.chart(charts.update, prior, view.stays, view.switches)
            for column, name in zip(st.columns(2), ("stays", "switches"), strict=True):
                with column:
                    page.control(name)
            st.caption(
                "Real regimes are hidden, so the counts are uncertain and the prior matters more."
            )
