"""Filtering, smoothing, simulating and forecasting a `System`. `y` is (T, p), with NaN at gaps.

A diffuse start is handled exactly, as by de Jong (1991): the unknown starting values are
regression coefficients with a flat prior, and the ordinary filter gives their regressors. The
log-likelihood is then the integral over them, as in R's KFAS.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelkit.arrays import Array
from modelkit.errors import InputError
from modelkit.filters import kalman_kernels as kernels
from modelkit.filters.system import System, square_root

PARTS = (
    "y",
    "design",
    "obs_variance",
    "transition",
    "intercept",
    "state_cov",
    "initial_mean",
    "initial_cov",
)


@dataclass(frozen=True)
class Moments:
    mean: Array  # (T, m)
    cov: Array  # (T, m, m). Infinite while a diffuse state is still unknown.

    @property
    def sd(self) -> Array:
        return np.sqrt(np.einsum("tii->ti", self.cov).clip(0))


@dataclass(frozen=True)
class Estimates:
    loglik: float
    predicted: Moments  # given y[..t-1]
    filtered: Moments  # given y[..t]
    smoothed: Moments  # given all of y


class Pass:
    """One run of the filter, from a start that isn't diffuse."""

    def __init__(self, system: System, y: Any, keep: int = 2) -> None:
        self.system, self.y = system, np.array(y, dtype=float).reshape(len(y), -1).copy()
        if self.y.shape[1] != system.design.shape[1] or len(system.design) not in (1, len(y)):
            raise InputError(
                "y must have a row for each date of the design, and a column a series."
            )
        self.seen = (~np.isnan(self.y)).astype(float)
        self.start_cov = start_covariance(system)
        self.loglik, self.errors, self.variances, self._gains, self._means, self._covs = (
            kernels.forward((), *self.arguments[:-1], self.start_cov, keep)
        )
        if not np.isfinite(self.loglik):
            raise InputError("The model leaves an observation no room to vary: add a shock to it.")

    @property
    def arguments(self) -> tuple[Array, ...]:
        return self.y, self.seen, *(getattr(self.system, name) for name in PARTS[1:])

    @property
    def filtered(self) -> Moments:
        return Moments(self._means[0], self._covs[0])

    @property
    def predicted(self) -> Moments:
        return Moments(self._means[1], self._covs[1])

    def backward(self, keep: bool = False) -> tuple[Array, Array]:
        """The smoother's r[t], and N[t] if `keep`."""
        s, stored = self.system, (self.errors, self.variances, self._gains, self._means, self._covs)
        none = np.zeros_like(s.transition)
        return kernels.backward((), self.seen, s.design, s.transition, *stored, none, False, keep)[
            -2:
        ]

    def smoothed_mean(self) -> Array:
        """Built forwards from the smoothed shocks, so that it obeys the state equation exactly."""
        s, r = self.system, self.backward()[0]
        first = s.initial_mean + self.start_cov @ r[0]
        return kernels.propagate(s.transition, first, s.intercept + r[1:] @ s.state_cov)

    @property
    def smoothed(self) -> Moments:
        (r, N), a, P = self.backward(keep=True), self.predicted.mean, self.predicted.cov
        return Moments(a + np.einsum("tij,tj->ti", P, r), P - P @ N @ P)


def start_covariance(system: System) -> Array:
    if not system.stationary.any():
        return system.initial_cov
    settled = kernels.stationary_covariance(system.transition, system.state_cov, system.stationary)
    if not np.isfinite(settled).all():
        raise InputError("The states aren't stationary, so give them a start or a diffuse one.")
    return system.initial_cov + settled


