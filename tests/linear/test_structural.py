from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.structural import UnobservedComponents
from support import dated, finite_differences, reference

from modelkit import InputError, data, ets, structural
from modelkit.filters import kalman
from modelkit.filters.system import System
from modelkit.inference.density import Density
from modelkit.inference.fitted import Forecast
from modelkit.inference.progress import silent
from modelkit.residuals import autocorrelation
from modelkit.structural.backtest import score
from modelkit.structural.problem import Problem

INFLATION = data.load("CPIAUCSL", "pc1", "1954-07", "2021-02")
RATE = data.load("FEDFUNDS").to_frame()
LECTURE = structural.Model(trend="semilocal", dynamic=("FEDFUNDS",), priors="bsts")
NILE = data.load("Nile")


@pytest.mark.parametrize(
    "seed", [2, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 3, 4, 5))]
)
def test_the_inflation_posterior_is_that_of_kfas_and_metropolis(seed):
    fit = structural.fit(INFLATION, LECTURE, RATE, seed=seed)
    states = fit.states("smoothed").set_axis(INFLATION.index.astype(str))
    ours = dict(fit.summary()["mean"])
    ours |= {f"forecast_{h}": value for h, value in enumerate(fit.forecast(6)["mean"], start=1)}
    for name, column in (("beta", "FEDFUNDS"), ("trend", "level")):
        ours |= dict(states[column].add_prefix(f"{name}_"))
    expected = reference("structural_inflation")["mean_and_sd"]
    for name, (mean, sd) in expected.items():
        assert ours[name] == pytest.approx(mean, abs=0.15 * sd), name
    last = fit.band("FEDFUNDS").iloc[-1]
    assert last["upper"] - last["lower"] == pytest.approx(
        3.29 * expected["beta_2021-02"][1], rel=0.06
    )
    assert autocorrelation(fit.residuals())[12] == pytest.approx(-0.46, abs=0.04)
    assert fit.shares().sum().tolist() == pytest.approx([1, 1])


def test_scenarios_share_history_and_differ_by_coefficient_times_difference():
    fit = structural.fit(INFLATION, LECTURE, RATE)
    states, held, last = fit.states(), fit.forecast(6), RATE["FEDFUNDS"]["2021-02"]
    pulse = fit.forecast(6, x={"FEDFUNDS": [last, last, last + 2, last, last, last]})
    np.testing.assert_allclose(
        pulse["mean"] - held["mean"], [0, 0, 2 * states["FEDFUNDS"].iloc[-1], 0, 0, 0], atol=1e-9
    )
    pd.testing.assert_frame_equal(pulse.drop(pulse.index[2]), held.drop(held.index[2]))
    pd.testing.assert_frame_equal(fit.states(), states)
    pd.testing.assert_frame_equal(
        fit.forecast(6, RATE), fit.forecast(6, RATE["2021-03":].reset_index(drop=True))
    )
    for path in ([1, 2], [1, 2, np.nan, 4, 5, 6]):
        with pytest.raises(InputError, match="no value for May 2021"):
            fit.forecast(6, x={"FEDFUNDS": path})


def test_the_missing_october_leaves_states_and_forecasts_finite():
    fit = structural.fit(data.load("CPIAUCSL", "pc1", "2005"), LECTURE, RATE)
    assert fit.y.isna().sum() == 1
    for table in (fit.states("filtered"), fit.states(), fit.forecast(6)):
        assert np.isfinite(table).all().all()


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_default_priors_give_one_answer_in_any_units(scale):
    plain, scaled = (structural.fit(NILE * s, method="ml") for s in (1, scale))
    np.testing.assert_allclose(scaled.states() / scale, plain.states(), rtol=1e-4)
    np.testing.assert_allclose(plain.params**2, [15099, 1469.1], rtol=0.02)
    plain, scaled = (structural.fit(NILE * s) for s in (1, scale))
    np.testing.assert_allclose(scaled.states() / scale, plain.states(), rtol=0.01)


