"""Structural components at chosen parameters, with made-up data."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modelkit.arrays import NUMPY, normal_band
from modelkit.filters.system import System
from modelkit.inference.target import Values
from modelkit.statespace.problem import draws_of
from modelkit.structural import Model
from modelkit.structural.problem import Problem

DATES = pd.period_range("2000Q1", periods=80, freq="Q")
SETTINGS = {
    "sigma_obs": 0.5,
    "sigma_level": 0.4,
    "sigma_slope": 0.08,
    "phi": 0.9,
    "D": 0.1,
    "sigma_season": 0.2,
    "sigma_cycle": 0.6,
    "cycle_length": 20,
    "damping": 0.9,
    "sigma_arima": 1,
    "sigma_beta": 0.1,
    "rho_beta": 0.95,
}


@dataclass(frozen=True)
class Built:
    states: list[str]
    system: System
    parts: pd.DataFrame  # simulated, a column for each component
    path: pd.DataFrame  # a column for each state
    y: pd.Series


def build(model: Model, q: Values, seed: int) -> Built:
    """`q` gives the parameters that differ from SETTINGS. A predictor must be called x."""
    from modelkit.filters import kalman

    rng = np.random.default_rng(seed)
    x = pd.Series(rng.standard_normal(len(DATES)), DATES, name="x")
    problem = Problem.of(x, model, x)
    values = {name: (SETTINGS | q)[name] for name in problem.priors}
    data = problem.data | {"vague": 2, "level0": 0, "slope0": 0.1, "slope_variance": 0.01}
    data |= {name: 1 for name in data if name.startswith("variance")}
    equations = problem.equations(values, data, NUMPY)
    system = draws_of(equations.arrays(), equations.directions, 1)[0].system
    states, y = kalman.simulate(system, len(DATES), rng)
    parts = {
        name: (equations.rows([part])[0].array()[0, ..., 0, :] * states).sum(axis=1)
        for (kind, name), part in equations.results.items()
        if kind == "part"
    }
    return Built(
        problem.states,
        system,
        pd.DataFrame(parts, DATES),
        pd.DataFrame(states, DATES, problem.states),
        pd.Series(y[:, 0], DATES),
    )


def track_coefficient(kind: str, drift: float, seed: int) -> pd.DataFrame:
    """A simulated mean-reverting coefficient (`truth`), and its smoothed `mean`, `lower` and
    `upper` (90%) under a model of the given `kind` whose coefficient shocks have sd `drift`."""
    from modelkit.filters import kalman

    world = build(Model("constant", reverting=("x",)), {"sigma_beta": 0.2}, seed)
    assumed = build(replace(Model("constant"), **{kind: ("x",)}), {"sigma_beta": drift}, seed)  # type: ignore[arg-type]
    smoothed = kalman.smooth(assumed.system, world.y).smoothed
    band = normal_band(smoothed.mean[:, 1], smoothed.sd[:, 1])
    return pd.DataFrame({"truth": world.path["beta1"], **band})


def tracking_errors(table: pd.DataFrame) -> tuple[float, float]:
    """The RMSE of `track_coefficient`'s mean, and the share of dates that its band covers."""
    error = np.sqrt(((table["mean"] - table["truth"]) ** 2).mean())
    return float(error), float(table["truth"].between(table["lower"], table["upper"]).mean())
