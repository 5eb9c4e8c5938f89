"""A view as a link, a script, pictures and numbers."""

import re
from collections.abc import Sequence

import streamlit as st

from modelkit.charts import Figure
from modelkit.inference.fitted import BayesianFit
from modelkit.views.view import View

SAVE = (
    '\nwith open("figure.svg", "w", encoding="utf-8") as file:\n    file.write(figure.to_svg())\n'
)


def offer(view: View, figures: Sequence[Figure], fit: BayesianFit | None) -> None:
    """Files are made only when their button is pressed."""
    st.markdown("**Link to this view**")
    st.code(
        f"{st.context.url or view.path}?{view.link('seed')}",
        language=None,
        width=420,
        wrap_lines=True,
    )
    if view.uses_file:
        st.caption("The link doesn't carry your file. Whoever opens it must upload the same one.")
    elif view.uses_own_data:
        st.caption("The link uses live FRED data, so whoever opens it needs an API key.")
    if not figures:
        return

    by_title = {figure.title: figure for figure in figures}
    figure = by_title[st.selectbox("Chart", list(by_title))]
    stem = re.sub(r"[^a-z0-9]+", "-", figure.title.lower()).strip("-")[:50]
    with st.container(horizontal=True):
        for label, make, mime in (
            ("SVG", figure.to_svg, "image/svg+xml"),
            ("PNG", figure.to_png, "image/png"),
            ("CSV", figure.to_csv, "text/csv"),
        ):
            st.download_button(label, make, f"{stem}.{label.lower()}", mime, on_click="ignore")
    with st.container(horizontal=True):
        script = view.script() + SAVE
        st.download_button(
            "Python script", script, f"{view.path}_view.py", "text/x-python", on_click="ignore"
        )
        if fit:
            st.download_button(
                "Trace (NetCDF)",
                fit.to_netcdf,
                "trace.nc",
                "application/x-netcdf",
                on_click="ignore",
            )
