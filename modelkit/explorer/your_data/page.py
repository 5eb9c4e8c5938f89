"""The page's outline."""

import streamlit as st

from modelkit.explorer import frame
from modelkit.explorer.your_data import fred_search, upload


def show() -> None:
    viewer = frame.set_up("Your data", "your_data")
    frame.heading("Your data", viewer)
    st.markdown(
        "What you bring stays in this browser tab's memory on the server, and is never saved."
    )
    from_file, from_fred = st.tabs(["From a file", "From FRED"])
    with from_file:
        upload.draw(viewer)
    with from_fred:
        fred_search.draw(viewer)
