"""Models in logs: when a series calls for one, and its results in the series' own units.

    log y = trend + season + ...      so      y = exp(trend) x exp(season) x ...

Each part after the trend is reported as what its factor adds to the product of those before it. So
the parts still sum to y, and a season's swings grow with the trend, as they do in the data.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.structural.harmonics import SEASONS


def swings_grow_with_level(y: pd.Series) -> bool:
    """Whether a random walk in logs fits a positive series better than one in levels does, by at
    least two units of log-likelihood. The sum of logs is the Jacobian (Box and Cox 1964)."""
    values = y.dropna()
    if len(values) < 3 or values.min() <= 0:
        return False
    logs = np.log(values)
    if not (in_logs := logs.diff().std()) > 0:
        return False
    return bool((len(values) - 1) * np.log(values.diff().std() / in_logs) - logs.iloc[1:].sum() > 2)


def clear_of_zero(y: pd.Series) -> bool:
    """Whether it is positive and never loses nine tenths of its peak. An interest rate does, and
    its moves near zero, which are huge in percent, say nothing of its moves elsewhere."""
    return bool(y.min() > 0 and (y / y.cummax()).min() > 0.1)


def parts_in_units(bands: Array) -> Array:
    """`bands` is (mean, lower, upper) x dates x parts, with the trend first. A part's band is that
    of its own factor, applied to the estimate of the product before it."""
    before = np.exp(np.cumsum(bands[0], axis=-1))[:, :-1]
    return np.concatenate([np.exp(bands[..., :1]), before * np.expm1(bands[..., 1:])], axis=-1)


def states_in_units(values: Array, names: Sequence[str], estimate: Array) -> Array:
    """For a last axis of states, with the level first. The slope, season and cycle become what they
    add to the level in `estimate`. Coefficients stay as they are: effects on log y."""
    converted, level = values.copy(), np.exp(estimate[..., 0])
    converted[..., 0] = np.exp(values[..., 0])
    for i, name in enumerate(names):
        if name in ("slope", *SEASONS, "cycle"):
            converted[..., i] = level * np.expm1(values[..., i])
    return converted
