"""Forecasts and posterior predictive checks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import NUMPY, Array, interval
from modelkit.data.frames import future_frame
from modelkit.errors import whole
from modelkit.inference.fitted import MAX_HORIZON, Forecast
from modelkit.inference.target import Values
from modelkit.regime.problem import Problem, stack_transition
from modelkit.regime.simulation import run_forward
from modelkit.residuals import at_lag

PATHS = 8000


@dataclass(frozen=True)
class Outlook(Forecast):
    regimes: Array  # (horizon, regimes, draws): P(regime | y, parameters)


def simulate_forecast(
    problem: Problem, points: Array, last: Array, horizon: int, x: Any, seed: int
) -> Outlook:
    """Simulate each draw forward from `last` (K, draws), its filtered probabilities at the last
    scored date. Any later gap is simulated too, since the forecast may need it as a lag."""
    horizon = whole("The horizon", horizon, 1, MAX_HORIZON)
    future = future_frame(x, problem.x, horizon)
    y = problem.y.reindex(problem.y.index.append(future.index))
    extended = replace(problem, y=y, x=pd.concat([problem.x.ffill(), future]))
    after = slice(np.flatnonzero(problem.scored)[-1] + 1, None)
    columns = extended.columns.iloc[after].fillna(0)
    data = {str(name): c.to_numpy()[:, None] for name, c in columns.items()} | problem.constants

    count = min(PATHS, 4_000_000 // len(columns)) // len(points) * len(points) or len(points)
    each = np.arange(count) % len(points)
    q = problem.target.parameters(points[each])
    rng = np.random.default_rng(seed)
    paths = run_forward(problem.model, q, data, last[:, each], y.to_numpy()[after], rng)

    moves = problem.model.transition(problem.target.parameters(points), data, NUMPY)
    probs = [last / last.sum(axis=0, dtype=float)]
    for transition in stack_transition(moves, len(columns), len(points)):
        probs.append(np.einsum("id,ijd->jd", probs[-1], transition))
    return Outlook(
        future.index,
        paths.expected[-horizon:].mean(axis=1),
        paths.values[-horizon:],
        problem.by_regime(np.array(probs[-horizon:])),
    )


def replicate(problem: Problem, q: Values, rng: np.random.Generator) -> pd.DataFrame:
    known = problem.y.mask(problem.scored).to_numpy()
    start = problem.arrays(q)[2]
    paths = run_forward(problem.model, q, problem.data, start, known, rng)
    return pd.DataFrame(np.where(problem.scored[:, None], paths.values, np.nan), problem.y.index)


def check(observed: pd.Series, replicated: pd.DataFrame) -> pd.DataFrame:
    """A row per feature: `observed`, the replicates' `lower`, `median` and `upper`, and
    `share_below`, the share of them under the observed value. Near 0 or 1 is a misfit."""
    values = np.column_stack([observed, replicated])
    centred = values - np.nanmean(values, axis=0)
    features = {
        "Mean": np.nanmean(values, axis=0),
        "Standard deviation": np.nanstd(values, axis=0),
        "Lowest value": np.nanmin(values, axis=0),
        "Highest value": np.nanmax(values, axis=0),
        "Autocorrelation": at_lag(values, 1),
        "Autocorrelation of size": at_lag(np.abs(centred), 1),
    }
    table = np.array(list(features.values()))
    seen, simulated = table[:, 0], table[:, 1:]
    lower, upper = interval(simulated, axis=1)
    columns = {
        "observed": seen,
        "lower": lower,
        "median": np.median(simulated, axis=1),
        "upper": upper,
        "share_below": (simulated < seen[:, None]).mean(axis=1),
    }
    return pd.DataFrame(columns, list(features))
