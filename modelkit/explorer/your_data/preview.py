"""A look at a series that a viewer has brought, and the way on to the models."""

import streamlit as st

from modelkit import data
from modelkit.charts import series as charts
from modelkit.data.periods import noun
from modelkit.data.trading_days import without_holidays
from modelkit.data.transforms import trimmed
from modelkit.explorer.menu import PAGES
from modelkit.explorer.shell import widgets
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.viewer import Viewer
from modelkit.regime.stories import list_spells


def draw(viewer: Viewer, reference: str, vintage: str = "") -> None:
    series = without_holidays(trimmed(data.as_series(viewer.library.levels(reference, vintage))))
    about = data.About.of(viewer.library.source(reference, vintage), "lin")
    gaps = series.isna()
    missing = f"{gaps.sum():,} missing ({list_spells(gaps)})" if gaps.any() else "no gaps"
    if noun(series.index) == "day" and series.index.day_of_week.nunique() < 7:
        missing += " beyond weekends and holidays"
    ending = "ending " * (noun(series.index) == "week")  # weeks are labelled by their last days
    st.markdown(
        f"**{literal(about.heading)}**: {series.count():,} values, one a **{noun(series.index)}**, "
        f"{ending}**{data.span_label(series.index[0], series.index[-1])}**, with {missing}."
    )
    with st.container(horizontal=True):
        for page in (page for page in PAGES.values() if issubclass(page, SeriesView)):
            for label, settings in page.invitations.items():
                if st.button(label, icon=page.icon, type="primary", key=f"{label}-{reference[:4]}"):
                    left = viewer.queries.get(page.path, {})
                    query = viewer.carried | {k: left[k] for k in page.collected if k in left}
                    view = page.parse(query, viewer.library)[0].changed("series", reference)
                    query = view.replace(vintage=vintage, **settings).query()
                    st.switch_page(f"pages/{page.path}.py", query_params=query)
    widgets.figure(charts.line(series, about))
