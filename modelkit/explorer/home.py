"""The home page: a card for each of the others, beside the lessons."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import streamlit as st

from modelkit import data
from modelkit.charts import palette
from modelkit.explorer import frame
from modelkit.explorer.lessons import course
from modelkit.explorer.menu import PAGES
from modelkit.explorer.shell.picker import DATA_PAGE
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.view import Curve

WIDTH, HEIGHT = 300, 100  # of a card's picture


def show() -> None:
    viewer = frame.set_up("Home", "")
    frame.heading("Hidden States", viewer)
    st.markdown(
        "Much of what matters in an economy is never observed: whether it is in recession, where "
        "inflation is heading underneath the noise, what interest rate would be neutral. "
        "**State-space models** infer such things from what *is* observed. Move a slider, and see "
        "the posterior."
    )
    cards, lessons = st.columns([3, 1], gap="medium")
    with cards, st.grid(4, min_column_width=170):
        for page in PAGES.values():
            with st.container(border=True, height="stretch", gap="xsmall", key=f"card-{page.path}"):
                st.image(_picture(page.path), width="stretch", alt=f"A sketch of {page.title}")
                viewer.link(page, f"**{page.title}**")
                st.caption(page.blurb)
        with st.container(border=True, height="stretch", gap="xsmall", key="card-data"):
            st.image(_picture(""), width="stretch", alt="A sketch of a series with a gap")
            st.page_link(DATA_PAGE, label="**Your data**", icon=":material/upload_file:")
            st.caption("Bring a series from a file as you downloaded it, or live from FRED.")
    with lessons, st.container(gap="xxsmall"):
        _lessons()


def _lessons() -> None:
    st.markdown("**Lessons.** Each opens on a question, with an answer to reveal.")
    found = course()
    for fault in found.faults.values():
        st.warning(literal(fault))
    for lesson in found.lessons.values():
        if lesson.question:
            st.page_link(
                f"pages/{lesson.view.path}.py",
                label=literal(lesson.title),
                icon=lesson.view.icon,
                query_params={"lesson": lesson.name},
            )


@cache
def _picture(path: str) -> str:
    if path:
        return _svg(PAGES[path]().sketch())
    rate = data.leave_out(data.load("UNRATE", start="1990", end="2019"), "2003", "2004")
    return _svg([Curve(rate, palette.GREEN)])


def _svg(curves: Sequence[Curve]) -> str:
    """Curves with no axes, which a browser draws at once, where seven charts would take it long."""
    lines = np.concatenate([curve.values for curve in curves if not curve.shaded])
    low, high, shapes = np.nanmin(lines), np.nanmax(lines), []
    for curve in curves:
        values = np.asarray(curve.values, dtype=float)
        x = np.linspace(2, WIDTH - 2, len(values))
        y = HEIGHT - 3 - (HEIGHT - 6) * (values if curve.shaded else (values - low) / (high - low))
        points = zip(x, y, np.r_[np.nan, y[:-1]], strict=True)
        path = "".join(
            f"{'M' if np.isnan(before) else 'L'}{a:.1f} {b:.1f}"
            for a, b, before in points
            if not np.isnan(b)
        )
        shapes.append(
            f'<path d="{path}V{HEIGHT - 3}H2" fill="{curve.colour}" opacity="0.28"/>'
            if curve.shaded
            else f'<path d="{path}" fill="none" stroke="{curve.colour}" stroke-width="2"/>'
        )
    box = f'viewBox="0 0 {WIDTH} {HEIGHT}" stroke-linejoin="round"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box}>{"".join(shapes)}</svg>'
