"""The settings that decide which regime model is fitted to what, and their sidebar."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import streamlit as st

from modelkit import regime
from modelkit.data.series import roughness
from modelkit.errors import InputError
from modelkit.explorer.regimes.prior import StickyView
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.picker import pick_others, pick_series
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.settings import Choice, Flag, Number, Several, Whole
from modelkit.explorer.shell.text import decimals_to_part
from modelkit.regime.model import robust_sd
from modelkit.regime.scoring import in_recession

MODELS = {"momentum": "Momentum", "cycle": "Business cycle", "switching": "Your own"}
PARTS = {
    "intercept": "Intercept",
    "lags": "Lag coefficients",
    "predictors": "Predictor coefficients",
    "sd": "Shock size",
}
DIRECTIONS = {"falls": "Falls", "rises": "Rises"}
SPREADS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5)
GDP_SIZE = 0.8  # the typical size of US growth in percent per quarter


def _spread(label: str, default: float, symbol: str | None = None) -> Number:
    return Number(label, default, SPREADS[0], SPREADS[-1], stops=SPREADS, help=symbol)


class RegimeModel(SeriesView, StickyView):
    example = ("GDPC1", "pch", "2010Q1", "2019Q3")
    example_vintage = "2020-01-21"
    lists_of_series = ("predictors", "drivers")
    earlier_defaults = {"1": {"student": "false"}}

    model = Choice("Model", "momentum", MODELS)
    allow_trend = Flag("Fit despite a trend", False)

    alpha_sd = _spread("Prior sd of the constants", 0.1, r"$\alpha \sim N(0, \cdot)$")
    rho_mean = Number(
        "Prior mean of momentum", 1, 0, 1.5, 0.05, help=r"$\rho$, the share of a value carried on"
    )
    rho_sd = _spread("Prior sd of momentum", 0.1)
    sigma_scale = _spread("Prior scale of the shocks", 1, r"$\sigma \sim$ half-Cauchy$(\cdot)$")

    expansion_ratio = Number("Expansions outlast recessions by a factor of", 5, 1, 20, 1)

    direction = Choice(
        "In a recession, the series",
        "",
        {"": "As usual", **DIRECTIONS},
        help="Output and jobs fall in a recession. Unemployment and benefit claims rise.",
    )
    regimes = Whole("Regimes", 2, 1, 4)
    lags = Whole("Lags of the series", 0, 0, 4)
    switching = Several("What switches", ("intercept", "sd"), 4, PARTS)
    student = Choice(
        "Heavy-tailed shocks",
        "",
        {"": "If a value is wild", "true": "Yes", "false": "No"},
        help="Student-t errors, so one wild value needn't be a regime.",
    )
    predictors = Several("Predictors", (), 4, help="Series that explain this one at the same date.")
    drivers = Several(
        "Series that drive the switches",
        (),
        2,
        help="Last period's value moves the chance of staying.",
    )

    @classmethod
    def implied(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Only one model has a choice of shocks, so the others' pins are alike in both formats."""
        return {} if values["model"] == "switching" else {"student": "false"}

    def sidebar(self, page: Page[Self]) -> None:
        page.control("model", dropdown=True)
        if self.model != "switching" or self.regimes > 1:
            page.control("sticky", main=True)
            st.caption(self._expected_length())
        if self.model == "switching":
            page.control("regimes")
            with st.expander("Equation"):
                page.controls("switching", "lags")
                page.control("student", dropdown=True)
                pick_others(page, "predictors", "drivers")
        pick_series(page)
        with suppress(InputError):
            if isinstance(self.spec, regime.BusinessCycle):
                usual = "rises" if self.spec.countercyclical else "falls"
                page.control("direction", usual, titles=DIRECTIONS)
        with st.expander("Other priors"):
            page.control("leave")
            if self.model == "momentum":
                page.controls("rho_mean", "rho_sd", "alpha_sd", "sigma_scale")
            if self.model == "cycle":
                page.control("expansion_ratio")
            page.control("seed")

    def _expected_length(self) -> str:
        low, high = self.prior.duration_quantiles((0.05, 0.95))
        places, spell, noun = decimals_to_part(low, high), "recession", "quarter"
        if self.model != "cycle":
            spell, noun = "regime", "period"
            with suppress(InputError):
                noun = self.noun
        span = f"{low:.{places}f} to {high:,.{places * (high < 10)}f}"
        return f"You expect the average {spell} to last {span} {noun}s."

    def changed(self, name: str, value: Any) -> Self:
        view = super().changed(name, value)
        if name in ("series", "minus"):
            view = view.replace(direction="")
        if name in ("model", "series") and view.model == "cycle":
            with suppress(InputError):
                view = view._with_a_recession()
        return view.replace(allow_trend=False) if name in ("series", "units") else view

    def _with_a_recession(self) -> Self:
        """A window with no recession in it has nothing to teach the business-cycle model."""
        if not self.source.american or in_recession(self.window).any():
            return self
        return self.replace(start=str(self.dates[0]), end=str(self.dates[-1]))

    def usual_units(self) -> str:
        """The regimes of an uploaded price, or anything else that wanders, are in its changes."""
        if self.source.usual_units == "lin" and self.reference.startswith("file:"):
            levels = self.library.levels(self.reference)
            if levels.min() > 0 and roughness(levels) < 0.1:
                return "pch" if levels.min() > levels.max() / 20 else "chg"
        return self.source.usual_units

    @property
    def others(self) -> tuple[str, ...]:
        return (
            tuple(dict.fromkeys(self.predictors + self.drivers))
            if self.model == "switching"
            else ()
        )

    @cached_property
    def scale(self) -> float:
        """What the momentum model's priors are multiplied by, to suit a series other than GDP."""
        if (
            self.reference == "GDPC1"
            and self.transform in ("pch", "cch")
            and self.noun == "quarter"
        ):
            return 1
        size = max(float(self.y.abs().median()), robust_sd(self.y))
        return float(f"{size / GDP_SIZE:.2g}") if size > 0 else 1

    @cached_property
    def spec(self) -> regime.Model:
        prior = self.sticky, self.leave
        if self.model == "cycle":
            rises = self.direction == "rises" if self.direction else None
            return regime.BusinessCycle(*prior, self.expansion_ratio, rises).suited_to(self.y)
        if self.model == "momentum":
            shapes = self.alpha_sd, self.rho_mean, self.rho_sd, self.sigma_scale
            return regime.Momentum(*prior, *shapes, self.scale)
        return regime.Switching(
            *prior,
            regimes=self.regimes,
            lags=self.lags,
            predictors=tuple(self.names[other] for other in self.predictors),
            drivers=tuple(self.names[other] for other in self.drivers),
            switching=self.switching,
            errors={"true": "student", "false": "gaussian"}.get(self.student),
        )

    @cached_property
    def fit(self) -> Job[regime.Fit]:
        options: dict[str, Any] = {"seed": self.seed, "allow_trend": self.allow_trend}
        call = Call("fit", regime.fit, self.y_call, self.spec, x=self.x_calls or None, **options)
        return Job(regime.Request.of(self.y, self.spec, self.x, **options), call)

    @property
    def request(self) -> Any:
        return self.fit.task
