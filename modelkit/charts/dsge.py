"""Charts of a DSGE model, at given parameters or over their posterior."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from modelkit.arrays import interval
from modelkit.charts import palette
from modelkit.charts.columns import Columns
from modelkit.charts.figure import Figure, Panels, grid
from modelkit.charts.layers import (
    INK,
    band,
    banded,
    colours,
    dots,
    fan,
    level,
    line,
    panel,
    plain,
    reach,
    titled,
    y,
)
from modelkit.data import About
from modelkit.dsge import Analysis, Fit, Model

type Range = tuple[float, float]


def responses(analysis: Analysis, shock: str, ranges: Mapping[str, Range] = {}) -> Figure:
    """Of each reported series, to a shock of one sd. A series in `ranges` keeps that y axis, unless
    its response would leave it."""
    cause = f"{analysis.model.shocks[shock].lower()} shock"
    cause = f"{'an' if cause[0] in 'aeiou' else 'a'} {cause}"
    parts = [
        response({f"Response to {cause}": analysis}, series, shock, ranges.get(series))
        for series in analysis.model.reported
    ]
    description = f"How each series moves in the five years after {cause}."
    return grid(f"Responses to {cause}", description, parts)


def response(
    analyses: Mapping[str, Analysis], series: str, shock: str, span: Range | None
) -> Figure:
    """One series' response under the first analysis, with any others in grey behind it."""
    (own, analysis), *_ = analyses.items()
    tables = {label: each.response(series, shock).round(10) for label, each in analyses.items()}
    name, unit = analysis.model.name_of(series), analysis.model.units_of(series, change=True)
    columns, estimated = Columns(tables[own].index, f"{name}, {unit}"), analysis.estimated
    for label, table in tables.items():
        columns.add(label, table if analyses[label].estimated else table["mean"])
    columns.reach(*span or ((0, 0) if tables[own].to_numpy().any() else (-0.1, 0.1)))
    others = list(analyses)[1:]

    def panels() -> Panels:
        drawn = [line(label, palette.GREY) for label in others]
        drawn += banded(own) if estimated else [line(own, width=2.5)]
        return [panel(name, 170 if others else 100, *drawn, level(0), reach(), unit=unit)]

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
        drawn = [
            one.mark_area(color=palette.GREEN, opacity=0.25),
            many.mark_area(color=palette.RED, opacity=0.25),
            alt.Chart().mark_line(color=palette.RED).encode(y=y("_edge")),
        ]
        return [panel("Policy response to inflation", 250, *drawn, dots("This rule", size=220))]

    description = "A map of policy rules, split into those with one stable solution and many."
    return columns.figure("Determinacy", panels, description)


def variance(analysis: Analysis, horizon: str = "long run") -> Figure:
    """Each shock's share of each series' forecast-error variance."""
    model, shocks = analysis.model, _shock_colours(analysis.model)
    ends = {"mean": ""} | {
        e: f", 90% interval {e}" for e in ("lower", "upper") if analysis.estimated
    }
    shares = {end: analysis.variance_shares(horizon, end).to_numpy() for end in ends}
    series, title = (
        [model.name_of(name) for name in model.reported],
        "Share of forecast-error variance",
    )
    rows = []
    for (i, j), share in np.ndenumerate(shares["mean"]):
        text = f"{abs(share):.0%}"
        if analysis.estimated:
            text += f" (90%: {abs(shares['lower'][i, j]):.0%} to {shares['upper'][i, j]:.0%})"
        rows.append((series[i], plain(list(shocks)[j]), text, shares["mean"][i, :j].sum(), share))
    table = {
        f"Share of variance due to {shock.lower()} shocks, {horizon}{suffix}": shares[end][:, j]
        for j, shock in enumerate(shocks)
        for end, suffix in ends.items()
    }

    def panels() -> Panels:
        chart = alt.Chart().transform_calculate(
            end="datum.start + datum.size", middle="datum.start + datum.size / 2"
        )
        chart = chart.encode(
            y=alt.Y("Series:N", sort=series, title=None), tooltip=["Series:N", "Shock:N", "Share:N"]
        )
        x = alt.X("start:Q", title=None).scale(domain=[0, 1]).axis(format=".0%", tickCount=4)
        bars = chart.mark_bar(opacity=0.8).encode(x=x, x2="end", color=colours("Shock", shocks))
        wide = chart.transform_filter("datum.size * room > 32").mark_text(color=INK, fontSize=13)
        return [
            titled(
                title, 240, bars, wide.encode(x="middle:Q", text=alt.Text("size:Q", format=".0%"))
            )
        ]

    values = pd.DataFrame(rows, columns=["Series", "Shock", "Share", "start", "size"])
    description = "A bar for each series, split into the shares of its variance due to each shock."
    frame = pd.DataFrame(table, pd.Index(series, name="Series"))
    return Figure(f"Variance shares, {horizon}", description, panels, {"values": values}, frame)


