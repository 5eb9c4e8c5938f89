"""The settings that decide which structural and ETS models are fitted, and their sidebar."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import streamlit as st

from modelkit import ensemble, ets, structural
from modelkit.errors import InputError
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.picker import pick_others, pick_series
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.settings import Choice, Flag, Number, Numbers, Several, Text, Whole
from modelkit.explorer.shell.text import literal
from modelkit.statespace.request import METHODS
from modelkit.structural.logs import swings_grow_with_level
from modelkit.structural.model import FLEXIBLE, RESERVED
from modelkit.structural.trend import TRENDS

SEASONS = {"none": "None", "fixed": "Fixed", "moving": "Moving"}
CHOSEN = {"": "Whichever suits it"}
# The model of the opening example, which was every series' in the first format of link.
LECTURE = {
    "trend": "semilocal",
    "seasonal": "none",
    "scale": "growth",
    "predictors": ("FEDFUNDS",),
    "priors": "bsts",
    "robust": False,
}
SCALES = {"levels": "As it is", "logs": "In logs"}
AUTO = {"": "Best by AICc"}
PRICES = ("CPILFESL", "PCEPI", "GDPDEF")
MAX_LAG = 24
MOST_DAYS = 4000  # that are fitted by day unasked
FACTORS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
COEFFICIENTS = {"dynamic": "Random walk", "reverting": "Mean-reverting", "predictors": "Constant"}


def _flexibility(what: str) -> Number:
    meaning = "Scales the prior size of its shocks."
    return Number(f"Flexibility of the {what}", 1, 0.01, 10, stops=FACTORS, help=meaning)


class ForecastModels(SeriesView):
    example = ("CPIAUCSL", "pc1", "1954-07", "2021-02")
    example_vintage = "2021-04-08"
    lists_of_series: ClassVar[tuple[str, ...]] = ("predictors",)
    reserved = RESERVED

    trend = Choice("Trend", "", CHOSEN | TRENDS)
    seasonal = Choice("Seasons", "", CHOSEN | SEASONS)
    scale = Choice(
        "Fit the series",
        "",
        CHOSEN | SCALES | {"growth": "In logs if it is an amount that grows"},
        help="In logs, seasons and shocks are in proportion to the level. Results keep its units.",
    )
    robust = Flag(
        "Outliers and changing volatility",
        True,
        help="Where the data call for them. Without, every shock is Gaussian and of one size.",
    )
    cycle = Flag("Cycle", False)
    ar = Whole("AR order", 0, 0, 3)
    differences = Whole("Differences", 0, 0, 1)
    ma = Whole("MA order", 0, 0, 3)
    predictors = Several("Predictors", (), 3)
    lags = Numbers("Predictors' lags", (), 3)
    coefficients = Choice("Their coefficients", "dynamic", COEFFICIENTS)
    events = Text(
        "Special dates",
        "",
        help=(
            "Each gets its own effect. Write 2020-04, a run as 2020-04..2020-06, or a lasting "
            "step as 2020-04.. and separate them with commas."
        ),
    )
    priors = Choice("Priors", "default", {"bsts": "As in bsts", "default": "Scaled to the data"})
    method = Choice("Estimation", "nuts", METHODS)
    flex_level, flex_slope, flex_season = (
        _flexibility(what) for what in ("level", "slope", "seasons")
    )
    flex_cycle, flex_arima, flex_coefficient = (
        _flexibility(what) for what in ("cycle", "ARIMA part", "coefficients")
    )

    ets_error = Choice("Errors", "", AUTO | {"A": "Additive", "M": "Multiplicative"})
    ets_trend = Choice("Trend", "", AUTO | {"N": "None", "A": "Linear", "Ad": "Damped"})
    ets_season = Choice("Seasons", "", AUTO | {"N": "None", "A": "Additive", "M": "Multiplicative"})

    @classmethod
    def implied(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        series, units = cls.example[:2]
        example = values["series"] in ("", series) and values["units"] in ("", units)
        return LECTURE if example and not values["minus"] else {}

    def sidebar(self, page: Page[Self]) -> None:
        pick_series(page)
        with suppress(InputError):
            if self.y.index[-1] < self.dates[-1]:
                later = self.changed("start", str(self.y.index[0])).replace(lesson="")
                later = later.changed("end", str(self.dates[-1]))
                page.button("Extend to the latest data", later, icon=":material/fast_forward:")
        self.model_controls(page)

    def model_controls(self, page: Page[Self]) -> None:
        with st.expander("Structural model", expanded=self.tab != "smoothing"):
            self._main_choices(page)
            pick_others(page, "predictors")
            for other in self.predictors:

                def report(lag: int, other: str = other) -> None:
                    page.change("lags", tuple((dict(self.lags) | {other: lag}).items()))

                with suppress(InputError):
                    delay = Whole(f"{literal(self.title_of(other))}: lag", 0, 0, MAX_LAG)
                    page.widget(delay, self._lag_of(other), report, key=other)
            if self.predictors:
                page.control("coefficients", dropdown=True)
        with st.expander("More components"):
            page.controls("cycle", "ar", "differences", "ma", "events")
        with st.expander("Priors and estimation"):
            page.control("priors", dropdown=True)
            for name in self._moving() if self.method == "nuts" else ():
                page.control(f"flex_{name}", main=name == "level")
            page.control("method", dropdown=True)
            page.control("seed")
        with st.expander("ETS model", expanded=self.tab == "smoothing"):
            for name in ("ets_error", "ets_trend", "ets_season"):
                page.control(name, dropdown=True)

    def _main_choices(self, page: Page[Self]) -> None:
        """Each shows what was chosen for the series, until the viewer makes their own choice."""
        model = self._shown
        page.control("trend", model.trend, titles=TRENDS)
        page.control("seasonal", model.seasonal or "none", titles=SEASONS)
        page.control("scale", "logs" if model.log else "levels", titles=SCALES)
        page.control("robust")
        if self.trend or self.seasonal or self.scale or not self.robust:
            usual = {name: self.settings()[name].default for name in LECTURE}
            usual["predictors"] = self.predictors
            page.button(
                "Choose for this series",
                self.replace(**usual, lesson=""),
                icon=":material/auto_awesome:",
            )

    @property
    def _shown(self) -> structural.Model:
        """The model, or a stand-in if the data are at fault."""
        with suppress(InputError):
            return self._skeleton
        return self._as_set(log=self.scale == "logs")

    def _as_set(self, log: bool) -> structural.Model:
        """The viewer's own trend and season, with the plainest for any left to be chosen."""
        seasonal = self.seasonal if self.seasonal in ("fixed", "moving") else None
        return structural.Model(self.trend or "level", seasonal, log=log)

    def _moving(self) -> list[str]:
        """The components that have shocks."""
        model = self._shown
        moves = {
            "level": model.trend not in ("constant", "fixed"),
            "slope": model.trend in ("linear", "damped", "semilocal"),
            "season": model.seasonal == "moving",
            "cycle": self.cycle,
            "arima": self.ar + self.differences + self.ma > 0,
            "coefficient": bool(self.predictors) and self.coefficients != "predictors",
        }
        return [name for name, present in moves.items() if present]

    def changed(self, name: str, value: Any) -> Self:
        view = super().changed(name, value)
        if name == "series":  # whose model is then chosen afresh
            same = (*SeriesView.settings(), "tab", "horizon", "kind", "method", "seed")
            view = type(self)(self.library, **{k: v for k, v in view.values.items() if k in same})
            with suppress(InputError):
                return view._by_day_if_weekly()
            return view
        if name in ("units", "minus"):
            return type(self)(
                self.library, **{k: v for k, v in view.values.items() if k != "scale"}
            )
        if name == "robust" and value:  # the priors of bsts are for the textbook model
            return view.replace(priors="default")
        return view.replace(robust=False) if (name, value) == ("priors", "bsts") else view

    def _by_day_if_weekly(self) -> Self:
        """Monthly averages would lose a weekly pattern. Sampling its many states would be slow."""
        if self.source.frequency == "D":
            daily = self.replace(frequency="D", method="ml")
            if len(daily.y) <= MOST_DAYS and daily.choice.model.seasonal:
                return daily
        return self

    def usual_units(self) -> str:
        return "pc1" if self.reference in PRICES else "lin"

    @property
    def others(self) -> tuple[str, ...]:
        return self.predictors

    def _lag_of(self, other: str) -> int:
        return int(min(max(dict(self.lags).get(other, 0), 0), MAX_LAG))

    @property
    def longest_lag(self) -> int:
        return max([1, *map(self._lag_of, self.others)])

    @cached_property
    def choice(self) -> structural.Choice:
        return structural.why(self.y)

    @property
    def chosen(self) -> tuple[str, ...]:
        """The model's settings that are left to `structural.choose`."""
        fields = {"trend": ["trend"], "seasonal": ["seasonal", "period"], "scale": ["log"]}
        return tuple(f for name, own in fields.items() if not getattr(self, name) for f in own)

    @cached_property
    def _skeleton(self) -> structural.Model:
        """With just the trend, season and scale."""
        log = self.scale == "logs"
        if self.scale == "growth" and self.transform == "lin" and not self.minus:
            log = self.source.usual_units in ("pch", "pc1") and swings_grow_with_level(self.y)
        chosen = {name: getattr(self.choice.model, name) for name in self.chosen}
        return replace(self._as_set(log), **chosen)

    @cached_property
    def spec(self) -> structural.Model:
        orders = self.ar, self.differences, self.ma
        dates = filter(None, (text.strip() for text in self.events.split(",")))
        regression: dict[str, Any] = {self.coefficients: tuple(self.names.values())}
        return replace(
            self._skeleton,
            cycle=self.cycle,
            arima=orders if any(orders) else None,
            events={f"event {text}": text for text in dates},
            priors=self.priors,
            flexibility={name: getattr(self, f"flex_{name}") for name in FLEXIBLE},
            robust=self.robust,
            lags={name: self._lag_of(other) for other, name in self.names.items()},
            **regression,
        )

    @cached_property
    def smoother(self) -> ets.Model:
        error, trend, season = (
            form or None for form in (self.ets_error, self.ets_trend, self.ets_season)
        )
        return ets.Model(error, trend, season, robust=self.robust)

    @cached_property
    def fit(self) -> Job[structural.Decomposition]:
        options: dict[str, Any] = {"method": self.method, "seed": self.seed}
        call = Call(
            "fit", structural.fit, self.y_call, self.spec, x=self.x_calls or None, **options
        )
        return Job(structural.Request.of(self.y, self.spec, self.x, **options), call)

    @cached_property
    def ets_fit(self) -> Job[ets.Fit]:
        call = Call("smoothed", ets.fit, self.y_call, self.smoother)
        return Job(ets.Request.of(self.y, self.smoother), call)

    @cached_property
    def combined(self) -> Job[ensemble.Fit]:
        options: dict[str, Any] = {
            "smoothing": self.smoother,
            "method": self.method,
            "seed": self.seed,
        }
        x = self.x_calls or None
        call = Call("combined", ensemble.fit, self.y_call, self.spec, x=x, **options)
        return Job(ensemble.Request.of(self.y, self.spec, self.x, **options), call)

    @property
    def request(self) -> Any:
        return self.fit.task
