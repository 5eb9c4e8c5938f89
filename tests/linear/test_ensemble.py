import numpy as np
import pandas as pd
import pytest
from support import dated, sample_file

from modelkit import InputError, data, ensemble, ets, structural
from modelkit.inference import cache
from modelkit.inference.progress import silent

AIRLINE = data.load("AirPassengers")


def test_the_forecast_is_the_members_weighted_mean_and_mixture():
    fit = ensemble.fit(AIRLINE[:"1959"])
    assert list(fit.members) == list(fit.weights.index) == list(ensemble.MEMBERS)
    assert fit.weights.sum() == pytest.approx(1)
    table, each = fit.forecast(12), fit.outlooks(12)
    means = pd.DataFrame(
        {name: member.forecast(12)["mean"] for name, member in fit.members.items()}
    )
    np.testing.assert_allclose(table["mean"], means @ fit.weights)
    below = [(ahead.paths < table[["upper"]].to_numpy()).mean(axis=1) for ahead in each.values()]
    np.testing.assert_allclose(fit.weights.to_numpy() @ below, 0.95, atol=0.012)
    np.testing.assert_allclose(table["mean"], AIRLINE["1960"], rtol=0.12)
    np.testing.assert_allclose(means["ETS"], ets.fit(AIRLINE[:"1959"]).forecast(12)["mean"])


def test_theta_has_half_the_slope_of_a_line_and_drift_is_uncertain_of_its_own():
    y = dated(100 + (1 + np.random.default_rng(0).standard_normal(20)).cumsum(), "2000")
    members = ensemble.fit(y).members
    slope = members["Theta"].forecast(2)["mean"].diff().iloc[1]
    assert slope == pytest.approx(np.polyfit(np.arange(20), y, 1)[0] / 2)
    drift = members["Drift"]
    unsure, known = (fit.outlook(20).paths[-1].std() for fit in (drift, drift.with_params()))
    assert 1.2 < unsure / known < 2  # for a random walk, the root of 1 + horizon / dates


@pytest.mark.parametrize(("name", "limit"), [("PAYEMS", 300), ("UNRATE", 0.3)])
def test_2020_does_not_set_the_width_of_later_intervals(name, limit):
    _, lower, upper = ensemble.fit(data.load(name)).forecast(1).iloc[0]
    assert limit / 3 < (upper - lower) / 2 < limit


def test_awkward_series_get_sensible_forecasts():
    def ahead(name, horizon, **corrections):
        return ensemble.fit(sample_file(f"{name}.csv", **corrections)["y"]).forecast(horizon)

    np.testing.assert_allclose(ahead("ets_spike", 8)["mean"], 100, atol=4)
    assert np.ptp(ahead("ets_lockdown", 12)["mean"]) == pytest.approx(400, abs=50)
    assert (ahead("ets_declining_positive", 60) > 0).all().all()
    assert ahead("weekly_yearly_season", 26, weeks="ending")["mean"].iloc[-1] == pytest.approx(
        106, abs=2
    )


def test_a_scenario_moves_the_forecast_by_the_structural_members_share():
    y, x = data.load("CPIAUCSL", "pc1", "1970", "1990"), data.load("FEDFUNDS").to_frame()
    fit = ensemble.fit(y, structural.Model(predictors=("FEDFUNDS",)), x)
    whole, own = (
        each.forecast(2, x={"FEDFUNDS": [15, 15]})["mean"] - each.forecast(2)["mean"]
        for each in (fit, fit.members["Structural"])
    )
    assert own.abs().min() > 0.05
    np.testing.assert_allclose(whole, fit.weights["Structural"] * own)
    with pytest.raises(InputError, match="isn't among the model's predictors"):
        fit.forecast(2, x={"GS10": [1, 1]})


def test_a_stored_fit_forecasts_the_same_whatever_the_units(tmp_path):
    request = ensemble.Request.of(AIRLINE)
    cache.write(file := tmp_path / "traces" / "fit.npz", request.key, request.compute(silent))
    stored = request.result(cache._read(file, request.key)).forecast(6)
    pd.testing.assert_frame_equal(stored, ensemble.fit(AIRLINE).forecast(6))
    np.testing.assert_allclose(ensemble.fit(AIRLINE * 1e6).forecast(6) / 1e6, stored, rtol=0.01)
    assert request.public
    assert request.key != ensemble.Request.of(AIRLINE, seed=2).key
