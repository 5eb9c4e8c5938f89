"""The DSGE page."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from modelkit import dsge
from modelkit.charts import palette
from modelkit.charts.marks import Line, Mark
from modelkit.dsge.parameter import Parameter
from modelkit.errors import InputError
from modelkit.inference.cache import Task
from modelkit.views.series import call_text
from modelkit.views.settings import Choice, Flag, Numbers, Text, Whole
from modelkit.views.view import DETAILS, View

MODELS: dict[str, type[dsge.Model]] = {"small": dsge.SmallNK, "sw": dsge.SmetsWouters}
TABS = {
    "responses": "Responses",
    "determinacy": "Determinacy",
    "variance": "Variance",
    "hidden": "Natural rate",
    "history": "History",
    "forecast": "Forecast",
    "posterior": "Posterior",
    "maths": "Maths",
}
SUBJECTS = ("gap", "inflation", "rate", "growth", "rstar")  # in the order of a model's `reported`


def slider_range(model: dsge.Model, name: str) -> tuple[float, float]:
    parameter: Parameter = model.parameters[name]
    if name == model.rule[0]:
        return 0, 3
    if parameter.family == "beta":
        return 0.01, 0.99
    low, high = parameter.bounds or (-np.inf if parameter.family == "normal" else 0.01, np.inf)
    top = (
        4 * parameter.value if parameter.family == "invgamma" else parameter.mean + 5 * parameter.sd
    )
    return round(max(low, parameter.mean - 5 * parameter.sd, 0.01 if low >= 0 else low), 2), round(
        min(high, top), 2
    )


class DsgeView(View):
    path, title, icon = "dsge", "DSGE models", ":material/account_balance:"
    blurb = (
        "Run a central bank's model: shocks, the Taylor principle and the natural rate of interest."
    )

    tab = Choice("Section", "responses", TABS)
    model = Choice("Model", "small", {name: kind.title for name, kind in MODELS.items()})
    estimated = Flag(
        "Estimate from US data", False, help="Use the posterior instead of the sliders."
    )
    shock = Text("Shock", "")
    subject = Choice(
        "Series",
        "inflation",
        dict(
            zip(
                SUBJECTS,
                ("Output gap", "Inflation", "Policy rate", "Growth", "Natural rate"),
                strict=True,
            )
        ),
    )
    ahead = Choice(
        "Forecast errors over", "long run", {h: h.capitalize() for h in dsge.result.HORIZONS}
    )
    detail = Choice("Show", "priors", DETAILS)
    start = Text("From", "")
    end = Text("To", "")
    params = Numbers("Parameters", (), 40)
    prior_means = Numbers("Prior means", (), 40)
    prior_sds = Numbers("Prior sds", (), 40)
    seed = Whole("Random seed", 1, 0, 9999)

    def changed(self, name: str, value: Any) -> Self:
        if name == "model":
            return type(self)(
                model=value, tab=self.tab, estimated=self.estimated, subject=self.subject
            )
        return super().changed(name, value)

    @property
    def plain(self) -> dsge.Model:
        return MODELS[self.model]()

    @cached_property
    def spec(self) -> dsge.Model:
        means, sds, own = dict(self.prior_means), dict(self.prior_sds), self.plain.parameters
        return MODELS[self.model](
            {n: (means.get(n, p.mean), sds.get(n, p.sd)) for n, p in own.items()}
        )

    @cached_property
    def point(self) -> dict[str, float]:
        """The sliders' values, held to the sliders' ranges."""
        given = {name: value for name, value in self.params if name in self.plain.parameters}
        return self.plain.defaults | {
            n: float(np.clip(v, *slider_range(self.plain, n))) for n, v in given.items()
        }

    @cached_property
    def quarters(self) -> pd.PeriodIndex:
        return self.plain.data("1955Q1", "2200Q1").index

    @cached_property
    def y(self) -> pd.DataFrame:
        y = self.plain.data(self.start or None, self.end or None)
        if len(y) < 24:
            raise InputError("The window needs at least six years: widen it.")
        return y

    @property
    def chosen_shock(self) -> str:
        policy = next(name for name, title in self.plain.shocks.items() if "policy" in title)
        return self.shock if self.shock in self.plain.shocks else policy

    @property
    def series(self) -> str:
        return list(self.plain.reported)[SUBJECTS.index(self.subject)]

    @cached_property
    def request(self) -> dsge.Request:
        return dsge.Request.of(self.y, self.spec, seed=self.seed)

    def tasks(self) -> list[Task[Any]]:
        return [self.request] if self.estimated or self.tab == "posterior" else []

    def glimpse(self) -> list[Mark]:
        t = np.linspace(0, 12, 60)
        shapes = (np.exp(-t / 2), -t * np.exp(-t / 1.5), -0.25 * t * np.exp(-t / 3))
        return [
            Line("Response", shape, colour)
            for shape, colour in zip(shapes, palette.CYCLE, strict=False)
        ]

    def script(self) -> str:
        lines = ["from modelkit import dsge", "from modelkit.charts import dsge as charts", ""]
        lines += [
            f"model = {call_text('dsge', self.spec)}",
            f"y = model.data({str(self.y.index[0])!r}, {str(self.y.index[-1])!r})",
        ]
        if self.tasks():
            lines += [
                f"fit = dsge.fit(y, model, seed={self.seed})",
                "print(fit.summary())",
                "params = fit.draws.median().to_dict()",
            ]
        else:
            lines += [f"params = {self.point!r}", "print(model.verdict(params))"]
            lines += ["fit = model.analyse(params, y)"] * (self.tab != "determinacy")
        figure = {
            "determinacy": (
                f"determinacy(model, params, {slider_range(self.plain, self.plain.rule[1])[1]})"
            ),
            "hidden": "hidden(fit)",
            "history": f"history(fit, {self.series!r})",
            "forecast": "fans(fit)",
        }.get(self.tab, f"responses(fit, {self.chosen_shock!r})")
        lines += [f"print(fit.variance_shares({self.ahead!r}))"] * (self.tab == "variance")
        return "\n".join([*lines, f"figure = charts.{figure}"])
