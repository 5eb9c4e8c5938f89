"""Regime sandbox: when can two regimes be told apart?"""

import streamlit as st

from modelkit.charts import regime as charts
from modelkit.ui import diagnostics, widgets
from modelkit.ui.page import open_page
from modelkit.views.sandbox import SandboxView

with open_page(SandboxView) as page:
    view = page.view
    with st.sidebar:
        page.controls("gap", "ratio", "stay_a", "stay_b", "periods", "seed")

    with page.tabs():
        fit = page.result(view.request)
        diagnostics.require_convergence(page, fit)
        if view.tab == "diagnostics":
            diagnostics.show(page, fit)
        else:
            right, by_guessing = view.accuracy(fit)
            st.markdown(
                f"The fit names the right regime in **{right:.0%}** of periods. Always naming the "
                f"commoner one would get {by_guessing:.0%}."
            )
            page.chart(charts.against_truth, fit, view.simulated["regime"])
            widgets.table(page.kept(view.recovered, fit), "{:.2f}")
            st.caption(
                "The model sees only the values, not their colours. The noise stays the same as "
                "you close the gap, so what changes is only how much there is to find."
            )
