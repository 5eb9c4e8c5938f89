"""State-space primer: one idea a step, with something to move."""

import streamlit as st

from modelkit.ui import notes
from modelkit.ui import primer_steps as steps
from modelkit.ui.page import open_page
from modelkit.views.primer import PrimerView

STEPS = {
    "equations": steps.equations,
    "filtering": steps.filtering,
    "level": steps.local_level,
    "regression": steps.regression,
    "blocks": steps.building_blocks,
    "arma": steps.arma,
    "estimation": steps.estimation,
    "hindsight": steps.hindsight,
    "theory": steps.theory,
}

with open_page(PrimerView, folded=False) as page:
    view, words = page.view, notes.primer()[page.view.tab]
    with st.sidebar:
        page.control("seed")
    with page.tabs():
        st.markdown(words["idea"])
        STEPS[view.tab](page)
        with st.container(border=True):
            st.markdown(f"**Try this.** {words['try']}")
            st.expander("Reveal the answer", type="compact", key=f"answer-{view.tab}").markdown(
                words["answer"]
            )
        if following := list(STEPS)[list(STEPS).index(view.tab) + 1 :]:
            page.button(
                "Next step",
                view.replace(tab=following[0], lesson=""),
                icon=":material/arrow_forward:",
            )
        st.caption('The topics follow David Childers\'s lecture "State Space Models" (2021).')
