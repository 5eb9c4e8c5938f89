"""Charts of a fitted regime model."""

from collections.abc import Mapping
from functools import reduce
from string import ascii_uppercase
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from modelkit.arrays import interval
from modelkit.charts import layers, palette
from modelkit.charts.columns import Columns, fan_table, title
from modelkit.charts.figure import Figure, Panels
from modelkit.charts.layers import area, banded, chances, clipped, dots, fan, line, outlined, panel
from modelkit.charts.strips import strips
from modelkit.data import About, about, as_series
from modelkit.regime import Fit, Model


def _chance_of(fit: Fit, regime: str) -> str:
    return f"Chance of {fit.model.in_words(regime)}"


def _probability(fit: Fit, kind: str, regime: str) -> dict[str, pd.Series]:
    lower, upper = fit.bands(kind)
    return {"mean": fit.probabilities(kind)[regime], "lower": lower[regime], "upper": upper[regime]}


def _with_data(index: pd.Index, y: pd.Series, info: About, keep: Any = ()) -> Columns:
    columns = Columns(index, info.heading)
    columns.add_clipped("Data", y, keep=keep)
    return columns


def _shown(fit: Fit) -> dict[str, str]:
    """The regimes to draw, with their colours. Of two, the first says it all."""
    colours = list(palette.of_regimes(fit.regimes).items())
    return dict(colours if len(colours) > 2 else colours[:-1])


def probabilities(fit: Fit, kind: str = "filtered", info: About | None = None) -> Figure:
    """The chance of each regime with its 90% band, above the series."""
    info, colours, note = info or about(fit.y), {}, f"({kind}, with 90% band)"
    columns = _with_data(fit.y.index, fit.y, info)
    for regime, colour in _shown(fit).items():
        colours[name := _chance_of(fit, regime)] = colour
        columns.add(name, _probability(fit, kind, regime), f"{name} {note}", ".0%")

    def panels() -> Panels:
        for name, colour in colours.items():
            yield chances(f"{name} {note}", 55 if len(colours) > 1 else 190, *banded(name, colour))
        yield panel(info.heading, 70 if len(colours) > 1 else 110, *clipped("Data"))

    description = f"The {kind} chance of each regime by date, above the series."
    return columns.figure("Regime probabilities", panels, description, info)


def stories(fit: Fit, info: About | None = None) -> Figure:
    regime, columns = fit.regimes[0], Columns(fit.y.index)
    colour, subject = palette.of_regimes(fit.regimes)[regime], fit.model.in_words(regime)
    names, titles = [f"Story {i + 1}" for i in range(len(fit.stories))], []
    for name, story in zip(names, fit.stories, strict=True):
        titles.append(f"{name} ({story.probability:.0%}): chance of {subject}")
        columns.add(name, story.smoothed[regime], titles[-1], ".0%")
    columns.titles(*titles)

    def panels() -> Panels:
        for i, name in enumerate(names):
            yield chances(title(i), 75, area(name, colour), line(name, colour))

    description = "Smoothed regime probabilities within each mode of the posterior."
    return columns.figure("The posterior's stories", panels, description, info or about(fit.y))


def paths(fit: Fit, info: About | None = None) -> Figure:
    table = fit.sample_paths(9).rename(columns=lambda i: f"draw {i + 1}")
    table.insert(0, "most likely", fit.most_likely_path())
    title = "The most likely path (top) and nine posterior draws"
    return strips(title, table, fit.regimes, (info or about(fit.y)).credit)


def comparison(
    fits: Mapping[str, Fit], kind: str = "filtered", info: About | None = None
) -> Figure:
    """The first regime of each fit. Fits whose first regime has the same name share a panel, where
    the last has its band filled. All must have one frequency. A fit's colour follows its letter,
    if they are named "A: ...", "B: ...", and otherwise its position."""
    last, letters = list(fits.values())[-1], [label.partition(":")[0] for label in fits]
    info, heading = info or about(last.y), f"Fits compared: {', '.join(letters)}"
    if len(set(letters) & set(palette.FITS)) < len(fits):
        letters = list(ascii_uppercase[: len(fits)])
    hues = dict(zip(ascii_uppercase, [*palette.FITS.values(), *palette.CYCLE] * 3, strict=False))
    index = reduce(pd.Index.union, (fit.y.index for fit in fits.values()))
    columns = _with_data(as_series(pd.Series(0.0, index)).index, last.y, info)
    groups: dict[str, list[str]] = {}
    labels = {}
    for letter, (label, fit) in zip(letters, fits.items(), strict=False):
        if len(fit.regimes) > 1:
            subject = f"{_chance_of(fit, fit.regimes[0])} ({kind})"
            groups.setdefault(subject, []).append(letter)
            labels[letter] = layers.breakable(f"{letter}: {label.removeprefix(f'{letter}: ')}")
            chance = _probability(fit, kind, fit.regimes[0])
            columns.add(f"Fit {letter}", chance, f"{subject}: {label}", ".0%")
    if listed := sorted(labels):  # the legend's words are data, since a slider changes them
        words = [labels[letter] for letter in listed]
        columns.datasets["key"] = pd.DataFrame({"label": words, "longest": max(map(len, words))})

    def panels() -> Panels:
        longest, label = "data('key')[0].longest", layers.fitted("datum.label")
        legend = layers.legend(longest, f"({longest} + 5) * {len(listed)}", labelExpr=label)
        colour = alt.Color("label:N", legend=legend).scale(range=[hues[each] for each in listed])
        key = alt.Chart(alt.NamedData("key")).mark_square(opacity=0).encode(colour, x=alt.value(0))
        for i, (subject, (*rivals, own)) in enumerate(groups.items()):
            drawn = [layer for r in rivals for layer in outlined(f"Fit {r}", hues[r], 1.6)]
            drawn += [*banded(f"Fit {own}", hues[own]), *[key] * (i == 0)]
            yield chances(
                subject.replace(")", ", with 90% bands)"),
                140 // len(groups) + 40,
                *drawn,
                key=False,
            )
        yield panel(info.heading, 80, *clipped("Data"))

    description = "Regime probabilities under each of the fits being compared, with 90% bands."
    return columns.figure(heading, panels, description, info)


