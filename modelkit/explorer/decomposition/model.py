"""The settings that decide which structural and ETS models are fitted, and their sidebar."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import streamlit as st

from modelkit import ets, structural
from modelkit.errors import InputError
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.picker import pick_others, pick_series
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.settings import Choice, Flag, Number, Several, Text, Whole
from modelkit.statespace.request import METHODS
from modelkit.structural.logs import swings_grow_with_level
from modelkit.structural.model import FLEXIBLE, RESERVED
from modelkit.structural.trend import TRENDS

SCALES = {"levels": "As it is", "logs": "In logs"}
AUTO = {"": "Best by AICc"}
PRICES = ("CPILFESL", "PCEPI", "GDPDEF")
FACTORS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
COEFFICIENTS = {"dynamic": "Random walk", "reverting": "Mean-reverting", "predictors": "Constant"}


def _flexibility(what: str) -> Number:
    meaning = "Scales the prior size of its shocks."
    return Number(f"Flexibility of the {what}", 1, 0.01, 10, stops=FACTORS, help=meaning)


class ForecastModels(SeriesView):
    example = ("CPIAUCSL", "pc1", "1954-07", "2021-02")
    example_vintage = "2021-04-08"
    lists_of_series = ("predictors",)
    reserved = RESERVED

    trend = Choice("Trend", "semilocal", TRENDS)
    seasonal = Choice("Seasons", "none", {"none": "None", "fixed": "Fixed", "moving": "Moving"})
    scale = Choice(
        "Fit the series",
        "",
        {"": "Whichever suits it", **SCALES},
        help="In logs, seasons and shocks are in proportion to the level. Results keep its units.",
    )
    cycle = Flag("Cycle", False)
    ar = Whole("AR order", 0, 0, 3)
    differences = Whole("Differences", 0, 0, 1)
    ma = Whole("MA order", 0, 0, 3)
    predictors = Several("Predictors", ("FEDFUNDS",), 3)
    coefficients = Choice("Their coefficients", "dynamic", COEFFICIENTS)
    events = Text(
        "Special dates",
        "",
        help=(
            "Each gets its own effect. Write 2020-04, a run as 2020-04..2020-06, or a lasting "
            "step as 2020-04.. and separate them with commas."
        ),
    )
    priors = Choice("Priors", "bsts", {"bsts": "As in bsts", "default": "Scaled to the data"})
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

    def sidebar(self, page: Page[Self]) -> None:
        pick_series(page)
        with suppress(InputError):
            if self.y.index[-1] < self.dates[-1]:
                later = self.changed("start", str(self.y.index[0])).replace(lesson="")
                later = later.changed("end", str(self.dates[-1]))
                page.button("Extend to the latest data", later, icon=":material/fast_forward:")
        with st.expander("Structural model", expanded=self.tab != "smoothing"):
            page.controls("trend", "seasonal")
            scale = self.scale or "levels"
            with suppress(InputError):
                scale = "logs" if self.in_logs else "levels"
            page.control("scale", scale, titles=SCALES)
            pick_others(page)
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

    def _moving(self) -> list[str]:
        """The components that have shocks."""
        moves = {
            "level": self.trend not in ("constant", "fixed"),
            "slope": self.trend in ("linear", "semilocal"),
            "season": self.seasonal == "moving",
            "cycle": self.cycle,
            "arima": self.ar + self.differences + self.ma > 0,
            "coefficient": bool(self.predictors) and self.coefficients != "predictors",
        }
        return [name for name, present in moves.items() if present]

    def changed(self, name: str, value: Any) -> Self:
        view = super().changed(name, value)
        if name in ("units", "minus"):
            view = view.replace(scale="")
        if name != "series":
            return view
        if value in ("", self.example[0]):
            return type(self)(self.library, tab=self.tab)
        # The example's priors are made for it alone, and its predictor for inflation.
        unadjusted = value in ("AirPassengers", "UNRATENSA", "HOUSTNSA")
        fresh = dict.fromkeys(("ets_error", "ets_trend", "ets_season", "events", "scale"), "")
        return view.replace(
            predictors=type(self).predictors.default if value in PRICES else (),
            priors="default",
            seasonal="moving" if unadjusted else "none",
            **fresh,
        )

    def usual_units(self) -> str:
        return "pc1" if self.reference in PRICES else "lin"

    @property
    def others(self) -> tuple[str, ...]:
        return self.predictors

    @cached_property
    def in_logs(self) -> bool:
        """Unless the viewer says, for an amount that grows, and swings, by percentages."""
        if self.scale:
            return self.scale == "logs"
        amount = self.transform == "lin" and self.source.usual_units in ("pch", "pc1")
        return amount and not self.minus and swings_grow_with_level(self.y)

    @cached_property
    def spec(self) -> structural.Model:
        orders = self.ar, self.differences, self.ma
        dates = filter(None, (text.strip() for text in self.events.split(",")))
        regression: dict[str, Any] = {self.coefficients: tuple(self.names.values())}
        return structural.Model(
            trend=self.trend,
            seasonal=None if self.seasonal == "none" else self.seasonal,
            cycle=self.cycle,
            arima=orders if any(orders) else None,
            events={f"event {text}": text for text in dates},
            priors=self.priors,
            flexibility={name: getattr(self, f"flex_{name}") for name in FLEXIBLE},
            log=self.in_logs,
            **regression,
        )

    @cached_property
    def smoother(self) -> ets.Model:
        return ets.Model(self.ets_error or None, self.ets_trend or None, self.ets_season or None)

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

    @property
    def request(self) -> Any:
        return self.fit.task