class Diffuse:
    """The regression of the one-step errors on the unknown starting values."""

    def __init__(self, system: System, y: Any) -> None:
        self.flagged = np.flatnonzero(system.diffuse)
        # A flat prior stays flat if noise is added to it, and this keeps every variance positive.
        padding = np.diag(system.diffuse * np.diag(system.state_cov))
        self.system = replace(system, diffuse=False, initial_cov=system.initial_cov + padding)
        self.main = Pass(self.system, y)
        self.units = [
            Pass(replace(self.system, intercept=0, initial_mean=unit), 0 * self.main.y)
            for unit in np.eye(len(padding))[self.flagged]
        ]
        errors = np.stack([run.errors for run in (self.main, *self.units)], axis=-1)
        sums = np.einsum("tpi,tpj,tp->tij", errors, errors, 1 / self.main.variances).cumsum(axis=0)
        self.information, self.score = sums[:, 1:, 1:], -sums[:, 1:, 0]
        self.scale = np.sqrt(np.diag(self.information[-1]))
        if (
            not self.scale.all()
            or np.abs(self._inverse(self.information[-1:])[1]).max(initial=0) > 0.01
        ):
            raise InputError("The data don't pin down every diffuse state: remove a component.")
        self.cov = self._inverse(self.information[-1:])[0][0]
        self.mean = self.cov @ self.score[-1]

    def _inverse(self, information: Array) -> tuple[Array, Array]:
        """The inverse where there is information, and a projection onto where there is none."""
        outer = np.outer(self.scale, self.scale)
        values, axes = np.linalg.eigh(information / outer)
        known = values > 1e-12 * values.max(axis=-1, keepdims=True, initial=0)
        inverse = axes * (known / np.where(known, values, 1))[:, None] @ axes.swapaxes(1, 2)
        return inverse / outer, axes * ~known[:, None] @ axes.swapaxes(1, 2)

    def started_at(self, values: Array) -> System:
        mean = self.system.initial_mean.copy()
        mean[self.flagged] += values
        return replace(self.system, initial_mean=mean)

    @property
    def loglik(self) -> float:
        at_best = Pass(self.started_at(self.mean), self.main.y, keep=0).loglik
        return float(at_best + np.linalg.slogdet(2 * np.pi * self.cov)[1] / 2)

    def moments(self, kind: str) -> Moments:
        given = getattr(self.main, kind)
        if not self.units:
            return given
        dates = np.arange(len(self.score))
        upto = {"predicted": dates - 1, "filtered": dates, "smoothed": 0 * dates + dates[-1]}[kind]
        any_data = (upto >= 0)[:, None]
        inverse, unknown = self._inverse(self.information[upto] * any_data[..., None])
        effect = np.stack([getattr(run, kind).mean for run in self.units], axis=-1)
        mean = given.mean + np.einsum("tij,tjk,tk->ti", effect, inverse, self.score[upto])
        cov = given.cov + effect @ inverse @ effect.swapaxes(1, 2)
        scaled = effect / self.scale
        lost = np.einsum("tij,tjk,tik->ti", scaled, unknown, scaled) > 1e-9 * (scaled**2).sum(
            axis=-1
        )
        return Moments(
            np.where(lost, np.nan, mean), np.where(lost[:, None] | lost[..., None], np.inf, cov)
        )


def loglik(system: System, y: Any) -> float:
    return Diffuse(system, y).loglik if system.diffuse.any() else float(Pass(system, y, 0).loglik)


def smooth(system: System, y: Any) -> Estimates:
    start = Diffuse(system, y)
    return Estimates(start.loglik, *map(start.moments, ("predicted", "filtered", "smoothed")))


def gradient(system: System, y: Any, free: Array | None = None) -> tuple[float, dict[str, Array]]:
    """The log-likelihood, and its derivative by `y` and by each of the system's arrays.

    `free` saves time by flagging the only entries of the transition whose derivatives are wanted,
    and leaves out the design's.
    """
    if system.diffuse.any():
        # The gradient is the posterior mean of the gradient at known starting values. That is
        # quadratic in them, so these points give it exactly.
        start = Diffuse(system, y)
        steps = square_root(start.cov).T * np.sqrt(len(start.mean))
        runs = [gradient(start.started_at(start.mean + s), y, free)[1] for s in (*steps, *-steps)]
        return start.loglik, {name: np.mean([run[name] for run in runs], axis=0) for name in PARTS}
    y = np.array(y, dtype=float).reshape(len(y), -1).copy()
    arrays = [getattr(system, name) for name in PARTS[1:]]
    wanted = np.ones_like(system.transition) if free is None else np.array(free, dtype=float)
    size = () if free is None else (0,) * len(wanted)
    seen = (~np.isnan(y)).astype(float)
    value, *parts = kernels.likelihood(
        size, y, seen, *arrays, system.stationary, wanted, free is None
    )
    return value, dict(zip(PARTS, parts, strict=True))


def simulate(system: System, dates: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """States (T, m) and observations (T, p). Diffuse states start at their initial mean."""
    shock_root, start_root = square_root(np.array([system.state_cov, start_covariance(system)]))
    first = system.initial_mean + start_root @ rng.standard_normal(len(start_root))
    shock_root = shock_root[:, shock_root.any(axis=0)]
    shocks = rng.standard_normal((dates - 1, shock_root.shape[1])) @ shock_root.T
    states = kernels.propagate(system.transition, first, system.intercept + shocks)
    noise = np.sqrt(system.obs_variance) * rng.standard_normal((dates, len(system.obs_variance)))
    return states, np.einsum("...pm,...m->...p", system.design, states) + noise


def sample_states(system: System, y: Any, rng: np.random.Generator) -> Array:
    """(T, m): one joint draw of all the states given y (Durbin and Koopman 2002)."""
    if system.diffuse.any():
        start = Diffuse(system, y)
        system = start.started_at(
            start.mean + square_root(start.cov) @ rng.standard_normal(len(start.mean))
        )
    states, observations = simulate(replace(system, intercept=0, initial_mean=0), len(y), rng)
    return (
        states + Pass(system, np.reshape(y, observations.shape) - observations, 0).smoothed_mean()
    )


def forecast(system: System, y: Any, horizon: int) -> Moments:
    """Of the observations over the next `horizon` dates. A design that varies must cover them."""
    y = np.reshape(y, (len(y), -1))
    extended = np.vstack([y, np.full((horizon, y.shape[1]), np.nan)])
    states, design = Diffuse(system, extended).moments("predicted"), system.design[-horizon:]
    cov = design @ states.cov[-horizon:] @ design.swapaxes(1, 2) + np.diag(system.obs_variance)
    return Moments(np.einsum("...pm,...m->...p", design, states.mean[-horizon:]), cov)
