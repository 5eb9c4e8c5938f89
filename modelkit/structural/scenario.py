"""What a forecast assumes of its predictors: each is held, given a path, or forecast itself.

Given the states, y is linear in a predictor. So path i of y, with path i of the predictor, is

    y[t, i] = y[t, i | x at its mean path] + beta[t, i] (x[t - lag, i] - mean x[t - lag])

and its spread holds the uncertainty about x, about the coefficient beta, and about their product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelkit import ets
from modelkit.arrays import Array
from modelkit.data.frames import future_frame, lagged
from modelkit.errors import InputError, whole
from modelkit.inference.fitted import MAX_HORIZON, Forecast
from modelkit.structural.logs import clear_of_zero
from modelkit.structural.problem import Problem

HELD, FORECAST = "held", "forecast"


def predictor_requests(problem: Problem, x: Any) -> dict[str, ets.Request]:
    """The automatic ETS fit of each predictor that `x` asks to have forecast. One that has come
    near zero gets additive errors, since a rate of 0.1% is no less able to rise by a point."""
    names = [name for name, way in _by_name(problem, x).items() if _is(way, FORECAST)]
    histories = {name: _history(problem, name) for name in names}
    return {
        name: ets.Request.of(series, ets.Model(None if clear_of_zero(series) else "A"))
        for name, series in histories.items()
    }


@dataclass(frozen=True)
class Scenario:
    """The predictors after the data end, on their own dates: before any lag."""

    problem: Problem
    means: pd.DataFrame
    uncertain: dict[str, Forecast]  # those that are forecast

    @classmethod
    def of(cls, problem: Problem, horizon: int, x: Any) -> "Scenario":
        horizon = whole("The horizon", horizon, 1, MAX_HORIZON)
        requests = predictor_requests(problem, x)
        uncertain = {name: request.run().outlook(horizon) for name, request in requests.items()}
        paths = {k: v for k, v in _by_name(problem, x).items() if not isinstance(v, str)}
        paths |= {name: forecast.mean for name, forecast in uncertain.items()}
        means = future_frame(paths, problem.predictors, horizon, dict(problem.model.lags))
        return cls(problem, means, uncertain)

    def table(self, name: str, prob: float) -> pd.DataFrame:
        """`mean`, `lower` and `upper`, which are equal unless the predictor is forecast."""
        mean = self.means[name].to_numpy()
        return self.uncertain.get(name, Forecast(self.means.index, mean, mean[:, None])).table(prob)

    def outlook(self, given: Callable[[pd.DataFrame], Forecast], seed: int) -> Forecast:
        """Simulated futures of y. `given` simulates them for one path of the regressors, with the
        same random numbers each time, so moving a regressor reveals each path's coefficient."""
        problem, lags, horizon = self.problem, dict(self.problem.model.lags), len(self.means)
        future = lagged(pd.concat([problem.predictors.ffill(), self.means]), lags).iloc[-horizon:]
        central, rng = given(future), np.random.default_rng([seed, 1])
        if not self.uncertain:
            return central

        def modelled(forecast: Forecast) -> Array:
            return np.log(forecast.paths) if problem.in_logs else forecast.paths

        paths = modelled(central).copy()
        for name, forecast in self.uncertain.items():
            step, lag = float(problem.x[name].std()), min(lags.get(name, 0), horizon)
            moved = future.copy()
            moved[name] += step
            beta = (modelled(given(moved)) - modelled(central)) / step
            drawn = rng.choice(forecast.paths, paths.shape[1], axis=1) - forecast.mean[:, None]
            paths[lag:] += beta[lag:] * drawn[: horizon - lag]
        return Forecast(central.dates, central.mean, problem.in_units(paths))


def _is(way: Any, word: str) -> bool:
    return isinstance(way, str) and way == word


def _by_name(problem: Problem, x: Any) -> dict[str, Any]:
    """`x` as {predictor: a path, HELD or FORECAST}. A word alone stands for every predictor."""
    if x is None:
        return {}
    if _is(x, HELD) or _is(x, FORECAST):
        return dict.fromkeys(problem.model.needs, x)
    ways = {x.name: x} if isinstance(x, pd.Series) else x
    if not isinstance(ways, pd.DataFrame | dict):
        raise InputError('x must be "held", "forecast", or a dict or DataFrame by predictor.')
    for name, way in ways.items():
        if name not in problem.model.needs:
            raise InputError(f"x has a column {name}, which isn't among the model's predictors.")
        if isinstance(way, str) and way not in (HELD, FORECAST):
            raise InputError(f'The future of {name} must be "held", "forecast" or a path.')
    return dict(ways.items())


def _history(problem: Problem, name: str) -> pd.Series:
    """With the recipe that tells the cache whether it is a bundled series."""
    series = problem.predictors[name].copy()
    series.attrs = {"bundled": problem.predictors.attrs.get("columns", {}).get(name)}
    return series
