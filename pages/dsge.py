"""DSGE models: what does a central bank's model say is moving the economy?"""

import streamlit as st

from modelkit.ui import dsge_controls
from modelkit.ui import dsge_sections as sections
from modelkit.ui.page import open_page
from modelkit.views.dsge import DsgeView

TABS = {
    "responses": sections.responses,
    "determinacy": sections.determinacy,
    "variance": sections.variance,
    "hidden": sections.hidden,
    "history": sections.history,
    "forecast": sections.forecast,
    "posterior": sections.posterior,
    "maths": sections.maths,
}

with open_page(DsgeView) as page:
    with st.sidebar:
        dsge_controls.draw(page)
    with page.tabs():
        TABS[page.view.tab](page)
