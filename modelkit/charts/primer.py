"""The primer's charts."""

from functools import lru_cache

import altair as alt
import numpy as np
import pandas as pd

from modelkit import data, dsge
from modelkit.arrays import Array
from modelkit.charts import layers, palette
from modelkit.charts.columns import Columns
from modelkit.charts.dsge import response
from modelkit.charts.figure import Figure, Panels, grid
from modelkit.charts.layers import INK, area, band, banded, colours, dots, line, panel, y
from modelkit.filters.system import System
from modelkit.primer import blocks, filtering, level
from modelkit.residuals import autocorrelation

NILE = "Source: the flow of the Nile at Aswan, from Cobb (1978)."
MADE_UP = "Simulated data."
EFFECTS = {"x": "effect of x", "holiday": "effect of the holiday"}


def _dates(count: int) -> pd.Index:
    return pd.RangeIndex(1, count + 1, name="Date")


def two_equations(persistence: float, noise: float, seed: int) -> Figure:
    from modelkit.filters import kalman

    rng, stay = np.random.default_rng(seed), (1 + persistence) / 2
    system = System([[1]], noise**2, [[persistence]], 1 - persistence**2, stationary=True)
    smooth, seen = kalman.simulate(system, 120, rng)
    moves = np.array([[stay, 1 - stay], [1 - stay, stay]])
    jumpy, columns = filtering.MEANS[filtering.chain(120, moves, rng)], Columns(_dates(120))
    paths = {"continuous": (seen[:, 0], smooth[:, 0])}
    paths["discrete"] = (rng.normal(jumpy, noise), jumpy)
    for kind, (observed, state) in paths.items():
        columns.add(f"Observed, {kind}", observed, f"A {kind} state: Observed")
        columns.add(f"Hidden state, {kind}", state, f"A {kind} state: Hidden state")

    def panels() -> Panels:
        for kind, shape in (("continuous", "linear"), ("discrete", "step")):
            state = line(f"Hidden state, {kind}", interpolate=shape)
            yield panel(f"A {kind} state", 110, dots(f"Observed, {kind}"), state)

    return columns.figure("Two kinds of hidden state", panels, source=MADE_UP)


def observed_so_far(step: filtering.Step, date: int) -> Figure:
    columns = Columns(dates := _dates(len(step.y)), "Observations")
    columns.add("Earlier observations", np.where(dates < date, step.y, np.nan))
    columns.add("New observation", np.where(dates == date, step.y, np.nan))
    columns.reach(step.y.min() - 0.5, step.y.max() + 0.5)

    def panels() -> Panels:
        drawn = dots("Earlier observations", size=50), dots("New observation", palette.GREEN, 160)
        yield panel("Observations", 80, *drawn, layers.reach())

    return columns.figure("The data so far", panels, source=MADE_UP)


def three_densities(step: filtering.Step, particles: bool) -> Figure:
    unit, title = "chance" if step.discrete else "density", "Predict, score, update"
    subject = f"The state's {unit}, and the likelihood"
    columns = Columns(pd.Index(step.states, name="Hidden state"))
    columns.add("Predicted", step.predicted, f"Predicted {unit}")
    columns.add("Likelihood", step.likelihood, "Likelihood: density of the new observation")
    columns.add("Filtered", step.filtered, f"Filtered {unit}")
    hues = {"Predicted": palette.KINDS["predicted"], "Likelihood": palette.GREEN}
    hues["Filtered"] = palette.KINDS["filtered"]
    if particles:
        columns.add("Particles", _particle_heights(step), f"Filtered {unit}, by particles")

    def curves() -> Panels:
        behind = [area("Particles", palette.GREY, 0.4, interpolate="step")] if particles else []
        yield panel(subject, 190, *behind, *(line(*each, 2.5) for each in hues.items()))

    def bars() -> Panels:
        key = hues | ({"Particles": palette.GREY} if particles else {})
        chart = alt.Chart().transform_fold(list(key), as_=["Bar", "Height"]).mark_bar(opacity=0.85)
        chart = chart.encode(
            x=alt.X("State:N", sort=None, title=None).axis(labelAngle=0),
            xOffset=alt.XOffset("Bar:N", sort=list(key)),
            y=y("Height").stack(None).scale(zero=True),
            color=colours("Bar", key),
            tooltip=["State:N", "Bar:N", alt.Tooltip("Height:Q", format=".3f")],
        )
        yield panel(subject, 190, chart, layers.level(1))

    figure = columns.figure(title, curves)
    if not step.discrete:
        return figure
    values = figure.datasets["values"].assign(State=["Low state", "High state"])
    return Figure(title, title, bars, {"values": values}, figure.table)


