"""Which components a structural model has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelkit.data.frames import caption
from modelkit.data.periods import noun, to_period
from modelkit.data.seasons import calendar_periods, distinct_cycles, unseen_seasons
from modelkit.errors import InputError, Spec, choice, names, number, whole
from modelkit.structural.arima import Arima
from modelkit.structural.component import Component
from modelkit.structural.harmonics import SEASONS, Harmonics, harmonics_for
from modelkit.structural.periodic import Cycle, Season
from modelkit.structural.regression import Regression, checked_lags
from modelkit.structural.trend import TRENDS, Trend

FLEXIBLE = ("level", "slope", "season", "cycle", "arima", "coefficient")
RESERVED = ("level", "slope", "trend", *SEASONS, "cycle", "ARIMA", "noise")
MAX_PREDICTORS = 8
MOST_DUMMIES = 12


@dataclass(frozen=True)
class Model(Spec):
    """y = trend + season + cycle + ARIMA + regressions + events + noise.

    trend         "constant", "level", "drift", "fixed", "linear", "damped" or "semilocal"
    seasonal      None, "fixed" or "moving"
    period        the dates in a season, such as 12 or 52.18, or a tuple for several seasons. By
                  default a year. Daily data get a week, and from two years of data on, a year too.
    harmonics     how many waves make up each season. With None, the shortest season has an effect
                  for each date if it is a whole number up to 12, and otherwise the data choose.
    arima         (p, d, q)
    predictors    columns of x with constant coefficients
    dynamic       columns whose coefficients are random walks
    reverting     columns whose coefficients wander and revert to a mean
    lags          {column: dates} for any of those that act with a delay: y[t] depends on x[t - lag]
    events        {name: dates}. Each name has one effect on all its dates, past or future, as for
                  a holiday. "2020-04..2020-06" is a run of dates, and "2020-04.." a lasting step.
    noise         False leaves no observation error
    priors        "default" suits any units. "bsts" is the R package's default.
    flexibility   {component: factor} on the prior size of its shocks, for the names in FLEXIBLE
    log           the sum is for log y, so each part multiplies the others. Results are still in
                  the units of y. Parameters and coefficients are in logs: 0.02 is about 2%.
    robust        where the data call for them, unusual dates get shocks of their own and the size
                  of all shocks drifts. False, or priors="bsts", gives the textbook Gaussian model.
    """

    trend: str = "level"
    seasonal: str | None = None
    period: float | tuple[float, ...] | None = None
    cycle: bool = False
    arima: tuple[int, int, int] | None = None
    predictors: tuple[str, ...] = ()
    dynamic: tuple[str, ...] = ()
    reverting: tuple[str, ...] = ()
    events: Any = ()
    noise: bool = True
    priors: str = "default"
    flexibility: Any = ()
    log: bool = False
    harmonics: int | tuple[int | None, ...] | None = None
    robust: bool = True
    lags: Any = ()

    def __post_init__(self) -> None:
        choice("trend", self.trend, TRENDS)
        choice("priors", self.priors, ("default", "bsts"))
        if self.seasonal is not None:
            choice("seasonal", self.seasonal, ("fixed", "moving"))
        self._set(
            period=_one_or_several("period", self.period, _period),
            harmonics=_one_or_several("harmonics", self.harmonics, _count),
        )
        try:
            events, flexibility = dict(self.events), dict(self.flexibility)
            if self.arima is not None:
                limits = zip("pdq", self.arima, (4, 2, 4), strict=True)
                self._set(arima=tuple(whole(f"ARIMA's {n}", v, 0, most) for n, v, most in limits))
        except InputError:
            raise
        except (TypeError, ValueError):
            raise InputError(
                "events and flexibility must be dicts, and arima three numbers."
            ) from None
        factors = {
            choice("flexibility", k, FLEXIBLE): number(k, v, 0.001, 100)
            for k, v in flexibility.items()
        }
        self._set(
            **{
                k: names(k, getattr(self, k), MAX_PREDICTORS)
                for k in ("predictors", "dynamic", "reverting")
            },
            events=tuple(
                (str(k), tuple(map(str, v if isinstance(v, list | tuple) else [v])))
                for k, v in events.items()
            ),
            flexibility=tuple(sorted((k, v) for k, v in factors.items() if v != 1)),
            cycle=bool(self.cycle),
            noise=bool(self.noise),
            log=bool(self.log),
            robust=bool(self.robust),
        )
        self._set(lags=checked_lags(self.lags, self.needs))
        used = [*RESERVED, *self.needs, *dict(self.events)]
        if clash := [name for name in used if used.count(name) > 1]:
            raise InputError(f"The name {clash[0]} is used twice in the model: rename or drop one.")
        if len(used) - len(RESERVED) > 2 * MAX_PREDICTORS:
            raise InputError(f"A model takes up to {2 * MAX_PREDICTORS} predictors and events.")
        if (
            not self.noise
            and self.trend in ("constant", "fixed")
            and not (self.arima or self.cycle)
        ):
            raise InputError(
                "With no noise, the trend must move, or there must be a cycle or ARIMA."
            )

    @property
    def needs(self) -> tuple[str, ...]:
        return self.predictors + self.dynamic + self.reverting

    @property
    def factors(self) -> Mapping[str, float]:
        return dict.fromkeys(FLEXIBLE, 1.0) | dict(self.flexibility)

    def periods(self, index: pd.PeriodIndex) -> tuple[float, ...]:
        """The length of each season, for data on these dates."""
        if not self.seasonal:
            return ()
        if self.period:
            return self.period if isinstance(self.period, tuple) else (self.period,)
        if not (periods := calendar_periods(index)):
            raise InputError("Yearly data have no seasons: leave the seasonal component out.")
        return periods

    def season(self, index: pd.PeriodIndex) -> int:
        """The shortest season to the nearest date, or 1 if there is none."""
        return round(min(self.periods(index), default=1))

    def seasons(self, y: pd.Series) -> list[Component]:
        """A component for each season, shortest first."""
        periods, moving = self.periods(y.index), self.seasonal == "moving"
        counts = self.harmonics if isinstance(self.harmonics, tuple) else (self.harmonics,)
        if periods and len(counts) not in (1, len(periods)):
            raise InputError(f"harmonics needs one count for each of {len(periods)} seasons.")
        if not isinstance(self.harmonics, tuple):  # one count is for the longest season
            counts = tuple(self.harmonics if p == max(periods) else None for p in periods)
        parts: list[Component] = []
        for period, count in sorted(zip(periods, counts, strict=False), key=lambda pair: pair[0]):
            shorter = [p for p in periods if p < period]
            if not (count or shorter) and isinstance(period, int) and period <= MOST_DUMMIES:
                parts.append(Season(period, moving, unseen_seasons(y, period)))
                continue
            if len(y) < period:
                raise InputError(
                    f"A season of {period:.5g} {noun(y.index)}s needs at least that many of data: "
                    "use a longer window, or leave the season out."
                )
            if count and 2 * count > period:
                raise InputError(f"A period of {period:.5g} has up to {period // 2:g} harmonics.")
            count = count or harmonics_for(np.log(y) if self.log else y, period, shorter)
            cycles = distinct_cycles(period, count, shorter)
            parts.append(Harmonics(period, cycles, moving, len(parts)))
        return parts

    def components(self, y: pd.Series, x: pd.DataFrame) -> tuple[Component, ...]:
        parts: list[Component] = [Trend(self.trend), *self.seasons(y)]
        parts += [Cycle()] if self.cycle else []
        parts += [Arima(*self.arima)] if self.arima else []
        kinds = {
            "dynamic": self.dynamic,
            "reverting": self.reverting,
            "constant": (*self.predictors, *dict(self.events)),
        }
        columns = [(kind, name) for kind, group in kinds.items() for name in group]
        several = len(self.dynamic + self.reverting) > 1
        for i, (kind, name) in enumerate(columns, start=1):
            title, centred = caption(x, name).title, name in self.needs
            parts.append(Regression(kind, i, str(i) * several, name, title, centred))
        return tuple(parts)

    def event_columns(self, index: pd.PeriodIndex) -> pd.DataFrame:
        columns = pd.DataFrame(0.0, index, list(dict(self.events)))
        for name, dates in self.events:
            for text in dates:
                first, run, last = (part.strip() for part in text.partition(".."))
                end = None if run and not last else to_period(last or first, index.freqstr, "end")
                columns.loc[to_period(first, index.freqstr, "start") : end, name] = 1
        return columns


def _period(value: object) -> float:
    period = number("period", value, 2, 10_000)
    return int(period) if period.is_integer() else period


def _count(value: object) -> int | None:
    return None if value is None else whole("harmonics", value, 1, 26)


def _one_or_several(name: str, value: Any, check: Callable[[object], Any]) -> Any:
    """None, one checked value, or a tuple with one for each season."""
    if not isinstance(value, list | tuple):
        return None if value is None else check(value)
    values = tuple(map(check, value))
    if not 0 < len(values) <= len(SEASONS) or (name == "period" and len(set(values)) < len(values)):
        raise InputError(f"{name} must be given for 1 to {len(SEASONS)} different seasons.")
    return values if len(values) > 1 else values[0]
