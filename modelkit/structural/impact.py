"""What would have happened without an event? After Brodersen and others (2015).

A model is chosen and fitted on the dates before the event alone. Its forecast, given what the
control series then did, is the counterfactual. The gap from the data is the event's effect only if
the event left the controls alone, their link with y would have lasted, and nothing else happened.
"""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array, spread_out
from modelkit.data import Fingerprint, fingerprint
from modelkit.data.frames import lagged
from modelkit.data.periods import label, noun
from modelkit.data.series import MIN_OBSERVATIONS, require_variation, to_fit
from modelkit.errors import InputError, whole
from modelkit.inference.cache import Entry, Task, run_all
from modelkit.inference.progress import Progress, silent
from modelkit.structural.brief import BriefRequest, varied_so_far
from modelkit.structural.counterfactual import Choice, choose_counterfactual
from modelkit.structural.effects import MEASURES, SUMMARY, Effects
from modelkit.structural.intervention import controls_on, event_window, require_controls
from modelkit.structural.model import Model
from modelkit.structural.request import Request
from modelkit.structural.version import FAMILY

PLACEBOS = 6


@dataclass(frozen=True, eq=False)
class ImpactRequest(Task["Impact"]):
    y: pd.Series  # through the last date that is studied
    x: pd.DataFrame  # the controls, from as far back as any lag reaches
    start: int  # how many dates come before the event
    model: Model | None
    method: str
    seed: int
    brief: bool = False

    @classmethod
    def of(
        cls,
        y: Any,
        date: Any,
        x: Any = None,
        *,
        model: Model | None = None,
        end: Any = None,
        method: str = "nuts",
        seed: int = 1,
    ) -> "ImpactRequest":
        if model is not None and not isinstance(model, Model):
            raise InputError("The model must be a structural.Model, or None to have one chosen.")
        y, start = event_window(to_fit(y), date, end)
        request = cls(y, controls_on(x, model, y.index), start, model, method, seed)
        require_controls(request._regressors, y.iloc[start:].dropna().index)
        request.fit_request  # noqa: B018 (whatever else is wrong is refused now)
        return request

    @cached_property
    def _regressors(self) -> pd.DataFrame:
        return lagged(self.x, dict(self.model.lags) if self.model else {}).loc[self.y.index]

    @cached_property
    def _usable(self) -> pd.Series:
        """y, with a gap wherever a control is missing."""
        return self.y.where(self._regressors.notna().all(axis=1))

    @cached_property
    def _choice(self) -> Choice:
        before = self._usable.iloc[: self.start]
        if (count := before.count()) < MIN_OBSERVATIONS:
            raise InputError(
                f"An impact analysis needs at least {MIN_OBSERVATIONS} {noun(self.y.index)}s of "
                f"the series and any controls before {label(self.y.index[self.start])}, and there "
                f"are {count}: choose a later date."
            )
        require_variation(before)
        varied = self._regressors.iloc[: self.start][before.notna()].nunique() > 1
        if not varied.all():
            raise InputError(f"The control {varied.idxmin()} is constant before the date: drop it.")
        return choose_counterfactual(before.loc[before.first_valid_index() :], self.x, self.model)

    @cached_property
    def fit_request(self) -> Request:
        """The fit to the dates before the event."""
        kind, choice = BriefRequest if self.brief else Request, self._choice
        before = self.y.iloc[: self.start]
        return kind.of(before, choice.model, choice.x, method=self.method, seed=self.seed)

    @cached_property
    def _fingerprint(self) -> Fingerprint:
        """Of the data as given, since logs and factors of bundled series aren't known as such."""
        return fingerprint(self.y, self.x)

    @cached_property
    def key(self) -> str:
        settings = self._fingerprint.digest, self.start, self.method, self.seed, self.brief
        return FAMILY.key("impact", *settings, model=self._choice.model)

    @property
    def public(self) -> bool:
        return self._fingerprint.public and FAMILY.owns(self._choice.model)

    @property
    def seconds(self) -> float:
        return self.fit_request.seconds

    def compute(self, progress: Progress) -> Entry:
        return self.fit_request.entry(progress)

    def result(self, entry: Entry) -> "Impact":
        fit, after = self.fit_request.result(entry), self._usable.iloc[self.start :]
        controls = self._choice.x.ffill().loc[after.index]
        future = {name: controls[name].to_numpy() for name in fit.model.needs}
        counterfactual = replace(fit.outlook(len(after), future), dates=after.index)
        return Impact(self, fit, Effects(after.to_numpy(), counterfactual))

    def placebo(self, count: int = PLACEBOS, executor: Executor | None = None) -> "PlaceboRequest":
        return PlaceboRequest(self, whole("count", count, 1, 100), executor)

    def as_if(self, start: int, length: int) -> "ImpactRequest":
        """The same analysis of an event after `start` dates, followed for `length`."""
        y, before = self.y.iloc[: start + length], self._usable.iloc[:start]
        varied = varied_so_far(self.model, before, self._regressors) if self.model else None
        moved = self._regressors.iloc[:start][before.notna()].nunique() > 1
        x = self.x.loc[: y.index[-1], moved]
        return replace(self, y=y, x=x, start=start, model=varied, brief=True)


