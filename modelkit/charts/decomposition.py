"""Charts of ETS and structural fits."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from modelkit import ets
from modelkit.charts import layers, palette
from modelkit.charts.columns import Columns, after_history, fan_table, title
from modelkit.charts.figure import Figure, Panels, grid
from modelkit.charts.layers import INK, banded, clipped, level, line, panel
from modelkit.data import About, about
from modelkit.data.frames import caption
from modelkit.data.periods import noun
from modelkit.residuals import autocorrelation
from modelkit.structural import Decomposition
from modelkit.structural.harmonics import SEASONS

COLOURS = palette.FORECASTERS
SHAPES = {"Blip": "circle", "Step": "square", "Turn": "diamond", "Blip or step": "cross"}
HUES = dict(zip(SHAPES, (palette.RED, palette.GREEN, palette.PINK, palette.OLIVE), strict=True))


def _per_period(y: pd.Series, info: About) -> str:
    return ", ".join(filter(None, [info.unit, f"change per {noun(y.index)}"]))


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def _predictors(x: pd.DataFrame) -> dict[str, About]:
    """Each predictor's caption. Those that share a title are told apart by their names."""
    captions = {name: caption(x, name) for name in x}
    titles = [each.title for each in captions.values()]
    return {
        name: About(_with_unit(each.title, name * (titles.count(each.title) > 1)), each.unit)
        for name, each in captions.items()
    }


def _add_unusual(columns: Columns, table: pd.DataFrame, unit: str) -> list[str]:
    """A column for each kind of unusual date, which holds its size. Gives the kinds."""
    kinds = table["kind"].str.capitalize().where(lambda kind: kind.isin(SHAPES), "Blip or step")
    present = [kind for kind in SHAPES if (kinds == kind).any()]
    for kind in present:
        columns.add(kind, table["size"][kinds == kind], _with_unit(f"{kind}: size", unit))
    columns.hovered |= columns.index.isin(table.index)
    return present


def _unusual(kind: str) -> alt.Chart:
    """A mark on the line of the data."""
    marks = layers.where(kind).properties(description=kind).encode(y=layers.y("_Data clipped"))
    return marks.mark_point(shape=SHAPES[kind], color=HUES[kind], size=55, opacity=1)


def smoothing(fit: ets.Fit, info: About | None = None) -> Figure:
    info, states, model = info or about(fit.y), fit.states(), fit.name
    columns, factor = Columns(fit.y.index, f"{model} ({info.heading})"), fit.model.season == "M"
    columns.add_clipped("Data", fit.y, info.heading, keep=states["level"])
    columns.add("Level", states["level"])
    columns.titles(model)
    kinds = _add_unusual(columns, fit.unusual(), info.unit)
    units = {"Slope": _per_period(fit.y, info)} if "slope" in states else {}
    if "season" in states:
        units["Season"] = "multiple of the level" if factor else info.unit
    if "pattern" in states:
        units["Yearly pattern"] = info.unit
    for name, unit in units.items():
        columns.add(name, states[name.split()[-1].lower()], _with_unit(name, unit))

    def panels() -> Panels:
        smoothed = *clipped("Data", width=1), line("Level", palette.RIVAL, 1.4)
        yield panel(title(0), 150, *smoothed, *map(_unusual, kinds), unit=info.heading)
        for name, unit in units.items():
            neutral = level(float(factor and name == "Season"))
            yield panel(name, 70, line(name, palette.RIVAL, 1.2), neutral, unit=unit)

    description = "The series with its exponentially smoothed level, above the other components."
    return columns.figure("ETS decomposition", panels, description, info)


def components(fit: Decomposition, kind: str = "smoothed", info: About | None = None) -> Figure:
    """With 90% bands. Filtered estimates are drawn over the smoothed means, from when the data
    have overcome the vague start."""
    info, predictors, trend = info or about(fit.y), _predictors(fit.problem.x), "Structural trend"
    if len(predictors) == 1:
        ((name, only),) = predictors.items()
        trend += f", with {only.title} at its mean of {fit.problem.x[name].mean():,.3g}"
    elif predictors:
        trend += ", with the predictors at their means"
    # For each panel: its unit, the state or part that it shows, and whether that is a part.
    shown = {"trend": (info.heading, "trend", True)}
    if "slope" in fit.state_names:
        shown["slope"] = (_per_period(fit.y, info), "slope", False)
    periods, every = sorted(fit.model.periods(fit.y.index)), f"{noun(fit.y.index)}s"
    named = zip(SEASONS, periods if periods[1:] else (), strict=False)
    seasons = {name: f"season of {period:.5g} {every}" for name, period in named}
    for name in fit.part_names[1:]:
        label = seasons.get(name, name)
        if name in predictors:
            unit = f"{'log of the ' * fit.model.log}series per unit of {predictors[name].heading}"
            shown[f"coefficient on {predictors[name].title}"] = (unit, name, False)
            label = f"part due to {predictors[name].title}"
        shown[label] = (info.unit, name, True)

    columns, settled = Columns(fit.y.index), len(fit.problem.states) * (kind != "smoothed")
    columns.titles(trend)
    for label, (unit, name, part) in shown.items():
        table = fit.band(name, kind, part).iloc[settled:]
        if name == "trend":
            columns.add_clipped("Data", fit.y, info.heading, keep=table)
        heading = _with_unit(trend if name == "trend" else _capital(label), unit)
        columns.add(f"{kind.title()} {label}", table, f"{heading}: {kind.title()}")
        if kind != "smoothed":
            hindsight = fit.band(name, "smoothed", part)["mean"]
            columns.add(f"Smoothed {label}", hindsight, f"{heading}: Smoothed")
    kinds, volatility = _add_unusual(columns, fit.unusual(), info.unit), fit.volatility()
    if drifts := volatility is not None:
        columns.add("Volatility", volatility)

    def panels() -> Panels:
        for label, (unit, *_) in shown.items():
            drawn = banded(f"{kind.title()} {label}", palette.KINDS[kind], 1.3)
            if kind != "smoothed":
                drawn.append(line(f"Smoothed {label}", palette.KINDS["smoothed"], 1.1))
            if label == "trend":
                drawn = [*clipped("Data", width=1), *drawn, *map(_unusual, kinds)]
                yield panel(title(0), 150, *drawn, unit=unit)
            else:
                yield panel(_capital(label), 70, *drawn, level(0), unit=unit, key=False)
        if drifts:
            unit = "multiple of the shocks' usual size"
            yield panel(
                "Volatility", 70, *banded("Volatility", palette.RED, 1.3), level(1), unit=unit
            )

    description = f"The series with its {kind} trend, above the other components, all with bands."
    return columns.figure("Structural decomposition", panels, description, info)