def _particle_heights(step: filtering.Step) -> Array:
    """At each state: the share of the particles that are in it, or their histogram's density."""
    if step.discrete:
        return (step.particles == step.states[:, None]).mean(axis=1)
    counts, edges = np.histogram(step.particles, 50, (step.states[0], step.states[-1]))
    density = counts / len(step.particles) / np.diff(edges)
    return density[np.searchsorted(edges[1:-1], step.states)]


def local_level(ratio: float) -> Figure:
    flow, levels = data.load("Nile"), level.against_smoothing(ratio)
    kalman, smoothing = "Level by Kalman filter", "Level by exponential smoothing"
    columns = Columns(flow.index, heading := data.about(flow).heading, {"Observed": flow})
    columns.add(kalman, levels)
    columns.add(smoothing, levels["smoothing"])

    def panels() -> Panels:
        rival = line(smoothing, palette.RIVAL, strokeDash=[5, 4])
        yield panel(heading, 270, dots("Observed"), *banded(kalman), rival)

    return columns.figure("A local level", panels, source=NILE)


def coefficient(table: pd.DataFrame) -> Figure:
    def panels() -> Panels:
        truth = line("Truth", INK, strokeDash=[5, 4])
        yield panel("Coefficient on x", 260, *banded("Smoothed estimate"), truth)

    curves = {"Smoothed estimate": table, "Truth": table["truth"]}
    columns = Columns(table.index, "Coefficient on x", curves)
    return columns.figure("A coefficient as a state", panels, source=MADE_UP)


def simulated(built: blocks.Built) -> Figure:
    parts = {EFFECTS.get(str(name), str(name)): part for name, part in built.parts.items()}
    subject, names = "A simulated path and its components", list(parts)

    def panels() -> Panels:
        lines = (line(name, palette.CYCLE[i], 1.4) for i, name in enumerate(names))
        yield panel(subject, 240, *lines, line("y", INK))

    columns = Columns(built.y.index, subject, parts | {"y": built.y})
    return columns.figure("A simulated path", panels, source=MADE_UP)


def arma(built: blocks.Built) -> Figure:
    def part(title: str, name: str, values: pd.Series) -> Figure:
        columns = Columns(values.index, title, {name: values})
        mark = line if name == "u" else layers.stems
        return columns.figure(title, lambda: [panel(title, 170, mark(name))])

    path, system = built.parts["ARIMA"], built.system
    own = system.state_cov[1] / system.state_cov[1, 1]
    echo = pd.Series([(np.linalg.matrix_power(system.transition, k) @ own)[1] for k in range(13)])
    parts = [
        part("A simulated path", "u", path),
        part("Echo of one shock", "Effect on u of a shock of 1", echo.rename_axis("Periods later")),
        part("The path's autocorrelation", "Sample autocorrelation", autocorrelation(path, 12)),
    ]
    description = "A path, the effect of one shock, and the autocorrelations."
    return grid("An ARMA process", description, parts, MADE_UP)


