"""The members that are exponential smoothing, each with draws of its parameters.

Theta and Drift are both a local level with a constant drift, on the series less its average season:

    level[t] = level[t-1] + drift + alpha error[t]

Drift estimates the drift. Theta takes half the slope of a line through the data, which is the Theta
method of Assimakopoulos and Nikolopoulos (2000), as Hyndman and Billah (2003) showed.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from modelkit import ets, screening
from modelkit.arrays import Array
from modelkit.data.periods import frequency_of
from modelkit.data.series import MIN_OBSERVATIONS
from modelkit.ets import estimation
from modelkit.ets.sample import Sample
from modelkit.ets.search import fit_form, prepare, search
from modelkit.inference.progress import silent
from modelkit.screening.positive import resting_near_zero
from modelkit.screening.unusual import filled

DRAWS = 40
# A constant drift and a fixed season are fair descriptions of about this many periods.
RECENT = {"Y": 50, "Q": 80, "M": 144, "W": 314, "D": 1100}


def automatic(y: pd.Series, model: ets.Model, rng: np.random.Generator) -> list[ets.Fit]:
    """The forms of `ets.fit`, best first."""
    (best, point), *others = search(*prepare(y, model), silent)
    return [_with_draws(best, point, None, rng), *(fit for fit, _ in others)]


def drifting(y: pd.Series, robust: bool, rng: np.random.Generator) -> dict[str, ets.Fit]:
    """Theta and Drift, with whichever kind of error has the lower AICc."""
    holidays = screening.find_holidays(y) if robust else screening.Holidays()
    errors = "A" if robust and resting_near_zero(y) else "AM"
    recent = y.loc[y.iloc[-RECENT[frequency_of(y.index)] :].first_valid_index() :]
    if recent.count() >= 2 * MIN_OBSERVATIONS and recent.nunique() > 2:
        y = recent
    screen = screening.screen(holidays.hide(y))
    sample = Sample(y, pattern=screening.fit_pattern(screen), holidays=holidays)
    if robust:
        sample = sample.setting_aside(screen)
    values = filled(sample.values)
    forms = [ets.Model(error, "A", "N", beta=0, robust=robust) for error in errors]

    def best(drift: float | None) -> ets.Fit:
        found = [fit_form(sample, form, drift) for form in forms[: 1 + (values.min() > 0)]]
        fit, point = min(filter(None, found), key=lambda each: each[0].aicc)
        return _with_draws(fit, point, drift, rng)

    # Neither a step nor the slow recovery from one is a drift. So of the slopes with and without
    # the steps, each member takes the one nearer to zero.
    jumps = np.diff(values, prepend=values[0]) * (sample.relearn == 1)
    lines = np.polyfit(np.arange(len(y)), np.column_stack([values, values - jumps.cumsum()]), 1)
    members = {"Theta": best(float(np.median([0, *lines[0]])) / 2), "Drift": best(None)}
    without = members["Drift"].start[1]
    if (drift := np.median([0, without, without + jumps.mean()])) != without:
        members["Drift"] = best(float(drift))
    return members


def _with_draws(
    fit: ets.Fit, point: Array, drift: float | None, rng: np.random.Generator
) -> ets.Fit:
    form = estimation.form_of(fit.sample, fit.model, drift)
    return replace(fit, draws=estimation.draw(form, point, DRAWS, rng))
