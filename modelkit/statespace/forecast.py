"""Forecasts that average over parameter draws, from each draw's final state. NumPy only."""

import numpy as np
import pandas as pd

from modelkit.arrays import NUMPY, Array, interval
from modelkit.filters.system import square_root
from modelkit.inference.target import Values
from modelkit.statespace.problem import Problem

PATHS = 8000
BAND = ["mean", "lower", "upper"]


def simulate_forecast(
    problem: Problem, q: Values, last: Array, future: pd.DataFrame, seed: int
) -> tuple[Array, Array]:
    """The observed series' mean (horizon, p) and simulated paths (horizon, p, paths).

    `last` is from `estimate_states` at the same `q`, and `future` has the regressors at the dates
    ahead. The random numbers don't depend on them, so two scenarios differ by nothing else.
    """
    # From the last date of the data, whose shock leads to the first date ahead.
    x = pd.concat([problem.x.iloc[-1:], future])
    arrays = problem.equations(q, problem.data_for(x), NUMPY).arrays()
    root = square_root(arrays["state_cov"])
    root = root[..., root.reshape(-1, root.shape[-1]).any(axis=0)]
    rng, draws = np.random.default_rng(seed), len(last)
    each = -(-PATHS // draws // 2)

    def at_date(t: int, matrices: Array) -> Array:
        return matrices[:, t] if matrices.ndim == 4 else matrices

    def noise(rows: int, sd: Array | float = 1) -> Array:
        """Column 0 is zero, which gives the mean path. The rest are antithetic pairs, and `sd` may
        have a value for each pair."""
        half = rng.standard_normal((draws, rows, each))
        half *= np.reshape(sd, (draws, 1, each)) if np.ndim(sd) else sd
        return np.concatenate([np.zeros((draws, rows, 1)), half, -half], axis=-1)

    intercept, means = arrays["intercept"][..., None], arrays["mean"][..., None]
    sds, series = np.sqrt(arrays["obs_variance"])[..., None], arrays["design"].shape[-2]
    # A stream of their own, so that a longer horizon leaves the first dates as they were.
    sizes = problem.shock_sizes_ahead(len(x), draws * each, np.random.default_rng([seed, 1]))
    factor = sizes.factor if sizes else np.ones(len(x))
    assumed = problem.shock_sizes.factor[-1] if problem.shock_sizes else 1
    states = last[..., :1] + last[..., 1:] @ noise(last.shape[1], factor[0] / assumed)
    steps = []
    for t in range(1, len(x)):
        shocks = at_date(t - 1, root) @ noise(root.shape[-1], factor[t])
        states = intercept + arrays["transition"] @ states + shocks
        errors = at_date(t, sds) * noise(series, factor[t])
        if sizes:
            errors = errors + noise(series, np.sqrt(sizes.noise[t]))
            for name, extra in sizes.states.items():
                states[:, problem.states.index(name)] += noise(1, np.sqrt(extra[t - 1]))[:, 0]
        steps.append(at_date(t, means) + at_date(t, arrays["design"]) @ states + errors)
    values = np.moveaxis(np.array(steps), 1, 2)
    mean, paths = values[..., 0].mean(axis=-1), values[..., 1:].reshape(*values.shape[:2], -1)
    return problem.in_units(mean), problem.in_units(paths)


def forecast_table(
    dates: pd.PeriodIndex, names: pd.Index, mean: Array, paths: Array, prob: float
) -> pd.DataFrame:
    """A row per date. Under each of "mean", "lower" and "upper" is a column for each series."""
    tables = (pd.DataFrame(part, dates, names) for part in (mean, *interval(paths, prob, axis=-1)))
    return pd.concat(tables, axis=1, keys=BAND)