def system_at(model, y, x, values):
    problem = Problem.of(y, model, x)
    priors = problem.target.flat_priors
    point = np.array(
        [[prior.unconstrain(value) for prior, value in zip(priors, values, strict=True)]]
    )
    q = problem.target.parameters(point)
    return next(problem.at(q)).system, q


def test_trend_season_cycle_and_regression_equal_statsmodels():
    y, x = data.load("UNRATENSA", start="1990", end="1999"), data.load("FEDFUNDS")
    model = structural.Model("linear", seasonal="moving", cycle=True, predictors=("FEDFUNDS",))
    system, _ = system_at(model, y, x, [0.1, 0.05, 0.01, 0.02, 0.1, 58, 0.9])
    centred = x[y.index].to_numpy() - x[y.index].mean()
    peer = UnobservedComponents(
        y.to_numpy(),
        "lltrend",
        seasonal=12,
        cycle=True,
        stochastic_cycle=True,
        damped_cycle=True,
        exog=centred,
        mle_regression=False,
        loglikelihood_burn=0,
        tolerance=0,
    )
    peer.initialize_known(system.initial_mean, kalman.start_covariance(system))
    params = np.r_[np.square([0.1, 0.05, 0.01, 0.02, 0.1]), 2 * np.pi / 60, 0.9]
    assert kalman.loglik(system, y) == pytest.approx(peer.loglikeobs(params).sum(), abs=1e-7)


@pytest.mark.parametrize("d", [0, 1])
def test_arima_equals_statsmodels(d):
    y = data.load("GDPC1", "pch", "1990", "2010")
    model = structural.Model("constant", arima=(2, d, 1), noise=False)
    system, q = system_at(model, y, None, [0.6, 0.5, -0.3, 0.4])
    known = replace(
        system, initial_mean=0, initial_cov=0, diffuse=np.eye(len(system.transition))[0] * d
    )
    values = y.to_numpy()
    if d:  # from a zero level the day before, every value gives one change
        known, values = replace(known, diffuse=False), np.diff(values, prepend=0)
    assert kalman.loglik(known, y) == pytest.approx(
        SARIMAX(values, order=(2, 0, 1), tolerance=0).loglike(
            np.ravel([*q["ar"], *q["ma"], [0.36]])
        )
    )


def test_the_sampled_graph_is_the_same_likelihood_with_the_right_gradient():
    rng = np.random.default_rng(0)
    y, x = dated(rng.normal(size=60).cumsum()), dated(rng.normal(size=60), name="x")
    problem = Problem.of(
        y.mask(y.index == "1955Q1"), structural.Model("fixed", arima=(1, 0, 1), reverting=("x",)), x
    )
    density = Density(problem.target, silent)
    point = problem.target.draw_prior(1, rng)
    numeric = finite_differences(lambda p: density.evaluate(p)[0][0], point)
    np.testing.assert_allclose(density.evaluate(point)[1], numeric, 1e-5, 1e-5)
    other = Problem.of(-problem.y, problem.model, x)  # the same priors, so they cancel
    difference = (
        density.evaluate(point)[0]
        - Density(replace(problem.target, series=other.target.series), silent).evaluate(point)[0]
    )
    system = next(problem.at(problem.target.parameters(point))).system
    assert difference[0] == pytest.approx(
        kalman.loglik(system, problem.y) - kalman.loglik(system, other.y)
    )


def test_polar_coordinates_leave_the_semilocal_posterior_as_it_is():
    """Against importance sampling from the stated priors."""
    y = dated(np.random.default_rng(0).normal(size=25).cumsum())
    fit = structural.fit(y, structural.Model("semilocal"), draws=2000)
    plain = Problem.of(
        y, fit.model, diffuse=True
    ).target  # the same priors, in their own coordinates
    table = plain.table(plain.draw_prior(12_000, np.random.default_rng(1)))
    constants = fit.problem.constants
    likelihoods = np.exp(
        [
            kalman.loglik(
                System(
                    [[1, 0]],
                    noise**2,
                    [[1, 1], [0, phi]],
                    np.diag([level, slope]) ** 2,
                    [0, drift * (1 - phi)],
                    [constants["level0"], constants["slope0"]],
                    np.diag([constants["vague"], constants["slope_variance"]]),
                ),
                y,
            )
            for noise, level, slope, phi, drift in table
        ]
    )
    summary = fit.summary()
    gaps = (summary["mean"] - np.average(table, axis=0, weights=likelihoods)) / summary["sd"]
    assert gaps.abs().max() < 0.12
    assert fit.log_marginal_likelihood == pytest.approx(np.log(likelihoods.mean()), abs=0.1)
    np.testing.assert_allclose(fit.prior_draws.mean(), table.mean(axis=0), atol=0.03)


