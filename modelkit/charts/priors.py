"""Charts of a Beta prior on the chance of staying in a regime."""

import numpy as np
import pandas as pd

from modelkit.charts import palette
from modelkit.charts.columns import Columns
from modelkit.charts.figure import Figure, Panels
from modelkit.charts.layers import area, chances, line, panel
from modelkit.charts.strips import strips
from modelkit.priors import REFERENCE_SHAPES, StayPrior

CHANCES = pd.Index(np.linspace(0.0025, 0.9975, 200), name="Chance of staying another period")


def _densities(priors: dict[str, StayPrior]) -> Columns:
    curves = {name: prior.density(CHANCES.to_numpy()) for name, prior in priors.items()}
    return Columns(CHANCES, "Density", curves)


def density(prior: StayPrior) -> Figure:
    """The prior among the five reference curves."""
    others = {str(StayPrior(*shape)): StayPrior(*shape) for shape in REFERENCE_SHAPES}
    colours = dict(zip(others, palette.CYCLE[1:], strict=False))

    def panels() -> Panels:
        lines = [line(name, colour, 1.4, strokeDash=[5, 4]) for name, colour in colours.items()]
        yield panel("Density", 260, area("Your prior"), line("Your prior", width=3), *lines)

    description = "Your prior's density beside five reference priors."
    columns = _densities({"Your prior": prior} | others)
    return columns.figure("Prior on the chance of staying", panels, description)


def durations(prior: StayPrior) -> Figure:
    periods = pd.Index(np.geomspace(1, 400, 120), name="Periods (log scale)")
    columns, title = Columns(periods), "Chance that a regime's expected length exceeds"
    above = prior.duration_above(periods.to_numpy())
    columns.add("Chance", above, f"{title} this many periods", ".0%")

    table = pd.DataFrame(columns.table, periods.rename("Periods"))

    def panels() -> Panels:
        yield chances(title, 200, area("Chance"), line("Chance"))

    return columns.figure("Expected length of a regime", panels, log_x=True, table=table)


def histories(prior: StayPrior, seed: int = 1) -> Figure:
    regimes = ["regime 1", "regime 2"]
    paths = np.array(regimes)[prior.simulate(10, 80, seed)]
    columns = {f"History {i}": path for i, path in enumerate(paths, 1)}
    table = pd.DataFrame(columns, pd.RangeIndex(1, 81, name="Period"))
    return strips("Ten histories drawn from the prior", table, regimes)


def update(prior: StayPrior, stays: int, switches: int) -> Figure:
    likelihood = "Likelihood, scaled to area 1"  # flat if nothing has been seen
    curves = {"Prior": prior, "Posterior": prior.updated(stays, switches)}

    def panels() -> Panels:
        before = area("Prior", palette.PRIOR), line("Prior", palette.PRIOR, 3)
        after = area("Posterior"), line("Posterior", width=3)
        evidence = line(likelihood, palette.RIVAL, strokeDash=[5, 4])
        yield panel("Density", 260, *before, *after, evidence)

    columns = _densities(curves | {likelihood: StayPrior(stays + 1, switches + 1)})
    return columns.figure("From prior to posterior", panels)
