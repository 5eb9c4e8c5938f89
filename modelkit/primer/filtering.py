"""One date of filtering, exactly and by particles.

The data depend on the seed alone, and are made with noise of sd NOISE. The filter knows that of
every earlier date, but takes the new observation to have noise of sd `noise`. So `noise` changes
the likelihood and nothing else: the prediction and the observation stay where they are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from modelkit.arrays import NUMPY, Array
from modelkit.filters import hmm, markov
from modelkit.filters.system import System
from modelkit.regime.emissions import Emission

DATES = 20
NOISE = 0.7
SHOCK_SD, START_VARIANCE = 0.5, 2  # of the random walk
STAY = np.array([[0.8, 0.2], [0.1, 0.9]])
MEANS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Step:
    """`predicted` and `filtered` are densities over `states`, or for a chain probabilities."""

    y: Array  # all DATES of it
    states: Array
    predicted: Array
    likelihood: Array  # p(y[t] | state)
    filtered: Array
    means: tuple[float, float]  # of the state: predicted, then filtered
    log_score: float  # log p(y[t] | y before t)
    loglik: float  # the sum of the log scores through this date
    particles: Array
    particle_loglik: float

    @property
    def discrete(self) -> bool:
        return len(self.states) == len(MEANS)


def _log_normal(x: float | Array, mean: float | Array, sd: float | Array) -> Array:
    return Emission(mean, sd).log_density(x, NUMPY)


def _noise_by_date(date: int, noise: float) -> Array:
    return np.append(np.full(date - 1, NOISE), noise)


def particle_filter(
    y: Array, first: Array, move: Callable[[Array], Array], noise: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """The bootstrap filter (Gordon, Salmond and Smith 1993): the last particles, and log p(y).
    `noise` has an sd for each date."""
    particles, loglik = first, 0.0
    for t, value in enumerate(y):
        particles = move(particles) if t else particles
        log_weights = _log_normal(value, particles, noise[t])
        loglik += float(special.logsumexp(log_weights) - np.log(len(particles)))
        particles = rng.choice(particles, len(particles), p=special.softmax(log_weights))
    return particles, loglik


def kalman_step(date: int, noise: float, count: int, seed: int) -> Step:
    """A random walk seen through noise, with `count` particles. Dates count from 1."""
    from modelkit.filters import kalman

    rng = np.random.default_rng(seed)
    system = System([[1]], NOISE**2, [[1]], SHOCK_SD**2, initial_cov=START_VARIANCE)
    y = kalman.simulate(system, DATES, rng)[1][:, 0]
    past = kalman.FilterRun(system, np.append(y[: date - 1], np.nan))
    mean, cov = past.predicted.mean[-1], past.predicted.cov[-1]
    today = replace(system, obs_variance=noise**2, initial_mean=mean, initial_cov=cov)
    new = kalman.FilterRun(today, [y[date - 1]])
    cloud, estimate = particle_filter(
        y[:date],
        rng.normal(0, np.sqrt(START_VARIANCE), count),
        lambda particles: rng.normal(particles, SHOCK_SD),
        _noise_by_date(date, noise),
        rng,
    )
    states = np.linspace(y.min() - 3, y.max() + 3, 200)
    return Step(
        y=y,
        states=states,
        predicted=np.exp(_log_normal(states, new.predicted.mean.item(), new.predicted.sd.item())),
        likelihood=np.exp(_log_normal(y[date - 1], states, noise)),
        filtered=np.exp(_log_normal(states, new.filtered.mean.item(), new.filtered.sd.item())),
        means=(new.predicted.mean.item(), new.filtered.mean.item()),
        log_score=new.loglik,
        loglik=past.loglik + new.loglik,
        particles=cloud,
        particle_loglik=estimate,
    )


def chain(dates: int, stay: Array, rng: np.random.Generator) -> Array:
    states = [markov.pick(np.array(markov.stationary(stay))[:, None], rng)]
    for _ in range(dates - 1):
        states.append(markov.pick(stay[states[-1]].T, rng))
    return np.ravel(states)


def chain_step(date: int, noise: float, count: int, seed: int) -> Step:
    """A chain whose two states are -1 and 1, seen through noise."""
    rng, start = np.random.default_rng(seed), np.array(markov.stationary(STAY))
    y = MEANS[chain(DATES, STAY, rng)] + NOISE * rng.standard_normal(DATES)
    sds = _noise_by_date(date, noise)
    table = _log_normal(y[:date, None], MEANS, sds[:, None])
    transition = np.broadcast_to(STAY[..., None], (date, 2, 2, 1))
    probs = hmm.smooth(table[..., None], transition, start[:, None])

    def move(particles: Array) -> Array:
        return MEANS[markov.pick(STAY[(particles > 0).astype(int)].T, rng)]

    cloud, estimate = particle_filter(y[:date], rng.choice(MEANS, count, p=start), move, sds, rng)
    predicted, filtered = probs.predicted[-1, :, 0], probs.filtered[-1, :, 0]
    return Step(
        y=y,
        states=MEANS,
        predicted=predicted,
        likelihood=np.exp(table[-1]),
        filtered=filtered,
        means=(predicted @ MEANS, filtered @ MEANS),
        log_score=probs.log_predictive[-1, 0],
        loglik=probs.log_predictive.sum(),
        particles=cloud,
        particle_loglik=estimate,
    )
