"""Unusual dates and drifting volatility in structural models."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import finite_differences

from modelkit import data, structural
from modelkit.filters import kalman
from modelkit.inference.density import Density
from modelkit.inference.progress import silent
from modelkit.statespace.maximum import Likelihood
from modelkit.structural import Model, Request

DATES = pd.period_range("2000", periods=160, freq="M")
T = np.arange(len(DATES))
SHAPES = {"blip": T == 80, "step": T >= 80, "turn": (T - 79).clip(0)}


def calm(seed=0):
    level, noise = np.random.default_rng(seed).normal(size=(2, len(T)))
    return pd.Series(200 + 0.3 * level.cumsum() + noise, DATES)


def troubled():
    y = 200 + (calm().diff().fillna(0) * np.where(T < 110, 1, 4)).cumsum()
    return (y + 40 * SHAPES["step"] + 30 * (T == 40) + 8 * (T - 20).clip(0)).mask(T == 60)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("kind", "size"), [("blip", -15), ("step", 15), ("turn", 5)])
def test_each_kind_is_found_with_its_date_and_size(kind, size, log):
    y = calm() * np.exp(size / 200 * SHAPES[kind]) if log else calm() + size * SHAPES[kind]
    found = structural.fit(y, Model("drift", log=log), method="ml").unusual()
    assert found.loc[DATES[80], "kind"] == kind
    assert found.loc[DATES[80], "size"] == pytest.approx((y - calm()).iloc[80], rel=0.2)
    assert len(found) == 1


def test_gaussian_series_are_left_to_the_textbook_model():
    assert not any(
        Request.of(calm(seed), Model()).searched().problem.findings for seed in range(15)
    )
    fit = structural.fit(data.load("Nile"), Model("level"), method="ml")
    assert (fit.params**2).tolist() == pytest.approx([15099, 1469], rel=1e-3)
    assert fit.unusual().empty
    assert fit.volatility() is None


@pytest.mark.parametrize("model", [Model(robust=False), Model(priors="bsts")])
def test_the_textbook_model_is_not_searched(model):
    assert Request.of(troubled(), model).searched().problem.findings is None


def test_volatility_is_recovered_and_sets_the_width_of_forecasts():
    sds = np.where(T < 80, 4, 1)
    y = pd.Series((sds * np.random.default_rng(1).normal(size=len(T))).cumsum(), DATES)
    fit = structural.fit(y, Model(), method="ml")
    factor = fit.volatility()["mean"]
    assert factor.iloc[:60].mean() / factor.iloc[100:].mean() == pytest.approx(4, rel=0.3)
    assert fit.forecast(1).eval("upper - lower").item() == pytest.approx(3.29, rel=0.35)


def test_an_unusual_last_value_may_be_a_blip_or_a_step():
    y = calm() + 30 * (T[-1] == T)
    fit = structural.fit(y, Model(), method="ml")
    assert fit.unusual()["kind"].tolist() == ["blip or step"]
    mean, lower, upper = fit.forecast(1).iloc[0]
    assert min(abs(mean - y.iloc[-2]), abs(mean - y.iloc[-1])) < 2
    assert lower < y.iloc[-2] + 1
    assert y.iloc[-1] - 1 < upper


def test_forecasts_carry_the_chance_of_another_step():
    fit = structural.fit(calm() + 500 * SHAPES["step"], Model(), method="ml")
    ahead = fit.outlook(16)
    far = np.abs(ahead.paths - ahead.mean[:, None])[-1] > 25
    assert far.mean() == pytest.approx(1 - (1 - 1 / 160) ** 16, abs=0.02)
    np.testing.assert_array_equal(fit.outlook(3).paths, ahead.paths[:3])


@pytest.mark.parametrize("kind", ["blip", "step"])
def test_a_series_that_is_exact_but_for_one_date_is_forecast_exactly(kind):
    y = pd.Series(100.0 + 30 * SHAPES[kind], DATES)
    fit = structural.fit(y, Model(), method="ml")
    assert fit.unusual()["kind"].tolist() == [kind]
    assert fit.forecast(1).iloc[0].tolist() == pytest.approx([y.iloc[-1]] * 3, abs=0.02)


def test_the_likelihood_and_smoother_match_one_joint_gaussian():
    problem = Request.of(troubled(), Model("linear")).searched().problem
    found, y = problem.findings, problem.observations[:, 0]
    assert found.volatility
    assert found.variances.any(axis=0).all()
    q = problem.target.parameters(problem.target.centre[None])
    usual = np.r_[q["sigma_obs"], q["sigma_level"], q["sigma_slope"]] ** 2
    start, factor = problem.constants, found.factor**2
    ahead = T[:, None] - T  # the effect on each date of a shock that first shows at each date
    steps, turns = (ahead >= 0)[:, 1:], (ahead + 1).clip(0)[:, 2:]
    level_cov = start["vague"] + start["slope_variance"] * np.outer(T, T)
    level_cov += steps * (usual[1] * factor + found.variances[:, 1])[1:] @ steps.T
    level_cov += turns * (usual[2] * factor[1:-1] + found.variances[2:, 2]) @ turns.T
    noise = np.diag(usual[0] * factor + found.variances[:, 0] + found.floor**2)
    seen, mean = np.isfinite(y), start["level0"] + start["slope0"] * T
    cov = (level_cov + noise)[np.ix_(seen, seen)]
    level = mean + level_cov[:, seen] @ np.linalg.solve(cov, (y - mean)[seen])

    (draw,) = problem.at(q)
    run = kalman.FilterRun(draw.system, y)
    assert run.loglik == pytest.approx(stats.multivariate_normal(mean[seen], cov).logpdf(y[seen]))
    np.testing.assert_allclose(run.smoothed.mean[:, 0], level, 1e-6)
    np.testing.assert_allclose(run.smoothed_mean()[:, 0], level, 1e-6)
    rng = np.random.default_rng(0)
    levels = [kalman.sample_states(draw.system, y, rng)[:, 0] for _ in range(400)]
    np.testing.assert_allclose(np.std(levels, axis=0), run.smoothed.sd[:, 0], 0.15)


@pytest.mark.parametrize("model", [Model("semilocal"), Model("drift", "moving", 6.5)])
def test_both_methods_have_the_right_gradient(model):
    problem = Request.of(troubled(), model).searched().problem
    density, point = Density(problem.target, silent), problem.target.centre + 0.1
    numeric = finite_differences(lambda at: density.evaluate(at[None])[0][0], point)
    np.testing.assert_allclose(density.evaluate(point[None])[1][0], numeric, 1e-3, 1e-3)
    likelihood, shift = Likelihood(replace(problem, diffuse=True)), np.full(len(point), 0.1)
    numeric = finite_differences(lambda at: likelihood.loss(at)[0], shift)
    np.testing.assert_allclose(likelihood.loss(shift)[1], numeric, 1e-3, 1e-3)


def test_the_sampled_density_is_the_stated_priors_times_the_likelihood():
    problem = Request.of(troubled(), Model("semilocal")).searched().problem
    target = problem.target
    for point in target.draw_prior(3, np.random.default_rng(0)):
        steps = 1e-5 * np.eye(len(point))
        slopes = (target.table(point + steps) - target.table(point - steps)) / 2e-5
        (draw,) = problem.at(target.parameters(point[None]))
        expected = kalman.loglik(draw.system, problem.observations) + np.linalg.slogdet(slopes)[1]
        expected += sum(target.log_prior(point[None]).values()).item()
        assert Density(target, silent).evaluate(point[None])[0][0] == pytest.approx(expected, 1e-6)


def test_payrolls_get_an_interval_that_2020_does_not_set():
    y, model = data.load("PAYEMS"), Model("semilocal", log=True)
    fit = structural.fit(y, model)
    assert fit.converged
    assert fit.forecast(1).eval("upper - lower").item() / 2 < 300
    assert fit.unusual().loc["2020-04"].tolist() == ["step", pytest.approx(-20500, rel=0.03)]
    assert list(fit.labels) == ["sigma_obs", "sigma_level", "sigma_slope", "phi", "D"]
    assert set(fit.trace.posterior) <= set(structural.pymc_model(y, model).named_vars)
    assert 0.8 < fit.residuals().std() < 1.2
    far = fit.forecast(240).to_numpy()
    assert ((far > 0) & np.isfinite(far)).all()
