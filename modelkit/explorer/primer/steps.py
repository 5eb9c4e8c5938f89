"""The primer: what there is to move and see in each step. Its words are in words.toml."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Self

import streamlit as st

from modelkit import structural
from modelkit.charts import palette
from modelkit.charts import primer as charts
from modelkit.explorer.decomposition.model import COEFFICIENTS
from modelkit.explorer.dsge.tabs import DsgeView
from modelkit.explorer.primer import sentences
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.settings import Choice, Flag, Number, Several, Whole
from modelkit.explorer.shell.tabs import Tabs
from modelkit.explorer.shell.view import View
from modelkit.primer import blocks, filtering, level
from modelkit.structural.arima import coefficients
from modelkit.structural.trend import TRENDS

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
STEPS = Tabs()
RATIOS = (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100)
PIECES = {"season": "Seasons", "cycle": "Cycle", "x": "A predictor", "holiday": "A holiday"}


class PrimerView(View):
    path, title, icon = "primer", "State-space primer", ":material/school:"
    blurb = "Nine short steps from two equations to a central bank's model."

    tab = STEPS
    persistence = Number("Persistence of the state", 0.9, 0, 0.99)
    noise = Number("Noise in the observations (sd)", 0.7, 0.1, 3, 0.1)
    state = Choice(
        "The state is", "continuous", {"continuous": "Continuous", "chain": "One of two"}
    )
    date = Whole("Date", 5, 1, filtering.DATES)
    particles = Number("Particles", 0, 0, 10_000, stops=(0, 10, 30, 100, 300, 1000, 10_000))
    ratio = Number(
        "Signal-to-noise ratio", 0.1, 0.001, 100, stops=RATIOS, help=r"$\sigma_u^2 / \sigma_e^2$"
    )
    coefficient = Choice("The model's coefficient is", "dynamic", COEFFICIENTS)
    drift = Number(
        "Assumed sd of its shocks", 0.2, 0.01, 1.5, stops=(0.01, 0.03, 0.1, 0.2, 0.5, 1.5)
    )
    trend = Choice("Trend", "linear", TRENDS)
    pieces = Several("Add", ("season",), 4, PIECES)
    p = Whole("AR order, p", 2, 0, 4)
    q = Whole("MA order, q", 1, 0, 4)
    block_p = Whole("AR order", 0, 0, 3)
    block_q = Whole("MA order", 0, 0, 3)
    ar = Number("First partial autocorrelation", 0.7, -0.95, 0.95, 0.05)
    ma = Number("First MA coefficient", 0.4, -0.95, 0.95, 0.05)
    years = Number("Years of data, up to 1970", 20, 10, 100, stops=(10, 15, 20, 30, 50, 100))
    year = Whole("As of", 1970, 1872, 1970)
    gap = Flag("Lose the data for 1891 to 1910", False)
    kind = Choice("90% band", "smoothed", {name: name.capitalize() for name in palette.KINDS})
    hawk = Number("Policy response to inflation", 1.5, 1.05, 3, 0.05)

    def around_tab(self, page: Page[Self], draw_tab: Callable[[], None]) -> None:
        words = WORDS[self.tab]
        grid = st.grid(5, min_column_width=180, gap=("small", "medium"))  # one column on a phone
        grid.cell(column_span=2).markdown(words["idea"])
        with grid.cell(column_span=3, row_span=2):
            draw_tab()
        with grid.cell(column_span=2):
            with st.container(border=True):
                st.markdown(f"**Try this.** {words['try']}")
                answer = st.expander("Reveal the answer", type="compact", key=f"answer-{self.tab}")
                answer.markdown(words["answer"])
            if later := list(WORDS)[list(WORDS).index(self.tab) + 1 :]:
                following = self.replace(tab=later[0], lesson="")
                page.button("Next step", following, icon=":material/arrow_forward:")
            else:
                page.viewer.link(DsgeView, "Go on to the DSGE page")
            st.caption('The topics follow David Childers\'s lecture "State Space Models" (2021).')

    @property
    def recipe(self) -> tuple[structural.Model, dict[str, list[float]]]:
        """The model and parameters of whichever of steps 5 and 6 is open."""
        p, q = (self.p, self.q) if self.tab == "arma" else (self.block_p, self.block_q)
        params = {
            "ar": coefficients([self.ar, -0.4, 0.2, -0.1][:p]),
            "ma": [self.ma, 0.3, 0.2, 0.1][:q],
        }
        if self.tab == "arma":
            return structural.Model("constant", arima=(p, 0, q), noise=False), params
        every_other_year = [str(date) for date in blocks.DATES[3::8]]
        model = structural.Model(
            self.trend,
            seasonal="moving" if "season" in self.pieces else None,
            cycle="cycle" in self.pieces,
            arima=(p, 0, q) if p + q else None,
            dynamic=("x",) * ("x" in self.pieces),
            events={"holiday": every_other_year} if "holiday" in self.pieces else {},
        )
        return model, params


type ThisPage = Page[PrimerView]


def _if(setting: str, matters: Callable[[PrimerView], object]) -> Callable[[ThisPage], None]:
    """A slider that is there only while it has an effect."""
    return lambda page: page.control(setting, main=True, width=220) if matters(page.view) else None


def _seed(page: ThisPage) -> None:
    page.control("seed", width=130)


@STEPS.add("1 Two equations", controls=["persistence", "noise", _seed])
def equations(page: ThisPage) -> None:
    page.chart(charts.two_equations, page.view.persistence, page.view.noise, page.view.seed)


def _assumed_noise(page: ThisPage) -> None:
    page.control("noise", label="Assumed noise (sd)", width=220, main=True)


@STEPS.add(
    "2 Filtering", controls=["date", _assumed_noise, "particles", "state", _seed], name="filtering"
)
def one_update(page: ThisPage) -> None:
    view, particles = page.view, int(page.view.particles)
    run = filtering.kalman_step if view.state == "continuous" else filtering.chain_step
    step = page.compute(run, view.date, view.noise, max(particles, 1), view.seed)
    page.answer(sentences.filtering, step, view.date, particles)
    page.chart(charts.three_densities, step, particles > 0)
    page.chart(charts.observed_so_far, step, view.date)


@STEPS.add("3 Local level", controls=["ratio"], name="level")
def local_level(page: ThisPage) -> None:
    page.compute(level.steady_gain, page.view.ratio)
    page.answer(sentences.local_level, page.view.ratio)
    page.chart(charts.local_level, page.view.ratio)


@STEPS.add(
    "4 Regression",
    controls=["coefficient", _if("drift", lambda view: view.coefficient != "predictors"), _seed],
)
def regression(page: ThisPage) -> None:
    view = page.view
    table = page.compute(blocks.track_coefficient, view.coefficient, view.drift, view.seed)
    page.answer(sentences.regression, table)
    page.chart(charts.coefficient, table)


def _matrices(built: blocks.Built, skip: int = 0) -> None:
    st.caption(sentences.state_order(built, skip))
    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        for matrix in sentences.matrices(built, skip):
            st.latex(matrix, width="content")


@STEPS.add("5 Blocks", controls=["trend", "pieces", _seed, "block_p", "block_q"], name="blocks")
def building_blocks(page: ThisPage) -> None:
    built = page.compute(blocks.build, *page.view.recipe, page.view.seed)
    page.chart(charts.simulated, built)
    _matrices(built)


@STEPS.add("6 ARMA", controls=["p", "q", _seed, _if("ar", lambda v: v.p), _if("ma", lambda v: v.q)])
def arma(page: ThisPage) -> None:
    built = page.compute(blocks.build, *page.view.recipe, page.view.seed)
    _matrices(built, skip=1)
    page.chart(charts.arma, built)


@STEPS.add("7 Estimation", controls=["years"])
def estimation(page: ThisPage) -> None:
    surface = page.compute(level.surface, int(page.view.years))
    page.answer(sentences.estimation, surface)
    left, right = st.columns(2)
    with left:
        page.chart(charts.likelihood_surface, surface)
    with right:
        page.chart(charts.plug_in, surface)


@STEPS.add("8 Hindsight", controls=["year", "kind", "gap"])
def hindsight(page: ThisPage) -> None:
    page.chart(charts.as_of, page.view.year, page.view.gap, page.view.kind)


@STEPS.add("9 DSGE", controls=["hawk"])
def theory(page: ThisPage) -> None:
    page.headline.markdown("Responses to a cost-push shock, such as a jump in oil prices:")
    page.chart(charts.policy_tradeoff, page.view.hawk)
