"""Trends and forecasts: what is a series made of, and where is it going?"""

import streamlit as st

from modelkit.ui import decomposition_controls, notes
from modelkit.ui import decomposition_sections as sections
from modelkit.ui.page import open_page
from modelkit.views.decomposition import DecompositionView

TABS = {
    "components": sections.components,
    "forecast": sections.forecast,
    "smoothing": sections.smoothing,
    "residuals": sections.residuals,
    "backtest": sections.backtest,
    "diagnostics": sections.checks,
    "maths": lambda page: notes.show("decomposition"),
}

with open_page(DecompositionView) as page:
    with st.sidebar:
        decomposition_controls.draw(page)
    with page.tabs():
        TABS[page.view.tab](page)