@dataclass(frozen=True, eq=False)
class Impact:
    """`fit` is the model's fit to the dates before the event."""

    request: ImpactRequest
    fit: Any
    _effects: Effects

    @property
    def y(self) -> pd.Series:
        return self.request.y

    @property
    def date(self) -> pd.Period:
        return self.y.index[self.request.start]

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def converged(self) -> bool:
        return getattr(self.fit, "converged", True)

    @property
    def verdict(self) -> str:
        return getattr(self.fit, "verdict", "")

    def effects(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """A row per date from the event on: `observed`, `counterfactual`, their difference
        `effect`, and its running sum `cumulative`. The last three have bands, as in `effect_lower`
        and `effect_upper`. A date where y or a control is missing adds nothing to the sum."""
        return self._effects.by_date(prob)

    def summary(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """Rows for the `mean` effect per date, the `total`, and the total `relative` to the
        counterfactual's: -0.2 is a fall of 20%. Columns `mean`, `lower`, `upper`, and
        `tail_probability`: the one-sided chance of so large a total with no event."""
        return self._effects.summary(prob)

    def placebo(
        self, count: int = PLACEBOS, executor: Executor | None = None, progress: Progress = silent
    ) -> pd.DataFrame:
        """The whole analysis again, at up to `count` earlier dates when the event hadn't happened.

        A row per date: the `end` of its window; the mean effect as `mean`, `lower` and `upper`;
        `total`; `relative`; `tail_probability`; and `false_alarm`, if the 90% band leaves out zero.
        Many more false alarms than one in ten mean that the real band is too narrow.
        """
        return self.request.placebo(count, executor).run(progress)


@dataclass(frozen=True, eq=False)
class Placebo(Task[Array]):
    """One date's summary, or NaN if the analysis can't be made there."""

    request: ImpactRequest
    start: int
    length: int

    @cached_property
    def key(self) -> str:
        request = self.request
        return FAMILY.key("placebo", request.key, self.start, self.length, model=request.model)

    @property
    def public(self) -> bool:
        return self.request.public

    @property
    def seconds(self) -> float:
        return self.request.seconds / 4

    def compute(self, progress: Progress) -> Entry:
        summary = np.full((len(MEASURES), len(SUMMARY)), np.nan)
        request = self.request.as_if(self.start, self.length)
        with suppress(InputError):
            if request._usable.iloc[self.start :].count():
                summary = request.result(request.compute(progress)).summary().to_numpy()
        return {"summary": summary}

    def result(self, entry: Entry) -> Array:
        return entry["summary"]


@dataclass(frozen=True, eq=False)
class PlaceboRequest(Task[pd.DataFrame]):
    """Dates spread over the later half of the time before the event. Each is followed for as long
    as the real one, or for a quarter of that time if it is less."""

    request: ImpactRequest
    count: int
    executor: Executor | None = None

    @cached_property
    def placebos(self) -> list[Placebo]:
        request = self.request
        dates = len(request.fit_request.problem.y)
        if dates < 2 * MIN_OBSERVATIONS:
            raise InputError(
                f"A placebo check needs at least {2 * MIN_OBSERVATIONS} {noun(request.y.index)}s "
                f"before the event, and there are {dates}."
            )
        length = min(len(request.y) - request.start, dates // 4)
        earlier = length + spread_out(dates // 2 - length + 1, self.count)
        return [Placebo(request, request.start - int(n), length) for n in earlier[::-1]]

    @cached_property
    def key(self) -> str:
        return FAMILY.key("placebos", [placebo.key for placebo in self.placebos])

    @property
    def public(self) -> bool:
        return self.request.public

    @property
    def seconds(self) -> float:
        return sum(placebo.seconds for placebo in self.placebos)

    def compute(self, progress: Progress) -> Entry:
        return {"summaries": np.array(run_all(self.placebos, progress, self.executor))}

    def result(self, entry: Entry) -> pd.DataFrame:
        index, summaries = self.request.y.index, entry["summaries"]
        dates = index[[placebo.start for placebo in self.placebos]].rename("date")
        table = pd.DataFrame(summaries[:, 0], dates, list(SUMMARY), copy=True)
        table.insert(0, "end", index[[each.start + each.length - 1 for each in self.placebos]])
        table.insert(4, "total", summaries[:, 1, 0])
        table.insert(5, "relative", summaries[:, 2, 0])
        table["false_alarm"] = (table["lower"] > 0) | (table["upper"] < 0)
        return table.dropna(subset="mean")


def impact(
    y: Any,
    date: Any,
    x: Any = None,
    *,
    model: Model | None = None,
    end: Any = None,
    method: str = "nuts",
    seed: int = 1,
    progress: Progress = silent,
) -> Impact:
    """The effect on y of an event that acts from `date` on, followed through `end`.

    `x` holds control series, which the event didn't touch. With no `model`, one is chosen to suit
    them and y before the date. With method="ml" the bands take the variances as known.
    """
    request = ImpactRequest.of(y, date, x, model=model, end=end, method=method, seed=seed)
    return request.estimate(progress)
