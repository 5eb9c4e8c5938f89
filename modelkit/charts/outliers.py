"""Values so far from the rest, like April 2020's, that they would flatten a chart to a line."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array, interval

MOST = 8  # cut short in one series, so that their numbers can be read


def bulk(values: Array, keep: Array) -> tuple[float, float]:
    """The range to draw, which takes in `keep`. An outlier lies beyond the middle 90% by more than
    1.5 times its width. A series that trends, or stays far out, has none."""
    seen, whole = values[~np.isnan(values)], (-np.inf, np.inf)
    low, high = interval(seen) if len(seen) >= 20 else (0, 0)
    beyond = np.maximum(low - seen, seen - high)
    if low == high or beyond.max() <= 1.5 * (high - low):
        return whole
    far = beyond > max(1.5 * (high - low), np.sort(beyond)[-MOST - 1])
    side = far * np.sign(seen - low)
    stays = abs(np.convolve(side, np.ones(6))).max() == 6 or abs(side[-3:].sum()) == 3
    trends = abs(np.corrcoef(pd.Series(seen).rank(), np.arange(len(seen)))[0, 1]) > 0.8
    kept = np.r_[seen[~far], keep]
    bottom, top = np.nanmin(kept), np.nanmax(kept)
    if stays or trends or np.ptp(seen) < 1.6 * (top - bottom):
        return whole
    return bottom - 0.15 * (top - bottom), top + 0.15 * (top - bottom)


def captions(values: Array, side: Array) -> Array:
    """The numbers of the values that are cut above (`side` 1) or below (-1), and "" elsewhere.
    Neighbours share a caption, which stands at the one nearest the middle of the chart."""
    text = np.full(len(values), "", dtype=object)
    for cut in (np.flatnonzero(side == sign) for sign in (-1, 1)):
        for group in np.split(cut, np.flatnonzero(np.diff(cut) > len(values) / 8) + 1):
            if len(group):
                numbers = (f"{v:.3g}" if abs(v) < 100 else f"{v:,.0f}" for v in values[group])
                at = group[0] if group[0] > len(values) / 2 else group[-1]
                text[at] = ", ".join(numbers).replace("-", "\u2212")
    return text
