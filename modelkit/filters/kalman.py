"""Filtering, smoothing, simulating and forecasting a `System`. `y` is (T, p), with NaN at gaps.

A diffuse start is handled exactly: see `kalman_kernels`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from modelkit.arrays import Array
from modelkit.errors import InputError
from modelkit.filters import kalman_kernels as kernels
from modelkit.filters.kalman_backward import Derivatives, Smoothed, backward, condition
from modelkit.filters.kalman_forward import Model, forward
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


def _model(system: System, y: Any) -> Model:
    y = np.array(y, dtype=float).reshape(len(y), -1).copy()
    Z, h, Q = system.design, system.obs_variances, system.state_covs
    S = system.state_sizes
    if y.shape[1] != Z.shape[1] or not {len(Z), len(h), len(Q), len(S) or 1} <= {1, len(y)}:
        raise InputError(
            "y must have a row for each date of the design and variances, and a column a series."
        )
    seen = (~np.isnan(y)).astype(float)
    return Model(y, seen, Z, h, system.transition, system.intercept, Q, S)


class FilterRun:
    """One run of the filter, from a start that isn't diffuse. `keep` says how many of the filtered
    and predicted moments, in that order, to store."""

    def __init__(self, system: System, y: Any, keep: int = 2) -> None:
        self.system, self.model, self.start_cov = (
            system,
            _model(system, y),
            start_covariance(system),
        )
        self.y, self.seen, every_row = self.model.y, self.model.seen, np.ones(len(self.start_cov))
        self.loglik, self.steps = forward(
            self.model, system.initial_mean, self.start_cov, keep, every_row, False
        )
        self.errors, self.variances, self.gains = self.steps[:3]
        if not np.isfinite(self.loglik):
            raise InputError("The model leaves an observation no room to vary: add a shock to it.")

    @property
    def filtered(self) -> Moments:
        return Moments(self.steps.means[0], self.steps.covs[0])

    @property
    def predicted(self) -> Moments:
        return Moments(self.steps.means[1], self.steps.covs[1])

    def _backward(self, keep: int) -> tuple[Derivatives, Smoothed]:
        none = np.zeros_like(self.start_cov)
        return backward(self.model, self.steps, none, none, False, keep)

    def backward(self, keep: bool = False) -> tuple[Array, Array]:
        """The smoother's r[t], and N[t] if `keep`."""
        return self._backward(1 + keep)[1][:2]

    def curvature(self) -> tuple[Array, Array]:
        """The log-likelihood's derivatives by each date's y: the first (T, p), and minus the second
        (T, p, p), which is the precision of y[t] given all other dates. Both are 0 at gaps.

        Off the diagonal, an observation's `effect` on r is carried back through the date's earlier
        observations, as r itself is.
        """
        (by, smoothed), Z, p = self._backward(1), self.model.Z, self.y.shape[1]
        precision = smoothed.D[..., None] * np.eye(p)
        if p > 1:
            effect = smoothed.D[..., None] * Z - smoothed.NK
            for i in range(p - 2, -1, -1):
                cross = -effect[:, i + 1 :] @ self.gains[:, i, :, None]
                effect[:, i + 1 :] += cross * Z[:, i, None]
                precision[:, i, i + 1 :] = precision[:, i + 1 :, i] = cross[..., 0]
        return by.y, precision

    def smoothed_mean(self) -> Array:
        """Built forwards from the smoothed shocks, so that it obeys the state equation exactly."""
        s, r = self.system, self.backward()[0]
        first = s.initial_mean + self.start_cov @ r[0]
        shocks = _each_date(s.state_covs, r[1:])
        if len(sizes := s.state_sizes[:-1]):
            shocks = sizes[:, :1] * shocks + sizes[:, 1:] * r[1:]
        return kernels.propagate(s.transition, first, s.intercept + shocks)

    def means(self, kind: str) -> Array:
        """Of one kind of moments, from a run that needn't have kept any."""
        if kind == "smoothed":
            return self.smoothed_mean()
        s, updates = self.system, np.einsum("tpm,tp->tm", self.gains, self.errors)
        inputs = s.intercept + updates[:-1] @ s.transition.T
        return kernels.propagate(s.transition, s.initial_mean, inputs) + updates * (
            kind == "filtered"
        )

    @property
    def smoothed(self) -> Moments:
        r, N = self.backward(keep=True)
        condition(self.predicted.mean, self.predicted.cov, r, N)
        return Moments(r, N)


def _each_date(matrices: Array, vectors: Array) -> Array:
    """matrices[t] @ vectors[t], where one matrix may serve for every date."""
    if len(matrices) == 1:
        return vectors @ matrices[0].T
    return (matrices[: len(vectors)] @ vectors[..., None])[..., 0]


