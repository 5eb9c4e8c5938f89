"""Charts of a DSGE model, at given parameters or over their posterior."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from modelkit.charts import palette
from modelkit.charts.figure import Figure, grid
from modelkit.charts.marks import Band, Dots, Line, Mark, Panel, banded
from modelkit.charts.plot import plot
from modelkit.dsge import Analysis, Model


def responses(analysis: Analysis, shock: str) -> Figure:
    """Of each reported series, to a shock of one sd."""
    model, parts = analysis.model, []
    for series, title in model.reported.items():
        table = analysis.response(series, shock).round(10)
        domain = None if table.any().any() else (-0.1, 0.1)
        panel = Panel(title, banded("Response", table), 140, levels=[0], domain=domain)
        parts.append(plot(title, table.index, [panel]))
    name = model.shocks[shock].lower()
    return grid(
        f"Responses to a {name} shock",
        f"How each series moves in the five years after a {name} shock.",
        parts,
    )


def determinacy(model: Model, params: Mapping[str, float], widest: float) -> Figure:
    to_inflation, to_gap = (params[name] for name in model.rule)
    gaps = np.union1d(np.linspace(0, max(widest, to_gap), 9), [to_gap])
    edge, top = model.taylor_boundary(params, gaps).clip(0), max(3, to_inflation + 0.2)
    marks: list[Mark] = [
        Band("One stable solution", edge, top, palette.GREEN, 0.25),
        Band("Many: expectations can fulfil themselves", 0, edge, palette.RED, 0.25),
        Line("Many solutions below this line", edge, palette.RED),
        Dots("Your rule", np.where(gaps == to_gap, to_inflation, np.nan), size=220),
    ]
    panel = Panel("Policy response to inflation", marks, 300, domain=(0, top))
    description = "A map of policy rules, split into those with one stable solution and with many."
    return plot(
        "Determinacy",
        pd.Index(gaps, name="Policy response to the output gap"),
        [panel],
        description=description,
    )


def hidden(analysis: Analysis) -> Figure:
    model = analysis.model
    panels = [
        Panel(
            model.reported[name],
            banded("Estimate", analysis.smoothed(name)),
            200,
            levels=[0],
            legend=False,
        )
        for name in ("rstar", "gap")
    ]
    description = "The smoothed natural rate of interest and output gap, with 90% bands."
    return plot(
        "Natural rate and output gap",
        analysis.y.index,
        panels,
        description=description,
        source=model.credit,
        shade=True,
    )


def history(analysis: Analysis, series: str) -> Figure:
    """Each shock's part, stacked above and below the series' mean."""
    model, table = analysis.model, analysis.history(series)
    names = {**model.shocks, "initial": "Starting point"}
    colours = dict(zip(model.shocks, palette.CYCLE, strict=False)) | {"initial": palette.GREY}
    marks: list[Mark] = []
    for parts in (table[list(names)].clip(lower=0), table[list(names)].clip(upper=0)):
        tops = parts.cumsum(axis=1).add(table["mean"], axis=0)
        marks += [
            Band(title, tops[k] - parts[k], tops[k], colours[k], 0.8, solid=True)
            for k, title in names.items()
        ]
    marks.append(Line("Total", table.sum(axis=1), palette.DATA, width=1.5))
    description = "The series split into the contributions of each shock, stacked around its mean."
    figure = plot(
        "Historical decomposition",
        table.index,
        [Panel(model.reported[series], marks, 340)],
        description=description,
        source=model.credit,
    )
    return replace(figure, table=table.rename(columns=names).rename_axis("date"))


def fans(analysis: Analysis) -> Figure:
    model, parts = analysis.model, []
    for series, title in list(model.reported.items())[1:]:
        past, future = analysis.smoothed(series).iloc[-16:], analysis.fan(series)
        table = pd.concat([past, future])
        marks = [*banded("Estimate", table), Band("50% band", future["25%"], future["75%"])]
        parts.append(plot(title, table.index, [Panel(title, marks, 170)], marker=past.index[-1]))
    return grid(
        "Forecasts",
        "Four years of history and three of forecasts, with bands.",
        parts,
        model.credit,
    )