def sensitivity(table: pd.DataFrame, info: About, model: Model | None = None) -> Figure:
    """`table` is from `regime.sensitivity`. The fit's `model` can put its regimes in words."""
    lines = table.xs(regime := table.columns[0][1], axis=1, level="regime")
    subject = f"Chance of {model.in_words(regime) if model else regime}"
    columns, names = Columns(table.index, subject), [f"Stickiness {sticky}" for sticky in lines]
    for name, sticky in zip(names, lines, strict=True):
        columns.add(name, lines[sticky], format=".0%")

    def panels() -> Panels:
        shades = ["#E08A12", "#CF9350", "#AE9884", "#8A94A6", "#6290BF", "#3C80C8", "#2563B8"]
        yield chances(subject, 270, *map(line, names, shades, [1.6] * len(names)))

    description = f"{subject} by date, with a line for each stickiness from 1 to 100."
    return columns.figure("Sensitivity to stickiness", panels, description, info)


def forecast(fit: Fit, horizon: int, x: Any = None, info: About | None = None) -> Figure:
    info, outlook = info or about(fit.y), fit.outlook(horizon, x)
    history = fit.y.iloc[-max(3 * horizon, 20) :]
    future, colours = fan_table(outlook, history), {}
    columns = _with_data(history.index.append(outlook.dates), history, info, keep=future)
    columns.add("Forecast", future)
    ahead = np.dstack([outlook.regimes.mean(axis=-1), *interval(outlook.regimes, axis=-1)])
    for i, (regime, colour) in enumerate(_shown(fit).items()):
        past = pd.DataFrame(_probability(fit, "filtered", regime))
        joined = pd.concat([past, pd.DataFrame(ahead[:, i], outlook.dates, past.columns)])
        colours[name := _chance_of(fit, regime)] = colour
        columns.add(name, joined, f"{name} (filtered, then forecast)", ".0%")

    def panels() -> Panels:
        upper, lower = (170, 95) if len(colours) < 2 else (120, 45)
        yield panel(info.heading, upper, *clipped("Data"), *fan("Forecast"))
        for name, colour in colours.items():
            yield chances(f"{name} (filtered, then forecast)", lower, *banded(name, colour))

    description = "Forecast fans for the series and the regimes, after the latest data."
    return columns.figure("Forecast", panels, description, info.credit, now=history.index[-1])


def replicates(fit: Fit, info: About | None = None) -> Figure:
    info, simulated = info or about(fit.y), fit.replicate(4)
    columns, names = _with_data(fit.y.index, fit.y, info), [f"Simulation {i}" for i in (1, 2, 3)]
    for i, name in enumerate(names, 1):
        columns.add_clipped(name, simulated[i])

    def panels() -> Panels:
        yield panel(info.heading, 60, *clipped("Data"))
        for name in names:
            yield panel(f"{name} from the fit", 60, *clipped(name, palette.ESTIMATE, 1.2))

    description = "The data above three series simulated from the fitted model."
    return columns.figure("Data and simulations", panels, description, info.credit)


def against_truth(fit: Fit, regimes: pd.Series) -> Figure:
    """`regimes` holds the 0s (A) and 1s (B) that a made-up series was really in."""
    truth, subject = (regimes == 0).to_numpy(), "Chance of regime A (smoothed, with 90% band)"
    columns = Columns(pd.RangeIndex(1, len(truth) + 1, name="Period"), subject)
    chance = _probability(fit, "smoothed", fit.matching(regimes)[0])
    columns.add(actual := "Really in regime A (1 = yes)", truth)
    columns.add("Estimate", {part: each.to_numpy() for part, each in chance.items()}, format=".0%")
    for name, inside in (("From regime A", truth), ("From regime B", ~truth)):
        columns.add(name, np.where(inside, fit.y, np.nan), f"Simulated series: {name}")

    def panels() -> Panels:
        spells = area(actual, palette.GREY, interpolate="step")
        yield chances(subject, 130, spells, *banded("Estimate"))
        series = dots("From regime A", palette.BLUE), dots("From regime B", palette.ORANGE)
        yield panel("Simulated series", 100, *series)

    description = "The estimated chance of regime A against the periods that were really in it."
    return columns.figure("Truth and estimate", panels, description, "Simulated data.")
