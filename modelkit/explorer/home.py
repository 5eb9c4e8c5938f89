"""The home page: a card for each of the others, beside the lessons."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from modelkit.explorer import frame
from modelkit.explorer.lessons import course
from modelkit.explorer.menu import PAGES
from modelkit.explorer.shell.picker import DATA_PAGE
from modelkit.explorer.shell.text import literal

BRING = "Bring a series from a file as you downloaded it, or live from FRED."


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
            with _card(page.path, page.title, page.blurb):
                viewer.link(page, f"**{page.title}**")
        with _card("your_data", "Your data", BRING):
            st.page_link(DATA_PAGE, label="**Your data**", icon=":material/upload_file:")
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


@contextmanager
def _card(path: str, title: str, blurb: str) -> Iterator[None]:
    """Around the link to a page. Its picture is sketch.svg, in the page's folder."""
    with st.container(border=True, height="stretch", gap="xsmall", key=f"card-{path}"):
        picture = Path(__file__).with_name(path) / "sketch.svg"
        st.image(picture, width="stretch", alt=f"A sketch of {title}")
        yield
        st.caption(blurb)