def start_covariance(system: System) -> Array:
    if not system.stationary.any():
        return system.initial_cov
    settled = kernels.stationary_covariance(
        system.transition, system.state_covs[0], system.stationary
    )
    if not np.isfinite(settled).all():
        raise InputError("The states aren't stationary, so give them a start or a diffuse one.")
    return system.initial_cov + settled


class Diffuse:
    """An exact diffuse start. The one-step errors are linear in the k unknown
    starting values, so least squares gives those values' `mean` (k,) and `cov` (k, k)."""

    def __init__(self, system: System, y: Any, keep: int = 2) -> None:
        self.directions = D = system.unknown_directions
        padded = kernels.padded(system.initial_cov, system.state_covs[0], D)
        self.system = replace(system, diffuse=False, initial_cov=padded)
        self.main = run = FilterRun(self.system, y, keep)
        regressors, mean, self.cov, self._log_volume = kernels.regress_start(
            run.model, run.steps, D
        )
        # Scaled to unit variance, so that least squares on them is the efficient estimate.
        sds, self.mean = np.sqrt(run.variances), mean[:, 0]
        self._regressors, self._errors = regressors / sds[..., None], run.errors / sds
        self.scale = np.sqrt(np.einsum("tpk,tpk->k", self._regressors, self._regressors))
        if not np.isfinite(self._log_volume):
            raise InputError("The data don't pin down every diffuse state: remove a component.")

    def _inverse(self, information: Array) -> tuple[Array, Array]:
        """The inverse where there is information, and a projection onto where there is none."""
        outer = np.outer(self.scale, self.scale)
        values, axes = np.linalg.eigh(information / outer)
        known = values > 1e-12 * values.max(axis=-1, keepdims=True, initial=0)
        inverse = axes * (known / np.where(known, values, 1))[:, None] @ axes.swapaxes(1, 2)
        return inverse / outer, axes * ~known[:, None] @ axes.swapaxes(1, 2)

    def started_at(self, values: Array) -> System:
        return replace(
            self.system, initial_mean=self.system.initial_mean + self.directions @ values
        )

    @property
    def loglik(self) -> float:
        at_best = FilterRun(self.started_at(self.mean), self.main.y, keep=0).loglik
        return float(at_best + self._log_volume)

    def moments(self, kind: str, weights: Array | None = None) -> Moments:
        """Of the states, or with `weights` (T, n, m), of n combinations of them at each date."""
        given = getattr(self.main, kind)
        W = np.eye(len(self.directions))[None] if weights is None else weights
        mean, cov = (W @ given.mean[..., None])[..., 0], W @ given.cov @ W.swapaxes(1, 2)
        if not self.directions.size:
            return Moments(mean, cov)
        on_states = np.stack([run.means(kind) for run in self._responses], axis=-1)
        information, score = (self._so_far(terms, kind) for terms in self._evidence())
        inverse, unknown = self._inverse(information)
        effect = W @ on_states
        mean = mean + (effect @ (inverse @ score[..., None]))[..., 0]
        cov = cov + effect @ inverse @ effect.swapaxes(1, 2)
        scaled = effect / self.scale
        lost = ((scaled @ unknown) * scaled).sum(axis=-1) > 1e-9 * (scaled**2).sum(axis=-1)
        return Moments(
            np.where(lost, np.nan, mean), np.where(lost[:, None] | lost[..., None], np.inf, cov)
        )

    @cached_property
    def _responses(self) -> list[FilterRun]:
        """The filter on data of zeros, from each direction of the start."""
        starts = (replace(self.system, intercept=0, initial_mean=d) for d in self.directions.T)
        return [FilterRun(start, 0 * self.main.y, keep=0) for start in starts]

    def _evidence(self) -> tuple[Array, Array]:
        """What each date adds to the regression's X'X and X'y."""
        X = self._regressors
        return X.swapaxes(1, 2) @ X, np.einsum("tpk,tp->tk", X, self._errors)

    @staticmethod
    def _so_far(terms: Array, kind: str) -> Array:
        """At each date, the sum of the terms from the dates that `kind` is conditioned on."""
        sums = terms.cumsum(axis=0)
        if kind == "predicted":
            return np.concatenate([0 * sums[:1], sums[:-1]])
        return sums if kind == "filtered" else sums[-1:]


def loglik(system: System, y: Any) -> float:
    return (
        Diffuse(system, y, 0).loglik
        if system.diffuse.any()
        else float(FilterRun(system, y, 0).loglik)
    )


