"""Receiving a viewer's files, and letting them correct each reading."""

from collections import defaultdict
from functools import partial
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from modelkit import data
from modelkit.data.files import ChoiceError
from modelkit.data.files.cells import MAX_BYTES
from modelkit.data.files.options import ANSWERS
from modelkit.data.periods import NOUNS
from modelkit.errors import InputError
from modelkit.explorer.shell import widgets
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.uploads import Upload, added
from modelkit.explorer.shell.viewer import Viewer
from modelkit.explorer.your_data import preview

# Streamlit's server would put any upload of over a megabyte in a temporary file.
MultiPartParser.spool_max_size = 2 * MAX_BYTES

CORRECTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "time_runs": ("Time runs", {"down": "Down the rows", "across": "Across the columns"}),
    "frequency": ("Each value is for a", {code: name.capitalize() for code, name in NOUNS.items()}),
    "dayfirst": ("01/02/2020 is", {True: "1 February", False: "January 2"}),
    "century": ("Two-digit years start in the", {year: f"{year}s" for year in ANSWERS["century"]}),
    "weeks": ("A week's date is its", {"starting": "First day", "ending": "Last day"}),
    "decimal": ("The decimal mark is a", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "dash": ("A dash means", {"zero": "Exactly zero", "gap": "A missing value"}),
    "codes": ("Numbers like -999 are", {"gap": "Missing values", "value": "Real values"}),
}
LISTED = 8  # columns left out, in the account above the chart


def draw(viewer: Viewer) -> None:
    _receive(viewer)
    uploads = {upload.name: upload for upload in viewer.library.uploads}
    if not uploads:
        st.caption(
            "Leave it as you downloaded it: titles, footnotes and most date styles are fine."
        )
        return
    upload = uploads.get(viewer.open_file) or viewer.library.uploads[-1]
    _list_files(viewer, upload)

    asked = None
    if isinstance(upload.error, ChoiceError):
        asked = upload.error.option
        st.warning(literal(upload.error.question))
        _correction(viewer, upload, asked, "Choose")
    if failed := upload.error and not asked:
        st.error(literal(upload.error))
    if upload.sheets[1:]:
        _correction(viewer, upload, "sheet", upload.reading.sheet if upload.reading else "Choose")
    if upload.reading:
        _account(upload.name, upload.reading)
        references = list(upload.columns)
        if references[1:]:
            references = [st.selectbox("Series", references, format_func=viewer.library.name)]
        preview.draw(viewer, references[0])
    with (
        st.expander("Correct the reading", expanded=bool(upload.corrections or failed)),
        st.container(horizontal=True),
    ):
        for option in CORRECTIONS:
            if option != asked:
                _correction(viewer, upload, option, "Work it out")


def _receive(viewer: Viewer) -> None:
    """The two ways to bring a file. It is kept in the viewer's library, since widgets forget when
    the viewer changes page."""
    state = st.session_state
    key = f"uploaded-{state.setdefault('received', 0)}"

    def add(name: str, content: bytes) -> None:
        try:
            uploads = added(viewer.library.uploads, name, content)
        except InputError as error:
            state["refusal"] = f"{name} wasn't added. {error}"
            return
        viewer.update_library(uploads=uploads)
        viewer.open_file = given = uploads[-1].name
        if given != name:
            state["renamed"] = f"{name} is kept, and the new one goes by {given}, also in scripts."

    def add_upload() -> None:
        if file := state[key]:
            add(file.name, file.getvalue())
            state["received"] += 1  # a new key empties the widget
            _release(file.file_id)

    def add_paste() -> None:
        if state["pasted"].strip():
            add("pasted.txt", state["pasted"].encode())

    left, right = st.columns(2)
    left.file_uploader(
        "Upload a CSV, TSV or Excel file",
        ["csv", "tsv", "txt", "xlsx", "xls"],
        key=key,
        max_upload_size=MAX_BYTES >> 20,
        on_change=add_upload,
    )
    right.text_area(
        "Or paste from a spreadsheet",
        key="pasted",
        placeholder="2020Q1\t101.3\n2020Q2\t93.4",
        on_change=add_paste,
    )
    if refusal := state.pop("refusal", None):
        st.error(literal(refusal))
    if renamed := state.pop("renamed", None):
        st.info(literal(renamed))


def _release(file_id: str) -> None:
    """Streamlit would keep its own copy of an upload until the session ends."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def _list_files(viewer: Viewer, shown: Upload) -> None:
    uploads = viewer.library.uploads
    unread = {upload.name for upload in uploads if upload.error}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(
            st.pills,
            "open-file",
            shown.name,
            partial(setattr, viewer, "open_file"),
            "Your files",
            [upload.name for upload in uploads],
            format_func=lambda name: literal(name) + " (not read)" * (name in unread),
            required=True,
        )
        st.button(
            "Remove this file",
            type="tertiary",
            icon=":material/delete:",
            on_click=lambda: viewer.update_library(
                uploads=tuple(u for u in viewer.library.uploads if u.name != shown.name)
            ),
        )


def _correction(viewer: Viewer, upload: Upload, option: str, placeholder: str) -> None:
    label, titles = CORRECTIONS.get(option) or ("Sheet", {name: name for name in upload.sheets})

    def correct(answer: Any) -> None:
        uploads = viewer.library.uploads
        now = next((each for each in uploads if each.name == upload.name), upload)
        answers = {k: v for k, v in {**now.corrections, option: answer}.items() if v is not None}
        again = Upload.read(now.name, now.content, [u for u in uploads if u is not now], **answers)
        viewer.update_library(uploads=tuple(again if u is now else u for u in uploads))

    widgets.bound(
        st.selectbox,
        f"fix-{option}",
        upload.corrections.get(option),
        correct,
        label,
        list(titles),
        None,
        titles.__getitem__,
        placeholder=placeholder,
        width=230,
    )


def _account(name: str, reading: data.Reading) -> None:
    sheet = f", sheet {reading.sheet}" if reading.sheets[1:] else ""
    sentences = [
        f"Read {reading.table.shape[1]:,} series from {name}{sheet}, with time running "
        f"{reading.time_runs}.",
        *reading.notes,
    ]
    st.markdown(literal(" ".join(sentences)))
    if len(reading.left_out) > LISTED:
        with st.expander(f"{len(reading.left_out):,} series were left out"):
            names, reasons = zip(*reading.left_out.items(), strict=True)
            st.dataframe({"Left out": names, "Why": reasons}, hide_index=True)
    elif reading.left_out:
        by_reason = defaultdict(list)
        for column, why in reading.left_out.items():
            by_reason[why].append(column)
        groups = (f"{', '.join(columns)} ({why})" for why, columns in by_reason.items())
        st.markdown(literal(f"Left out: {'; '.join(groups)}."))
