"""The decomposition page's sidebar."""

import streamlit as st

from modelkit.ui import widgets
from modelkit.ui.page import Page
from modelkit.ui.picker import pick_series
from modelkit.views.decomposition import DecompositionView


def draw(page: Page[DecompositionView]) -> None:
    view, series = page.view, st.container()
    with st.expander("Structural model", expanded=view.tab != "smoothing"):
        page.controls("trend", "seasonal")
        page.control("predictors", titles=page.viewer.library.titles())
        if view.predictors:
            page.control("coefficients", dropdown=True)
    with st.expander("More components"):
        page.controls("cycle", "ar", "differences", "ma")
        setting = type(view).events
        widgets.bound(
            st.text_input,
            "events",
            view.events,
            lambda v: page.change("events", v),
            setting.label,
            help=setting.help,
            max_chars=200,
        )
        st.caption("Each new set of components is compiled once, which takes a little while.")
    with st.expander("Priors and estimation"):
        page.control("priors", dropdown=True)
        moving = {
            "level": view.trend not in ("constant", "fixed"),
            "slope": view.trend in ("linear", "semilocal"),
            "season": view.seasonal == "moving",
            "cycle": view.cycle,
            "arima": view.ar + view.differences + view.ma > 0,
            "coefficient": bool(view.predictors) and view.coefficients != "predictors",
        }
        page.controls(*(f"flex_{name}" for name, present in moving.items() if present))
        page.control("method", dropdown=True)
        page.control("seed")
    with st.expander("ETS model", expanded=view.tab == "smoothing"):
        for name in ("ets_error", "ets_trend", "ets_season"):
            page.control(name, dropdown=True)
    with series:
        pick_series(page)
        if view.y.index[-1] < view.whole.index[-1]:
            later = view.replace(
                start=str(view.y.index[0]), end=str(view.whole.index[-1]), scenario=(), lesson=""
            )
            page.button(
                "Extend to the latest data", later, icon=":material/fast_forward:", width="stretch"
            )
