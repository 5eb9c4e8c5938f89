"""Dates that don't belong with the rest, found from the series' changes alone.

A *surprise* is a change less the usual change at that time and season. A date is unusual when its
surprise is several times the size of those around it. If the series soon comes back, the dates
while it was away are *blips*. If not, the date is a *step*. These are the additive outliers and
level shifts of Tsay (1988), found with medians so that one outlier can't hide another.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from modelkit.arrays import Array
from modelkit.data.periods import frequency_of, season_length

THRESHOLD = 4.5  # sds, were the sd known
WINDOW = 61  # changes that make a local sd
LONGEST_BLIP = {"Y": 2, "Q": 4, "M": 12, "W": 26, "D": 14}
OTHER_READING = 5  # one path in this many takes a recent unusual date for the other kind


@dataclass(frozen=True, eq=False)
class Screen:
    """The arrays have an entry for each date, in logs if `log`."""

    index: pd.PeriodIndex
    log: bool
    values: Array
    surprises: Array  # NaN at the first date and at gaps
    sds: Array  # of the surprises around each date
    blips: Array
    steps: Array
    log_gain: float = -np.inf  # how much likelier the surprises are in logs than in levels

    @cached_property
    def usual(self) -> Array:
        """Dates whose surprise involves no blip or step."""
        seen = np.flatnonzero(np.isfinite(self.values))
        usual = np.zeros(len(self.values), bool)
        usual[seen[1:]] = ~(self.blips[seen[1:]] | self.blips[seen[:-1]] | self.steps[seen[1:]])
        return usual

    @property
    def noisy(self) -> bool:
        """Whether its surprises are mostly undone at once, so that a new one is likely a blip."""
        return _mostly_noise((self.surprises / self.sds)[np.isfinite(self.surprises)])

    @cached_property
    def cleaned(self) -> Array:
        """With gaps at the blips, and the values before each step moved by its size."""
        jumps = np.where(self.steps, self.surprises, 0)
        return np.where(self.blips, np.nan, self.values + jumps.sum() - jumps.cumsum())


def screen(y: pd.Series, log: bool | None = None) -> Screen:
    """In logs or in levels, or by default in whichever makes the surprises more even in size.

    The two are compared by a Laplace likelihood, on the dates that are usual in both. The sum of
    logs is the Jacobian (Box and Cox 1964).
    """
    values = y.to_numpy(dtype=float)
    if log is False or np.nanmin(values) <= 0:
        return _screen(y.index, values, log=False)
    logs = _screen(y.index, np.log(values), log=True)
    if log:
        return logs
    levels = _screen(y.index, values, log=False)
    both = logs.usual & levels.usual
    sizes = [np.abs(each.surprises[both]).sum() for each in (levels, logs)]
    if not min(sizes) > 0:
        return logs if sizes[0] > 0 else levels
    midway = logs.values[both] - np.diff(filled(logs.values), prepend=0)[both] / 2
    gain = float(both.sum() * np.log(sizes[0] / sizes[1]) - midway.sum())
    return replace(logs if gain > 0 else levels, log_gain=gain)


def comebacks(y: pd.Series, steps: Array, shape: tuple[int, int], seed: int) -> Array:
    """(horizon, paths): what to add to simulated futures, since a recent step may yet be undone.

    `steps` has their sizes by date. The latest run of them is a long blip in one path in
    OTHER_READING, and ends at any date within a blip's longest span. If it has outlasted that date,
    it stays. A step at the last date is left to the model, which can read it as a blip."""
    last = np.flatnonzero(y.notna())[-1]
    dates, longest = np.flatnonzero(steps[:last]), LONGEST_BLIP[frequency_of(y.index)]
    if not len(dates):
        return np.zeros(shape)
    first = dates[np.diff(dates, prepend=-np.inf) > 3][-1]
    lasts = 1 + np.random.default_rng([seed, 2]).integers(OTHER_READING * longest, size=shape[1])
    ages = len(y) - first + np.arange(shape[0])[:, None]
    size = steps[first:last].sum()
    left = np.median([0, size, size + steps[last]])  # the last date may have undone some already
    return -left * ((ages[0] <= lasts) & (lasts <= np.minimum(ages, longest)))


def filled(values: Array) -> Array:
    """With straight lines across the gaps."""
    seen = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), seen, values[seen])


def _screen(index: pd.PeriodIndex, values: Array, log: bool) -> Screen:
    seen, period = np.flatnonzero(np.isfinite(values)), season_length(index)
    changes, spans = np.diff(filled(values), prepend=values[seen[0]]), np.diff(seen)
    cycles = len(values) / period

    def surprises_after(usual_changes: Array | float) -> Array:
        between = np.diff(np.cumsum(changes - usual_changes)[seen])
        return between - spans * _running(between / spans, 2 * max(period, 6) + 1, 0.5)

    surprises = surprises_after(0)
    sizes = np.abs(surprises)
    if period > 1 and cycles >= 2:
        seasonal = surprises_after(_in_other_years(changes, period))
        # What happens every year is never unusual. With few years, though, one outlier makes the
        # same season look odd in the others, so a date must be unusual on both views.
        clearly = np.abs(seasonal).sum() < sizes.sum()
        sizes = np.abs(seasonal) if clearly and cycles >= 5 else np.minimum(sizes, np.abs(seasonal))
        surprises = seasonal if clearly else surprises

    sds = _local_sds(surprises / np.sqrt(spans))
    threshold = -special.stdtrit(min(len(sds), WINDOW) / 2, special.ndtr(-THRESHOLD))
    blips, steps = np.zeros((2, len(values)), bool)
    blips[seen[1:]], steps[seen[1:]] = _classify(
        surprises, sds, sizes / np.sqrt(spans) > threshold * sds, LONGEST_BLIP[frequency_of(index)]
    )
    if steps[seen[1]]:  # a level that only the first value had
        blips[seen[0]], steps[seen[1]] = True, False
    by_date = np.full((2, len(values)), np.nan)
    by_date[:, seen[1:]] = surprises, sds
    return Screen(index, log, values, by_date[0], filled(by_date[1]), blips, steps)


def _running(values: Array, width: int, share: float) -> Array:
    """A quantile of the `width` values around each one. Near an end, the window stops moving."""
    width = min(width, len(values))
    ordered, rank = np.sort(sliding_window_view(values, width)), share * (width - 1)
    inner = (ordered[:, int(np.floor(rank))] + ordered[:, int(np.ceil(rank))]) / 2
    return inner[(np.arange(len(values)) - width // 2).clip(0, len(inner) - 1)]


def _in_other_years(changes: Array, period: int) -> Array:
    """The median change at the same season, in up to four cycles before and four after."""
    others = np.arange(len(changes))[:, None] + period * np.array([-4, -3, -2, -1, 1, 2, 3, 4])
    exists = (others > 0) & (others < len(changes))
    ordered = np.sort(np.where(exists, changes[others * exists], np.nan))
    count, rows = exists.sum(axis=1), np.arange(len(changes))
    return np.nan_to_num(ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def _local_sds(surprises: Array) -> Array:
    """From the upper quartile of their sizes, which unlike the median survives rounded data. A
    series that mostly stands still, such as a policy rate, is judged by the moves that it makes."""
    sizes = np.abs(surprises)
    moves = sizes[sizes > 1e-9 * sizes.max()]
    if not len(moves):
        return np.ones(len(sizes))
    local, typical = _running(sizes, WINDOW, 0.75) / special.ndtri(0.875), np.median(moves)
    return np.where(local > typical / 100, np.maximum(local, typical / 4), typical)


def _classify(surprises: Array, sds: Array, large: Array, longest: int) -> tuple[Array, Array]:
    """Blips and steps, among the dates with data."""
    blips, steps = np.zeros((2, len(surprises)), bool)
    settled = -1
    for t in np.flatnonzero(large):
        if t <= settled:
            continue
        away = np.abs(np.cumsum(surprises[t : t + longest + 1]))
        near = min(3 * sds[t], away[0] / 2)
        abrupt = -np.diff(away, prepend=0) > 2.5 * sds[t]  # or it only wandered back
        if (back := np.flatnonzero((away < near) & abrupt)).size:
            settled = t + back[0]
            blips[t:settled] = True
        elif t > settled + 1 and not steps[t - 1] and abs(surprises[t - 1] + surprises[t]) < near:
            blips[t - 1] = True  # this is the way back from a departure that was nearly unusual
        elif t == len(surprises) - 1 and _mostly_noise(surprises / sds):
            blips[t] = True  # too soon to tell, so go by what this series' surprises usually do
        else:
            steps[t] = True
    return blips, steps


def _mostly_noise(scores: Array) -> bool:
    """Successive changes have a correlation of -1/2 for noise, and of 0 for a random walk."""
    scores = scores.clip(-2, 2)
    return bool(scores[1:] @ scores[:-1] < -0.25 * scores @ scores)
