"""What there is to move and see in each step of the primer. The words are in notes/primer.toml."""

import numpy as np
import streamlit as st

from modelkit.arrays import Array
from modelkit.charts import dsge as dsge_charts
from modelkit.charts import primer as charts
from modelkit.primer import blocks, level
from modelkit.ui import frame
from modelkit.ui.page import Page
from modelkit.views.dsge import DsgeView
from modelkit.views.primer import PrimerView

type ThisPage = Page[PrimerView]


def _controls(page: ThisPage, *names: str) -> None:
    """Above the chart, since each step has its own."""
    for column, name in zip(st.columns(max(len(names), 3)), names, strict=False):
        with column:
            page.control(name)


def equations(page: ThisPage) -> None:
    _controls(page, "persistence", "noise")
    page.chart(charts.two_equations, page.view.persistence, page.view.noise, page.view.seed)


def filtering(page: ThisPage) -> None:
    view, step = page.view, page.view.step
    _controls(page, "state", "date", "noise", "particles")
    by_particles = f" {view.particles:,.0f} particles make it **{step.particle_loglik:.2f}**." * (
        view.particles > 0
    )
    st.markdown(
        f"Date {view.date} brings y = **{step.y[view.date - 1]:.2f}**, which scores "
        f"**{step.score:.2f}**. "
        f"The scores so far add up to a log-likelihood of **{step.loglik:.2f}**.{by_particles}"
    )
    page.chart(charts.three_densities, step, view.particles > 0)
    page.chart(charts.observed_so_far, step, view.date)


def local_level(page: ThisPage) -> None:
    _controls(page, "ratio")
    st.markdown(
        f"The gain settles at **{level.steady_gain(page.view.ratio):.2f}**: that share of "
        "each surprise is believed."
    )
    page.chart(charts.local_level, page.view.ratio)


def regression(page: ThisPage) -> None:
    view = page.view
    with st.container(horizontal=True):
        page.control("coefficient")
        page.control("drift", disabled=view.coefficient == "predictors", width=280)
    table = page.kept(blocks.track_coefficient, view.coefficient, view.drift, view.seed)
    st.markdown(
        "The estimate misses the true coefficient by "
        f"**{np.sqrt(((table['mean'] - table['truth']) ** 2).mean()):.2f}** (root mean square)."
    )
    page.chart(charts.coefficient, table)


def _matrix(values: Array) -> str:
    rows = (
        " & ".join(f"{round(v, 3):g}" if v else r"\color{gray}\cdot" for v in row) for row in values
    )
    return r"\begin{bmatrix}" + r"\\".join(rows) + r"\end{bmatrix}"


def _matrices(built: blocks.Built, skip: int = 0) -> None:
    system, own = built.system, slice(skip, None)
    varies = np.ptp(system.design[:, 0, own], axis=0) > 0
    design = (
        "x_t" if moving else f"{z:g}" if z else r"\color{gray}\cdot"
        for z, moving in zip(system.design[0, 0, own], varies, strict=True)
    )
    st.caption(
        f"States, in order: {', '.join(built.states[own])}. A dot is zero.".replace("*", r"\*")
    )
    st.latex(rf"\small Z = \begin{{bmatrix}}{' & '.join(design)}\end{{bmatrix}}")
    with st.container(horizontal=True, horizontal_alignment="center"):
        st.latex(rf"\small T = {_matrix(system.transition[own, own])}", width="content")
        st.latex(rf"\small Q = {_matrix(system.state_cov[own, own])}", width="content")


def building_blocks(page: ThisPage) -> None:
    _controls(page, "trend", "pieces", "block_p", "block_q")
    page.chart(charts.simulated, page.view.built)
    _matrices(page.view.built)


def arma(page: ThisPage) -> None:
    _controls(page, "p", "q", "ar", "ma")
    _matrices(page.view.built, skip=1)
    page.chart(charts.arma, page.view.built)


def estimation(page: ThisPage) -> None:
    _controls(page, "years")
    surface = level.surface(int(page.view.years))
    plain, averaged = (
        (table["upper"] - table["lower"]).iloc[-1] for table in (surface.plug_in, surface.averaged)
    )
    st.markdown(
        f"25 years ahead, the posterior band is **{averaged / plain:.2f} times** as wide as "
        "the plug-in band."
    )
    left, right = st.columns(2)
    with left:
        page.chart(charts.likelihood_surface, surface)
    with right:
        page.chart(charts.plug_in, surface)


def hindsight(page: ThisPage) -> None:
    _controls(page, "year", "kind", "gap")
    page.chart(charts.as_of, page.view.year, page.view.gap, page.view.kind)


def theory(page: ThisPage) -> None:
    _controls(page, "hawk")
    st.markdown("Responses to a cost-push shock, such as a jump in oil prices:")
    page.chart(dsge_charts.responses, page.view.economy, "e_u")
    frame.link(page.viewer, DsgeView, "Go on to the DSGE page", icon=DsgeView.icon)
