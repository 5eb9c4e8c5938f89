"""A view as a link, a script, pictures and numbers."""

import mimetypes
import re
from collections.abc import Sequence
from typing import Any

import streamlit as st

from modelkit.charts import Figure
from modelkit.explorer.shell import script
from modelkit.explorer.shell.view import View
from modelkit.inference.fitted import BayesianFit


def offer(view: View, record: Sequence[tuple[script.Call, Any]]) -> None:
    """Files are made only when their button is pressed."""
    st.markdown("**Link to this view**")
    link = f"{st.context.url or view.path}?{view.link('seed')}"
    st.code(link, language=None, width=420, wrap_lines=True)
    if view.uses_file:
        st.caption("The link doesn't carry your file. Whoever opens it must upload the same one.")
    elif view.uses_own_data:
        st.caption("The link uses live FRED data, so whoever opens it needs an API key.")
    figures = {result.title: result for _, result in record if isinstance(result, Figure)}
    files: list[tuple[str, Any, str]] = []
    if figures:
        figure = figures[st.selectbox("Chart", list(figures))]
        stem = re.sub(r"[^a-z0-9]+", "-", figure.title.lower()).strip("-")[:50]
        makers = {"svg": figure.to_svg, "png": figure.to_png, "csv": figure.to_csv}
        files += [(kind.upper(), make, f"{stem}.{kind}") for kind, make in makers.items()]
    if record:
        files.append(("Python script", lambda: script.write(record), f"{view.path}_view.py"))
    if fits := [result for _, result in record if isinstance(result, BayesianFit)]:
        files.append(("Trace (NetCDF)", fits[0].to_netcdf, "trace.nc"))
    with st.container(horizontal=True, width=420):
        for label, make, name in files:
            st.download_button(label, make, name, mimetypes.guess_type(name)[0], on_click="ignore")
