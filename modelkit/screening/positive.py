"""Keeping the forecasts of a positive series above zero."""

import pandas as pd

from modelkit.arrays import Array
from modelkit.data.periods import frequency_of

FORESEEABLE = {"Y": 6, "Q": 8, "M": 24, "W": 52, "D": 60}  # periods in which a trend should hold


def foreseeable(y: pd.Series) -> int:
    return FORESEEABLE[frequency_of(y.index)]


def above_zero(values: Array, y: pd.Series) -> Array:
    """If y has always been positive, forecasts under half its lowest value bend smoothly towards
    zero instead of crossing it. All others stay as they are."""
    bend = float(y.min()) / 2
    if bend <= 0 or values.min() >= bend:
        return values
    bent, low = values.copy(), values < bend
    bent[low] = bend / (2 - values[low] / bend)
    return bent
