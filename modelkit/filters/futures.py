"""Forecasts that average over parameter draws, from each draw's final state. NumPy only."""

import numpy as np

from modelkit.arrays import Array

PATHS = 8000


def project(
    transition: Array,
    intercept: Array,
    shock_root: Array,
    last: Array,
    design: Array,
    noise_sd: Array,
    seed: int,
) -> tuple[Array, Array]:
    """The mean (horizon, p) and simulated paths (horizon, p, paths) of design[t] state[t] + noise.

    The first axis of each argument is the draw, but for `design`, which is (horizon, p, m). `last`
    is (draws, m, 1 + m): the final state's filtered mean, then a square root of its variance. The
    random numbers don't depend on the design, so two scenarios differ only by their design.
    """
    rng, draws = np.random.default_rng(seed), len(last)
    each = -(-PATHS // draws // 2)

    def noise(rows: int) -> Array:
        """Column 0 is no noise, which traces the mean. The rest are in opposite pairs."""
        half = rng.standard_normal((draws, rows, each))
        return np.concatenate([np.zeros((draws, rows, 1)), half, -half], axis=-1)

    states = last[..., :1] + last[..., 1:] @ noise(last.shape[1])
    steps = []
    for loadings in design:
        states = (
            intercept[..., None] + transition @ states + shock_root @ noise(shock_root.shape[-1])
        )
        steps.append(loadings @ states + noise_sd[..., None] * noise(len(loadings)))
    values = np.moveaxis(np.array(steps), 1, 2)
    return values[..., 0].mean(axis=-1), values[..., 1:].reshape(*values.shape[:2], -1)
