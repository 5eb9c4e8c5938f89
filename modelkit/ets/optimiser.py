"""Least squares for one ETS form, by Levenberg-Marquardt with exact derivatives, all compiled.

The residuals are the one-step errors. Multiplicative errors are scaled by the forecasts' geometric
mean, so that either way their sum of squares S gives the concentrated log-likelihood
-n/2 (log(2 pi S / n) + 1). Gaps and steps have no residual.
"""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modelkit.arrays import Array
from modelkit.ets import recursion
from modelkit.ets.recursion import gains, run

LOW, HIGH = 1e-4, 0.9999  # R's bounds
_RECURSION = sha256(Path(recursion.__file__).read_bytes()).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Any:
    """Numba notices edits to a function's own file only, so the name vouches for the other."""
    function.__qualname__ += f"_{_RECURSION}"
    return recursion.kernel(function)


class Form(NamedTuple):
    """A *point* holds each free smoothing parameter as a share of its range, and then `moves`:
    the starting states are `base` + moves @ `basis`."""

    y: Array
    relearn: Array
    given: Array  # alpha, beta, gamma and phi, with NaN for those that are free
    base: Array
    basis: Array
    relative: bool
    scaling: bool


@kernel
def unpack(form: Form, point: Array) -> tuple[Array, Array, Array]:
    """The weights, the starting states, and the weights' derivatives by the point."""
    weights, start, slopes, j = form.given.copy(), form.base.copy(), np.zeros((4, len(point))), 0
    for i in range(4):
        if np.isnan(weights[i]):
            low = 0.8 if i == 3 else LOW
            high = max((HIGH, weights[0], 1 - weights[0], 0.98)[i], low)
            weights[i], slopes[i, j] = low + (high - low) * point[j], high - low
            if i in (1, 2) and np.isnan(form.given[0]):  # their ranges move with alpha
                slopes[i, 0] = point[j] * slopes[0, 0] * (1 if i == 1 else -1)
            j += 1
    for move in range(len(form.basis)):
        for state in range(len(start)):
            start[state] += point[j + move] * form.basis[move, state]
    return weights, start, slopes


@kernel
def evaluate(form: Form, point: Array) -> tuple[float, Array, float]:
    """S, the recursion's output, and the errors' scale. S is infinite if a multiplicative model's
    forecast isn't positive."""
    weights, start, _ = unpack(form, point)
    y, out = form.y, run(form.y, form.relearn, weights, start, form.scaling)
    squares, log_size, product, count = 0.0, 0.0, 1.0, 0
    for t in range(len(y)):
        if (form.relative or form.scaling) and not out[t, 0] > 0:
            return np.inf, out, 1.0
        if not np.isnan(y[t]) and form.relearn[t] < 1:
            size = out[t, 0] if form.relative else 1.0
            squares += ((y[t] - out[t, 0]) / size) ** 2
            product, count = product * size, count + 1
            if not 1e-100 < product < 1e100:  # a logarithm at every date would double the time
                log_size, product = log_size + np.log(product), 1.0
    scale = np.exp((log_size + np.log(product)) / count)
    return (squares * scale**2 if squares < np.inf else np.inf), out, scale


@kernel
def normal_equations(form: Form, point: Array, out: Array, scale: float) -> Array:
    """[J r]' [J r], for the residuals r and their derivatives J. The derivatives of each state, by
    every coordinate of the point, are carried forward beside it. `d_x` is x's derivative."""
    weights, start, d_weights = unpack(form, point)
    y, size, period, phi = form.y, len(point), len(start) - 2, weights[3]
    d_states, first = np.zeros((len(start), size)), size - len(form.basis)
    for move in range(len(form.basis)):
        for state in range(len(start)):
            d_states[state, first + move] = form.basis[move, state]
    rows, d_log_size, count = np.zeros((len(y), size + 1)), np.zeros(size), 0
    for t in range(len(y)):
        level, slope = (out[t - 1, 1], out[t - 1, 2]) if t else (start[0], start[1])
        season, turn = start[2 + t] if t < period else out[t - period, 3], 2 + t % period
        trend, expected, seen = level + phi * slope, out[t, 0], not np.isnan(y[t])
        error, counted = y[t] - expected if seen else 0.0, seen and form.relearn[t] < 1
        alpha, beta, gamma = gains(weights, form.relearn[t] * seen)
        # Additive seasons follow the multiplicative equations with these factors at 1.
        by_trend, by_season = (season, trend) if form.scaling else (1.0, 1.0)
        per_season, per_trend = 1 / by_trend, 1 / by_season
        adjusted, seasonal = error * per_season, error * per_trend
        per_size = counted * (1 / expected if form.relative else 0.0)
        by_expected = -scale * (y[t] * per_size**2 if form.relative else 1.0) if counted else 0.0
        by_alpha, by_others = adjusted * (alpha == weights[0]) * counted, 1.0 * counted
        for j in range(size):
            d_slope = phi * d_states[1, j] + slope * d_weights[3, j]
            d_trend, d_season = d_states[0, j] + d_slope, d_states[turn, j]
            d_expected = by_trend * d_trend + by_season * d_season
            d_adjusted = -(seen * d_expected + form.scaling * adjusted * d_season) * per_season
            d_seasonal = -(seen * d_expected + form.scaling * seasonal * d_trend) * per_trend
            d_states[0, j] = d_trend + alpha * d_adjusted + by_alpha * d_weights[0, j]
            d_states[1, j] = d_slope + beta * d_adjusted + by_others * adjusted * d_weights[1, j]
            d_states[turn, j] += gamma * d_seasonal + by_others * seasonal * d_weights[2, j]
            rows[t, j] = by_expected * d_expected
            d_log_size[j] += per_size * d_expected
        rows[t, size] = scale * error * (per_size if form.relative else by_others)
        count += counted
    for t in range(len(y) * form.relative):
        share = rows[t, size] / count
        for j in range(size):
            rows[t, j] += share * d_log_size[j]
    return np.dot(rows.T, rows)


