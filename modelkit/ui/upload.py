"""Reading a viewer's file, and letting them correct the reading."""

from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser

from modelkit import data
from modelkit.data.files.cells import MAX_BYTES
from modelkit.data.periods import NOUNS
from modelkit.errors import AmbiguityError, InputError
from modelkit.ui import preview
from modelkit.ui.text import literal
from modelkit.ui.viewer import Viewer
from modelkit.views.library import Upload

# Streamlit's server would put any upload of over a megabyte in a temporary file.
MultiPartParser.spool_max_size = 2 * MAX_BYTES

CORRECTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "time_runs": ("Time runs", {"down": "Down the rows", "across": "Across the columns"}),
    "frequency": ("Each value is for a", {code: name.capitalize() for code, name in NOUNS.items()}),
    "dayfirst": ("01/02/2020 is", {True: "1 February", False: "January 2"}),
    "decimal": ("The decimal mark is a", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
}


def draw(viewer: Viewer) -> None:
    state = st.session_state

    def receive(name: str, content: bytes | None) -> None:
        """Kept outside the widgets, which forget when the viewer changes page."""
        if content:
            state["file"] = {"name": name, "content": content, "sheets": [], "read_with": None}
            for key in ("sheet", *CORRECTIONS):
                state[f"fix-{key}"] = None

    def receive_upload() -> None:
        if file := state["uploaded"]:
            receive(file.name, file.getvalue())

    left, right = st.columns(2)
    left.file_uploader(
        "Upload a CSV, TSV or Excel file",
        ["csv", "tsv", "txt", "xlsx", "xls"],
        key="uploaded",
        max_upload_size=MAX_BYTES >> 20,
        on_change=receive_upload,
    )
    right.text_area(
        "Or paste from a spreadsheet",
        key="pasted",
        placeholder="2020Q1\t101.3\n2020Q2\t93.4",
        on_change=lambda: receive("pasted.txt", state["pasted"].encode()),
    )
    if "file" not in state:
        st.caption(
            "Leave it as you downloaded it: titles, footnotes and most date styles are fine."
        )
        return

    file = state["file"]
    corrections = {
        k: v for k in ("sheet", *CORRECTIONS) if (v := state.get(f"fix-{k}")) is not None
    }
    if corrections != file["read_with"]:
        _read(viewer, file, corrections)
    if error := file["error"]:
        (st.warning if isinstance(error, AmbiguityError) else st.error)(literal(error))
    elif upload := viewer.library.upload:
        st.markdown(file["account"])
        column = (
            st.selectbox("Series", list(upload.table))
            if upload.table.shape[1] > 1
            else upload.table.columns[0]
        )
        preview.draw(viewer, f"file:{column}")
    with (
        st.expander("Correct the reading", expanded=bool(error or corrections)),
        st.container(horizontal=True),
    ):
        sheets = (
            {"sheet": ("Sheet", {name: name for name in file["sheets"]})}
            if file["sheets"][1:]
            else {}
        )
        for key, (label, titles) in (sheets | CORRECTIONS).items():
            st.selectbox(
                label,
                list(titles),
                None,
                titles.__getitem__,
                key=f"fix-{key}",
                placeholder="Work it out",
                persist_state="session",
                width=210,
            )


def _read(viewer: Viewer, file: dict[str, Any], corrections: dict[str, Any]) -> None:
    """A file that can't be read leaves the last good one in place."""
    try:
        with st.spinner("Reading"):
            reading = data.inspect(file["content"], **corrections)
    except InputError as error:
        file |= {"error": error.with_traceback(None), "read_with": corrections}
        return
    viewer.update_library(upload=Upload(file["name"], corrections, reading.table))
    sheet = f", sheet {literal(reading.sheet)}" if len(reading.sheets) > 1 else ""
    others = " and ".join(
        f"{NOUNS[code]}s" for code in reading.frequencies if code != reading.table.index.freqstr[0]
    )
    account = (
        f"Read {reading.table.shape[1]} series from {literal(file['name'])}{sheet}, with time "
        f"running {reading.time_runs}."
        + f" It also has values for {others}, which were left out."
        * bool(others)
    )
    file |= {"error": None, "read_with": corrections, "sheets": reading.sheets, "account": account}
