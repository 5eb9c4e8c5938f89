"""Charts of a DSGE model, at given parameters or over their posterior."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from modelkit.arrays import interval
from modelkit.charts import layers, palette
from modelkit.charts.columns import ENDS, Columns
from modelkit.charts.figure import Figure, Panels, grid
from modelkit.charts.layers import INK, band, banded, colours, dots, fan, level, line, panel, y
from modelkit.data import About
from modelkit.dsge import Analysis, Fit, Model
from modelkit.statespace.forecast import BAND


def responses(analysis: Analysis, shock: str) -> Figure:
    """Of each reported series, to a shock of one sd. Rates are annual, so that models compare."""
    cause = f"{analysis.model.shocks[shock].lower()} shock"
    cause = f"{'an' if cause[0] in 'aeiou' else 'a'} {cause}"
    analyses, reported = {f"Response to {cause}": analysis}, analysis.model.reported
    parts = [response(analyses, series, shock, None) for series in reported]
    description = f"How each series moves in the five years after {cause}."
    return grid(f"Responses to {cause}", description, parts)


def response(
    analyses: Mapping[str, Analysis], series: str, shock: str, span: tuple[float, float] | None
) -> Figure:
    """One series' response under the first analysis, with any others in grey behind it. The y
    axis covers `span`."""
    (own, analysis), *_ = analyses.items()
    name, factor = analysis.model.name_of(series), analysis.model.to_annual(series)
    tables = {k: factor * each.response(series, shock).round(10) for k, each in analyses.items()}
    unit = "percentage points" + ", annual rate" * (" a " in analysis.model.units_of(series))
    columns, estimated = Columns(tables[own].index, f"{name}, {unit}"), analysis.estimated
    for label, table in tables.items():
        columns.add(label, table if analyses[label].estimated else table["mean"])
    columns.reach(*span or ((0, 0) if tables[own].to_numpy().any() else (-0.1, 0.1)))
    others = list(analyses)[1:]

    def panels() -> Panels:
        drawn = [line(label, palette.GREY) for label in others]
        drawn += banded(own) if estimated else [line(own, width=2.5)]
        yield panel(name, 200 if others else 100, *drawn, level(0), layers.reach(), unit=unit)

    return columns.figure(f"{name}, {unit}", panels)


def determinacy(model: Model, params: Mapping[str, float], widest: float) -> Figure:
    to_inflation, to_gap = (params[name] for name in model.rule)
    gaps = np.union1d(np.linspace(0, max(widest, to_gap), 9), [to_gap])
    edge, top = model.taylor_boundary(params, gaps), max(3, to_inflation + 0.2)
    columns = Columns(pd.Index(gaps, name="Policy response to the output gap"))
    columns.add("Boundary", edge, "Response to inflation above which the solution is unique")
    rule = np.where(gaps == to_gap, to_inflation, np.nan)
    columns.add("This rule", rule, "This rule's response to inflation")
    columns.add("_edge", edge.clip(0, top))
    columns.add("_top", top)

    def panels() -> Panels:
        one = alt.Chart(description="One stable solution").encode(y=y("_edge"), y2="_top")
        many = alt.Chart(description="Many stable solutions").encode(y=y("_edge"), y2=alt.datum(0))
        one = one.mark_area(color=palette.GREEN, opacity=0.25)
        many = many.mark_area(color=palette.RED, opacity=0.25)
        boundary = alt.Chart().mark_line(color=palette.RED).encode(y=y("_edge"))
        point = dots("This rule", size=220)
        yield panel("Policy response to inflation", 250, one, many, boundary, point)

    description = "A map of policy rules, split into those with one stable solution and many."
    return columns.figure("Determinacy", panels, description)


def variance(analysis: Analysis, horizon: str = "long run") -> Figure:
    """Each shock's share of each series' forecast-error variance."""
    series = pd.Index(map(analysis.model.name_of, analysis.model.reported), name="Series")
    shocks, table, rows = _shock_colours(analysis), {}, []
    mean, lower, upper = (analysis.variance_shares(horizon, end).to_numpy().clip(0) for end in BAND)
    for j, shock in enumerate(shocks):
        table[heading := f"Share of variance due to {shock.lower()} shocks, {horizon}"] = mean[:, j]
        if analysis.estimated:
            table |= {heading + ENDS["lower"]: lower[:, j], heading + ENDS["upper"]: upper[:, j]}
        for i, name in enumerate(series):
            band = f" (90%: {lower[i, j]:.0%} to {upper[i, j]:.0%})" * analysis.estimated
            start, size = mean[i, :j].sum(), mean[i, j]
            rows.append((name, layers.plain(shock), f"{size:.0%}{band}", start, start + size, size))

    def panels() -> Panels:
        names = alt.Y("Series:N", sort=None, title=None)
        chart = alt.Chart().encode(names, tooltip=["Series:N", "Shock:N", "Share:N"])
        x = alt.X("start:Q", title=None).scale(domain=[0, 1]).axis(format=".0%")
        bars = chart.mark_bar(opacity=0.8).encode(x, colours("Shock", shocks), x2="end")
        wide = chart.transform_filter("datum.size * room > 32").mark_text(color=INK)
        wide = wide.transform_calculate(middle="datum.start + datum.size / 2")
        numbers = wide.encode(x="middle:Q", text=alt.Text("size:Q", format=".0%"))
        yield panel("Share of forecast-error variance", 240, bars, numbers)

    values = pd.DataFrame(rows, columns=["Series", "Shock", "Share", "start", "end", "size"])
    description = "A bar for each series, split into the shares of its variance due to each shock."
    title = f"Variance shares, {horizon}"
    return Figure(title, description, panels, {"values": values}, pd.DataFrame(table, series))


def hidden(analysis: Analysis) -> Figure:
    model, columns, shown = analysis.model, Columns(analysis.y.index), []
    for series in ("rstar", "gap"):
        name, title = model.name_of(series), model.reported[series]
        columns.add(name, analysis.smoothed(series), f"{title}: Model estimate")
        shown.append((title, name, _add_gaps(columns, analysis, series, f"{name}: ")))

    def panels() -> Panels:
        for title, name, gaps in shown:
            yield panel(title, 135, *banded(name), *map(dots, gaps), level(0))

    description = "The model's natural rate of interest and output gap, with 90% bands."
    source = About("", credit=model.credit, american=True)
    return columns.figure("Natural rate and output gap", panels, description, source)


def history(analysis: Analysis, series: str) -> Figure:
    """Each shock's part, stacked above and below the series' steady state."""
    model, table = analysis.model, analysis.history(series)
    causes = _shock_colours(analysis) | {"Starting point": palette.GREY}
    columns, total, title = Columns(table.index), table.sum(axis=1), model.reported[series]
    past = "Data" if series in analysis.y else "Model estimate"
    columns.add(past, analysis.y.get(series, total))
    for name, column in zip([*causes, "Steady state"], table, strict=True):
        columns.add(name, table[column])
    gaps = _add_gaps(columns, analysis, series)

    def panels() -> Panels:
        key = causes | {past: INK} | dict.fromkeys(gaps, INK)
        stack = (
            alt.Chart()
            .transform_fold(list(causes), as_=["cause", "part"])
            .transform_stack(["start", "end"], "part", groupby=["_x"])
            .transform_calculate(start="datum.start + datum['Steady state']")
            .transform_calculate(end="datum.end + datum['Steady state']")
            .mark_area(opacity=0.8, interpolate="step")
            .encode(y=y("start"), y2="end", color=colours("cause", key))
        )
        yield panel(title, 270, stack, line(past, INK, 1.5), *map(dots, gaps), key=False)

    headings = {name: f"due to {cause.lower()} shocks" for name, cause in model.shocks.items()}
    headings |= {"initial": "due to the starting point", "mean": "steady state"}
    table = table.rename(columns=headings).assign(total=total)
    if series in analysis.y:
        table["data"] = analysis.y[series]
    table = table.add_prefix(f"{title}: ").rename_axis("date")
    description = "The series split into each shock's part, stacked around its steady state."
    name = "Historical decomposition"
    return columns.figure(name, panels, description, model.credit, table=table)


def fans(analysis: Analysis) -> Figure:
    def part(series: str, title: str) -> Figure:
        past, future = analysis.smoothed(series).iloc[-16:], analysis.fan(series)
        columns, observed = Columns(past.index.append(future.index), title), series in analysis.y
        name = "Data" if observed else "Model estimate"
        columns.add(name, analysis.y[series] if observed else past)
        columns.add("Forecast", future)
        gaps = _add_gaps(columns, analysis, series)

        def panels() -> Panels:
            drawn = [band(name, palette.GREY)] * (not observed) + [line(name, INK, 1.5)]
            yield panel(title, 115, *drawn, *fan("Forecast"), *map(dots, gaps))

        return columns.figure(title, panels, now=past.index[-1])

    description = "The recent past and three years of forecasts, with bands."
    parts = [part(*each) for each in analysis.model.reported.items()]
    return grid("Forecasts", description, parts, analysis.model.credit)


def under_priors(fits: Mapping[str, Fit], parameter: str) -> Figure:
    """A histogram of one parameter's posterior for each fit. The keys name their priors."""
    draws = {priors.capitalize(): fit.draws[parameter].to_numpy() for priors, fit in fits.items()}
    low, high = interval(np.concatenate(list(draws.values())), 0.998)
    # Every other point of the grid is the edge of a bin, and those between are the middles.
    points = (np.geomspace if low > 0 else np.linspace)(low, high, 81)
    meaning, names = next(iter(fits.values())).labels[parameter], list(draws)
    columns = Columns(pd.Index(points[1::2], name=meaning), title := "Share of posterior draws")
    for name, values in draws.items():
        columns.add(name, np.histogram(values, points[::2])[0] / len(values), format=".1%")

    def panels() -> Panels:
        lines = (line(name, palette.CYCLE[i], interpolate="step") for i, name in enumerate(names))
        yield panel(title, 180, *lines, level(0, ".0%"))

    description = "The posterior of one parameter under each set of priors."
    return columns.figure(f"{meaning}, by prior", panels, description, log_x=bool(low > 0))


def _shock_colours(analysis: Analysis) -> dict[str, str]:
    return dict(zip(analysis.model.shocks.values(), palette.CYCLE, strict=False))


def _add_gaps(columns: Columns, analysis: Analysis, series: str, prefix: str = "") -> list[str]:
    """Adds a column of the model's estimates where an observed series has a gap, or for any other
    series, where one of those has. Gives its name, if there are gaps."""
    data = analysis.y.loc[columns.index[0] :]
    if series in data:
        label, missing = "Not observed: model estimate", data[series].isna()
    else:
        label, missing = "Some data not observed", data.isna().any(axis=1)
    if not missing.any():
        return []
    estimates = analysis.smoothed(series)["mean"].loc[data.index].where(missing)
    columns.add(prefix + label, estimates, f"{analysis.model.reported[series]}: {label}")
    return [prefix + label]
