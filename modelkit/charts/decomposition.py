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
from modelkit.data.frames import caption, future_frame
from modelkit.data.periods import noun
from modelkit.residuals import autocorrelation
from modelkit.structural import Decomposition

COLOURS = {"Structural": palette.ESTIMATE, "ETS": palette.RIVAL, "Naive": palette.GREY}


def _data(y: pd.Series, info: About) -> Line:
    return Line("Data", y, palette.DATA, width=1, heading=info.heading)


def _zero(title: str, marks: list[Mark], unit: str = "") -> Panel:
    return Panel(title, marks, 105, levels=[0], unit=unit)


def _per_period(y: pd.Series, info: About) -> str:
    return ", ".join(filter(None, [info.unit, f"change per {noun(y.index)}"]))


def smoothing(fit: ets.Fit, info: About | None = None) -> Figure:
    info, states = info or about(fit.y), fit.states()
    level = Line("Level", states["level"], palette.RIVAL, width=1.4)
    panels = [Panel(fit.name, [_data(fit.y, info), level], 170, unit=info.heading)]
    for name in states.columns[1:]:
        line = Line(name.capitalize(), states[name], palette.RIVAL, width=1.2)
        factor = name == "season" and fit.model.season == "M"
        unit = _per_period(fit.y, info) if name == "slope" else info.unit
        unit = "multiple of the level" if factor else unit
        panels.append(Panel(line.label, [line], 105, levels=[float(factor)], unit=unit))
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
    settled = len(fit.problem.states) * (kind != "smoothed")

    def marks(name: str, part: bool = False) -> list[Mark]:
        table, label = fit.band(name, kind, part).iloc[settled:], kind.capitalize()
        drawn: list[Mark] = [
            Band(f"{label}, 90% band", table["lower"], table["upper"]),
            Line(label, table["mean"], width=1.3),
        ]
        hindsight = fit.band(name, "smoothed", part)["mean"]
        return drawn + [Line("Smoothed", hindsight, palette.PINK, width=1.1)] * (kind != "smoothed")

    trend = [_data(fit.y, info), *marks("trend", True)]
    panels = [Panel(_trend_title(fit), trend, 170, unit=info.heading)]
    if "slope" in fit.state_names:
        panels.append(_zero("Slope", marks("slope"), _per_period(fit.y, info)))
    for name in fit.part_names[1:]:
        title = name[0].upper() + name[1:]
        if name in fit.model.needs:
            outcome = "log of the series" if fit.model.log else "series"
            unit = f"{outcome} per unit of {_with_units(fit, name)}"
            panels.append(_zero(f"Coefficient on {name}", marks(name), unit))
            title = f"Part due to {name}"
        panels.append(_zero(title, marks(name, True), info.unit))
    description = f"The series with its {kind} trend, above the other components, all with bands."
    return plot(
        "Structural decomposition",
        fit.y.index,
        panels,
        description=description,
        source=info.credit,
        shade=info.american,
    )


def _trend_title(fit: Decomposition) -> str:
    match fit.model.needs:
        case ():
            return "Structural trend"
        case (name,):
            return f"Structural trend, with {name} at its mean of {fit.problem.x[name].mean():,.3g}"
    return "Structural trend, with the predictors at their means"


def _with_units(fit: Decomposition, predictor: str) -> str:
    return caption(fit.problem.x, predictor).heading


def _paths(fit: Decomposition, horizon: int, x: Any) -> list[Panel]:
    """What the forecast assumes of each predictor."""
    past = fit.problem.x.ffill()
    label = "Held" if x is None else "Scenario"
    return [
        Panel(
            _with_units(fit, name),
            [
                Line("Data", fit.problem.x[name], palette.DATA, width=1.4),
                Line(label, pd.concat([past[name].iloc[-1:], path])),
            ],
            70,
        )
        for name, path in future_frame(x, fit.problem.x, horizon).items()
    ]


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
        [panel, *(_paths(fit, horizon, x) if fit else ())],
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
            Band("Range of noise", -noise, noise, palette.GREY),
            Stems(name, values, COLOURS[name]),
        ]
        parts.append(plot(name, values.index, [Panel(f"{name}: autocorrelation", marks, 150)]))
    return grid(
        "Autocorrelation of the errors",
        "Autocorrelations by lag, against the range of noise.",
        parts,
    )


def backtest(table: pd.DataFrame, info: About | None = None) -> Figure:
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
        unit, digits = ("share", ".0%") if share else (info.unit if info else "", ".3~g")
        panel = Panel(title, marks, 190, levels=[0.9 * share], format=digits, unit=unit)
        parts.append(plot(title, lines.index, [panel]))
    return grid("Backtest", "Each forecaster's errors and interval coverage by horizon.", parts)