def smooth(system: System, y: Any) -> Estimates:
    start = Diffuse(system, y)
    return Estimates(start.loglik, *map(start.moments, ("predicted", "filtered", "smoothed")))


def gradient(system: System, y: Any, free: Array | None = None) -> tuple[float, dict[str, Array]]:
    """The log-likelihood, and its derivative by `y` and by each of the system's arrays.

    `free` saves time by flagging the only entries of the transition whose derivatives are wanted,
    and leaves out the design's.
    """
    every = np.ones_like(system.transition)
    wanted = every if free is None else np.array(free, dtype=float, order="C")
    start = system.initial_mean, system.initial_cov, system.stationary, system.unknown_directions
    value, *parts = kernels.likelihood(*_model(system, y), *start, wanted, every, free is None)
    if value == -np.inf and system.diffuse.any():
        Diffuse(system, y, 0)  # raises, with the cause
    by = dict(zip(PARTS, parts, strict=True))
    for name in ("obs_variance", "state_cov"):
        by[name] = by[name].reshape(getattr(system, name).shape)
    return value, by


def leave_one_out(system: System, y: Any) -> Array:
    """(T,): log p(y[t] | every other date), jointly over the series seen at t.

    It is NaN where nothing is seen. It is -inf at a date without which a diffuse state would be
    unknown, since the other dates then say nothing about some of its values.
    """
    if system.diffuse.any():
        # Uncertainty about the start lowers the precision. A prior as tight as the start's
        # posterior lowers it by half as much as a flat one, as in the kernel's gradient.
        start = Diffuse(system, y, 0)
        known, D = start.started_at(start.mean), start.directions
        widened = replace(known, initial_cov=known.initial_cov + D @ start.cov @ D.T)
        run = FilterRun(known, y, 0)
        slope, at_known = run.curvature()
        precision = 2 * FilterRun(widened, y, 0).curvature()[1] - at_known
        rounding = 1e-10 * np.einsum("tii->ti", at_known)
    else:
        run = FilterRun(system, y, 0)
        (slope, precision), rounding = run.curvature(), np.zeros_like(run.y)
    # The Gaussian density with this slope and precision, by integrating out a series at a time.
    density = np.where(run.seen.any(axis=1), 0.0, np.nan)
    for i, seen in enumerate(run.seen.T > 0):
        proper = precision[:, i, i] > rounding[:, i]
        own = np.where(proper, precision[:, i, i], 1)
        term = (np.log(own / (2 * np.pi)) - slope[:, i] ** 2 / own) / 2
        density += np.where(proper, term, np.where(seen, -np.inf, 0))
        weights = precision[:, i + 1 :, i] / own[:, None]
        slope[:, i + 1 :] -= weights * slope[:, i, None]
        precision[:, i + 1 :, i + 1 :] -= weights[..., None] * precision[:, None, i, i + 1 :]
    return density


def simulate(system: System, dates: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """States (T, m) and observations (T, p). Diffuse states start at their initial mean."""
    if not {len(system.design), len(system.obs_variances), len(system.state_covs)} <= {1, dates}:
        raise InputError("The design and variances must have a row for each simulated date.")
    roots = square_root(np.concatenate([start_covariance(system)[None], system.state_covs]))
    first = system.initial_mean + roots[0] @ rng.standard_normal(len(roots[0]))
    shock_roots = roots[1:, :, roots[1:].any(axis=(0, 1))]
    shocks = _each_date(shock_roots, rng.standard_normal((dates - 1, shock_roots.shape[2])))
    if len(sds := np.sqrt(system.state_sizes[: dates - 1])):
        shocks = sds[:, :1] * shocks + sds[:, 1:] * rng.standard_normal(shocks.shape)
    states = kernels.propagate(system.transition, first, system.intercept + shocks)
    noise = np.sqrt(system.obs_variance) * rng.standard_normal((dates, system.design.shape[1]))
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
        states
        + FilterRun(system, np.reshape(y, observations.shape) - observations, 0).smoothed_mean()
    )


def forecast(system: System, y: Any, horizon: int) -> Moments:
    """Of the observations over the next `horizon` dates. What varies by date must cover them."""
    y = np.reshape(y, (len(y), -1))
    extended = np.vstack([y, np.full((horizon, y.shape[1]), np.nan)])
    states, design = Diffuse(system, extended).moments("predicted"), system.design[-horizon:]
    noise = system.obs_variances[-horizon:, None] * np.eye(y.shape[1])
    cov = design @ states.cov[-horizon:] @ design.swapaxes(1, 2) + noise
    return Moments(np.einsum("...pm,...m->...p", design, states.mean[-horizon:]), cov)
