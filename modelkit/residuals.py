"""Whether one-step errors look like noise."""

import numpy as np
import pandas as pd


def autocorrelation(residuals: pd.Series, lags: int = 24) -> pd.Series:
    """At lags 1, 2, ... A gap adds nothing to either sum."""
    centred = np.nan_to_num((residuals - residuals.mean()).to_numpy())
    index = pd.RangeIndex(1, min(lags, len(centred) // 2) + 1, name="Lag")
    total = max(float(centred @ centred), np.finfo(float).tiny)
    return pd.Series([centred[lag:] @ centred[:-lag] / total for lag in index], index)
