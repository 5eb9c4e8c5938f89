"""Charts of a Beta prior on the chance of staying in a regime."""

import numpy as np
import pandas as pd

from modelkit.charts import palette
from modelkit.charts.figure import Figure
from modelkit.charts.marks import Band, Line, Mark, Panel
from modelkit.charts.plot import plot
from modelkit.charts.strips import strips
from modelkit.priors import REFERENCE_SHAPES, StayPrior

CHANCES = pd.Index(np.linspace(0.0025, 0.9975, 200), name="Chance of staying another period")


def _curve(label: str, prior: StayPrior, colour: str) -> list[Mark]:
    density = prior.density(CHANCES.to_numpy())
    return [Band(f"{label}, area", 0, density, colour), Line(label, density, colour, width=3)]


def density(prior: StayPrior) -> Figure:
    """The prior among the five reference curves."""
    references = [
        Line(f"Beta({a:g}, {b:g})", StayPrior(a, b).density(CHANCES.to_numpy()), colour, True, 1.4)
        for (a, b), colour in zip(REFERENCE_SHAPES, palette.CYCLE[1:], strict=False)
    ]
    panel = Panel("Density", [*_curve("Your prior", prior, palette.ESTIMATE), *references], 300)
    description = f"The Beta({prior.a:g}, {prior.b:g}) density beside five reference priors."
    return plot("Prior on the chance of staying", CHANCES, [panel], description=description)


def durations(prior: StayPrior) -> Figure:
    periods = pd.Index(np.geomspace(1, 400, 120), name="Periods (log scale)")
    above = prior.duration_above(periods.to_numpy())
    marks: list[Mark] = [Band("Area", 0, above), Line("Chance", above)]
    title = "Chance that a regime's expected length exceeds"
    panel = Panel(title, marks, 220, levels=[0.5], domain=(0, 1), format=".0%")
    return plot("Expected length of a regime", periods, [panel], log_x=True)


def histories(prior: StayPrior, seed: int = 1) -> Figure:
    regimes = np.array(["regime 1", "regime 2"])[prior.simulate(10, 80, seed)]
    table = pd.DataFrame(regimes.T, pd.RangeIndex(1, 81, name="Period"))
    return strips("Ten histories drawn from the prior", table, ["regime 1", "regime 2"])


def update(prior: StayPrior, stays: int, switches: int) -> Figure:
    marks = [
        *_curve("Prior", prior, palette.PRIOR),
        *_curve("Posterior", prior.updated(stays, switches), palette.ESTIMATE),
    ]
    if stays + switches:
        likelihood = StayPrior(stays + 1, switches + 1).density(CHANCES.to_numpy())
        marks.append(Line("Counts alone", likelihood, palette.RIVAL, dashed=True))
    return plot("From prior to posterior", CHANCES, [Panel("Density", marks, 300)])
