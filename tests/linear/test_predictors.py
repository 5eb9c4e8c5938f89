"""Predictors that enter with a lag, and whose future is held, given or forecast."""

import numpy as np
import pandas as pd
import pytest

from modelkit import InputError, data, ets, structural

RNG = np.random.default_rng(3)
DATES = pd.period_range("2000-01", periods=130, freq="M")
X = pd.Series(RNG.normal(size=130).cumsum(), DATES, name="x")
Y = (5 + 2 * X.shift(3) + 0.1 * RNG.normal(size=130)).iloc[10:]
LAGGED = structural.Model("constant", predictors=("x",), lags={"x": 3}, robust=False)


def fitted(y=Y, model=LAGGED, x=X):
    return structural.fit(y, model, x, method="ml")


def test_a_lagged_regression_is_least_squares_on_the_earlier_history():
    fit = fitted()
    assert fit.y.count() == 120
    slope = np.polyfit(X.shift(3)[Y.index], Y, 1)[0]
    assert fit.summary().loc["x", "estimate"] == pytest.approx(slope)
    assert fitted(x=X[Y.index]).y.count() == 117


def test_the_first_forecasts_use_values_that_are_already_known():
    fit = fitted()
    held = fit.forecast(5)["mean"]
    np.testing.assert_allclose(held, 5 + 2 * X.iloc[[-3, -2, -1, -1, -1]], atol=0.05)
    typed = fit.forecast(5, x={"x": [10, 20]})["mean"]
    np.testing.assert_allclose(typed, [*held[:3], 25, 45], atol=0.2)


def test_a_forecast_predictor_adds_its_variance_once_the_lag_has_passed():
    fit = fitted()
    held, open_ended = fit.outlook(8), fit.outlook(8, "forecast")
    own = ets.fit(fit.problem.predictors["x"], ets.Model("A")).outlook(8)
    np.testing.assert_allclose(open_ended.paths[:3], held.paths[:3])
    expected = held.paths[3:].var(axis=1) + 4 * own.paths[:5].var(axis=1)
    np.testing.assert_allclose(open_ended.paths[3:].var(axis=1), expected, rtol=0.06)
    pd.testing.assert_frame_equal(fit.predictor_paths(8, {"x": "forecast"})["x"], own.table())
    assert (fit.predictor_paths(8)["x"] == X.iloc[-1]).all(axis=None)


def test_in_logs_a_forecast_predictor_acts_on_log_y():
    model = structural.Model("constant", predictors=("x",), lags={"x": 3}, log=True, robust=False)
    in_logs, plain = fitted(np.exp(Y / 50), model), fitted(Y / 50)
    np.testing.assert_allclose(
        np.log(in_logs.forecast(8, "forecast")), plain.forecast(8, "forecast"), atol=1e-4
    )


def test_a_rate_near_zero_may_be_forecast_to_rise_by_points():
    y, model = data.load("CPILFESL", "pc1", "2000", "2021-02"), structural.Model(dynamic="FEDFUNDS")
    fit = fitted(y, model, data.load("FEDFUNDS"))
    assert fit.predictor_paths(24, "forecast")["FEDFUNDS"]["upper"].iloc[-1] > 1


def test_a_lag_passes_over_weekends():
    days = pd.bdate_range("2021-01-04", periods=130).to_period("D")
    fit = fitted(Y.set_axis(days[10:]), x=X.set_axis(days))
    np.testing.assert_allclose(fit.forecast(5), fitted().forecast(5))


def test_bundled_predictors_stay_cacheable_with_a_lag():
    model = structural.Model(predictors=("FEDFUNDS",), lags={"FEDFUNDS": 6})
    request = structural.Request.of(data.load("CPILFESL", "pc1"), model, data.load("FEDFUNDS"))
    assert request.public
    assert structural.predictor_requests(request.problem, "forecast")["FEDFUNDS"].public


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: structural.Model(lags={"x": 1}), "isn't among"),
        (lambda: structural.Model(predictors="x", lags={"x": -1}), "whole number"),
        (lambda: structural.Model(predictors="x", lags=3), "must be a dict"),
        (lambda: fitted().forecast(5, "guess"), '"held", "forecast"'),
        (lambda: fitted().forecast(5, {"x": "guess"}), '"held", "forecast"'),
        (lambda: fitted().forecast(5, {"z": "forecast"}), "isn't among"),
        (lambda: fitted().forecast(5, {"x": [1]}), "each of the 2 months"),
    ],
)
def test_bad_lags_and_futures_get_a_sentence(attempt, words):
    with pytest.raises(InputError, match=words):
        attempt()
