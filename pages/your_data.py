"""Your data: bring a series from a file or from FRED."""

import streamlit as st

from modelkit.ui import frame, fred_search, upload

viewer = frame.set_up("Your data")
frame.menu(viewer)
st.title("Your data", anchor=False)
st.markdown("What you bring stays in this browser tab's memory on the server, and is never saved.")

from_file, from_fred = st.tabs(["From a file", "From FRED"])
with from_file:
    upload.draw(viewer)
with from_fred:
    fred_search.draw(viewer)
