"""Pinning fits, and the tab that compares them."""

from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from typing import Any, Self

import pandas as pd
import streamlit as st

from modelkit import regime
from modelkit.charts import regime as charts
from modelkit.errors import InputError, TrendError, mid_sentence
from modelkit.explorer.regimes import sentences
from modelkit.explorer.regimes.model import MODELS, RegimeModel
from modelkit.explorer.shell import widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Choice, Several
from modelkit.explorer.shell.text import literal

KINDS = {"predicted": "Predicted", "filtered": "Filtered", "smoothed": "Smoothed"}
LONGEST_VALUE = 45  # characters, in a fit's name


class PinnedFits(RegimeModel):
    kind = Choice("What is known about each date", "filtered", KINDS)
    pins = Several("Pinned fits", (), 3, longest=100_000)  # each is a link, with names spelt out

    @cached_property
    def pin(self) -> str:
        """This fit's settings, as they are kept among `pins`."""
        own = {k: v for k, v in self.values.items() if k in RegimeModel.settings()}
        return type(self)(**own).replace(lesson="").link()

    @cached_property
    def pinned(self) -> dict[str, Self]:
        """By their text among `pins`."""
        return {pin: self.from_text(pin).replace(pins=()).resolved() for pin in self.pins}

    @property
    def is_pinned(self) -> bool:
        return any(view.pin == self.pin for view in self.pinned.values())

    def without(self, other: Self) -> Self:
        return self.replace(pins=[text for text, v in self.pinned.items() if v.pin != other.pin])

    @cached_property
    def listed(self) -> dict[str, Self]:
        """The pinned views and then this one, each named by what sets it apart. A pin keeps its
        letter wherever the sliders go."""
        views = list({view.pin: view for view in (*self.pinned.values(), self)}.values())
        traits = [view._traits() for view in views]
        names: list[list[str]] = [[] for _ in views]
        for trait in traits[0]:
            values = [each[trait] for each in traits]
            if len(set(values)) > 1:
                for name, value in zip(names, _shortened(values), strict=True):
                    name += [value] * bool(value)
        return {
            f"{letter}: {', '.join(name) or 'the usual settings'}": view
            for letter, name, view in zip("ABCD", names, views, strict=False)
        }

    def _traits(self) -> dict[str, str]:
        """Each setting of the fit in words, or "" where it is blank."""
        titles = self.library.titles()
        traits = {"model": MODELS[self.model].lower()}
        if self.model == "switching":
            traits["model"] = regime.Switching(regimes=self.regimes).title.lower()
        traits["series"] = titles.get(self.reference, self.library.name(self.reference))
        for name, setting in RegimeModel.settings().items():
            if name not in ("model", "regimes", "series", "lesson"):
                shown = ", ".join(titles.get(v, v) for v in setting.show(self.meant(name)))
                traits[name] = shown and f"{mid_sentence(setting.label)} {shown}"
        return traits if self.model == "switching" else traits | {"student": ""}

    @cached_property
    def fault(self) -> str:
        """Why this view can't be fitted, if it can't. A pin may outlive the file that it names."""
        try:
            _ = self.fit
        except InputError as error:
            return f"{error.args[0]}." if isinstance(error, TrendError) else str(error)
        return ""

    @cached_property
    def compared(self) -> dict[str, Self]:
        return {name: view for name, view in self.listed.items() if not view.fault}

    def sharing_data(self, names: Iterable[str]) -> list[list[str]]:
        """The fits `names` in groups that can share a chart, with the latest fit's first."""
        groups: dict[object, list[str]] = {}
        for name in names:
            view = self.compared[name]
            series = view.reference, view.minus, view.transform, view.vintage, view.y.index.freqstr
            groups.setdefault(series, []).append(name)
        return sorted(groups.values(), key=max, reverse=True)

    @cached_property
    def comparison(self) -> regime.Comparison:
        return regime.Comparison({name: view.request for name, view in self.compared.items()})

    @cached_property
    def why_unranked(self) -> str:
        if len(self.compared) < 2:
            return "Pin this fit, then change the model or a prior. Both will show here."
        try:
            _ = self.comparison.dates
        except InputError as error:
            return str(error)
        return ""

    @cached_property
    def ranking(self) -> Job[pd.DataFrame]:
        fits = {name: view.fit.call for name, view in self.compared.items()}
        return Job(self.comparison, Call("ranking", regime.compare, fits))

    @property
    def uses_file(self) -> bool:
        return super().uses_file or any(view.uses_file for view in self.pinned.values())

    @property
    def uses_own_data(self) -> bool:
        return super().uses_own_data or any(view.uses_own_data for view in self.pinned.values())


