"""The predictors' future path, edited by a slider or cell by cell."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import streamlit as st

from modelkit.data.frames import caption
from modelkit.data.periods import labels
from modelkit.data.trading_days import periods_after
from modelkit.explorer.decomposition.model import ForecastModels
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.settings import Flag, Number, Numbers, Whole
from modelkit.explorer.shell.text import literal

NEW_DATA = (*SeriesView.settings(), "form", "predictors")  # changes after which the data differ


class Scenario(ForecastModels):
    horizon = Whole("Periods ahead", 6, 1, 60)
    scenario = Numbers("Scenario", (), 60 * 3)
    uncertain = Flag(
        "Forecast the predictors too",
        False,
        help="By ETS, with their own uncertainty. Otherwise they are held, or follow your path.",
    )

    def changed(self, name: str, value: Any) -> Self:
        """A scenario's values were set against the old data's last ones."""
        view = super().changed(name, value)
        return view.replace(scenario=()) if name in NEW_DATA else view

    @cached_property
    def future(self) -> pd.DataFrame:
        """The predictors' path. An edit named "3 FEDFUNDS" holds from 3 periods ahead onwards."""
        last = self.request.problem.predictors.ffill().iloc[-1]
        edits = dict(self.scenario)
        steps = range(1, self.horizon + 1)
        table = pd.DataFrame(
            {name: [edits.get(f"{h} {name}", np.nan) for h in steps] for name in last.index},
            dtype=float,
        )
        return (
            table.ffill()
            .fillna(last)
            .reindex(range(self.horizon))
            .set_axis(periods_after(self.request.problem.y.index, self.horizon))
        )

    @property
    def assumed(self) -> Any:
        """The predictors' future, as a forecast takes it."""
        if self.predictors and self.uncertain:
            return "forecast"
        return self.future if self.predictors and self.scenario else None

    def with_future(self, table: pd.DataFrame) -> Self:
        before = pd.concat([self.request.problem.predictors.ffill().iloc[-1:], table]).to_numpy(
            dtype=float
        )
        moves = np.argwhere(np.abs(np.diff(before, axis=0)) > 0)
        return self.replace(
            scenario=tuple(
                (f"{h + 1} {table.columns[j]}", float(before[h + 1, j])) for h, j in moves
            )
        )


def draw(page: Page[Scenario]) -> None:
    view, future = page.view, page.view.future
    page.control("uncertain", wrap=True)
    if view.uncertain:
        return
    past, name = view.request.problem.predictors, future.columns[0]
    last, reach = past.ffill().iloc[-1], float(f"{past[name].std():.1g}")

    def ramp(change: float) -> None:
        steps = np.arange(1, len(future) + 1) / len(future)
        page.go(view.with_future(future.assign(**{name: (last[name] + change * steps).round(6)})))

    about = caption(past, name)
    units = literal(f"It enters the model in these units: {about.unit}.") if about.unit else None
    label = f"{literal(about.title)}: change by the end"
    slider = Number(label, 0, -reach, reach, reach / 16, help=units)
    change = round(future[name].iloc[-1] - last[name], 6)
    page.widget(slider, change, ramp, main=True, key=f"ramp-{reach}")
    key = f"path-{view.link()}"
    # Numbered, since the editor gives some names meanings.
    headings = {f"x{j}": caption(past, name).title for j, name in enumerate(future)}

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
