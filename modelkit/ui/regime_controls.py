"""The regime page's sidebar."""

import streamlit as st

from modelkit.ui.page import Page
from modelkit.ui.picker import pick_series
from modelkit.views.regime import RegimeView


def draw(page: Page[RegimeView]) -> None:
    view = page.view
    page.control("model", dropdown=True)
    page.control("sticky")
    low, high = view.prior.duration_quantiles((0.05, 0.95))
    subject = "recessions to last" if view.model == "cycle" else "regimes to last"
    st.caption(
        f"You expect {subject} {low:.1f} to {high:,.0f} "
        f"{'quarters' if view.model == 'cycle' else 'periods'}."
    )
    structure, series, priors = st.container(), st.container(), st.expander("Other priors")
    if view.model == "switching":
        with structure:
            page.control("regimes")
            with st.expander("Equation"):
                page.controls("switching", "lags", "student")
                for name in ("predictors", "drivers"):
                    page.control(name, titles=page.viewer.library.titles())
                st.caption("Each new shape of model is compiled once, which takes a little while.")
    with priors:
        page.control("leave")
        if view.model == "momentum":
            page.controls("rho_mean", "rho_sd", "alpha_sd", "sigma_scale")
        if view.model == "cycle":
            page.control("expansion_ratio")
        page.control("seed")
    with series:
        pick_series(page)
