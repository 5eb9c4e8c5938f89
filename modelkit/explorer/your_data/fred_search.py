"""Finding and loading a series on FRED."""

from datetime import date
from typing import Any

import streamlit as st

from modelkit import data
from modelkit.data.fred import FredUnavailableError
from modelkit.errors import InputError
from modelkit.explorer.shell.picker import fred_notice
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.viewer import Viewer, host_fred
from modelkit.explorer.your_data import preview

WORDS, ID = "fred-words", "fred-id"


def draw(viewer: Viewer) -> None:
    fred_notice()
    try:
        _ask_for_key(viewer)
        if viewer.library.fred:
            _find(viewer, viewer.library.fred)
    except InputError as error:
        st.error(literal(error))
        if isinstance(error, FredUnavailableError):
            st.button("Try again", icon=":material/refresh:")  # any click runs the page again


def _ask_for_key(viewer: Viewer) -> None:
    key = st.text_input(
        "Your FRED API key" + " (optional: this server has one)" * bool(host_fred()),
        type="password",
        key="fred-key",
        persist_state="session",
        autocomplete="off",
        help="Free from fredaccount.stlouisfed.org. It is kept in memory for this tab alone.",
        width=420,
    ).strip()
    if key != st.session_state.get("fred-key-in-use", ""):
        viewer.update_library(fred=data.Fred(key) if key else host_fred())
        st.session_state["fred-key-in-use"] = key


def _find(viewer: Viewer, fred: data.Fred) -> None:
    with st.container(horizontal=True):
        words = _box("Search by words", WORDS, ID, placeholder="real gdp germany", max_chars=200)
        typed = _box("Or give a series id", ID, WORDS, placeholder="GDPC1", max_chars=40, width=200)
        as_of = st.date_input(
            "As known on", None, min_value=date(1950, 1, 1), max_value=date.today(), width=200
        )
    with st.spinner("Asking FRED"):
        if series_id := _choose_match(fred, words) if words else typed.upper():
            title = fred.describe(series_id, as_of).title
            if series_id not in viewer.library.fetched:
                recent = list(viewer.library.fetched.items())[-19:]
                viewer.update_library(fetched=dict([*recent, (series_id, title)]))
            preview.draw(viewer, f"fred:{series_id}", str(as_of or ""))


def _box(label: str, key: str, other: str, **options: Any) -> str:
    """One of the two ways to name a series. Filling it empties the `other`."""

    def empty_the_other() -> None:
        if st.session_state[key].strip() and st.session_state[other]:
            st.session_state[other] = ""

    return st.text_input(label, key=key, on_change=empty_the_other, **options).strip()


def _choose_match(fred: data.Fred, words: str) -> str:
    found = fred.search(words)
    if found.empty:
        raise InputError("FRED has nothing for those words: try fewer, or others.")
    return st.selectbox(
        "Matches",
        list(found.index),
        format_func=lambda name: f"{name}: {', '.join(filter(None, found.loc[name]))}",
    )