def forecasts(
    smoothed: ets.Fit,
    fit: Decomposition | None,
    horizon: int,
    x: Any = None,
    info: About | None = None,
) -> Figure:
    """Above what the structural forecast assumes of each predictor."""
    info, y = info or about(smoothed.y), smoothed.y
    ahead, held = smoothed.outlook(horizon), "Structural, predictors held"
    if fit is None:
        tables = {smoothed.name: fan_table(ahead, y)}
    else:
        tables = {"ETS": ahead.table(), "Structural": fit.forecast(horizon, x)}
        tables |= {} if x is None else {held: fit.forecast(horizon)[["mean"]]}
    columns, names = after_history(y, tables, info.heading), list(tables)
    known = fit.problem.predictors if fit else pd.DataFrame()  # before any lag
    predictors = _predictors(known)
    assumed = "held" if x is None else x if isinstance(x, str) else "scenario"
    for name, path in fit.predictor_paths(horizon, x).items() if fit and predictors else ():
        past, subject = known[name], predictors[name]
        columns.add(f"{subject.title}, data", past, f"{subject.heading}: Data")
        path = pd.concat([pd.DataFrame(dict.fromkeys(path, past.ffill().iloc[-1:])), path])
        path = path if assumed == "forecast" else path[["mean"]]
        columns.add(f"{subject.title}, {assumed}", path, f"{subject.heading}: {assumed.title()}")

    def panels() -> Panels:
        drawn = layers.fan(names[0], palette.RIVAL)
        if "Structural" in names:
            drawn = [*banded("Structural"), *layers.outlined("ETS", palette.RIVAL)]
            drawn += [line(held, palette.GREY, strokeDash=[5, 4])] if held in names else []
        height, note = 200 if predictors else 270, "with 90% bands"
        yield panel(info.heading, height, *clipped("Data"), *drawn, unit=note)
        for each in predictors.values():
            name = f"{each.title}, {assumed}"
            ahead = banded(name) if assumed == "forecast" else [line(name)]
            paths = line(f"{each.title}, data", INK, 1.4), *ahead
            yield panel(f"{each.heading}: data, then {assumed}", 60, *paths, key=False)

    description = "The latest data, then forecasts with their bands."
    return columns.figure("Forecasts", panels, description, info.credit, now=y.index[-1])


def residuals(errors: dict[str, pd.Series], info: About) -> Figure:
    columns = Columns(max((series.index for series in errors.values()), key=len))
    titles = {name: f"{name}: one-step error, in sds" for name in errors}
    for name, series in errors.items():
        columns.add_clipped(name, series, titles[name])

    def panels() -> Panels:
        for name, heading in titles.items():
            yield panel(heading, 105, *clipped(name, COLOURS[name], 1))

    return columns.figure("One-step errors", panels, source=info)


def autocorrelations(errors: dict[str, pd.Series]) -> Figure:
    def part(name: str, series: pd.Series) -> Figure:
        values, noise = autocorrelation(series), 1.96 / np.sqrt(series.count())
        columns = Columns(values.index, name, {"_noise": {"lower": -noise, "upper": noise}})
        columns.add(name, values, heading := f"{name}: autocorrelation")

        def panels() -> Panels:
            stems = layers.stems(name, COLOURS[name])
            yield panel(heading, 130, layers.band("_noise", palette.GREY), stems)

        return columns.figure(name, panels)

    description = "Autocorrelations by lag, against the range of noise."
    return grid("Autocorrelation of the errors", description, [part(*e) for e in errors.items()])


def backtest(table: pd.DataFrame, info: About | None = None) -> Figure:
    def part(measure: str, title: str, unit: str, aim: float = 0, format: str = "") -> Figure:
        scores = table[measure].unstack("forecaster").rename_axis("Periods ahead")
        columns = Columns(scores.index, _with_unit(title, unit))
        names = [name for name in COLOURS if name in scores]
        for name in names:
            columns.add(name, scores[name], format=format)

        def panels() -> Panels:
            lines = [line(name, COLOURS[name]) for name in names]
            yield panel(title, 190, *lines, level(aim, format), unit=unit)

        return columns.figure(title, panels)

    unit = info.unit if info else ""
    parts = [part("rmse", "Root mean squared error", unit), part("crps", "CRPS", unit)]
    parts.append(part("coverage", "90% intervals that held", "share", 0.9, format=".0%"))
    return grid("Backtest", "Each forecaster's errors and interval coverage by horizon.", parts)
