"""Small models written on the linear Gaussian core, against brute force and statsmodels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from support import dated, finite_differences

from modelkit import data, statespace, structural
from modelkit.arrays import Z90
from modelkit.inference.density import Density
from modelkit.inference.distributions import Beta, HalfNormal, LogNormal, Normal
from modelkit.inference.progress import silent
from modelkit.statespace import Block, Combination, Equations
from modelkit.statespace.estimates import estimate_states, leave_one_out, replicate
from modelkit.statespace.forecast import simulate_forecast
from modelkit.statespace.maximum import Likelihood
from modelkit.structural.trend import Trend

NILE = data.load("Nile")
DATES, AHEAD = 14, 3


class Factor(statespace.Problem):
    """a = level + factor + effect z + noise, and b = loading factor + slope z factor + noise.

    The factor is an AR(1), and the level a random walk from an unknown start. In a storm, the
    variances of a's noise and of the factor's shock are 1 + `surge` times as large.
    """

    priors = {
        "sigma": [LogNormal(0.5, 0.5)] * 2,
        "rho": Beta(4, 3),
        "loading": Normal(1, 1),
        "slope": Normal(0, 0.5),
        "effect": Normal(0, 1),
        "surge": LogNormal(2, 0.5),
    }
    options = {"dimensions": {"sigma": ("noise", ("a", "b"))}}

    def equations(self, q, data, xp):
        stormy = 1 + q["surge"] * data["storm"]
        return Equations(
            Block(
                ["level", "factor"],
                transition={("level", "level"): 1, ("factor", "factor"): q["rho"]},
                state_cov={("level", "level"): 0.1, ("factor", "factor"): stormy},
                stationary={"factor": 1},
            ),
            observed={
                "a": Combination({"level": 1, "factor": 1}, mean=q["effect"] * data["z"]),
                "b": Combination({"factor": q["loading"] + q["slope"] * data["z"]}),
            },
            noise_variance={"a": q["sigma"][0] ** 2 * stormy, "b": q["sigma"][1] ** 2},
            results={"common": Combination({"factor": q["loading"]}, mean=2)},
            unknown_starts=[{"level": 1}],
        )


RNG = np.random.default_rng(0)
INDEX = dated(np.zeros(DATES + AHEAD)).index
X = pd.DataFrame({"z": RNG.normal(size=len(INDEX)), "storm": 0.0}, INDEX)
X.iloc[[4, 5, DATES - 1, DATES + 1], 1] = 1
Y = pd.DataFrame(RNG.normal(size=(DATES, 2)), INDEX[:DATES], ["a", "b"])
Y.iloc[3], Y.iloc[7, 0] = np.nan, np.nan
FACTOR = Factor(None, Y, X[:DATES])
POINTS = FACTOR.target.draw_prior(2, RNG)
SEEN = np.flatnonzero(Y.notna().to_numpy().ravel())
WIDE = 1e7  # the variance that stands for a flat prior


def joint(point):
    """The mean and covariance of a and b, date by date and into the future, then of the result."""
    sd_a, sd_b, rho, loading, slope, effect, surge = FACTOR.target.table(point[None])[0]
    z, stormy, t = X["z"].to_numpy(), 1 + surge * X["storm"].to_numpy(), np.arange(len(X))
    carried = np.tril(rho ** (t[:, None] - t).clip(0))
    factor = carried * np.r_[stormy[0] / (1 - rho**2), stormy[:-1]] @ carried.T
    on_factor = np.zeros((3 * len(t), len(t)))
    on_factor[2 * t, t], on_factor[2 * t + 1, t] = 1, loading + slope * z
    on_factor[2 * len(t) + t, t] = loading
    cov = on_factor @ factor @ on_factor.T
    cov[np.ix_(2 * t, 2 * t)] += WIDE + 0.1 * np.minimum.outer(t, t) + np.diag(sd_a**2 * stormy)
    cov[2 * t + 1, 2 * t + 1] += sd_b**2
    return np.r_[np.column_stack([effect * z, 0 * z]).ravel(), 2 + 0 * z], cov


def log_density(point, given=SEEN):
    mean, cov = joint(point)
    errors, cov = Y.to_numpy().ravel()[given] - mean[given], cov[np.ix_(given, given)]
    quadratic = errors @ np.linalg.solve(cov, errors)
    return (np.log(2 * np.pi * WIDE) - np.linalg.slogdet(2 * np.pi * cov)[1] - quadratic) / 2


def conditional(point, wanted, given=SEEN):
    mean, cov = joint(point)
    gain = np.linalg.solve(cov[np.ix_(given, given)], cov[np.ix_(given, wanted)]).T
    variance = np.diag(cov[np.ix_(wanted, wanted)] - gain @ cov[np.ix_(given, wanted)])
    return mean[wanted] + gain @ (Y.to_numpy().ravel()[given] - mean[given]), np.sqrt(variance)


def test_the_sampled_likelihood_and_its_gradient_equal_brute_force():
    density = Density(FACTOR.target, silent)
    prior = Density(replace(FACTOR.target, log_likelihood=lambda q, _: 0 * q["rho"]), silent)
    value, slope = (
        a - b for a, b in zip(density.evaluate(POINTS), prior.evaluate(POINTS), strict=True)
    )
    np.testing.assert_allclose(value, [log_density(point) for point in POINTS], atol=1e-5)
    np.testing.assert_allclose(slope[0], finite_differences(log_density, POINTS[0], 1e-3), 0, 1e-4)


def test_the_maximised_likelihood_and_its_gradient_equal_brute_force():
    likelihood = Likelihood(FACTOR)
    value, slope = likelihood.loss((POINTS[0] - likelihood.centre) / likelihood.spread)
    assert -value == pytest.approx(log_density(POINTS[0]), abs=1e-5)
    numeric = finite_differences(log_density, POINTS[0], 1e-3)
    np.testing.assert_allclose(-slope / likelihood.spread, numeric, atol=1e-4)


def test_results_residuals_and_forecasts_equal_brute_force():
    point, q = POINTS[0], FACTOR.target.parameters(POINTS[:1])
    found = estimate_states(FACTOR, q, ("predicted", "smoothed"))
    mean, sd = conditional(point, 2 * len(X) + np.arange(DATES))
    expected = mean + np.outer([0, -Z90, Z90], sd)
    np.testing.assert_allclose(found["smoothed"][..., 0], expected, atol=1e-5)
    mean, sd = conditional(point, [10, 11], SEEN[SEEN < 10])
    np.testing.assert_allclose(found["residuals"][5], (Y.iloc[5] - mean) / sd, atol=1e-5)

    mean, sd = conditional(point, np.arange(2 * DATES, 2 * len(X)))
    centre, paths = simulate_forecast(FACTOR, q, found["last"], X[DATES:], seed=1)
    np.testing.assert_allclose(centre.ravel(), mean, atol=1e-5)
    np.testing.assert_allclose(paths.std(axis=-1).ravel(), sd, rtol=0.04)


def test_leave_one_out_densities_equal_brute_force():
    found = leave_one_out(FACTOR, FACTOR.target.parameters(POINTS))
    for point, row in zip(POINTS, found, strict=True):
        others = [log_density(point, SEEN[t != SEEN // 2]) for t in range(DATES)]
        expected = log_density(point) - np.array(others)
        np.testing.assert_allclose(np.delete(row, 3), np.delete(expected, 3), atol=1e-5)


def test_a_model_of_several_series_is_sampled_and_labelled():
    fit = statespace.Request(FACTOR, seed=1, draws=500).estimate()
    assert list(fit.summary().index[:3]) == ["sigma[a]", "sigma[b]", "rho"]
    assert list(fit.states()) == ["common"]
    assert list(fit.forecast(2)["upper"]) == list(fit.residuals()) == ["a", "b"]
    paths = fit.sample_states(400)[..., 0]
    np.testing.assert_allclose(paths.mean(axis=0), fit.band("common")["mean"], atol=0.15)
    assert dict(fit.trace.observed_data.sizes) == {"date": DATES - 1, "series": 2}


class Line(statespace.Problem):
    """A regression whose intercept has a flat prior. Its posterior has a closed form."""

    priors = {"sigma": LogNormal(150, 3), "slope": Normal(0, 100)}
    options = {"search": False}

    def equations(self, q, data, xp):
        return Equations(
            Block(["intercept"], {("intercept", "intercept"): 1}),
            observed={"y": Combination({"intercept": 1}, q["slope"] * data["year"])},
            noise_variance={"y": q["sigma"] ** 2},
            results={"intercept": Combination({"intercept": 1})},
            unknown_starts=[{"intercept": 1}],
        )


def test_a_diffuse_start_is_sampled_exactly_with_no_search_for_modes():
    x = pd.DataFrame({"year": np.arange(100.0)}, NILE.index)
    fit = statespace.Request(Line(None, NILE, x), seed=1, draws=1000).estimate()
    theirs = sm.OLS(NILE, sm.add_constant(x)).fit()
    assert not fit.target.search
    bounds, errors = theirs.conf_int(0.1), theirs.bse
    ours = fit.summary().loc["slope", ["lower", "upper"]], fit.band("intercept").iloc[0, 1:]
    for found, name in zip(ours, ("year", "const"), strict=True):
        np.testing.assert_allclose(found, bounds.loc[name], atol=0.2 * errors[name])


def test_replicates_keep_the_fitted_level_and_regression():
    problem = Line(None, NILE, pd.DataFrame({"year": np.arange(100.0)}, NILE.index))
    q = {"sigma": np.full(400, 150.0), "slope": np.full(400, -3.0)}
    errors = replicate(problem, q, np.random.default_rng(0))[..., 0] + 3 * np.arange(100)
    assert errors.mean() == pytest.approx(NILE.mean() + 3 * 49.5, abs=3)
    assert errors.std(axis=1).mean() == pytest.approx(150, rel=0.02)


def test_a_factor_model_has_statsmodels_maximum():
    class Common(statespace.Problem):
        priors = {
            "loading": [Normal(0.5, 0.2)] * 3,
            "sigma": [HalfNormal(1)] * 3,
            "rho": Beta(2, 2),
        }
        options = {"dimensions": dict.fromkeys(("loading", "sigma"), ("series", "abc"))}

        def equations(self, q, data, xp):
            return Equations(
                Block(["f"], {("f", "f"): q["rho"]}, {("f", "f"): 1}, stationary={"f": 1}),
                observed={
                    k: Combination({"f": w}) for k, w in zip("abc", q["loading"], strict=True)
                },
                noise_variance={k: sd**2 for k, sd in zip("abc", q["sigma"], strict=True)},
                results={"f": Combination({"f": 1})},
            )

    rng = np.random.default_rng(1)
    factor = sm.tsa.ArmaProcess([1, -0.7]).generate_sample(150, distrvs=rng.standard_normal)
    values = np.outer(factor, [1, 0.6, 0.8]) + rng.normal(0, 0.7, (150, 3))
    y = pd.DataFrame(values, dated(factor).index, list("abc"))
    fit = statespace.Request(Common(None, y, y[[]]), 1, 250, "ml").run()
    theirs = sm.tsa.DynamicFactor(values, k_factors=1, factor_order=1).fit(disp=False)
    assert fit.loglik == pytest.approx(theirs.llf, abs=1e-4)
    assert fit.aic == pytest.approx(theirs.aic, abs=1e-3)
    sign = np.sign(theirs.params[0] * fit.params.iloc[0])
    np.testing.assert_allclose(sign * fit.states()["f"], theirs.factors.smoothed[0], atol=2e-3)


def test_a_component_can_be_drawn_in_other_coordinates_and_keep_its_prior(monkeypatch):
    @dataclass(frozen=True)
    class ByVariance(Trend):
        def priors(self, scales, flexibility):
            return {"sigma_level": LogNormal(1500, 1)}

        def stated(self, scales, flexibility):
            return super().priors(scales, flexibility)

        def derive(self, drawn, data, xp):
            return {"sigma_level": drawn["sigma_level"] ** 0.5}

        def log_jacobian(self, drawn, data, xp):
            return -xp.log(2 * drawn["sigma_level"] ** 0.5)

    usual = structural.fit(NILE)
    monkeypatch.setattr("modelkit.structural.model.Trend", ByVariance)
    request = structural.Request.of(NILE, structural.Model())
    other = request.result(request.compute(silent))
    assert other.log_marginal_likelihood == pytest.approx(usual.log_marginal_likelihood, abs=0.05)
    pd.testing.assert_frame_equal(other.prior_draws, usual.prior_draws)
    assert stats.ks_2samp(*(fit.draws["sigma_level"] for fit in (usual, other))).statistic < 0.08
