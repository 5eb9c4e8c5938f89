"""Each date's density given all the others, against the likelihood integrated over that date."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad

from modelkit import data, regime, structural
from modelkit.filters import hmm
from modelkit.regime.leave_one_out import log_densities
from modelkit.regime.problem import Problem
from modelkit.statespace.estimates import leave_one_out

Y = data.leave_out(data.load("GDPC1", "pch", "2018Q1", "2021Q4"), "2019Q1", "2019Q1")
X = {"SPREAD": data.load("SPREAD", frequency="Q")}
EVERY_PART = ("intercept", "lags", "sd")
MODELS = {
    "no lags": regime.BusinessCycle(),
    "momentum": regime.Momentum(),
    "two lags": regime.Switching(regimes=3, lags=2, drivers=("SPREAD",), switching=EVERY_PART),
    "heavy tails": regime.Switching(lags=2, errors="student", switching=EVERY_PART, scale=0.3),
}


@pytest.mark.parametrize("name", MODELS)
def test_densities_equal_brute_force_through_a_gap_and_a_pandemic(name):
    problem = Problem.of(Y, MODELS[name], X)
    points = problem.target.draw_prior(2, np.random.default_rng(1))
    found = log_densities(problem, problem.target.parameters(points))[:, 1]
    q = problem.target.parameters(points[1:])

    def loglik(t, value):
        moved = replace(problem)
        series = {key: column.copy() for key, column in problem.series.items()}
        for j, key in enumerate(("y", "lag1", "lag2")):
            if key in series:
                series[key][t + j : t + j + 1] = value
        vars(moved).update(series=series, constants=problem.constants)
        return hmm.smooth(*moved.arrays(q)).log_predictive.sum()

    for t in np.intersect1d([0, 3, 7, 8, 9, 10, 15], np.flatnonzero(problem.scored)):
        here = loglik(t, Y.iloc[t])
        ratio = lambda u: np.exp(loglik(t, np.sinh(u)) - here) * np.cosh(u)  # noqa: B023, E731
        total, _ = quad(ratio, -9, 9, points=np.linspace(-3, 3, 13), epsrel=1e-6, limit=200)
        assert found[t] == pytest.approx(-np.log(total), abs=1e-4), t


def test_an_autoregression_scores_the_same_as_a_regime_and_as_a_structural_model():
    y = data.load("GDPC1", "pch", "1990", "1999")
    one = {"sigma": np.array([0.5]), "ar1": np.array([0.6]), "intercept": np.array([0.3])}
    switching = log_densities(Problem.of(y, regime.Switching(regimes=1, lags=1)), one)[:, 0]
    model = structural.Model("constant", arima=(1, 0, 0), noise=False)
    problem = structural.Request.of(y, model).problem
    problem.data.update(level0=0.3 / (1 - 0.6), vague=0)
    (linear,) = leave_one_out(problem, {"sigma_arima": one["sigma"], "ar": [one["ar1"]]})
    np.testing.assert_allclose(switching[1:], linear[1:])
