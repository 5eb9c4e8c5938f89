"""Hidden States: the home page."""

import streamlit as st

from modelkit.ui import frame, home

viewer = frame.set_up("Home")
frame.menu(viewer)
st.title("Hidden States", anchor=False)
st.markdown(
    "Much of what matters in an economy is never observed: whether it is in recession, where "
    "inflation is heading underneath the noise, what interest rate would be neutral. **State-space "
    "models** infer such things from what *is* observed. Move a slider, and see the posterior."
)
home.pages(viewer)
home.lessons()
