"""The smoothing equations of R's `ets` (Hyndman et al. 2008). With additive seasons of period m,

    trend = level[t-1] + phi slope[t-1]         error = y[t] - trend - season[t-m]
    level[t] = trend + alpha error              slope[t] = phi slope[t-1] + beta error
    season[t] = season[t-m] + gamma error

Multiplicative seasons forecast trend x season, and divide the error by the season (for the level
and slope) or by the trend. statsmodels can't pass a gap, and updates those seasons differently.

    weights   alpha, beta, gamma, phi
    start     level, slope, then the m seasonal effects in the order in which they will be used
"""

import numba
import numpy as np

from modelkit.arrays import Array


@numba.njit(cache=True, nogil=True, error_model="numpy")
def run(
    y: Array, shocks: Array, weights: Array, start: Array, relative: bool, scaling: bool
) -> Array:
    """(T, 4): the one-step forecast, then the level, slope and season after each date.

    Where y is NaN the date's shock is taken from `shocks`: zero for a gap, random to simulate.
    `relative` errors and `scaling` seasons are the multiplicative ones.
    """
    alpha, beta, gamma, phi = weights[0], weights[1], weights[2], weights[3]
    level, slope, seasons = start[0], start[1], start[2:].copy()
    out, turn = np.empty((len(y), 4)), 0
    for t in range(len(y)):
        trend, season = level + phi * slope, seasons[turn]
        expected = trend * season if scaling else trend + season
        error = shocks[t] * (expected if relative else 1) if np.isnan(y[t]) else y[t] - expected
        adjusted = error / season if scaling else error
        level, slope = trend + alpha * adjusted, phi * slope + beta * adjusted
        seasons[turn] += gamma * (error / trend if scaling else error)
        out[t, 0], out[t, 1], out[t, 2], out[t, 3] = expected, level, slope, seasons[turn]
        turn = turn + 1 if turn + 1 < len(seasons) else 0
    return out


@numba.njit(cache=True, nogil=True, error_model="numpy")
def residuals(y: Array, weights: Array, starts: Array, relative: bool, scaling: bool) -> Array:
    """A row for each row of `weights` and `starts`, whose sum of squares S gives the concentrated
    log-likelihood -n/2 (log(2 pi S / n) + 1). Infinite if a multiplicative forecast isn't
    positive."""
    out, no_shocks = np.zeros((len(weights), len(y))), np.zeros(len(y))
    for row in range(len(weights)):
        expected = run(y, no_shocks, weights[row], starts[row], relative, scaling)[:, 0]
        log_size, count = 0.0, 0
        for t in range(len(y)):
            if not np.isnan(y[t]):
                out[row, t] = (y[t] - expected[t]) / (expected[t] if relative else 1)
                log_size, count = (
                    log_size + (np.log(abs(expected[t])) if relative else 0),
                    count + 1,
                )
            if (relative or scaling) and not expected[t] > 0:
                out[row, t] = np.inf
        size = np.exp(log_size / count)
        for t in range(len(y)):
            out[row, t] *= size
    return out


@numba.njit(cache=True, nogil=True)
def simulate(shocks: Array, weights: Array, start: Array, relative: bool, scaling: bool) -> Array:
    """A path of y for each row of `shocks`."""
    paths, missing = np.empty(shocks.shape), np.full(shocks.shape[1], np.nan)
    for row in range(len(shocks)):
        expected = run(missing, shocks[row], weights, start, relative, scaling)[:, 0]
        for t in range(len(missing)):
            paths[row, t] = expected[t] + shocks[row, t] * (expected[t] if relative else 1)
    return paths
