"""Autocorrelation, which the errors of a good model lack."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array


def at_lag(values: Array, lag: int) -> Array:
    """sum e[t] e[t-lag] / sum e[t]^2 down each column, for e = values - mean, and 0 at a gap.
    This takes thousands of simulated series at once, which statsmodels doesn't."""
    e = np.nan_to_num(values - np.nanmean(values, axis=0))
    return (e[lag:] * e[:-lag]).sum(axis=0) / (e * e).sum(axis=0).clip(np.finfo(float).tiny)


def autocorrelation(residuals: pd.Series, lags: int = 24) -> pd.Series:
    """By lag. Its attrs["ljung_box"] is the chance of ones as large as these in white noise."""
    from statsmodels.tsa.stattools import acf  # here, since importing it takes half a second

    index = pd.RangeIndex(1, min(lags, len(residuals) // 2) + 1, name="Lag")
    options = {"nlags": len(index), "qstat": True, "missing": "conservative", "result_object": True}
    with np.errstate(invalid="ignore"):  # errors that are all zero have none
        found, _, _, chances = acf(residuals.to_numpy(), **options)
    values = pd.Series(np.nan_to_num(found[1:]), index)
    values.attrs["ljung_box"] = float(np.nan_to_num(chances[-1], nan=1))
    return values
