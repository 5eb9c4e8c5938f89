"""Impulse responses, variance and historical decompositions, and forecasts, over draws."""

import numpy as np

from modelkit.arrays import Array, interval
from modelkit.dsge.matrices import Solution
from modelkit.dsge.problem import Problem
from modelkit.filters import kalman
from modelkit.filters.kalman_kernels import propagate
from modelkit.inference.progress import Progress, silent
from modelkit.inference.target import Values
from modelkit.statespace.estimates import estimate_states
from modelkit.statespace.forecast import simulate_forecast

RESPONSE_QUARTERS = 21
FAN_QUARTERS = 12


def estimate(problem: Problem, q: Values, progress: Progress = silent) -> dict[str, Array]:
    """For the reported series. A first axis of 3 is the mean and the 90% band.

    responses   (3, quarters, series, shocks)
    shares      (3, horizon, series, shocks): of the variance 1 and 4 quarters ahead, then overall
    smoothed    (3, T, series)
    history     (T, series, shocks + 2): each shock's part, the starting state's, and the mean
    fan         (5, quarters, series): the forecast's mean, and its 5, 25, 75 and 95% points
    """
    problem, names = problem.for_results, list(problem.model.reported)
    series, rows = list(problem.modelled), np.transpose(list(q.values()))
    solutions = [problem.model.solve(dict(zip(q, row, strict=True)), series) for row in rows]
    responses, shares, history = [], [], []
    for solution, draw in zip(solutions, problem.at(q), strict=True):
        progress(1, "Working out responses and history")
        responses.append(solution.responses(names, RESPONSE_QUARTERS))
        by_horizon = (responses[-1] ** 2).cumsum(axis=0)
        variances = np.array([by_horizon[0], by_horizon[3], solution.variances(names)])
        shares.append(variances / variances.sum(axis=-1, keepdims=True).clip(1e-300))
        run = kalman.FilterRun(draw.system, problem.observations - draw.mean, keep=0)
        history.append(_history(solution, run, names))

    states = estimate_states(problem, q, ("smoothed",), progress)
    mean, paths = simulate_forecast(problem, q, states["last"], problem.ahead(FAN_QUARTERS), seed=0)
    fan = np.array([mean, *np.quantile(paths, [0.05, 0.25, 0.75, 0.95], axis=-1)])
    banded = {"responses": np.array(responses), "shares": np.array(shares)}
    return {name: np.stack([v.mean(axis=0), *interval(v)]) for name, v in banded.items()} | {
        "smoothed": states["smoothed"],
        "history": np.mean(history, axis=0),
        "fan": fan[..., [series.index(name) for name in names]],
    }


def _history(solution: Solution, run: kalman.FilterRun, names: list[str]) -> Array:
    """(T, series, shocks + 2). The smoothed shocks are e[t] = impact' r[t], for the smoother's r.
    Each is run alone through the state equation, as is what predates the first quarter's."""
    T, impact, r = solution.transition, solution.impact, run.backward()[0]
    shocks = r @ impact
    effects = [np.outer(e, column) for e, column in zip(shocks.T, impact.T, strict=True)]
    inherited = np.zeros_like(r)
    inherited[0] = run.start_cov @ r[0] - impact @ shocks[0]
    design = solution.design(names)
    parts = [propagate(T, 0 * T[0], inputs)[1:] @ design.T for inputs in (*effects, inherited)]
    return np.stack([*parts, np.broadcast_to(solution.means(names), parts[0].shape)], axis=-1)
