"""The Beta priors page."""

from functools import partial
from typing import Any, Self

import numpy as np
import streamlit as st

from modelkit.charts import priors as charts
from modelkit.explorer.beta import sentences
from modelkit.explorer.regimes.prior import STOPS, StickyView
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.settings import Choice, Number, Whole
from modelkit.explorer.shell.tabs import Tabs
from modelkit.priors import StayPrior
from modelkit.regime.model import SHAPE_RANGE

DURATIONS = (1.1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 60, 80, 120, 200)
# Other ways to set the same two numbers.
MEAN = Number("Mean chance of staying", 0.5, 0.01, 0.99)
CONCENTRATION = Number("Concentration, a + b", 7, 1, 400, stops=STOPS[1:])
BELIEF = Number("I believe regimes last this many periods", 4, 1, 9000, stops=DURATIONS)
TABS = Tabs()


class BetaView(StickyView):
    path, title, icon = "beta", "Beta priors", ":material/tune:"
    blurb = "Turn a belief about how long regimes last into a prior, and watch data update it."
    shared = ("sticky", "leave")

    tab = TABS
    form = Choice(
        "Set the prior by", "shape", {"shape": "Shape", "mean": "Mean", "belief": "Durations"}
    )
    stays = Whole("Times the regime stayed", 18, 0, 200)
    switches = Whole("Times it switched", 2, 0, 50)

    def sidebar(self, page: Page[Self]) -> None:
        page.control("form")
        prior, use = self.prior, partial(page.change, "prior")
        if self.form == "shape":
            page.control("sticky", label="Stickiness, a", main=True)
            page.control("leave", label="Restlessness, b")
        elif self.form == "mean":
            mean, size = round(prior.mean, 2), float(f"{prior.concentration:.3g}")
            page.widget(
                MEAN, mean, lambda m: use(StayPrior.from_mean(m, prior.concentration)), True
            )
            page.widget(CONCENTRATION, size, lambda c: use(StayPrior.from_mean(prior.mean, c)))
        else:
            page.widget(BELIEF, self.belief, partial(page.change, "belief"), main=True)
            st.caption("On average, and with 90% confidence.")
        if self.form != "shape":
            st.caption(
                "a and b must each lie between {:g} and {:g}. Past that, the prior is loosened or "
                "tightened around the same mean chance of staying.".format(*SHAPE_RANGE)
            )
        if self.tab == "durations":
            page.control("seed")
        there = RegimeView.parse(page.viewer.query_for(RegimeView))[0].replace(tab="regimes")
        if there.model == "cycle" or there.regimes == 1:  # where it would mean something else
            there = there.replace(model="momentum", regimes=2, lesson="")
        st.container(border=True).page_link(
            "pages/regimes.py",
            label="**Use it on the regime page**",
            icon=RegimeView.icon,
            query_params=there.query(),
        )

    @property
    def belief(self) -> tuple[float, ...]:
        """The 90% interval of a regime's expected length, rounded for its slider."""
        ends = self.prior.duration_quantiles((0.05, 0.95))
        return tuple(float(f"{end:.3g}" if end < 1.5 else f"{end:.2g}") for end in ends)

    def changed(self, name: str, value: Any) -> Self:
        """Beside its settings, the view takes a whole "prior", or a "belief" about durations."""
        if name == "belief":
            low = min(max(value[0], 1.01), 5000)
            high = min(max(value[1], 1.1 * low), 9000)
            return self.changed("prior", StayPrior.from_durations(low, high))
        if name != "prior":
            return super().changed(name, value)
        shapes = np.array([value.a, value.b])
        # Out of range, give up concentration rather than the mean.
        shapes *= min(1, SHAPE_RANGE[1] / shapes.max()) * max(1, SHAPE_RANGE[0] / shapes.min())
        sticky, leave = (float(f"{shape:.4g}") for shape in shapes.clip(*SHAPE_RANGE))
        return self.replace(sticky=sticky, leave=leave)


@TABS.add("Shape")
def shape(page: Page[BetaView]) -> None:
    page.answer(sentences.headline, page.view.prior)
    page.compute(page.view.prior.duration_quantiles, (0.05, 0.5, 0.95))
    page.chart(charts.density, page.view.prior)
    st.caption(
        "Beta(a, b) is what you would believe after seeing about a stays and b switches. Its mean "
        "is a / (a + b), and the larger a + b is, the more data it takes to move it."
    )


@TABS.add("What it implies")
def durations(page: Page[BetaView]) -> None:
    prior = page.view.prior
    page.answer(sentences.headline, prior)
    page.chart(charts.histories, prior, page.view.seed)
    page.chart(charts.durations, prior)
    st.caption(sentences.mean_duration(prior))


@TABS.add("Updating", controls=["stays", "switches"])
def update(page: Page[BetaView]) -> None:
    prior, counts = page.view.prior, (page.view.stays, page.view.switches)
    page.answer(sentences.update, prior, *counts)
    page.compute(prior.updated, *counts)
    page.chart(charts.update, prior, *counts)
    st.caption("Real regimes are hidden, so the counts are uncertain and the prior matters more.")
