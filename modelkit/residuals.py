"""Sample autocorrelations. Importing statsmodels' would cost the web process 48 MB, and ArviZ's
are NaN for a series with a gap."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array


def at_lag(values: Array, lag: int) -> Array:
    """sum e[t] e[t-lag] / sum e[t]^2 down each column, for e = values - mean, and 0 at a gap."""
    e = np.nan_to_num(values - np.nanmean(values, axis=0))
    return (e[lag:] * e[:-lag]).sum(axis=0) / (e * e).sum(axis=0).clip(np.finfo(float).tiny)


def autocorrelation(residuals: pd.Series, lags: int = 24) -> pd.Series:
    index = pd.RangeIndex(1, min(lags, len(residuals) // 2) + 1, name="Lag")
    return pd.Series([at_lag(residuals.to_numpy(), lag) for lag in index], index)
