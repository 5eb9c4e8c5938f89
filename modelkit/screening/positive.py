"""Keeping the forecasts of a series that is never negative from going below zero."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.data.about import is_change
from modelkit.data.periods import frequency_of

FORESEEABLE = {"Y": 6, "Q": 8, "M": 24, "W": 52, "D": 60}  # periods in which a trend should hold


def foreseeable(y: pd.Series) -> int:
    return FORESEEABLE[frequency_of(y.index)]


def above_zero(values: Array, y: pd.Series) -> Array:
    """If y has always been positive, forecasts under half its lowest value bend smoothly towards
    zero instead of crossing it. If its lowest is zero, they stop there. All others stay as they
    are, as do those of a series known to be changes, which can be negative whatever its past."""
    bend = float(y.min()) / 2
    if bend < 0 or values.min() >= bend or is_change(y):
        return values
    if bend == 0:
        return np.maximum(values, 0)
    bent, low = values.copy(), values < bend
    bent[low] = bend / (2 - values[low] / bend)
    return bent


def resting_near_zero(y: pd.Series) -> bool:
    """Whether it is now under a tenth of its median, and has risen tenfold before, as a policy rate
    has. Errors in proportion to its level would then rule out its rising again."""
    values = y.dropna()
    low = 0 < values.iloc[-3:].max() < values.median() / 10
    return bool(low and (values > 10 * values.cummin()).any())
