"""The size of future shocks in a robust fit: like the recent ones, with a chance of a large one."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array

DISCOUNTS = (0.9, 0.95, 0.98)
LARGE = 4.0  # an unusual date counts as a shock of at most this many sds


def recent_variance(errors: Array, variance: float) -> tuple[float, float]:
    """The next error's variance, and the discount d in

        v[t+1] = d v[t] + (1 - d) error[t]^2

    d is the one under which the errors were likeliest, as Student-t with 8 degrees of freedom. It
    is 1, for a constant `variance`, unless another gains two units of log-likelihood.
    """
    squares = (errors**2 / variance).clip(max=LARGE**2)

    def loglik(variances: Array) -> float:
        return float(-np.sum(np.log(variances) / 2 + 4.5 * np.log1p(squares / variances / 6)))

    best = loglik(np.ones(len(squares))) + 2, 1.0, 1.0
    started = pd.Series(np.r_[1, squares])
    for discount in DISCOUNTS:
        path = started.ewm(alpha=1 - discount, adjust=False).mean().to_numpy().clip(1e-4)
        best = max(best, (loglik(path[:-1]), float(path[-1]), discount))
    return variance * best[1], best[2]


def draw_shocks(
    errors: Array, variance: float, spare: int, rate: float, shape: tuple[int, int], seed: int
) -> Array:
    """(horizon, paths). Their variance returns from the recent one to the long-run `variance`, and
    is as uncertain as an estimate from the errors that it rests on, at most `spare`. A share `rate`
    of them are unusual."""
    recent, discount = recent_variance(errors, variance)
    rng, (horizon, paths) = np.random.default_rng(seed), shape
    sds = np.sqrt(variance + (recent - variance) * discount ** (np.arange(horizon) / 2))
    freedom = max(min(spare, (1 + discount) / (1 - discount + 1e-9)), 4)
    shocks = rng.standard_normal((horizon, paths)) * sds[:, None]
    shocks *= np.sqrt(freedom / rng.chisquare(freedom, paths))
    if rate:
        shocks[rng.random((horizon, paths)) < rate] *= LARGE
    return shocks