def likelihood_surface(surface: level.Surface) -> Figure:
    ranked = surface.grid["posterior"].sort_values(ascending=False)
    drop = surface.grid["loglik"] - surface.best["loglik"]
    cells = surface.grid.assign(drop=drop, likely=ranked.cumsum() - ranked < 0.9)
    best, unit = surface.best.to_frame().T, data.about(surface.y).unit

    def panels() -> Panels:
        wide, tall = level.CELL.values()
        x = alt.X("noise_sd:Q", title="sd of the noise").scale(domain=[0, wide * level.CELLS])
        up = alt.Y("level_sd:Q").scale(domain=[0, tall * level.CELLS])
        up = up.title("sd of the level's shocks")
        up = alt.Y("level_sd:Q", title="sd of the level's shocks").scale(
            domain=[0, tall * level.CELLS]
        )
        edges = {"noise_sd": f"datum.noise_sd - {wide / 2}", "right": f"datum.noise_sd + {wide}"}
        edges |= {"level_sd": f"datum.level_sd - {tall / 2}", "top": f"datum.level_sd + {tall}"}
        depth = alt.Opacity("drop:Q", legend=None).scale(domain=[-5, 0], range=[0, 0.9])
        tiles = alt.Chart().transform_filter("datum.drop > -5").transform_calculate(**edges)
        likely = alt.Chart().transform_filter("datum.likely").mark_circle(size=9, color=INK)
        peak = alt.Chart(alt.NamedData("best")).mark_point(shape="diamond", filled=True, size=200)
        tiles = tiles.mark_rect(color=palette.BLUE).encode(x, up, depth, x2="right", y2="top")
        points = likely.encode(x, up), peak.encode(x, up, color=alt.value(palette.RIVAL))
        note = "Diamond: its maximum. Dots: 90% of the posterior."
        yield panel("Log-likelihood", 250, tiles, *points, unit=note)

    headings = {
        "noise_sd": f"sd of the noise, {unit}",
        "level_sd": f"sd of the level shocks, {unit}",
        "loglik": "Log-likelihood",
        "drop": "Log-likelihood less its maximum",
        "posterior": "Posterior probability of the cell",
        "likely": "Among the likeliest 90% of the posterior",
    }
    table = pd.concat({"Maximum": best, "Middle of a cell": cells}, names=["Point"]).droplevel(1)
    description = "The likelihood over the two shock sizes, with its maximum and the posterior."
    datasets, table = {"values": cells, "best": best}, table.rename(columns=headings)
    return Figure("Likelihood surface", description, panels, datasets, table, NILE)


def plug_in(surface: level.Surface) -> Figure:
    heading, index = data.about(surface.y).heading, surface.y.index.append(surface.averaged.index)
    columns = Columns(index, heading, {"Observed": surface.y})
    columns.add("Posterior forecast", surface.averaged)
    columns.add("Plug-in forecast", surface.plug_in)

    def panels() -> Panels:
        forecasts = (
            *banded("Posterior forecast"),
            *layers.outlined("Plug-in forecast", palette.RIVAL),
        )
        yield panel(heading, 250, dots("Observed"), *forecasts)

    return columns.figure("Plug-in and posterior forecasts", panels, source=NILE)


def as_of(year: int, gap: bool, kind: str) -> Figure:
    flow = data.load("Nile")
    known = data.leave_out(flow, 1891, 1910) if gap else flow
    known = known.mask(known.index.year > year)
    columns = Columns(flow.index, heading := data.about(flow).heading, {"Observed": known})
    names = {each: f"{each.capitalize()} level" for each in palette.KINDS}
    for each, table in level.estimates(known).items():
        columns.add(names[each], table if each == kind else table["mean"])

    def panels() -> Panels:
        hues = palette.KINDS
        lines = [line(names[each], hues[each], 3 if each == kind else 1.2) for each in names]
        fixed = y("Observed").scale(domain=[400, 1500], clamp=True)
        behind = dots("Observed").encode(fixed), band(names[kind], hues[kind])
        yield panel(heading, 270, *behind, *lines)

    title = f"Predicted, filtered and smoothed, as of {year}"
    description = "The Nile's predicted, filtered and smoothed level, given the data so far."
    return columns.figure(title, panels, description, NILE, now=pd.Period(str(year)))


def policy_tradeoff(hawk: float) -> Figure:
    """The small New Keynesian model's responses to a cost-push shock, when the policy rate answers
    inflation by `hawk`. The axes hold every rule from 1.05 to 3, so they stay still."""
    rules, parts = {"This rule": _economy(hawk), "Taylor's rule, 1.5": _economy(1.5)}, []
    for series in ("infl", "gap", "ffr"):
        ends = np.r_[*(_economy(h).response(series, "e_u")["mean"] for h in (1.05, 1.5, 3))]
        parts.append(response(rules, series, "e_u", (ends.min(), ends.max())))
    description = "Inflation, the output gap and the policy rate, under this rule and Taylor's."
    return grid("Responses to a cost-push shock", description, parts)


@lru_cache(maxsize=64)
def _economy(hawk: float) -> dsge.Analysis:
    return dsge.SmallNK().analyse({"psi1": hawk})
