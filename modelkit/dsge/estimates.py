"""What a DSGE model says about the economy, summarised over parameter draws."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from modelkit.arrays import Array, interval, mixture
from modelkit.dsge.matrices import Solution
from modelkit.dsge.model import Model
from modelkit.filters import kalman
from modelkit.filters.futures import project
from modelkit.filters.kalman_kernels import propagate
from modelkit.filters.system import square_root
from modelkit.inference.progress import Progress, silent

type Draws = Sequence[Mapping[str, float]]

RESPONSE_QUARTERS = 21
FAN_QUARTERS = 12


def estimate(
    model: Model, y: pd.DataFrame, draws: Draws, progress: Progress = silent
) -> dict[str, Array]:
    """For the reported series. A first axis of 3 is the mean and the 90% band.

    responses   (3, quarters, series, shocks)
    shares      (3, horizon, series, shocks): of the variance 1 and 4 quarters ahead, then overall
    smoothed    (3, T, series)
    history     (T, series, shocks + 2): each shock's part, the starting state's, and the mean
    fan         (5, quarters, series): the forecast's mean, and its 5, 25, 75 and 95% points
    """
    names = list(model.reported)
    responses, shares, moments, history, futures = [], [], [], [], []
    for i, params in enumerate(draws):
        progress(i / len(draws), "Working out responses and history")
        solution, run = _filtered(model, y, params)
        design, means, T = solution.design(names), solution.means(names), solution.transition
        responses.append(solution.responses(names, RESPONSE_QUARTERS))
        variances = np.array(
            [*(responses[-1] ** 2).cumsum(axis=0)[[0, 3]], solution.variances(names)]
        )
        shares.append(variances / variances.sum(axis=-1, keepdims=True).clip(1e-300))

        smoothed = run.smoothed
        shocks = run.backward()[0][1:] @ solution.impact
        paths = [
            propagate(T, 0 * T[0], np.outer(e, effect))
            for e, effect in zip(shocks.T, solution.impact.T, strict=True)
        ]
        paths.append(propagate(T, smoothed.mean[0].copy(), np.zeros((len(y), len(T)))))
        parts = [path[1:] @ design.T for path in paths]
        history.append(np.stack([*parts, np.broadcast_to(means, parts[0].shape)], axis=-1))
        moments.append(
            [history[-1].sum(axis=-1), np.einsum("tsm,sm->ts", design @ smoothed.cov[1:], design)]
        )
        futures.append(_future(solution, run, names))

    mean, paths_ahead = _project(futures, len(names), FAN_QUARTERS)
    fan = [mean, *np.quantile(paths_ahead, [0.05, 0.25, 0.75, 0.95], axis=-1)]
    banded = {"responses": np.array(responses), "shares": np.array(shares)}
    return {
        name: np.stack([values.mean(axis=0), *interval(values)]) for name, values in banded.items()
    } | {
        "smoothed": mixture(*np.moveaxis(np.array(moments), 0, -1)),
        "history": np.mean(history, axis=0),
        "fan": np.array(fan),
    }


def look_ahead(
    model: Model, y: pd.DataFrame, draws: Draws, names: Sequence[str], horizon: int
) -> tuple[Array, Array]:
    """The mean (horizon, names) and simulated paths (horizon, names, paths)."""
    return _project(
        [_future(*_filtered(model, y, params), names) for params in draws], len(names), horizon
    )


def _filtered(
    model: Model, y: pd.DataFrame, params: Mapping[str, float]
) -> tuple[Solution, kalman.Pass]:
    """From a gap before the first quarter, so that the first quarter's shocks are estimated too."""
    solution = model.solve(params)
    deviations = np.vstack(
        [np.full(y.shape[1], np.nan), y.to_numpy() - solution.means(model.observed)]
    )
    return solution, kalman.Pass(solution.system(model.observed), deviations)


def _future(solution: Solution, run: kalman.Pass, names: Sequence[str]) -> list[Array]:
    """The model with the series themselves as further states, since their means vary by draw."""
    design, T, last = solution.design(names), solution.transition, run.filtered
    widen = np.vstack([np.eye(len(T)), design])
    start = widen @ np.column_stack([last.mean[-1], square_root(last.cov[-1])])
    padding = ((0, 0), (0, len(names)))
    return [
        np.pad(widen @ T, padding),
        np.r_[0 * T[0], solution.means(names)],
        widen @ solution.impact,
        np.pad(start, padding),
    ]


def _project(futures: Sequence[Sequence[Array]], count: int, horizon: int) -> tuple[Array, Array]:
    """Of the last `count` states."""
    transition, intercept, impact, last = map(np.array, zip(*futures, strict=True))
    design = np.tile(np.eye(transition.shape[1])[-count:], (horizon, 1, 1))
    return project(
        transition, intercept, impact, last, design, np.zeros((len(last), count)), seed=0
    )