def hidden(analysis: Analysis) -> Figure:
    model, columns, shown = analysis.model, Columns(analysis.y.index), []
    for series in ("rstar", "gap"):
        table, name, title = (
            analysis.smoothed(series),
            model.name_of(series),
            model.reported[series],
        )
        columns.add(name, table, f"{title}: Model estimate")
        shown.append((title, name, _add_gaps(columns, analysis, series, f"{name}: ")))

    def panels() -> Panels:
        return [panel(t, 135, *banded(name), *_gaps(gaps), level(0)) for t, name, gaps in shown]

    description = "The model's natural rate of interest and output gap, with 90% bands."
    source = About("", credit=model.credit, american=True)
    return columns.figure("Natural rate and output gap", panels, description, source)


def history(analysis: Analysis, series: str) -> Figure:
    """Each shock's part, stacked above and below the series' steady state."""
    model, table = analysis.model, analysis.history(series)
    causes = _shock_colours(model) | {"Starting point": palette.GREY}
    columns, total, title = Columns(table.index), table.sum(axis=1), model.reported[series]
    columns.add(
        past := "Data" if series in analysis.y else "Model estimate", analysis.y.get(series, total)
    )
    for name, column in zip([*causes, "Steady state"], table, strict=True):
        columns.add(name, table[column])
    gaps = _add_gaps(columns, analysis, series)

    def panels() -> Panels:
        key = causes | {past: INK} | dict.fromkeys(gaps, INK)
        stack = (
            alt.Chart()
            .transform_fold(list(causes), as_=["cause", "part"])
            .transform_stack(["start", "end"], "part", groupby=["_x"])
            .transform_calculate(
                **{e: f"datum.{e} + datum['Steady state']" for e in ("start", "end")}
            )
            .mark_area(opacity=0.8, interpolate="step")
            .encode(y=y("start"), y2="end", color=colours("cause", key))
        )
        return [panel(title, 270, stack, line(past, INK, 1.5), *_gaps(gaps), key=False)]

    headings = {name: f"due to {cause.lower()} shocks" for name, cause in model.shocks.items()}
    headings |= {"initial": "due to the starting point", "mean": "steady state"}
    table = table.rename(columns=headings).assign(total=total)
    if series in analysis.y:
        table["data"] = analysis.y[series]
    table = table.add_prefix(f"{title}: ").rename_axis("date")
    description = "The series split into each shock's part, stacked around its steady state."
    return columns.figure(
        "Historical decomposition", panels, description, model.credit, table=table
    )


def fans(analysis: Analysis) -> Figure:
    def part(series: str, title: str) -> Figure:
        past, future = analysis.smoothed(series).iloc[-16:], analysis.fan(series)
        columns, observed = Columns(past.index.append(future.index), title), series in analysis.y
        name = "Data" if observed else "Model estimate"
        columns.add(name, analysis.y[series] if observed else past)
        columns.add("Forecast", future)
        gaps = _add_gaps(columns, analysis, series)

        def panels() -> Panels:
            behind = [] if observed else [band(name, palette.GREY)]
            return [
                panel(title, 115, *behind, line(name, INK, 1.5), *fan("Forecast"), *_gaps(gaps))
            ]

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
        lines = [
            line(*each, interpolate="step") for each in zip(names, palette.CYCLE, strict=False)
        ]
        return [panel(title, 180, *lines, format=".0%")]

    description = "The posterior of one parameter under each set of priors."
    return columns.figure(f"{meaning}, by prior", panels, description, log_x=bool(low > 0))


def _shock_colours(model: Model) -> dict[str, str]:
    return dict(zip(model.shocks.values(), palette.CYCLE, strict=False))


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


def _gaps(names: list[str]) -> list[alt.Chart]:
    return [dots(name, size=45) for name in names]
