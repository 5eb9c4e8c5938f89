"""Values so far from the rest that Gaussian errors could explain them only by a regime apiece."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array

RARE = 0.025  # the largest share of the values that can be wild
FAR = 3  # times as far from the median as any of the rest: 6.7 sds in Gaussian data
LONGEST = 3  # dates in a row. A longer run is a spell, which a regime should explain.


def wild_values(y: pd.Series) -> Array:
    """(dates,): True at each. The yardstick is a high quantile, and not the quartiles, so that the
    values of a volatile regime aren't measured against those of a calm one."""
    distances = (y - y.median()).abs().to_numpy()
    ordered = np.sort(distances[np.isfinite(distances)])
    ordinary = ordered[: -max(int(RARE * len(ordered)), 1)].max(initial=0)
    wild = (distances > FAR * ordinary) & (ordinary > 0)
    return wild & (np.convolve(wild, np.ones(LONGEST + 1)).max() <= LONGEST)
