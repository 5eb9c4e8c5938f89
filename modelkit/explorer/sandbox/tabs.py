"""The regime sandbox: make up a series, then see how much of the truth a fit gets back."""

from functools import cached_property
from typing import Any, Self

import pandas as pd
import streamlit as st

from modelkit import regime
from modelkit.charts import regime as charts
from modelkit.explorer.shell import diagnostics, widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Number, Whole
from modelkit.explorer.shell.tabs import Tabs
from modelkit.explorer.shell.text import percent
from modelkit.explorer.shell.view import View

MODEL = regime.Switching(errors="gaussian")
TABS = Tabs()


class SandboxView(View):
    path, title, icon = "sandbox", "Regime sandbox", ":material/science:"
    blurb = "Invent two regimes, hide them in noise, and see when a model can no longer find them."

    tab = TABS
    detail = diagnostics.detail()
    gap = Number(
        "Gap between the regimes' means", 2.5, 0, 5, 0.25, help="In units of regime A's shock sd."
    )
    ratio = Number("Shock size in B, relative to A", 1, 1, 5, 0.25)
    stay_a = Number("Chance of staying in A", 0.9, 0.5, 0.99)
    stay_b = Number("Chance of staying in B", 0.95, 0.5, 0.99)
    periods = Whole("Periods", 200, 30, 1000)

    def sidebar(self, page: Page[Self]) -> None:
        page.control("gap", main=True)
        page.controls("ratio", "stay_a", "stay_b", "periods", "seed")

    @property
    def truth(self) -> dict[str, list[float]]:
        return {
            "intercept": [0, self.gap],
            "sigma": [1, self.ratio],
            "p": [self.stay_a, self.stay_b],
        }

    @cached_property
    def simulation(self) -> Call:
        """Rounded, so that every platform makes the same series and finds the same cached fit."""
        exact = Call("", regime.simulate, MODEL, self.truth, self.periods, seed=self.seed)
        return Call("made_up", "round", exact, 6)

    @cached_property
    def simulated(self) -> pd.DataFrame:
        return self.simulation.evaluate()

    @cached_property
    def regimes(self) -> Call:
        return Call("regimes", "get", self.simulation, "regime")

    @cached_property
    def fit(self) -> Job[regime.Fit]:
        options: dict[str, Any] = {"seed": self.seed, "allow_trend": True}
        call = Call("fit", regime.fit, Call("y", "get", self.simulation, "y"), MODEL, **options)
        return Job(regime.Request.of(self.simulated["y"], MODEL, **options), call)

    def matching(self, fit: regime.Fit) -> list[str]:
        return fit.matching(self.simulated["regime"])

    def recovered(self, fit: regime.Fit) -> pd.DataFrame:
        summary = fit.summary()[["median", "lower", "upper"]]
        words = {"intercept": "Mean", "sigma": "Shock sd", "p": "Chance of staying"}
        rows = {
            f"{words[name]} in {letter}": [value, *summary.loc[f"{name}[{found}]"]]
            for name, values in self.truth.items()
            for letter, found, value in zip("AB", self.matching(fit), values, strict=True)
        }
        return pd.DataFrame(rows, ["Truth", "Median", "5%", "95%"]).T

    def accuracy(self, fit: regime.Fit) -> tuple[float, float]:
        """The share of periods classed rightly by the fit, and by always naming one regime."""
        in_a = self.simulated["regime"] == 0
        right = (fit.probabilities()[self.matching(fit)[0]] > 0.5) == in_a
        return float(right.mean()), float(max(in_a.mean(), 1 - in_a.mean()))


def headline(view: SandboxView, fit: regime.Fit) -> str:
    right, by_guessing = view.accuracy(fit)
    visited = view.simulated["regime"].unique()
    if len(visited) == 1:
        seen, unseen = "AB" if visited[0] == 0 else "BA"
        return (
            f"**This series never leaves regime {seen}**, so it holds no trace of {unseen}. The "
            f"fit describes two regimes all the same, and puts {percent(right)} of periods in the "
            f"one shown as {seen}."
        )
    if view.gap == 0 and view.ratio == 1:
        return (
            "**The two regimes have the same mean and the same shocks**, so there is nothing to "
            f"find. The fit agrees with the truth in {percent(right)} of periods, by chance. "
            f"Always naming the commoner one would get {percent(by_guessing)}."
        )
    return (
        f"The fit names the right regime in **{percent(right)}** of periods. Always naming the "
        f"commoner one would get {percent(by_guessing)}."
    )


@TABS.add("Truth and estimate", lambda view: [view.fit])
def truth(page: Page[SandboxView], fit: regime.Fit) -> None:
    page.answer(headline, page.view, fit)
    page.chart(charts.against_truth, fit, page.view.regimes)
    widgets.table(page.view.memo.call(page.view.recovered, fit), "{:z.2f}")
    st.caption(
        "The model sees only the values, not their colours. Its two regimes are called A and B "
        "afterwards, whichever way round fits the truth better. The noise stays the same as you "
        "close the gap, so what changes is only how much there is to find."
    )


TABS.add("Diagnostics", lambda view: [view.fit], name="diagnostics")(diagnostics.show)
