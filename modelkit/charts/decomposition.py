"""Charts of ETS and structural fits."""

from typing import Any

import numpy as np
import pandas as pd

from modelkit import ets
from modelkit.charts import palette
from modelkit.charts.figure import Figure, grid
from modelkit.charts.marks import Band, Line, Mark, Panel, Stems, banded, fan
from modelkit.charts.plot import plot
from modelkit.data import About, about
from modelkit.residuals import autocorrelation
from modelkit.structural import Decomposition

COLOURS = {"Structural": palette.ESTIMATE, "ETS": palette.RIVAL, "Naive": palette.GREY}


def _data(y: pd.Series) -> Line:
    return Line("Data", y, palette.DATA, width=1)


def _zero(title: str, marks: list[Mark]) -> Panel:
    return Panel(title, marks, 105, levels=[0])


def smoothing(fit: ets.Fit, info: About | None = None) -> Figure:
    info, states = info or about(fit.y), fit.states()
    panels = [
        Panel(
            f"{fit.name}: level",
            [_data(fit.y), Line("Level", states["level"], palette.RIVAL, width=1.4)],
            170,
        )
    ]
    for name in states.columns[1:]:
        line = Line(name.capitalize(), states[name], palette.RIVAL, width=1.2)
        panels.append(
            Panel(
                line.label,
                [line],
                105,
                levels=[float(name == "season" and fit.model.season == "M")],
            )
        )
    description = "The series with its exponentially smoothed level, above the other components."
    return plot(
        "ETS decomposition",
        fit.y.index,
        panels,
        description=description,
        source=info.credit,
        shade=info.american,
    )


def components(fit: Decomposition, kind: str = "smoothed", info: About | None = None) -> Figure:
    """With 90% bands. Filtered estimates are drawn over the smoothed means, from when the data
    have overcome the vague start."""
    info = info or about(fit.y)
    settled = len(fit.sample.states) * (kind != "smoothed")

    def marks(name: str, part: bool = False) -> list[Mark]:
        table = fit.band(name, kind, part).iloc[settled:]
        drawn = [
            Band(f"{name}, 90% band", table["lower"], table["upper"]),
            Line(kind.capitalize(), table["mean"], width=1.3),
        ]
        hindsight = Line(
            "Smoothed", fit.band(name, "smoothed", part)["mean"], palette.PINK, width=1.1
        )
        return [*drawn, *([hindsight] if kind != "smoothed" else [])]  # type: ignore[list-item]

    panels = [Panel("Structural: trend", [_data(fit.y), *marks("trend", True)], 170)]
    if "slope" in fit.state_names:
        panels.append(_zero("Slope", marks("slope")))
    for name in fit.part_names[1:]:
        if name in fit.model.needs:
            panels.append(_zero(f"Coefficient on {name}", marks(name)))
        panels.append(
            _zero(
                f"Part due to {name}" if name in fit.model.needs else name[0].upper() + name[1:],
                marks(name, True),
            )
        )
    description = f"The series with its {kind} trend, above the other components, all with bands."
    return plot(
        "Structural decomposition",
        fit.y.index,
        panels,
        description=description,
        source=info.credit,
        shade=info.american,
    )


def forecasts(
    smoothed: ets.Fit,
    fit: Decomposition | None,
    horizon: int,
    x: Any = None,
    info: About | None = None,
) -> Figure:
    info, history = info or about(smoothed.y), smoothed.y.iloc[-max(4 * horizon, 36) :]
    ahead = smoothed.outlook(horizon)
    if fit is None:
        marks = fan(smoothed.name, ahead, palette.RIVAL, history)
    else:
        own = fit.forecast(horizon, x)
        marks = [*banded("ETS", ahead.table(), palette.RIVAL), *banded("Structural", own)]
        if x is not None:
            marks.append(
                Line(
                    "Structural, predictors held",
                    fit.forecast(horizon)["mean"],
                    palette.GREY,
                    dashed=True,
                )
            )
    panel = Panel(
        info.heading, [Line("Data", history, palette.DATA, width=1.4), *marks], 300 if fit else 210
    )
    description = "The latest data, then forecasts with their bands."
    return plot(
        "Forecasts",
        history.index.append(ahead.dates),
        [panel],
        description=description,
        source=info.credit,
        marker=history.index[-1],
    )


def residuals(errors: dict[str, pd.Series], info: About) -> Figure:
    index = max((series.index for series in errors.values()), key=len)
    panels = [
        _zero(f"{name}: one-step error, in sds", [Line(name, e, COLOURS[name], width=1)])
        for name, e in errors.items()
    ]
    return plot("One-step errors", index, panels, source=info.credit, shade=info.american)


def autocorrelations(errors: dict[str, pd.Series]) -> Figure:
    parts = []
    for name, series in errors.items():
        values, noise = autocorrelation(series), 1.96 / np.sqrt(series.count())
        marks: list[Mark] = [
            Band("Noise", -noise, noise, palette.GREY),
            Stems(name, values, COLOURS[name]),
        ]
        parts.append(plot(name, values.index, [Panel(f"{name}: autocorrelation", marks, 150)]))
    return grid(
        "Autocorrelation of the errors",
        "Autocorrelations by lag, against the range of noise.",
        parts,
    )


def backtest(table: pd.DataFrame) -> Figure:
    measures = {
        "rmse": "Root mean squared error",
        "crps": "CRPS",
        "coverage": "90% intervals that held",
    }
    parts = []
    for column, title in measures.items():
        lines = table[column].unstack("forecaster").rename_axis("Periods ahead")
        marks = [Line(name, lines[name], colour) for name, colour in COLOURS.items()]
        share = column == "coverage"
        panel = Panel(title, marks, 190, levels=[0.9 * share], format=".0%" if share else ".3~g")
        parts.append(plot(title, lines.index, [panel]))
    return grid("Backtest", "Each forecaster's errors and interval coverage by horizon.", parts)
