"""State estimates, leave-one-out densities and replicated data, over parameter draws `q`.

There are T dates, p observed series and m states.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from modelkit.arrays import Array, mixture
from modelkit.filters import kalman
from modelkit.filters.system import System, square_root
from modelkit.inference.progress import Progress, silent
from modelkit.inference.target import Values, flatten
from modelkit.statespace.problem import Draw, Problem


def estimate_states(
    problem: Problem, q: Values, kinds: Sequence[str], progress: Progress = silent
) -> dict[str, Array]:
    """For a model in logs, all this is in logs. From a diffuse start, what the data so far can't
    yet tell is NaN.

    each of `kinds`   (3, T, results): the mean, and the 90% band
    residuals         (T, p): one-step errors in units of their sd, if "predicted" is among `kinds`
    last              (draws, m, 1 + m): the final state's mean, and a square root of its variance
    """
    y, count = problem.observations, len(problem.layout.results)
    moments = np.empty((len(kinds), 2, len(y), count + y.shape[1], len(flatten(q)[0])))
    last = []
    for i, (draw, weights, means) in enumerate(_with_results(problem, q)):
        progress(1, "Working out the states")
        find = _from_diffuse_start if draw.system.diffuse.any() else _from_known_start
        moments[..., i], final = find(draw.system, y - draw.mean, np.nan_to_num(weights), kinds)
        moments[:, 0, ..., i] += means + 0 * weights.sum(axis=-1)  # NaN if a regressor is missing
        moments[:, 1, :, count:, i] += draw.system.obs_variance
        last.append(np.column_stack([final.mean[-1], square_root(final.cov[-1])]))
    estimates = {kind: mixture(*moments[k, :, :, :count]) for k, kind in enumerate(kinds)}
    if "predicted" in kinds:
        mean, variance = moments[kinds.index("predicted"), :, :, count:]
        sd = np.sqrt(variance.mean(axis=-1) + mean.var(axis=-1))
        estimates["residuals"] = (y - mean.mean(axis=-1)) / sd
    return estimates | {"last": np.array(last)}


def _with_results(problem: Problem, q: Values) -> Iterator[tuple[Draw, Array, Array]]:
    """Each draw, with the weights and means of the results and then of the observed series."""
    for equations, draws in problem.in_batches(q):
        rows = equations.rows([*equations.results.values(), *equations.observed.values()])
        weights, means = (matrix.array() for matrix in rows)
        for i, draw in enumerate(draws):
            yield draw, weights[i % len(weights)], means[i % len(means)]


def _from_known_start(
    system: System, y: Array, weights: Array, kinds: Sequence[str]
) -> tuple[list[list[Array]], kalman.Moments]:
    """The mean W a and variance W P W' of the results, by kind, and the filtered states."""
    run = kalman.FilterRun(system, y)
    used = np.flatnonzero(weights.reshape(-1, weights.shape[-1]).any(axis=0))
    weights = weights[..., used]
    return [
        [
            np.einsum("...km,...m->...k", weights, states.mean[:, used]),
            np.einsum("...km,...km->...k", weights @ states.cov[:, used[:, None], used], weights),
        ]
        for states in (getattr(run, kind) for kind in kinds)
    ], run.filtered


def _from_diffuse_start(
    system: System, y: Array, weights: Array, kinds: Sequence[str]
) -> tuple[list[list[Array]], kalman.Moments]:
    start = kalman.Diffuse(system, y)
    known = (start.moments(kind, np.array(weights, ndmin=3)) for kind in kinds)
    return [[k.mean, np.nan_to_num(k.sd**2, posinf=0)] for k in known], start.moments("smoothed")


def sample_results(problem: Problem, q: Values, rng: np.random.Generator) -> Array:
    """(draws, T, results): one joint draw of the results for each draw of the parameters."""
    paths = []
    for draw, weights, means in _with_results(problem, q):
        states = kalman.sample_states(draw.system, problem.observations - draw.mean, rng)
        paths.append(means + np.einsum("...km,...m->...k", weights, states))
    return np.array(paths)[..., : len(problem.layout.results)]


def leave_one_out(problem: Problem, q: Values) -> Array:
    """(draws, T): the log density of each date's y, in its own units, given all the others."""
    y = problem.observations
    densities = [kalman.leave_one_out(draw.system, y - draw.mean) for draw in problem.at(q)]
    return np.array(densities) + problem.log_jacobians


def replicate(problem: Problem, q: Values, rng: np.random.Generator) -> Array:
    """(draws, T, p): posterior predictive data, simulated with new shocks. The first state is drawn
    from its posterior, since it holds the starting level and any constant coefficients."""
    y, paths = problem.observations, []
    for draw in problem.at(q):
        first = kalman.sample_states(draw.system, y - draw.mean, rng)[0]
        started = replace(
            draw.system, initial_mean=first, initial_cov=0, stationary=False, diffuse=False
        )
        paths.append(draw.mean + kalman.simulate(started, len(y), rng)[1])
    with np.errstate(over="ignore"):  # a wandering slope in logs can run beyond any float
        return problem.in_units(np.array(paths))
