"""Volatility that drifts: every shock's sd at date t is its usual size times exp(v[t]).

v is linear between knots about a year apart, which follow a stationary AR(1):

    knot[k+1] = persistence knot[k] + N(0, shock_sd)

If all variances change slowly and together, the Kalman gains stay as they were, and the one-step
errors just grow by exp(v[t]). So v can be estimated from those errors alone. They are taken to be
Student-t, so that one wild value doesn't pass for a volatile year.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from modelkit.arrays import Array

DEGREES = 5  # of the Student-t
GAUSSIAN_SCALE = 0.8566  # that t's scale, when it is fitted to standard normal errors
INFORMATION = 2 * DEGREES / (DEGREES + 3)  # what one error says about its log sd
MOST_KNOTS = 100
PERSISTENCES, SHOCK_SDS = (0.7, 0.9, 0.98), (0.1, 0.17, 0.3, 0.5)
CONVINCING = 3  # the log Bayes factor, about 20 to 1, at which constant volatility is given up


@dataclass(frozen=True, eq=False)
class Volatility:
    """The posterior of v by Laplace's approximation, at the likeliest AR(1)."""

    log_factor: Array  # (T,): v at its mode, which averages zero
    log_sd: Array  # (T,): its posterior sd
    persistence: float  # from one date to the next
    long_run_sd: float
    parameters: float  # the effective number of knots
    occam: float  # the log marginal likelihood less the log-likelihood at the mode

    def ahead(self, dates: int, paths: int, rng: np.random.Generator) -> Array:
        """(dates, paths): draws of the factor, from the last date of the data on. They stop at
        twice the highest so far, since a log-normal's tail soon passes any plausible size."""
        v = rng.standard_normal((dates, paths))
        v[0] = self.log_factor[-1] + self.log_sd[-1] * v[0]
        shock_sd = self.long_run_sd * np.sqrt(1 - self.persistence**2)
        for t in range(1, dates):
            v[t] = self.persistence * v[t - 1] + shock_sd * v[t]
        return np.exp(v.clip(max=self.log_factor.max() + np.log(2)))


def fit_volatility(errors: Array, per_year: int) -> tuple[float, Volatility | None]:
    """The usual size of the `errors` (T,), which may hold NaN, and its drift if there is any."""
    used = np.isfinite(errors)
    squares = (errors[used] / GAUSSIAN_SCALE) ** 2
    start = np.log([np.median(squares) + 1e-6 * squares.mean()]) / 2
    constant = _Mode.of(squares, np.ones((len(squares), 1)), np.zeros((1, 1)), start)

    spacing = max(np.clip(per_year, 8, 21), len(errors) / MOST_KNOTS)
    weights = _interpolation(len(errors), spacing)
    design, count = weights[used], weights.shape[1]
    knots, fits = np.full(count, constant.knots[0]), {}
    for persistence, shock_sd in product(PERSISTENCES, SHOCK_SDS):
        precision, log_normaliser = _prior(count, persistence, shock_sd)
        mode = _Mode.of(squares, design, precision, knots)
        knots, fits[mode.log_mass + log_normaliser] = mode.knots, (mode, persistence, shock_sd)
    evidence = special.logsumexp(list(fits), b=1 / len(fits)) - constant.log_mass
    if not evidence > CONVINCING:
        return float(np.exp(constant.knots[0])), None

    mode, persistence, shock_sd = fits[max(fits)]
    v, relative = weights @ mode.knots, weights - weights.mean(axis=0)
    return float(np.exp(v.mean())), Volatility(
        log_factor=v - v.mean(),
        log_sd=np.sqrt((relative @ mode.cov * relative).sum(axis=1)),
        persistence=float(persistence ** (1 / spacing)),
        long_run_sd=shock_sd / np.sqrt(1 - persistence**2),
        parameters=float(INFORMATION * (design @ mode.cov * design).sum() - 1),
        occam=float(evidence - (mode.loglik - constant.loglik)),
    )


def _interpolation(dates: int, spacing: float) -> Array:
    """(dates, knots): each date's weights on the knots, of which the last is at the last date."""
    places = np.arange(dates)[::-1, None] / spacing - np.arange(np.ceil((dates - 1) / spacing) + 1)
    return (1 - np.abs(places[:, ::-1])).clip(0)


def _prior(count: int, persistence: float, shock_sd: float) -> tuple[Array, float]:
    """The knots' precision and the log of their density's constant, but for powers of 2 pi, once a
    flat prior on their mean is integrated out."""
    innovations = np.eye(count) - persistence * np.eye(count, k=-1)
    innovations[0, 0] = np.sqrt(1 - persistence**2)
    precision = innovations.T @ innovations / shock_sd**2
    on_mean = precision.sum(axis=0)
    log_normaliser = np.log(np.diag(innovations) / shock_sd).sum() - np.log(on_mean.sum()) / 2
    return precision - np.outer(on_mean, on_mean) / on_mean.sum(), float(log_normaliser)


@dataclass(frozen=True)
class _Mode:
    """Of the knots' posterior, where the errors' log scale is design @ knots."""

    knots: Array
    cov: Array
    loglik: float
    log_mass: float  # Laplace's approximation, short of the prior's constant

    @classmethod
    def of(cls, squares: Array, design: Array, precision: Array, knots: Array) -> "_Mode":
        """By Fisher scoring from `knots`."""
        cov = np.linalg.inv(INFORMATION * design.T @ design + precision)
        for _ in range(100):
            v = design @ knots
            ratios = squares * np.exp(-2 * v) / DEGREES
            scores = (DEGREES + 1) * ratios / (1 + ratios) - 1
            step = cov @ (scores @ design - precision @ knots)
            if np.abs(step).max() < 3e-3:
                break
            knots = knots + step.clip(-1, 1)
        loglik = -(v + (DEGREES + 1) / 2 * np.log1p(ratios)).sum()
        log_mass = loglik + (np.linalg.slogdet(cov)[1] - knots @ precision @ knots) / 2
        return cls(knots, cov, float(loglik), float(log_mass))
