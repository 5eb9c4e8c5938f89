"""The settings that decide which DSGE model is solved or estimated, and their sidebar."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
import streamlit as st

from modelkit import dsge
from modelkit.data.periods import span_label, within
from modelkit.dsge.units import ZERO_RATE
from modelkit.errors import InputError
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.picker import span
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Choice, Flag, Number, Numbers, Text
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.view import View

MODELS: dict[str, type[dsge.Model]] = {"small": dsge.SmallNK, "sw": dsge.SmetsWouters}
SLIDERS_ON_TOP = 5
MIN_YEARS = 6


def slider_range(model: dsge.Model, name: str) -> tuple[float, float]:
    parameter = model.parameters[name]
    if name == model.rule[0]:
        return 0, 3
    if parameter.family == "beta":
        return 0.01, 0.99
    low, high = parameter.bounds or (-np.inf if parameter.family == "normal" else 0.01, np.inf)
    positive = low >= 0
    low, top = max(low, parameter.mean - 5 * parameter.sd), parameter.mean + 5 * parameter.sd
    top = 4 * parameter.value if parameter.family == "invgamma" else top
    return round(max(low, 0.01) if positive else low, 2), round(min(high, top), 2)


class DsgeModel(View):
    model = Choice("Model", "small", {name: kind.title for name, kind in MODELS.items()})
    estimated = Flag(
        "Estimate from US data", False, help="Use the posterior instead of the sliders."
    )
    start = Text("From", "")
    end = Text("To", "")
    params = Numbers("Parameters", (), 40)
    prior_means = Numbers("Prior means", (), 40)
    prior_sds = Numbers("Prior sds", (), 40)

    def sidebar(self, page: Page[Self]) -> None:
        """Bad priors and samples are left for the tabs to refuse, so their controls stay here."""
        page.control("model", dropdown=True)
        page.control("estimated")
        if not self.uses_posterior:
            names = list(self.plain.parameters)
            _sliders(page, names[:SLIDERS_ON_TOP])
            with st.expander("Other parameters", on_change="rerun", key="others") as others:
                _sliders(page, names[SLIDERS_ON_TOP:] if others.open else [])
            page.button("Reset the sliders", self.replace(params=()), disabled=not self.params)
        else:
            with st.popover("Edit the priors", on_change="rerun", key="edit-priors") as editor:
                if editor.open:
                    _priors(page)
            page.control("seed")
            if self.model == "sw":
                st.caption("A new fit takes about half a minute. You can change page meanwhile.")
        complete = self.all_data.dropna().index
        try:
            chosen = self.window
        except InputError:  # a link with no such date, or with its dates the wrong way round
            chosen = complete[:0]
        span(page, "Sample", complete, chosen, ("start", "end"))
        if self.start or self.end:
            page.button("Back to the usual sample", self.replace(start="", end=""))
        for note in _sample_notes(self) if len(chosen) else ():
            st.caption(literal(note))

    def changed(self, name: str, value: Any) -> Self:
        if name == "model":
            alike = {k: v for k, v in self.values.items() if k in ("tab", "estimated", "subject")}
            return type(self)(model=value, **alike)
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
    def all_data(self) -> pd.DataFrame:
        return self.plain.all_data()

    @cached_property
    def window(self) -> pd.PeriodIndex:
        """The quarters asked for, as far as there are data for them."""
        quarters, (start, end) = self.all_data.index, self.plain.usual_sample
        return quarters[within(quarters, self.start or start, self.end or end)]

    @cached_property
    def y(self) -> pd.DataFrame:
        if len(self.window) < 4 * MIN_YEARS:
            raise InputError(f"The sample needs at least {MIN_YEARS} years of data: widen it.")
        return self.all_data.loc[self.window]

    @cached_property
    def y_call(self) -> Call:
        return Call("y", self.plain.data, str(self.y.index[0]), str(self.y.index[-1]))

    @cached_property
    def fit(self) -> Job[dsge.Fit]:
        call = Call("fit", dsge.fit, self.y_call, self.spec, seed=self.seed)
        return Job(dsge.Request.of(self.y, self.spec, seed=self.seed), call)

    @property
    def uses_posterior(self) -> bool:
        return self.estimated or self.tab == "posterior"

    @cached_property
    def rivals(self) -> dict[str, Self]:
        """This view, then the same with other priors where the model's result may hinge on them,
        each under the name of its priors. Empty for a model with no such priors."""
        looser = self.plain.looser_priors
        if not looser:
            return {}
        usual = self.replace(
            prior_means=tuple(pair for pair in self.prior_means if pair[0] not in looser),
            prior_sds=tuple(pair for pair in self.prior_sds if pair[0] not in looser),
        )
        loose = usual.replace(
            prior_means=(*usual.prior_means, *((n, mean) for n, (mean, _) in looser.items())),
            prior_sds=(*usual.prior_sds, *((n, sd) for n, (_, sd) in looser.items())),
        )
        if self.spec == usual.spec:
            return {"the usual priors": self, "the looser priors": loose}
        own = "the looser priors" if self.spec == loose.spec else "your priors"
        return {own: self, "the usual priors": usual}


def _sample_notes(view: DsgeModel) -> list[str]:
    """What the reader should know about the quarters in view, as plain text."""
    model, quarters, notes = view.plain, view.window, []
    first, last = view.all_data.index[[0, -1]]
    if any(when and not within(quarters, when, when).any() for when in (view.start, view.end)):
        notes.append(f"The data cover only {span_label(first, last)}, so the sample is cut to fit.")
    if view.uses_posterior and len(outliers := quarters[model.is_outlier(quarters)]):
        notes.append(
            f"The parameters are estimated without {span_label(outliers[0], outliers[-1])}, whose "
            "swings would decide them. Everything else is read from all of the data."
        )
    for name, units in model.units.items():
        stuck = (units.per_year(view.all_data.loc[quarters, name]) <= ZERO_RATE).sum()
        if units.kind == "interest" and stuck:
            notes.append(
                f"The policy rate is near zero in {stuck} of these quarters. The model knows no "
                "lower bound, so it reads that rate as the central bank's choice."
            )
    return notes + [note for when, note in model.data_notes.items() if when in quarters]


def _sliders(page: Page[DsgeModel], names: list[str]) -> None:
    view, model = page.view, page.view.plain
    for name in names:

        def report(value: float, name: str = name) -> None:
            page.change("params", tuple((dict(view.params) | {name: value}).items()))

        slider = Number(
            model.parameters[name].meaning, 0, *slider_range(model, name), help=f"`{name}`"
        )
        value, main = round(view.point[name], 2), name == model.rule[0]
        page.widget(slider, value, report, main, key=f"{view.model}-{name}")


def _priors(page: Page[DsgeModel]) -> None:
    view, own = page.view, page.view.plain.parameters
    means, sds = dict(view.prior_means), dict(view.prior_sds)
    rows = {
        n: (p.meaning, p.family, float(means.get(n, p.mean)), float(sds.get(n, p.sd)))
        for n, p in own.items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["Meaning", "Family", "Mean", "sd"])
    with st.form(f"priors-{view.link()}", border=False):
        column = partial(st.column_config.NumberColumn, max_value=1e3, required=True)
        edited = st.data_editor(
            table,
            disabled=["_index", "Meaning", "Family"],
            column_config={"Mean": column(min_value=-1e3), "sd": column(min_value=0)},
            width=620,
            alt="The priors",
        )
        submitted = st.form_submit_button("Estimate with these", type="primary")
    page.button("Back to the usual priors", view.replace(prior_means=(), prior_sds=()))
    if submitted:
        new_means = tuple((n, v) for n, v in edited["Mean"].dropna().items() if v != own[n].mean)
        new_sds = tuple((n, v) for n, v in edited["sd"].dropna().items() if v != own[n].sd)
        page.go(view.replace(prior_means=new_means, prior_sds=new_sds))
        st.rerun()
