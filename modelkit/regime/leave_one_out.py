"""The density of each observation given all the others, from the forward and backward passes.

With L lags, y[t] enters the equations of dates t to t + L. As a function of a shift d in y[t], the
likelihood is proportional to

    g(d) = the sum, over paths of the states from t to t + L, of
           predicted[t] x transitions x the emissions' densities x backward[t + L]

and so the density is g(0) / (the integral of g). Each standardised error is linear in d, so under
Gaussian errors each path's integral has a closed form. Under Student-t errors g is integrated
numerically. Arrays end in (dates, draws).
"""

from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp

from modelkit.arrays import NUMPY, Array
from modelkit.filters import hmm
from modelkit.filters.steps import total
from modelkit.inference.target import Values
from modelkit.regime.emissions import Gaussian
from modelkit.regime.model import Data, count_lags
from modelkit.regime.problem import Problem

AT_ONCE = 20_000  # dates x draws
NODES = 16  # on each side of each emission's peak
REACH = 300  # of the integral beyond the outermost peaks, in widths of the widest


def log_densities(problem: Problem, q: Values) -> Array:
    """(T, draws): log p(y[t] | y at all other dates). It means nothing at an unscored date."""
    log_likelihoods, transition, initial = problem.arrays(q)
    probs = hmm.smooth(log_likelihoods, transition, initial)
    if not count_lags(problem.series):
        weights = probs.predicted * probs.backward
        return logsumexp(log_likelihoods, 1, weights / weights.sum(axis=1, keepdims=True))
    integral = Window.gaussian_integral if _gaussian(problem) else Window.numeric_integral
    runs = np.array_split(np.arange(len(problem.y)), -(-probs.log_predictive.size // AT_ONCE))
    windows = (Window(problem, q, probs, transition, dates) for dates in runs)
    with np.errstate(divide="ignore"):  # a state that can't be reached
        return np.concatenate([window.log_g(0) - integral(window) for window in windows])


def seconds_per_draw(problem: Problem) -> float:
    """A rough guess, with a replicate of the data as well."""
    states, span = len(problem.model.regime_of_state), count_lags(problem.series) + 1
    terms = states**span if _gaussian(problem) else NODES * (states * span) ** 2
    return len(problem.y) * (1e-7 * states * span + 3e-8 * terms * (span > 1))


def _gaussian(problem: Problem) -> bool:
    q = problem.target.parameters(np.zeros((1, len(problem.target.flat_priors))))
    return all(isinstance(e.errors, Gaussian) for e in problem.model.emissions(q, problem.data))


class Window:
    """The terms of g for each t in `dates`, in lists with an entry for each step j from t.

    errors, slopes   (K, ...): the standardised error at t + j is error + slope x d
    scored           1, or 0 at a date that isn't scored or lies past the end
    """

    def __init__(
        self, problem: Problem, q: Values, probs: hmm.StateProbabilities, moves: Array, dates: Array
    ) -> None:
        def standardised(data: Data) -> Array:
            emissions = problem.model.emissions(q, data)
            return np.array([(data["y"] - e.centre) / e.scale for e in emissions])

        self.errors, self.slopes, self.scored, self.moves = [], [], [], []
        unit = float(problem.y.std())
        for j in range(count_lags(problem.series) + 1):
            t, name = np.minimum(dates + j, len(problem.y) - 1), f"lag{j}" if j else "y"
            data = {k: column[t, None] for k, column in problem.series.items()} | problem.constants
            self.scored.append(data["scored"] * (t == dates + j)[:, None] if j else 1)
            self.errors.append(errors := standardised(data))
            moved = standardised(data | {name: data[name] + unit})
            self.slopes.append(self.scored[j] * (moved - errors) / unit)
            self.moves += [np.moveaxis(moves[t], 0, 2)] if j else []
        self.emissions = problem.model.emissions(q, data)
        self.first = probs.predicted[dates].swapaxes(0, 1)
        self.last = probs.backward[t].swapaxes(0, 1)

    def log_g(self, shift: Array | float) -> Array:
        """By the forward algorithm."""
        weights, log_scale = self.first, 0
        for j, scored in enumerate(self.scored):
            weights = np.einsum("i...,ij...->j...", weights, self.moves[j - 1]) if j else weights
            errors = zip(self.emissions, self.errors[j] + self.slopes[j] * shift, strict=True)
            logs = np.array([e.errors.log_density(z, NUMPY) - np.log(e.scale) for e, z in errors])
            peak = logs.max(axis=0)
            weights, log_scale = weights * np.exp(scored * (logs - peak)), log_scale + scored * peak
        return np.log((weights * self.last).sum(axis=0)) + log_scale

    def gaussian_integral(self) -> Array:
        """The log integral of g. Along one path, log g(d) = c - b d - a d^2 / 2."""
        log_scales = np.log(2 * np.pi * np.array([[e.scale**2] for e in self.emissions])) / 2
        terms = [
            np.stack([slope**2, slope * error, -scored * (error**2 / 2 + log_scales)], axis=1)
            for error, slope, scored in zip(self.errors, self.slopes, self.scored, strict=True)
        ]
        terms[0][:, 2] += np.log(self.first)
        terms[-1][:, 2] += np.log(self.last)
        log_moves, integral = [np.log(move) for move in self.moves], np.array(-np.inf)
        for path in product(range(len(self.first)), repeat=len(terms)):
            a, b, c = total(term[state] for term, state in zip(terms, path, strict=True))
            c += total(move[pair] for move, pair in zip(log_moves, pairwise(path), strict=True))
            integral = np.logaddexp(integral, c + (b * b / a + np.log(2 * np.pi / a)) / 2)
        return integral

    def numeric_integral(self) -> Array:
        """The same, by Gauss-Legendre rules that run from each emission's peak to halfway to the
        next. Their nodes crowd towards the peak, as sinh does, so no narrow regime is missed."""
        errors, slopes = np.concatenate(self.errors), np.concatenate(self.slopes)
        widest, narrowest = 1 / self.slopes[0].min(axis=0), 1 / np.abs(slopes).max(axis=0)
        # An emission that y[t] hardly affects has no peak to speak of, and is given one near zero.
        peaks = np.sort(-errors * slopes / (slopes**2 + (0.02 / widest) ** 2), axis=0)
        halves = [REACH * widest, *np.diff(peaks, axis=0) / 2, REACH * widest]
        rule = np.transpose(np.polynomial.legendre.leggauss(NODES))
        integral = np.array(-np.inf)
        for peak, (below, above) in zip(peaks, pairwise(halves), strict=True):
            for length, (node, weight) in product((-below, above), rule):
                half = np.arcsinh(length / narrowest) / 2
                width = np.abs(weight * half) * narrowest * np.cosh(half * (1 + node))
                height = self.log_g(peak + narrowest * np.sinh(half * (1 + node)))
                integral = np.logaddexp(integral, height + np.log(width))
        return integral
