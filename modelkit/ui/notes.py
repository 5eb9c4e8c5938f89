"""Longer explanations, which are kept as Markdown in modelkit/notes."""

import tomllib
from functools import cache
from pathlib import Path

import streamlit as st

FOLDER = Path(__file__).parent.parent / "notes"


@cache
def read(name: str) -> str:
    return (FOLDER / f"{name}.md").read_text("utf-8")


@cache
def primer() -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / "primer.toml").read_text("utf-8"))


def show(name: str) -> None:
    st.container(width=820).markdown(read(name))
