"""A regime model at parameters of your choosing, with no sampling."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import KINDS
from modelkit.data.series import MAX_PERIODS
from modelkit.errors import InputError, random_seed, whole
from modelkit.filters import hmm
from modelkit.inference.target import Values
from modelkit.regime.model import Model
from modelkit.regime.problem import Problem
from modelkit.regime.simulation import run_forward
from modelkit.regime.switching import Switching


@dataclass(frozen=True)
class AtParameters:
    """Frames of dates x regimes, with the regimes numbered as in the parameters."""

    loglik: float
    predicted: pd.DataFrame
    filtered: pd.DataFrame
    smoothed: pd.DataFrame


def at(y: Any, model: Model, params: Mapping[str, Any], x: Any = None) -> AtParameters:
    """The likelihood and regime probabilities at `params`, named as in a fit's trace."""
    problem = Problem.of(y, _with_errors(model, params), x).checked()
    probs = hmm.smooth(*problem.arrays(_parameters(problem, params)))
    tables = (problem.by_regime(getattr(probs, kind))[..., 0] for kind in KINDS)
    frames = (pd.DataFrame(table, problem.y.index) for table in tables)
    return AtParameters(float(probs.log_predictive.sum()), *frames)


def simulate(
    model: Model,
    params: Mapping[str, Any],
    periods: int,
    x: Any = None,
    *,
    start: Any = "1950Q1",
    seed: int = 1,
) -> pd.DataFrame:
    """Columns `y` and `regime` (its number), dated from `start`. Lags before that are zero."""
    dates = pd.period_range(pd.Period(start), periods=whole("periods", periods, 2, MAX_PERIODS))
    model = _with_errors(model, params)
    problem = Problem.of(pd.Series(0.0, dates), model, x)
    q = _parameters(problem, params)
    rng = np.random.default_rng(random_seed(seed))
    paths = run_forward(model, q, problem.data, problem.arrays(q)[2], np.full(periods, np.nan), rng)
    regimes = np.array(model.regime_of_state)[paths.states[:, 0]]
    return pd.DataFrame({"y": paths.values[:, 0], "regime": regimes}, dates)


def _with_errors(model: Model, params: Mapping[str, Any]) -> Model:
    """Here the parameters settle the kind of errors, if the model leaves it open."""
    if isinstance(model, Switching) and model.errors is None:
        student = isinstance(params, Container) and "nu" in params
        return replace(model, errors="student" if student else "gaussian")
    return model


def _parameters(problem: Problem, params: Mapping[str, Any]) -> Values:
    """`params` as a single draw."""
    q = {}
    for name, prior in problem.target.priors.items():
        size = len(prior) if isinstance(prior, list) else 1
        try:
            values = np.array(params[name], dtype=float).reshape(size, 1)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"params needs {size} number{'s' * (size > 1)} for {name}.") from None
        chance = name.startswith("p") or name in ("x0", "exits")
        low, high = (0, 1) if chance else (0 if name in ("sigma", "nu") else -np.inf, np.inf)
        if not np.all((low < values) & (values < high)):
            raise InputError(f"{name} must lie strictly between {low} and {high}.")
        q[name] = list(values) if isinstance(prior, list) else values[0]
    if unknown := set(params) - set(q):
        raise InputError(f"The model has no parameter {min(unknown)}: it has {', '.join(q)}.")
    if "exits" in q and not np.allclose(np.reshape(q["exits"], (len(q["p"]), -1)).sum(axis=1), 1):
        raise InputError("The exits from each regime must sum to 1.")
    return q
