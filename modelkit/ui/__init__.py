"""Widgets and page furniture: the only part of modelkit that imports Streamlit."""
