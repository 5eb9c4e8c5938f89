"""The tab that asks what would have happened without an event."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import pandas as pd
import streamlit as st

from modelkit import data, structural
from modelkit.charts import forecast as charts
from modelkit.data.periods import noun, within
from modelkit.errors import InputError
from modelkit.explorer.decomposition.forecast import Forecasts
from modelkit.explorer.shell import picker, widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Several, Text
from modelkit.explorer.shell.text import amount_in, counted, literal, percent, places_for
from modelkit.inference.fitted import MAX_HORIZON
from modelkit.structural.trend import TRENDS

ASSUMES = (
    "**What this assumes.** The gap is the event's effect only if nothing else changed the series "
    "then, nobody acted on it beforehand, and the earlier pattern would have gone on. Any control "
    "must be untouched by the event, and keep its link with the series."
)


class Intervention(Forecasts):
    lists_of_series = ("predictors", "controls")

    event = Text("The event's date", "")
    until = Text("Followed until", "")
    controls = Several(
        "Control series", (), 6, help="They move with this one, but missed the event."
    )

    @property
    def others(self) -> tuple[str, ...]:
        return self.controls if self.tab == "impact" else super().others

    def usual_units_of(self, other: str) -> str:
        """A control is taken in the same way as the series."""
        return self.transform if self.tab == "impact" else super().usual_units_of(other)

    def changed(self, name: str, value: Any) -> Self:
        view = super().changed(name, value)
        if name == "event":
            return view.replace(until="")
        return view.replace(event="", until="") if name == "frequency" else view

    def model_controls(self, page: Page[Self]) -> None:
        """On this tab the model is chosen from the dates before the event."""
        if self.tab != "impact":
            super().model_controls(page)
            return
        picker.pick_others(page, "controls")
        with st.expander("Estimation"):
            page.control("method", dropdown=True)
            page.control("seed")

    @cached_property
    def after(self) -> pd.PeriodIndex:
        """The dates over which the event is followed: for three years or twelve dates, unless
        the viewer says. At first, it is put a year or so before the end."""
        dates = self.window
        year = data.periods_per_year(dates)
        if not self.event:
            return dates[-max(min(max(year, 4), len(dates) // 5, MAX_HORIZON), 1) :]
        dates = dates[within(dates, self.event, self.until or None)]
        return dates if self.until else dates[: min(max(3 * year, 12), MAX_HORIZON)]

    @cached_property
    def impact(self) -> Job[structural.Impact]:
        if self.after.empty:
            raise InputError("The event is outside the window: move one or the other.")
        date, end = map(str, self.after[[0, -1]])
        options: dict[str, Any] = {"end": end, "method": self.method, "seed": self.seed}
        call = Call(
            "impact", structural.impact, self.y_call, date, x=self.x_calls or None, **options
        )
        return Job(structural.ImpactRequest.of(self.y, date, self.x, **options), call)


def event(page: Page[Intervention]) -> None:
    view, chosen = page.view, page.view.window[:0]
    with suppress(InputError):
        chosen = view.after
    page.control("event", view.event or "".join(map(str, chosen[:1])), width=130)
    with st.container(width=480):
        label = "From the event, to the last date that it is followed"
        picker.span(page, label, view.window, chosen, ("event", "until"))


def jobs(view: Intervention) -> list[Job[Any]]:
    request: Any = view.impact.task
    with suppress(InputError):  # too few dates before the event
        if (placebo := request.placebo()).placebos:
            return [view.impact, Job(placebo, Call("placebos", "placebo", view.impact.call))]
    return [view.impact]


def impact(
    page: Page[Intervention], result: structural.Impact, placebos: pd.DataFrame | None = None
) -> None:
    if not result.converged:
        raise InputError(f"{result.verdict} Try another seed, or maximum likelihood.")
    view = page.view
    page.answer(headline, result, view.about)
    page.headline.markdown(placebo_verdict(placebos))
    page.chart(charts.impact, result, view.about)
    st.markdown(ASSUMES)
    st.caption(_model_in_words(result, [view.title_of(other) for other in view.others]))
    if placebos is not None and len(placebos):
        table = placebos[["mean", "lower", "upper"]].set_axis(["Mean effect", "5%", "95%"], axis=1)
        formats = dict.fromkeys(table, f"{{:z,.{places_for(placebos.iloc[0])}f}}")
        table["False alarm"] = placebos["false_alarm"].map({True: "yes", False: "no"})
        spans = zip(placebos.index, placebos["end"], strict=True)
        table.index = [data.span_label(*span) for span in spans]
        widgets.table(
            table, formats | {"False alarm": "{}"}, "Pretended event, and how long it was followed"
        )


def headline(result: structural.Impact, about: data.About) -> str:
    mean, total, relative = (row for _, row in result.summary().iterrows())
    places, rate = places_for(mean), "percent" in about.unit
    unit = "percentage points" if rate else about.unit
    sign, period = (1 if mean["mean"] > 0 else -1), noun(result.y.index)
    low, high = sorted(sign * mean[["lower", "upper"]])
    size = amount_in(f"{abs(mean['mean']):,.{places}f}", unit)
    sentence = (
        f"{literal(about.title)}, {data.span_label(result.date, result.y.index[-1])}: the average "
        f"{period} was {size} **{'above' if sign > 0 else 'below'}** what would have been "
        f"expected (90% band {low:z,.{places}f} to {high:z,.{places}f})"
    )
    if not rate and result.y.min() > 0 and pd.notna(relative["mean"]):
        sentence += f", or **{percent(abs(relative['mean']))}**"
    places, (low, high) = places_for(total), sorted(sign * total[["lower", "upper"]])
    periods = counted(result.effects()["effect"].count(), period, f"{period}s")
    sentence += (
        f". Summed over the {periods}, that is {abs(total['mean']):,.{places}f} "
        f"({low:z,.{places}f} to {high:z,.{places}f})."
    )
    return sentence + " That is **within chance**." * bool(mean["lower"] < 0 < mean["upper"])


def placebo_verdict(placebos: pd.DataFrame | None) -> str:
    if placebos is None or placebos.empty:
        return "There are too few dates before the event for a placebo check."
    alarms = int(placebos["false_alarm"].sum())
    dates = counted(len(placebos), "earlier date", "earlier dates")
    raised = counted(alarms, "false alarm", "false alarms") if alarms else "no false alarm"
    sentence = f"Placebo check: at {dates}, the same method raises **{raised}**."
    return sentence + " So the band is probably too narrow." * (alarms > max(1, len(placebos) / 4))


def _model_in_words(result: structural.Impact, controls: list[str]) -> str:
    model = result.model
    parts = [f"a {TRENDS[model.trend].lower()} trend", *["a season"] * bool(model.seasonal)]
    parts += [literal("; ".join(controls))] * bool(controls)
    return (
        f"The counterfactual is a forecast from the dates before {data.label(result.date)} alone"
        f"{', in logs,' * model.log} with {' and '.join(parts)}."
    )
