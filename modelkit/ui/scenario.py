"""Editing the predictors' future path, by a slider or cell by cell."""

import numpy as np
import streamlit as st

from modelkit.data.frames import caption
from modelkit.data.periods import labels
from modelkit.ui import widgets
from modelkit.ui.page import Page
from modelkit.ui.text import literal
from modelkit.views.decomposition import DecompositionView


def draw(page: Page[DecompositionView]) -> None:
    view, future = page.view, page.view.future
    name, last = future.columns[0], view.request.problem.x.ffill().iloc[-1]
    reach = float(f"{view.request.problem.x[name].std():.1g}")

    def ramp(change: float) -> None:
        steps = np.arange(1, len(future) + 1) / len(future)
        page.go(view.with_future(future.assign(**{name: (last[name] + change * steps).round(6)})))

    change = float(np.clip(round(future[name].iloc[-1] - last[name], 6), -reach, reach))
    unit = caption(view.request.problem.x, name).unit
    widgets.bound(
        st.slider,
        f"ramp-{reach}",
        change,
        ramp,
        f"Change in {literal(name)} by the end",
        -reach,
        reach,
        step=reach / 16,
        format="%g",
        help=literal(f"It enters the model in these units: {unit}.") if unit else None,
    )
    key = f"path-{view.link()}"
    headings = {f"x{j}": name for j, name in enumerate(future)}  # the editor gives names meanings

    def edited() -> None:
        table = future.copy()
        for row, cells in st.session_state[key]["edited_rows"].items():
            for j, heading in enumerate(headings):
                if (value := cells.get(heading)) is not None and abs(value) < 1e15:
                    table.iloc[int(row), j] = value
        page.go(view.with_future(table))

    st.data_editor(
        future.set_axis(labels(future.index)).set_axis(list(headings), axis=1),
        column_config=headings,
        disabled=["_index"],
        key=key,
        on_change=edited,
        height=250,
        alt="The predictors' future values",
    )
    page.button("Hold at the last value", view.replace(scenario=()), disabled=not view.scenario)