def test_events_take_their_effect_and_give_it_to_future_dates():
    y = dated(np.random.default_rng(0).normal(0, 0.1, 80))
    y["1955Q1"] += 3
    y["1960Q1":] -= 2
    events = {"strike": ["1955Q1", "1970Q2"], "reform": "1960Q1.."}
    fit = structural.fit(y, structural.Model("constant", events=events), method="ml")
    np.testing.assert_allclose(fit.states().iloc[-1][["strike", "reform"]], [3, -2], atol=0.3)
    np.testing.assert_allclose(fit.forecast(3)["mean"], [-2, 1, -2], atol=0.3)
    np.testing.assert_allclose(fit.components().sum(axis=1), y)


def test_with_no_trend_shocks_every_drawn_path_is_a_straight_line():
    levels = structural.fit(NILE, structural.Model("fixed"), method="ml").sample_states(5)[..., 0]
    assert np.abs(np.diff(levels, 2)).max() < 1e-8 < levels[:, 0].std()


def test_a_backtest_never_sees_the_future():
    def run(y):
        request = structural.Request.of(y, structural.Model(), method="ml")
        return structural.Backtest(request, ets.Model(), 2, 3).compute(silent)["scores"]

    changed = NILE.where(NILE.index < "1950", 5 * NILE)
    before, after = run(NILE), run(changed)
    np.testing.assert_array_equal(before[:2], after[:2])
    assert (before[2, 0] != after[2, 0]).all()


def test_the_lead_is_a_paired_t_statistic():
    scores = np.random.default_rng(0).random((8, 3, 3, 2)) + np.array([0, 0.5, 9])[:, None]
    backtest = structural.Backtest(structural.Request.of(NILE, structural.Model()), None, 2, 8)
    crps = scores[:, 1].mean(axis=-1)
    assert backtest.result({"scores": scores}).attrs["lead"] == pytest.approx(
        stats.ttest_rel(crps[:, 1], crps[:, 0]).statistic
    )


def test_crps_equals_the_gaussian_closed_form():
    paths = np.random.default_rng(0).standard_normal((2, 200_000))
    scores = score(Forecast(None, np.zeros(2), paths), np.array([0, 2.0]))
    np.testing.assert_allclose(scores, [[0, 4], [0.233695, 1.452792], [1, 0]], atol=0.005)


def test_a_dask_cluster_gives_the_same_backtest():
    from distributed import Client, LocalCluster

    options = {"horizon": 2, "origins": 4, "method": "ml"}
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        spread = structural.backtest(
            NILE + 1, structural.Model(), executor=client.get_executor(pure=False), **options
        )
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 4
    request = structural.Request.of(NILE + 1, structural.Model(), method="ml")
    here = structural.Backtest(request, ets.Model(), 2, 4)
    pd.testing.assert_frame_equal(spread, here.result(here.compute(silent)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trend": "cubic"}, "trend must be one of"),
        ({"seasonal": "moving"}, "no seasons"),
        ({"dynamic": "rate"}, "needs a column rate"),
        ({"arima": (1, 1)}, "three numbers"),
        ({"events": {"flood": "1700"}}, "covers none"),
        ({"trend": "fixed", "noise": False}, "no noise"),
    ],
)
def test_unusable_models_get_a_sentence(options, words):
    with pytest.raises(InputError, match=words):
        structural.fit(NILE, structural.Model(**options))
