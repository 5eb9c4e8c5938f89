"""The trend, season and logs that suit a series, from simple statistics of its changes.

No model is fitted, so a choice takes milliseconds. Unusual dates are set aside first, and each
change is measured against the size of those around it, so that 2020 decides nothing.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelkit import data, screening
from modelkit.arrays import Z90, Array
from modelkit.data.about import is_change
from modelkit.data.periods import frequency_of, noun
from modelkit.data.seasons import calendar_periods
from modelkit.data.series import require_variation, to_fit
from modelkit.screening.seasons import evidence
from modelkit.screening.unusual import Screen
from modelkit.structural.model import Model

MOMENTUM = 3.0  # standard errors of the changes' autocorrelation
CLEARLY = 2.0  # units of log-likelihood
WILD = 0.3  # the sd of a change in logs, at which a band in levels would soon reach zero
LONG_GROWTH = 150, 3.0  # at least this many dates, over which the series grew this many times


@dataclass(frozen=True)
class Choice:
    """A model, and a plain sentence on each of its three choices."""

    model: Model
    trend: str
    season: str
    logs: str


@dataclass(frozen=True)
class Changes:
    """The changes from date to date, net of any season and of unusual dates."""

    mean: float
    overall: float  # the mean with the steps left in
    drifts: bool  # whether the mean differs from zero at the 10% level, or nearly all have its sign
    persists: bool  # whether a change above the mean tends to be followed by another

    @classmethod
    def of(cls, screen: Screen) -> "Changes":
        values = screen.cleaned
        if pattern := screening.fit_pattern(screen, cycles=len(values)):
            values = values - pattern.sums(len(values))
        seen = np.flatnonzero(np.isfinite(values))
        changes, spans = np.diff(values[seen]), np.diff(seen)
        mean = float(changes.sum() / spans.sum())
        overall = mean + float(screen.surprises[screen.steps].sum() / spans.sum())
        departures = changes - mean * spans
        if not np.abs(departures).max() > 1e-9 * np.abs(changes).max():
            return cls(mean, overall, mean != 0, False)
        scores = departures / screen.sds[seen[1:]] / np.sqrt(spans)
        r = float(scores[1:] @ scores[:-1] / (scores @ scores))
        # Noise makes successive changes cancel, and momentum makes them add up.
        inflation = max(1 + 2 * r, 0.05) if r < 0 else (1 + r) / (1 - r)
        error = np.sqrt(inflation * (departures @ departures)) / spans.sum()
        drifts = abs(mean) > Z90 * error or np.mean(changes * mean > 0) > 0.9
        return cls(mean, overall, bool(drifts), r * np.sqrt(len(changes)) > MOMENTUM)


def choose(y: Any) -> Model:
    """The model that suits y. `why` gives the reasons."""
    return why(y).model


def why(y: Any) -> Choice:
    require_variation(y := to_fit(y))
    holidays = screening.find_holidays(y)
    likelier = screening.screen(ordinary := holidays.hide(y))
    periods = screening.seasonal_periods(likelier)
    log, logs = _logs(y, ordinary, likelier, bool(periods))
    changes = Changes.of(likelier if likelier.log == log else screening.screen(ordinary, log))
    kind, trend = _trend(changes, log, y)
    period = None if periods in ((), calendar_periods(y.index)) else periods
    model = Model(kind, "moving" if periods else None, period, log=log)
    season = _season(likelier, periods)
    if holidays:
        count, span = len(holidays.days), noun(y.index)
        dates = span if count == 1 else f"{count} {span}s"
        season += f" It is unusual on the same {dates} in most years, as a robust forecast expects."
    return Choice(model, trend, season, logs)


def _pace(change: float, log: bool, y: pd.Series) -> str:
    """Such as "130 thousand jobs a month"."""

    def rounded(size: float) -> str:
        return f"{float(f'{abs(size):.2g}'):,.10g}"

    size, unit, each = rounded(change), data.about(y).unit, f"a {noun(y.index)}"
    if log:
        return f"{rounded(100 * np.expm1(change))}% {each}"
    if unit.startswith("percent"):
        return f"{size} percentage points {each}"
    if counted := re.fullmatch(r"(thousand|million|billion)s of (.+)", unit):
        return f"{size} {counted[1]} {counted[2]} {each}"
    if not unit and y.min() > 0:
        return f"{size} {each} ({rounded(100 * change / y.median())}% of its typical level)"
    return f"{size} {each} ({unit or 'in its own units'})"


def _trend(changes: Changes, log: bool, y: pd.Series) -> tuple[str, str]:
    alike = abs(changes.overall - changes.mean) <= abs(changes.mean) / 2
    drift = (
        f"{'It' if alike else 'Apart from its sudden steps, it'} "
        f"{'rises' if changes.mean > 0 else 'falls'} by about "
        f"{_pace(changes.overall if alike else changes.mean, log, y)} on average"
    )
    if changes.drifts and changes.persists:
        return "semilocal", (
            f"{drift}, in faster and slower spells, so the trend's slope wanders and returns to a "
            "long-run pace."
        )
    if changes.drifts:
        return "drift", f"{drift}, so the trend is a wandering level with a steady drift."
    if changes.persists:
        return "damped", (
            "Its rises and falls come in runs but have no clear long-run direction, so the trend's "
            "slope fades away."
        )
    return "level", "Its changes have no clear direction, so the trend is a wandering level."


def _season(screen: Screen, periods: tuple[float, ...]) -> str:
    if periods:
        daily = frequency_of(screen.index) == "D"
        spans = " and ".join(f"every {'week' if daily and p <= 7 else 'year'}" for p in periods)
        return f"It has a pattern that repeats {spans}, which may slowly change shape."
    if not calendar_periods(screen.index):
        return "Yearly data have no seasons."
    if not evidence(screen):
        return "It is too short to show a season, which takes two full cycles."
    return "It shows no seasonal pattern beyond what chance would give."


def _logs(y: pd.Series, ordinary: pd.Series, likelier: Screen, seasonal: bool) -> tuple[bool, str]:
    """Logs turn a drift into compound growth, which is a bold forecast, so they need a reason."""
    if y.min() <= 0:
        return False, "It isn't always above zero, so it is modelled as it is, without logs."
    if is_change(y):
        return False, "It is a change, which could be negative, so it is modelled without logs."
    changes, uneven = Changes.of(screening.screen(ordinary, False)), likelier.log_gain > CLEARLY
    if changes.drifts and changes.mean < 0:
        return True, "A straight line would take it below zero, so it is modelled in logs."
    wild = np.median(likelier.sds) > WILD and not changes.drifts  # wild growth must not compound
    if uneven and (seasonal or wild):
        return True, "Its swings grow with its level, so it is modelled in logs."
    values = y.dropna().to_numpy()
    grown = len(values) >= LONG_GROWTH[0] and values[-1] > LONG_GROWTH[1] * values[0]
    if changes.drifts and grown and (uneven or _compounds(values)):
        return True, "It has grown many times over, by percentages, so it is modelled in logs."
    if changes.drifts and grown:
        reason = "It has grown many times over, but not at a steady percentage rate"
    elif not uneven:
        reason = "Its swings don't clearly grow with its level"
    elif changes.drifts:
        reason = (
            "Its swings grow with its level, but its record is too slight to compound its growth"
        )
    else:
        reason = "Its swings grow with its level, but it has no season or steady growth"
    return False, f"{reason}, so it is modelled as it is, without logs."


def _compounds(values: Array) -> bool:
    """Whether its growth in the two halves of its dates is more alike in percent than in units."""
    first, middle, last = values[0], values[len(values) // 2], values[-1]
    if not first < middle < last:
        return False
    in_units = (last - middle) / (middle - first)
    in_logs = np.log(last / middle) / np.log(middle / first)
    return bool(abs(np.log(in_logs)) < abs(np.log(in_units)))
