"""Maximum likelihood, from the filter and gradient that the sampler uses."""

import numpy as np
from scipy.optimize import minimize

from modelkit.arrays import NUMPY, Array
from modelkit.errors import InputError
from modelkit.filters import kalman
from modelkit.filters.system import System
from modelkit.inference.distributions import HalfNormal
from modelkit.inference.progress import Progress
from modelkit.statespace.problem import Problem, draws_of

STARTS = 5
# A parameter along which the log-likelihood curves less than this, per squared prior sd, has run
# to the edge of its range. Such an estimate, usually an sd of zero, has no standard error.
FLAT = 0.02


class Likelihood:
    """The log-likelihood as a function of `shift`: the unconstrained parameters less their prior
    medians, in prior sds. The priors only scale the optimiser's steps, and add no density."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.spread = problem, problem.target.spread
        self.directions = problem.layout.directions
        self.centre = problem.target.centre

    def point(self, shift: Array) -> Array:
        return self.centre + shift * self.spread

    def loss(self, shift: Array) -> tuple[float, Array]:
        """Minus the log-likelihood L, and its gradient by the chain rule: the smoother gives dL/dM
        for each matrix M, and central differences give dM/dshift."""
        problem, nudges = self.problem, 1e-6 * np.eye(len(shift))
        q = problem.target.parameters(
            self.point(np.vstack([shift, shift + nudges, shift - nudges]))
        )
        equations = problem.equations(q, problem.data, NUMPY)
        arrays = equations.arrays()
        slopes = {
            name: np.subtract(*np.split(values[1:], 2)).reshape(len(shift), -1) / 2e-6
            for name, values in arrays.items()
            if len(values) > 1
        }
        (here,) = draws_of(arrays, self.directions, 1)
        free = None if "design" in slopes else equations.matrices["transition"].free
        try:
            value, by = kalman.gradient(
                problem.sized(here.system), problem.observations - here.mean, free
            )
        except InputError:
            return np.inf, np.zeros_like(shift)
        if problem.shock_sizes:  # from each date's noise variance back to the usual one
            by["obs_variance"] = problem.shock_sizes.factor**2 @ by["obs_variance"]
        by["mean"] = -(by["y"] if here.mean.ndim == 2 else by["y"].sum(axis=0))
        return -value, -np.sum([slope @ by[name].ravel() for name, slope in slopes.items()], axis=0)

    def finite_loss(self, shift: Array) -> tuple[float, Array]:
        value, slope = self.loss(shift)
        return (value, slope) if np.isfinite(value + slope.sum()) else (1e15, np.zeros_like(shift))

    def rough_fit(self) -> System:
        """The system near the maximum, before any `shock_sizes` are applied. A standard normal
        prior on the shift keeps it off the edges."""

        def penalised(shift: Array) -> tuple[float, Array]:
            value, slope = self.finite_loss(shift)
            return (value + shift @ shift / 2) / size, (slope + shift) / size

        size, start = np.sqrt(len(self.problem.y)), np.zeros(len(self.spread))
        options = {"gtol": 0.1 / size, "maxfun": 100}
        shift = minimize(penalised, start, jac=True, method="L-BFGS-B", options=options).x
        q = self.problem.target.parameters(self.point(shift)[None])
        arrays = self.problem.equations(q, self.problem.data, NUMPY).arrays()
        return draws_of(arrays, self.directions, 1)[0].system

    def standard_errors(self, shift: Array) -> Array:
        """Of the parameters, from the observed information at the maximum and the delta method."""
        steps = 1e-4 * np.eye(len(shift))
        rows = np.array([self.loss(shift + s)[1] - self.loss(shift - s)[1] for s in steps]) / 2e-4
        inside = np.diag(rows) > FLAT
        information = ((rows + rows.T) / 2)[np.ix_(inside, inside)]
        if (np.linalg.eigvalsh(information) <= 0).any():
            return np.full(len(shift), np.nan)
        above, below = (self.problem.target.table(self.point(shift + s)) for s in (steps, -steps))
        slopes = (above - below)[inside] / 2e-4
        variances = (slopes * np.linalg.solve(information, slopes)).sum(axis=0)
        return np.where(inside, np.sqrt(variances), np.nan)


def maximise(problem: Problem, seed: int, progress: Progress) -> dict[str, Array]:
    """The best point found as `used`, with its `loglik` and the parameters' `standard_errors`."""
    likelihood, target = Likelihood(problem), problem.target
    draws = target.draw_prior(STARTS - 1, np.random.default_rng(seed))
    starts = [0 * target.spread, *(draws - likelihood.centre) / target.spread]
    if not np.isfinite(likelihood.loss(starts[0])[0]):
        raise InputError(
            "The data can't tell some of the predictors, events, trend and seasons apart, as one "
            "is a combination of the others: leave one out."
        )

    bounds = [(-12, None if isinstance(p, HalfNormal) else 12) for p in target.flat_priors]
    runs = []
    for i, start in enumerate(starts):
        progress(i / STARTS, "Maximising the likelihood")
        runs.append(
            minimize(likelihood.finite_loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
        )
    best = min(runs, key=lambda run: run.fun)
    return {
        "used": likelihood.point(best.x)[None],
        "loglik": np.array(problem.log_jacobians.sum() - best.fun),
        "standard_errors": likelihood.standard_errors(best.x),
    }
