"""The primer's charts."""

import numpy as np
import pandas as pd

from modelkit import data, ets
from modelkit.arrays import Z90
from modelkit.charts import palette
from modelkit.charts.figure import Figure, grid
from modelkit.charts.marks import Band, Dots, Line, Mark, Panel, Stems, banded
from modelkit.charts.plot import plot
from modelkit.filters.system import System
from modelkit.primer import blocks, filtering, level
from modelkit.residuals import autocorrelation

NILE = "Source: the flow of the Nile at Aswan, from Cobb (1978)."
MADE_UP = "Simulated data."


def _dates(count: int) -> pd.Index:
    return pd.RangeIndex(1, count + 1, name="Date")


def two_equations(persistence: float, noise: float, seed: int) -> Figure:
    from modelkit.filters import kalman

    rng, stay = np.random.default_rng(seed), (1 + persistence) / 2
    smooth, seen = kalman.simulate(
        System([[1]], noise**2, [[persistence]], 1 - persistence**2, stationary=True), 120, rng
    )
    jumpy = filtering.MEANS[
        filtering.chain(120, np.array([[stay, 1 - stay], [1 - stay, stay]]), rng)
    ]
    panels = [
        Panel(
            "A continuous state",
            [Dots("Observed", seen[:, 0]), Line("Hidden state", smooth[:, 0])],
            150,
        ),
        Panel(
            "A discrete state",
            [Dots("Observed", rng.normal(jumpy, noise)), Line("Hidden state", jumpy, step=True)],
            150,
        ),
    ]
    return plot("Two kinds of hidden state", _dates(120), panels, source=MADE_UP)


def observed_so_far(step: filtering.Step, date: int) -> Figure:
    dates = _dates(len(step.y))
    marks = [
        Dots("Seen", np.where(dates < date, step.y, np.nan), size=50),
        Dots("New", np.where(dates == date, step.y, np.nan), palette.GREEN, 160),
    ]
    domain = (np.floor(step.y.min() - 0.5), np.ceil(step.y.max() + 0.5))
    return plot(
        "The data so far", dates, [Panel("Observations", marks, 90, domain=domain)], source=MADE_UP
    )


def three_densities(step: filtering.Step, particles: bool) -> Figure:
    colours = {
        "Predicted": palette.BELIEFS["predicted"],
        "Likelihood": palette.GREEN,
        "Filtered": palette.BELIEFS["filtered"],
    }
    curves = dict(zip(colours, (step.predicted, step.likelihood, step.filtered), strict=True))
    if len(step.states) == 2:  # as blocks, one for each state
        x = pd.Index(np.linspace(-2, 2, 201), name="Hidden state")
        curves |= (
            {"Particles": np.array([(step.particles == mean).mean() for mean in step.states])}
            if particles
            else {}
        )
        marks: list[Mark] = [
            Band(
                name,
                0,
                values
                @ (
                    np.abs(x.to_numpy() - step.states[:, None] - 0.3 * (i - (len(curves) - 1) / 2))
                    < 0.13
                ),
                colours.get(name, palette.GREY),
                0.85,
                solid=True,
            )
            for i, (name, values) in enumerate(curves.items())
        ]
    else:
        x = pd.Index(step.states, name="Hidden state")
        heights, edges = np.histogram(step.particles, 50, (x[0], x[-1]))
        cloud = (
            heights[np.searchsorted(edges[1:-1], step.states)]
            / len(step.particles)
            / (edges[1] - edges[0])
        )
        marks = [Band("Particles", 0, cloud, palette.GREY, 0.4, solid=True)] if particles else []
        marks += [Line(name, values, colours[name], width=2.5) for name, values in curves.items()]
    return plot("Predict, score, update", x, [Panel("Belief about the state", marks, 220)])


def local_level(ratio: float) -> Figure:
    y = data.load("Nile")
    twin = ets.at(
        y, ets.Model("A", "N", "N", alpha=level.steady_gain(ratio)), level=y.iloc[0]
    ).states()["level"]
    marks = [
        Dots("Flow", y),
        *banded("Kalman filter", level.beliefs(y, ratio)["filtered"]),
        Line("Exponential smoothing", twin, palette.RIVAL, dashed=True),
    ]
    return plot(
        "A local level",
        y.index,
        [Panel("Flow of the Nile, and its filtered level", marks, 300)],
        source=NILE,
    )


def coefficient(table: pd.DataFrame) -> Figure:
    band = table.assign(
        lower=table["mean"] - Z90 * table["sd"], upper=table["mean"] + Z90 * table["sd"]
    )
    marks = [
        *banded("Smoothed estimate", band),
        Line("Truth", table["truth"], palette.DATA, dashed=True),
    ]
    return plot(
        "A coefficient as a state",
        table.index,
        [Panel("Coefficient on x", marks, 300)],
        source=MADE_UP,
    )