def _shortened(values: list[str]) -> list[str]:
    """Long values lose what they all begin with before anything that tells them apart."""
    columns = zip(*(value.split() for value in values), strict=False)
    shared = len(" ".join(words[0] for words in takewhile(lambda w: len(set(w)) == 1, columns)))
    if max(map(len, values)) > LONGEST_VALUE and shared > 20:
        values = [f"{value[:15]}…{value[shared:]}" for value in values]
    return [v if len(v) <= LONGEST_VALUE else f"{v[:24]}…{v[-20:]}" for v in values]


def pin_button(page: Page[PinnedFits]) -> None:
    view = page.view
    page.button(
        "Pinned: now change a setting" if view.is_pinned else "Pin this fit to compare",
        view.replace(pins=(*view.pins[-2:], view.pin), tab="compare"),
        icon=":material/push_pin:",
        disabled=view.is_pinned,
        size="medium",
    )


def clear_button(page: Page[PinnedFits]) -> None:
    if page.view.pins:
        page.button("Clear the pins", page.view.replace(pins=()), size="medium")


def jobs(view: PinnedFits) -> list[Job[Any]]:
    ranking = [] if view.why_unranked else [view.ranking]
    return [view.fit, *(other.fit for other in view.compared.values()), *ranking]


def compare(page: Page[PinnedFits], *_: object) -> None:
    view, fits = page.view, _usable_fits(page)
    for names in view.sharing_data(fits):
        alike = {name: fits[name] for name in names}
        page.chart(charts.comparison, alike, view.kind, view.compared[names[-1]].about)
    if len(fits) > 1:
        st.caption("The last fit's band is shaded. Dotted lines are the edges of the others'.")
    if len(fits) < len(view.compared):
        page.headline.markdown("Remove the fit that failed, and the others will be ranked.")
    elif view.why_unranked:
        page.headline.markdown(literal(view.why_unranked))
    else:
        table = page.result(view.ranking)
        page.answer(sentences.comparison, table)
        formats = {"Log marginal likelihood": "{:.2f}", "Probability": "{:.0%}"}
        formats["Predictive score"] = "{:.3f}"
        widgets.table(table.iloc[:, 1:].set_axis(list(formats), axis=1), formats)
        st.caption(
            "The marginal likelihood judges the model with its priors, so vague priors cost it. "
            "The predictive score is the mean log density of one-step forecasts over the later "
            "half, with parameters learnt from the past alone. Higher is better for both."
        )
    if len(fits) > 1:
        medians = {name[0]: each.draws.median().rename(each.labels) for name, each in fits.items()}
        widgets.table(pd.concat(medians, axis=1), index="Posterior median")


def _usable_fits(page: Page[PinnedFits]) -> dict[str, regime.Fit]:
    """A pin that can't be shown gets its reason and a way to remove it. The others still show."""
    fits = {}
    for name, other in page.view.listed.items():
        fit = None if other.fault else page.result(other.fit)
        if fit and fit.converged:
            fits[name] = fit
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            reason = other.fault or "It failed to converge."
            st.warning(literal(f'The pinned fit "{name}" is left out. {reason}'))
            page.button(f"Remove fit {name[0]}", page.view.without(other))
    return fits
