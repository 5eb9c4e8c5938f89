"""The ETS and structural decomposition page."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from modelkit import data, ets, structural
from modelkit.charts import palette
from modelkit.charts.marks import Line, Mark
from modelkit.data.periods import season_length
from modelkit.data.trading_days import periods_after
from modelkit.inference.cache import Task
from modelkit.statespace.request import METHODS
from modelkit.structural.logs import swings_grow_with_level
from modelkit.structural.model import FLEXIBLE, RESERVED
from modelkit.structural.trend import TRENDS
from modelkit.views.series import SeriesView, call_text
from modelkit.views.settings import Choice, Flag, Number, Numbers, Several, Text, Whole
from modelkit.views.view import DETAILS

TABS = {
    "components": "Components",
    "forecast": "Forecast",
    "smoothing": "ETS by hand",
    "residuals": "Residuals",
    "backtest": "Which forecasts better?",
    "diagnostics": "Diagnostics",
    "maths": "Maths",
}
AUTO = {"": "Best by AICc"}
PRICES = ("CPILFESL", "PCEPI", "GDPDEF")
FACTORS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
COEFFICIENTS = {"dynamic": "Random walk", "reverting": "Mean-reverting", "predictors": "Constant"}


def _flexibility(what: str) -> Number:
    return Number(
        f"Flexibility of the {what}",
        1,
        0.01,
        10,
        stops=FACTORS,
        help="Scales the prior size of its shocks.",
    )


class DecompositionView(SeriesView):
    path, title, icon = "decomposition", "Trends and forecasts", ":material/timeline:"
    blurb = (
        "Split a series into trend, season and the effect of another, two ways, and forecast it."
    )
    example = ("CPIAUCSL", "pc1", "1954-07", "2021-02")
    example_vintage = "2021-04-08"
    invitations = {"Decompose and forecast it": {}}

    lists_of_series = ("predictors",)
    reserved = RESERVED

    tab = Choice("Section", "components", TABS)
    kind = Choice(
        "What is known about each date",
        "smoothed",
        {"filtered": "Filtered", "smoothed": "Smoothed"},
    )
    detail = Choice("Show", "table", DETAILS)
    horizon = Whole("Periods ahead", 6, 1, 36)
    scenario = Numbers("Scenario", (), 36 * 3)
    origins = Whole("Forecast origins", 24, 6, 60)

    trend = Choice("Trend", "semilocal", TRENDS)
    seasonal = Choice("Seasons", "none", {"none": "None", "fixed": "Fixed", "moving": "Moving"})
    scale = Choice(
        "Fit the series",
        "",
        {"": "Whichever suits it", "levels": "As it is", "logs": "In logs"},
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
    seed = Whole("Random seed", 1, 0, 9999)
    flex_level, flex_slope, flex_season = (
        _flexibility(what) for what in ("level", "slope", "seasons")
    )
    flex_cycle, flex_arima, flex_coefficient = (
        _flexibility(what) for what in ("cycle", "ARIMA part", "coefficients")
    )

    ets_error = Choice("Errors", "", AUTO | {"A": "Additive", "M": "Multiplicative"})
    ets_trend = Choice("Trend", "", AUTO | {"N": "None", "A": "Linear", "Ad": "Damped"})
    ets_season = Choice("Seasons", "", AUTO | {"N": "None", "A": "Additive", "M": "Multiplicative"})
    weights = Numbers("Smoothing parameters", (), 4)

    def changed(self, name: str, value: Any) -> Self:
        view = super().changed(name, value)
        new_data = name in (*SeriesView.settings(), "form", "predictors")
        if new_data or name.startswith("ets_"):
            view = view.replace(weights=())
        if new_data:  # a scenario's values were set against the old data's last ones
            view = view.replace(scenario=())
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
    def request(self) -> structural.Request:
        return structural.Request.of(self.y, self.spec, self.x, method=self.method, seed=self.seed)

    @cached_property
    def ets_request(self) -> ets.Request:
        return ets.Request.of(self.y, self.smoother)

    @cached_property
    def backtest(self) -> structural.Backtest:
        return structural.Backtest(self.request, self.smoother, max(self.horizon, 2), self.origins)

    def adjusted(self, fit: ets.Fit) -> ets.Fit:
        return fit.with_params(
            **{name: value for name, value in self.weights if name in fit.params}
        )

    @cached_property
    def future(self) -> pd.DataFrame:
        """The predictors' path. An edit named "3 FEDFUNDS" holds from 3 periods ahead onwards."""
        last = self.request.problem.x.ffill().iloc[-1]
        edits = dict(self.scenario)
        steps = range(1, self.horizon + 1)
        table = pd.DataFrame(
            {name: [edits.get(f"{h} {name}", np.nan) for h in steps] for name in last.index},
            dtype=float,
        )
        return (
            table.ffill()
            .fillna(last)
            .reindex(range(self.horizon))
            .set_axis(periods_after(self.request.problem.y.index, self.horizon))
        )

    def with_future(self, table: pd.DataFrame) -> Self:
        before = pd.concat([self.request.problem.x.ffill().iloc[-1:], table]).to_numpy(dtype=float)
        moves = np.argwhere(np.abs(np.diff(before, axis=0)) > 0)
        return self.replace(
            scenario=tuple(
                (f"{h + 1} {table.columns[j]}", float(before[h + 1, j])) for h, j in moves
            )
        )

    def tasks(self) -> list[Task[Any]]:
        if self.tab in ("smoothing", "backtest"):
            return [self.ets_request if self.tab == "smoothing" else self.backtest]
        return [self.ets_request, self.request]

    def glimpse(self) -> list[Mark]:
        y = data.load("AirPassengers")
        trend = y.rolling(season_length(y.index), center=True).mean()
        return [Line("Data", y), Line("Trend", trend, palette.RIVAL)]

    def script(self) -> str:
        lines = [
            "from modelkit import data, ets, structural",
            "from modelkit.charts import decomposition as charts",
            "",
        ]
        lines += [
            *self.data_script(),
            f"smoothed = ets.fit(y, {call_text('ets', self.smoother)})",
            "print(smoothed.ranking)",
        ]
        if self.tab == "smoothing":
            weights = f"{{k: v for k, v in {dict(self.weights)!r}.items() if k in smoothed.params}}"
            return "\n".join(
                [
                    *lines,
                    f"fit = smoothed.with_params(**{weights})",
                    "figure = charts.smoothing(fit, info)",
                ]
            )
        options = f"method={self.method!r}, seed={self.seed}"
        lines += [
            f"model = {call_text('structural', self.spec)}",
            f"fit = structural.fit(y, model, x, {options})",
        ]
        lines.append("print(fit.summary())")
        figure = f"charts.components(fit, {self.kind!r}, info)"
        if self.tab == "forecast":
            lines.append(f"future = {self.future.to_dict('list') if self.scenario else None!r}")
            lines.append(f"print(fit.forecast({self.horizon}, future))")
            figure = f"charts.forecasts(smoothed, fit, {self.horizon}, future, info)"
        elif self.tab == "residuals":
            figure = (
                'charts.autocorrelations({"ETS": smoothed.residuals(), "Structural": '
                "fit.residuals()})"
            )
        elif self.tab == "backtest":
            settings = (
                f"horizon={max(self.horizon, 2)}, origins={self.origins}, {options}, "
                f"smoothing={call_text('ets', self.smoother)}"
            )
            lines += [f"scores = structural.backtest(y, model, x, {settings})", "print(scores)"]
            figure = "charts.backtest(scores, info)"
        return "\n".join([*lines, f"figure = {figure}"])