@kernel
def is_forecastable(weights: Array, period: int) -> bool:
    """Whether the weight on old data dies away: every root of the characteristic polynomial is in
    the unit circle (Hyndman et al. 2008), by the Schur-Cohn test. If not, the starting states can
    overfit."""
    alpha, beta, gamma, phi = weights[0], weights[1], weights[2], weights[3]
    if period == 1:
        return True
    terms = np.full(period + 2, alpha + phi * beta - alpha * phi)
    terms[0], terms[1] = 1, alpha + phi * beta - phi
    terms[period], terms[period + 1] = terms[period] + gamma - 1, phi * (1 - alpha - gamma)
    for k in range(period + 2):
        terms[k] /= (1 + 1e-6) ** k  # so a root on the circle counts as inside
    for last in range(period + 1, 0, -1):
        reflection = terms[last] / terms[0]
        if not abs(reflection) < 1:
            return False
        for k in range(last // 2 + 1):
            low, high = terms[k], terms[last - k]
            terms[k], terms[last - k] = low - reflection * high, high - reflection * low
    return True


@kernel
def _step(products: Array, point: Array, shares: int, damping: float) -> Array:
    """The point after a damped Gauss-Newton step, by elimination. A share at the end of its range
    stays there while the gradient pushes it outward."""
    size, system, moved = len(point), products.copy(), point.copy()
    for j in range(size):
        push = -products[j, size]
        held = j < shares and ((point[j] <= 0 and push < 0) or (point[j] >= 1 and push > 0))
        system[j, j] += np.inf if held else damping * (system[j, j] + 1e-3 * system[size, size])
    for j in range(size):
        for i in range(j + 1, size):
            ratio = system[j, i] / system[j, j]
            for k in range(i, size + 1):
                system[i, k] -= ratio * system[j, k]
    for j in range(size - 1, -1, -1):
        change = -system[j, size] / system[j, j]
        moved[j] = min(max(point[j] + change, 0.0), 1.0) if j < shares else point[j] + change
        for i in range(j):  # the others allow for a step that was cut short
            system[i, size] += system[i, j] * (moved[j] - point[j])
    return moved


@kernel
def minimise(form: Form, point: Array, steps: int, careful: bool) -> tuple[float, Array]:
    """S and the point that has it. S is infinite if that model isn't forecastable, which a
    `careful` search never allows along the way."""
    shares, period, damping = len(point) - len(form.basis), len(form.base) - 2, 1e-3
    squares, out, scale = evaluate(form, point)
    for _ in range(steps if 0 < squares < np.inf else 0):
        products, before, origin = normal_equations(form, point, out, scale), squares, point
        while squares == before and damping < 1e8:
            trial = _step(products, point, shares, damping)
            found = evaluate(form, trial)
            if found[0] < squares and (
                not careful or is_forecastable(unpack(form, trial)[0], period)
            ):
                (squares, out, scale), point = found, trial
            else:
                damping *= 5
        # Less damping if the step gained much of what the gradient promised, and more if not.
        promised = 0.0
        for j in range(len(point)):
            promised += products[j, -1] * (origin[j] - point[j])
        gain = (before - squares) / promised
        damping = max(damping * (0.2 if gain > 0.6 else 1 if gain > 0.3 else 4), 1e-9)
        if not before - squares > 1e-7 * squares:
            break
    allowed = shares == 0 or is_forecastable(unpack(form, point)[0], period)
    return (squares if allowed else np.inf), point


@kernel
def costs(form: Form, points: Array) -> Array:
    """S at each row."""
    found = np.empty(len(points))
    for i in range(len(points)):
        found[i] = evaluate(form, points[i])[0]
    return found
