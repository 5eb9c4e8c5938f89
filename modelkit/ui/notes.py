"""Longer explanations, which are kept as Markdown in modelkit/notes."""

from functools import cache
from pathlib import Path

import streamlit as st


@cache
def read(name: str) -> str:
    return (Path(__file__).parent.parent / "notes" / f"{name}.md").read_text("utf-8")


def show(name: str) -> None:
    st.container(width=820).markdown(read(name))
