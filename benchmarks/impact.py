"""How often an impact analysis's 90% interval holds the true total effect.

Each case draws its frequency, length, controls, trend, season, errors and scale afresh, and is
analysed with the defaults: once with no effect, and once with one. The two share a fit, since it
sees only the dates before the event. `python benchmarks/impact.py 50 100` runs cases 50 to 99.

`python benchmarks/impact.py real` counts false alarms on bundled series, at dates with no event.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from modelkit import ConvergenceWarning, data, structural

KINDS = ("steady", "wandering", "ARMA", "growing", "heavy tails", "GARCH", "counts", "many")
LONG = [
    "PAYEMS",
    "UNRATE",
    "INDPRO",
    "CPIAUCSL",
    "GDPC1",
    "FEDFUNDS",
    "GS10",
    "HOUSTNSA",
]
RECESSIONS = ("1974-09", "1982-03", "1990-12", "2001-08", "2008-12", "2009-03")


def garch(dates, rng):
    shocks, variance = rng.normal(size=dates), 1.0
    for t in range(dates):
        shocks[t] *= variance**0.5
        variance = 0.1 + 0.15 * shocks[t] ** 2 + 0.75 * variance
    return shocks


def case(number):
    """The kind, y with no effect, its controls, the event's date and the effect by date."""
    rng, kind = np.random.default_rng([2015, number]), KINDS[number % len(KINDS)]
    frequency, period = [("M", 12), ("Q", 4), ("D", 7)][rng.integers(3)]
    before, after = rng.integers(50, 180), rng.integers(6, 31)
    dates = before + after

    def normal(sd=1.0):
        return sd * rng.normal(size=dates)

    def season():
        return np.resize(rng.normal(size=period), dates) * rng.choice([0, 0, 2])

    # The controls share a factor with y, and each has movements of its own.
    count = rng.integers(15, 40) if kind == "many" else rng.integers(0, 4)
    factor = lfilter([1], [1, -rng.uniform(0.8, 1)], normal()) + season()
    x = np.zeros((dates, count))
    for j in range(count):
        x[:, j] = rng.uniform(0, 1.5) * factor + normal(0.2).cumsum() + normal(0.5)
    direct = x[:, :2] @ rng.uniform(0.3, 1, min(count, 2))
    errors = {
        "steady": normal(),
        "ARMA": lfilter([1, rng.uniform(-0.4, 0.4)], [1, -0.9, rng.uniform(0.05, 0.4)], normal()),
        "growing": (lfilter([1], [1, -0.9], normal(0.1)) + 0.3 + normal(0.3)).cumsum() + normal(),
        "heavy tails": (0.3 * rng.standard_t(3, dates)).cumsum() + rng.standard_t(3, dates),
        "GARCH": garch(dates, rng).cumsum(),
    }.get(kind, normal(rng.uniform(0.1, 1)).cumsum() + normal())
    y = direct + rng.uniform(0, 0.5) * factor + season() + errors
    if kind == "counts":
        y, x = rng.poisson(200 * np.exp(y / 30)), rng.poisson(500 * np.exp(x / 30))
    else:
        y, x = 100 + y, 100 + x

    index = pd.period_range("1980-01-01", periods=dates, freq=frequency)
    shape = [np.ones(after), np.linspace(0, 2, after), 0.85 ** np.arange(after)][rng.integers(3)]
    effect = np.r_[np.zeros(before), rng.choice([-0.1, 0.1]) * y[before:] * shape]
    return kind, pd.Series(y, index), pd.DataFrame(x, index), index[before], effect


def study(number):
    kind, y, x, date, effect = case(number)
    began = time.process_time()
    without, with_effect = (structural.impact(y + e, date, x) for e in (0, effect))
    (low, high), (lower, upper) = (
        found.summary().loc["total", ["lower", "upper"]] for found in (without, with_effect)
    )
    return {
        "kind": kind,
        "covers, no effect": low <= 0 <= high,
        "covers, with one": lower <= effect.sum() <= upper,
        "finds it": not lower <= 0 <= upper,
        "converged": without.converged,
        "CPU seconds": time.process_time() - began,
    }


def false_alarms(name):
    """With no controls and before 2020: at evenly spread dates, and at some inside recessions."""
    y = data.load(name)[:"2019"]
    year = int(data.periods_per_year(y.index))
    spread = y.index[np.linspace(len(y) // 4, len(y) - 3 * year, 14).astype(int)]
    inside = pd.PeriodIndex(RECESSIONS, freq=y.index.freq)
    for kind, dates in {"spread": spread, "in recessions": inside}.items():
        for date in dates:
            effects = structural.impact(y, date, end=date + 3 * year - 1).effects()
            alarm = (effects["cumulative_lower"] > 0) | (effects["cumulative_upper"] < 0)
            yield {"kind": kind, "1 year": alarm.iloc[year - 1], "3 years": alarm.iloc[-1]}


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    if sys.argv[1:] == ["real"]:
        rows = [row for name in LONG for row in false_alarms(name)]
    else:
        rows = list(map(study, range(*map(int, sys.argv[1:] or [200]))))
    table = pd.DataFrame(rows).set_index("kind")
    by_kind = table.groupby("kind").mean()
    print(pd.concat([by_kind, table.mean().to_frame("all").T]).round(3).to_string())
