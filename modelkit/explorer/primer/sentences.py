"""The primer's sentences that are computed from its examples, in Markdown and LaTeX."""

import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.explorer.shell.text import counted, percent
from modelkit.primer import blocks, level
from modelkit.primer.filtering import Step


def filtering(step: Step, date: int, particles: int) -> str:
    if step.discrete:
        before, after = percent(step.predicted[1]), percent(step.filtered[1])
        move = f"the chance of the high state goes from {before} to **{after}**"
    else:
        move = "the mean of the belief goes from {:z.2f} to **{:z.2f}**".format(*step.means)
    estimate = (
        f" With {counted(particles, 'particle', 'particles')} it is estimated at "
        f"**{step.particle_loglik:z.2f}**."
    )
    return (
        f"Date {date} brings y = **{step.y[date - 1]:z.2f}**, and {move}. The score of that value "
        f"is **{np.exp(step.log_score):.3g}**, whose log is {step.log_score:z.2f}. The logs of the "
        f"scores so far add up to a log-likelihood of **{step.loglik:z.2f}**."
    ) + estimate * (particles > 0)


def local_level(ratio: float) -> str:
    gaps = level.against_smoothing(ratio)["gap"].abs()
    apart = (
        f"are furthest apart in {gaps.idxmax()}, by {gaps.max():.0f} hundred million m³"
        if gaps.max() >= 1
        else "never differ by as much as 1"
    )
    return (
        f"The gain settles at **{level.steady_gain(ratio):.2f}**: once it has, that share of each "
        f"surprise is believed. The two lines {apart}."
    )


def regression(table: pd.DataFrame) -> str:
    error, covered = blocks.tracking_errors(table)
    return (
        f"The estimate misses the true coefficient by **{error:.2f}** (root mean square), and its "
        f"90% band holds the truth at **{percent(covered)}** of dates."
    )


def state_order(built: blocks.Built, skip: int = 0) -> str:
    names = ", ".join(built.states[skip:]).replace("*", r"\*")
    holiday = " The weight $d_t$ is 1 on a holiday, and otherwise 0." * ("holiday" in built.parts)
    return f"States, in order: {names}. A dot is zero.{holiday}"


def matrices(built: blocks.Built, skip: int = 0) -> tuple[str, str, str]:
    """Z, T and Q in LaTeX, without the first `skip` states."""
    system, own = built.system, slice(skip, None)
    design = [_weight(weights) for weights in system.design[:, 0, own].T]
    transition, state_cov = (
        [[_entry(value) for value in row] for row in matrix[own, own]]
        for matrix in (system.transition, system.state_cov)
    )
    return _matrix("Z", [design]), _matrix("T", transition), _matrix("Q", state_cov)


def _weight(by_date: Array) -> str:
    if np.ptp(by_date) == 0:
        return _entry(by_date[0])
    return "d_t" if np.isin(by_date, (0, 1)).all() else "x_t"


def _entry(value: float) -> str:
    return f"{value:.3g}" if round(value, 10) else r"\color{gray}\cdot"


def _matrix(name: str, rows: list[list[str]]) -> str:
    body = r"\\".join(" & ".join(row) for row in rows)
    return rf"\small {name} = \begin{{bmatrix}}{body}\end{{bmatrix}}"


def estimation(surface: level.Surface) -> str:
    widening = surface.widening
    return (
        f"The posterior's 90% band is **{widening.iloc[0]:.2f} times** as wide as the plug-in band "
        f"one year ahead, and **{widening.iloc[-1]:.2f} times** as wide after {len(widening)}. The "
        f"maximum puts the sd of the level's shocks at {surface.best['level_sd']:.0f}, and the "
        f"posterior's mean puts it at {surface.grid['level_sd'] @ surface.grid['posterior']:.0f}."
    )
