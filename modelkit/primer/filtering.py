"""One date of filtering, exactly and by particles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modelkit.arrays import NUMPY, Array
from modelkit.filters import hmm, markov
from modelkit.filters.system import System
from modelkit.regime.emissions import Emission

DATES = 20
STAY = np.array([[0.8, 0.2], [0.1, 0.9]])
MEANS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Step:
    """Densities, or for a chain probabilities, over `states`."""

    y: Array
    states: Array
    predicted: Array
    likelihood: Array
    filtered: Array
    score: float  # log p(y[t] | y before t)
    particles: Array
    loglik: float  # through this date
    particle_loglik: float


def _normal(x: Array, mean: float | Array, sd: float) -> Array:
    return np.exp(Emission(mean, sd).log_density(x, NUMPY))


def particle_filter(
    y: Array, first: Array, move: Callable[[Array], Array], noise: float, rng: np.random.Generator
) -> tuple[Array, float]:
    """The bootstrap filter (Gordon, Salmond and Smith 1993): the last particles, and log p(y)."""
    particles, loglik = first, 0.0
    for t, value in enumerate(y):
        particles = move(particles) if t else particles
        weights = _normal(value, particles, noise) + np.finfo(float).tiny
        loglik += float(np.log(weights.mean()))
        particles = rng.choice(particles, len(particles), p=weights / weights.sum())
    return particles, loglik


def kalman_step(date: int, noise: float, count: int, seed: int) -> Step:
    """A random walk with shocks of sd 0.5, seen through noise. Dates count from 1."""
    from modelkit.filters import kalman

    rng, system = np.random.default_rng(seed), System([[1]], noise**2, [[1]], 0.25, initial_cov=2)
    y = kalman.simulate(system, DATES, rng)[1][:, 0]
    run, before = (
        kalman.Pass(system, y[:date]),
        kalman.Pass(system, y[: date - 1]).loglik if date > 1 else 0,
    )
    states = np.linspace(y.min() - 3, y.max() + 3, 200)
    predicted, filtered = (
        _normal(states, m.mean[-1, 0], m.sd[-1, 0]) for m in (run.predicted, run.filtered)
    )
    cloud, estimate = particle_filter(
        y[:date], rng.normal(0, 2**0.5, count), lambda x: rng.normal(x, 0.5), noise, rng
    )
    return Step(
        y,
        states,
        predicted,
        _normal(y[date - 1], states, noise),
        filtered,
        run.loglik - before,
        cloud,
        run.loglik,
        estimate,
    )


def chain(dates: int, stay: Array, rng: np.random.Generator) -> Array:
    states = [markov.pick(np.array(markov.stationary(stay))[:, None], rng)]
    for _ in range(dates - 1):
        states.append(markov.pick(stay[states[-1]].T, rng))
    return np.ravel(states)


def chain_step(date: int, noise: float, count: int, seed: int) -> Step:
    """A chain whose two states have means -1 and 1."""
    rng, start = np.random.default_rng(seed), np.array(markov.stationary(STAY))
    y = MEANS[chain(DATES, STAY, rng)] + noise * rng.standard_normal(DATES)
    table = Emission(MEANS, noise).log_density(y[:date, None], NUMPY)
    beliefs = hmm.smooth(
        table[..., None], np.broadcast_to(STAY[..., None], (date, 2, 2, 1)), start[:, None]
    )

    def move(particles: Array) -> Array:
        return MEANS[markov.pick(STAY[(particles > 0).astype(int)].T, rng)]

    cloud, estimate = particle_filter(y[:date], rng.choice(MEANS, count, p=start), move, noise, rng)
    scores = beliefs.log_predictive[:, 0]
    return Step(
        y,
        MEANS,
        beliefs.predicted[-1, :, 0],
        np.exp(table[-1]),
        beliefs.filtered[-1, :, 0],
        scores[-1],
        cloud,
        scores.sum(),
        estimate,
    )