def simulated(built: blocks.Built) -> Figure:
    parts = [
        Line(str(name), part, colour, width=1.4)
        for (name, part), colour in zip(built.parts.items(), palette.CYCLE, strict=False)
    ]
    panel = Panel(
        "A simulated path and its components", [*parts, Line("y", built.y, palette.DATA)], 240
    )
    return plot("A simulated path", built.y.index, [panel], source=MADE_UP)


def arma(built: blocks.Built) -> Figure:
    path, system = built.parts["ARIMA"], built.system
    memory = autocorrelation(path, 12)
    own = system.state_cov[1] / system.state_cov[1, 1]
    echo = [(np.linalg.matrix_power(system.transition, k) @ own)[1] for k in range(13)]
    parts = [
        plot("Path", path.index, [Panel("A simulated path", [Line("u", path)], 170, levels=[0])]),
        plot(
            "Echo",
            pd.RangeIndex(13, name="Periods later"),
            [Panel("Echo of one shock", [Stems("Effect", echo)], 170, levels=[0])],
        ),
        plot(
            "Memory",
            memory.index,
            [Panel("The path's autocorrelation", [Stems("Sample", memory)], 170, levels=[0])],
        ),
    ]
    return grid(
        "An ARMA process",
        "A path, the effect of one shock, and the autocorrelations.",
        parts,
        MADE_UP,
    )


def likelihood_surface(surface: level.Surface) -> Figure:
    cells = surface.grid.sort_values("posterior", ascending=False)
    inside = cells["posterior"].cumsum() - cells["posterior"] < 0.9
    cells = cells.assign(
        x=cells["noise"] - 4,
        x2=cells["noise"] + 4,
        y=cells["drift"] - 3,
        y2=cells["drift"] + 3,
        drop=(cells["loglik"] - cells["loglik"].max()).clip(-5),
    )
    axes = {
        "x": {
            "field": "noise",
            "type": "quantitative",
            "title": "sd of the noise",
            "scale": {"domain": [0, 240]},
        },
        "y": {
            "field": "drift",
            "type": "quantitative",
            "title": "sd of the level's shocks",
            "scale": {"domain": [0, 180]},
        },
    }
    shade = {
        "field": "drop",
        "type": "quantitative",
        "scale": {"domain": [-5, 0], "range": [0, 0.9]},
        "legend": None,
    }
    tiles = {axis: axes[axis] | {"field": axis} for axis in "xy"} | {
        "x2": {"field": "x2"},
        "y2": {"field": "y2"},
        "opacity": shade,
    }
    layers = [
        {
            "data": {"name": "cells"},
            "mark": {"type": "rect", "color": palette.BLUE, "aria": False},
            "encoding": tiles,
        },
        {
            "data": {"name": "likely"},
            "mark": {"type": "circle", "size": 9, "color": palette.INK, "aria": False},
            "encoding": axes,
        },
        {
            "data": {"name": "best"},
            "mark": {
                "type": "point",
                "shape": "diamond",
                "filled": True,
                "size": 200,
                "opacity": 1,
                "color": palette.RIVAL,
            },
            "encoding": axes,
        },
    ]
    title = {
        "text": "Log-likelihood",
        "subtitle": "Diamond: its maximum. Dots: 90% of the posterior.",
        "subtitleColor": palette.GREY,
    }
    datasets = {
        "cells": cells[cells["drop"] > -5],
        "likely": cells[inside],
        "best": cells.iloc[:1],
    }
    description = "The likelihood over the two shock sizes, with its maximum and the posterior."
    return Figure(
        "Likelihood surface",
        description,
        {"title": title, "height": 340, "layer": layers},
        datasets,
        surface.grid.set_index("noise"),
        NILE,
    )


def plug_in(surface: level.Surface) -> Figure:
    marks = [
        Dots("Flow", surface.y),
        *banded("Posterior", surface.averaged),
        Line("Plug-in", surface.plug_in["lower"], palette.RIVAL, dashed=True),
        Line("Plug-in", surface.plug_in["upper"], palette.RIVAL, dashed=True),
    ]
    index = surface.y.index.append(surface.averaged.index)
    return plot(
        "Plug-in and posterior forecasts",
        index,
        [Panel("90% forecast bands", marks, 250)],
        source=NILE,
    )


def as_of(year: int, gap: bool, kind: str) -> Figure:
    y = data.load("Nile")
    known = data.leave_out(y, 1891, 1910) if gap else y
    known = known.mask(known.index.year > year)
    tables = level.beliefs(known)
    lines = [
        Line(name.capitalize(), tables[name]["mean"], colour, width=3 if name == kind else 1.2)
        for name, colour in palette.BELIEFS.items()
    ]
    band = Band("90% band", tables[kind]["lower"], tables[kind]["upper"], palette.BELIEFS[kind])
    panel = Panel(
        f"The Nile's level, with the {kind} band",
        [Dots("Flow", known), band, *lines],
        320,
        domain=(400, 1500),
    )
    return plot(
        "Predicted, filtered and smoothed",
        y.index,
        [panel],
        source=NILE,
        marker=pd.Period(str(year)),
    )
