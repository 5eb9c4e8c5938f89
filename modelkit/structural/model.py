"""Which components a structural model has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from modelkit.data.frames import caption
from modelkit.data.periods import season_length, to_period
from modelkit.data.seasons import unseen_seasons
from modelkit.errors import InputError, Spec, choice, names, number, whole
from modelkit.structural.arima import Arima
from modelkit.structural.component import Component
from modelkit.structural.periodic import Cycle, Season
from modelkit.structural.regression import Regression
from modelkit.structural.trend import TRENDS, Trend

FLEXIBLE = ("level", "slope", "season", "cycle", "arima", "coefficient")
RESERVED = ("level", "slope", "trend", "season", "cycle", "ARIMA", "noise")
MAX_PREDICTORS = 8


@dataclass(frozen=True)
class Model(Spec):
    """y = trend + season + cycle + ARIMA + regressions + events + noise.

    trend         "constant", "level", "fixed", "linear" or "semilocal"
    seasonal      None, "fixed" or "moving", over `period` dates: by default a year's
    arima         (p, d, q)
    predictors    columns of x with constant coefficients
    dynamic       columns whose coefficients are random walks
    reverting     columns whose coefficients wander and revert to a mean
    events        {name: dates}. Each name has one effect on all its dates, past or future, as for
                  a holiday. "2020-04..2020-06" is a run of dates, and "2020-04.." a lasting step.
    noise         False leaves no observation error
    priors        "default" suits any units. "bsts" is the R package's default.
    flexibility   {component: factor} on the prior size of its shocks, for the names in FLEXIBLE
    log           the sum is for log y, so each part multiplies the others. Results are still in
                  the units of y. Parameters and coefficients are in logs: 0.02 is about 2%.
    """

    trend: str = "level"
    seasonal: str | None = None
    period: int | None = None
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

    def __post_init__(self) -> None:
        choice("trend", self.trend, TRENDS)
        choice("priors", self.priors, ("default", "bsts"))
        if self.seasonal is not None:
            choice("seasonal", self.seasonal, ("fixed", "moving"))
        if self.period is not None:
            self._set(period=whole("period", self.period, 2, 53))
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
        )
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

    def season(self, index: pd.PeriodIndex) -> int:
        period = (self.period or season_length(index)) if self.seasonal else 1
        if self.seasonal and period == 1:
            raise InputError("Yearly data have no seasons: leave the seasonal component out.")
        return period

    def components(self, y: pd.Series, x: pd.DataFrame) -> tuple[Component, ...]:
        parts: list[Component] = [Trend(self.trend)]
        if self.seasonal:
            period = self.season(y.index)
            parts.append(Season(period, self.seasonal == "moving", unseen_seasons(y, period)))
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
