import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from support import dated, reference

from modelkit import InputError, data, ets
from modelkit.ets.sample import Sample

R = reference("ets")["series"]
SERIES = {
    "inflation": data.load("CPIAUCSL", "pc1", "1954-07", "2021-02"),
    "AirPassengers": data.load("AirPassengers"),
    "Nile": data.load("Nile"),
}


def as_in_r(series, method):
    case, form = R[series]["candidates"][method], method[4:-1].split(",")
    weights = {k: v for k, v in case["par"].items() if k in ("alpha", "beta", "gamma", "phi")}
    start = case["initstate"]
    seasons = [value for name, value in start.items() if name[0] == "s"][::-1]
    return ets.at(
        SERIES[series], ets.Model(*form, **weights), start["l"], start.get("b", 0), seasons
    )


@pytest.mark.parametrize("series", R)
def test_every_candidate_equals_r_at_its_parameters_and_fits_no_worse(series):
    ranking = ets.fit(SERIES[series], robust=False).ranking
    assert set(ranking.index) == set(R[series]["candidates"])
    for method, case in R[series]["candidates"].items():
        fit = as_in_r(series, method)
        assert fit.loglik == pytest.approx(case["loglik_gaussian"], abs=1e-6)
        assert fit._size == case["k"]
        assert ranking["loglik"][method] > case["loglik_gaussian"] - 1


@pytest.mark.parametrize("series", R)
def test_forecasts_equal_rs(series):
    ours, theirs = as_in_r(series, R[series]["method"]).forecast(6, prob=0.8), R[series]["forecast"]
    np.testing.assert_allclose(ours["mean"], theirs["mean"], rtol=1e-3)
    np.testing.assert_allclose(
        ours["upper"] - ours["lower"], np.subtract(theirs["hi80"], theirs["lo80"]), rtol=0.04
    )


def test_inflation_gets_a_damped_trend_whose_likelihood_statsmodels_confirms():
    fit = ets.fit(SERIES["inflation"], robust=False)
    assert fit.name == "ETS(A,Ad,N)"
    peer = ETSModel(SERIES["inflation"].to_numpy(), trend="add", damped_trend=True)
    assert fit.loglik == pytest.approx(
        peer.loglike(np.r_[list(fit.params.values()), fit.start[:2]])
    )
    assert fit.with_params(alpha=0.5).loglik < fit.loglik


def test_a_gap_is_its_own_forecast():
    fit = ets.fit(data.load("CPIAUCSL", "pc1", "2010"), robust=False)
    assert np.isfinite(fit.states()).all().all()
    assert np.isfinite(fit.forecast(6)).all().all()
    filled = ets.Fit(Sample(fit.y.fillna(fit.fitted)), fit.model, fit.weights, fit.start)
    pd.testing.assert_frame_equal(filled.states(), fit.states())


def test_multiplicative_models_are_dropped_or_refused_when_they_would_reach_zero():
    assert not ets.fit(SERIES["inflation"]).ranking.index.str.contains("M").any()
    with pytest.raises(InputError, match="above zero"):
        ets.fit(SERIES["inflation"], ets.Model(error="M"))
    plunge = dated([*np.linspace(100, 1, 30), *np.linspace(0.01, 0.02, 10)], "1980")
    with pytest.raises(InputError, match="breaks down"):
        ets.at(plunge, ets.Model("M", "A", "N", alpha=0.5, beta=0.1), 100, -3.4).forecast(2)
    fit = ets.fit(plunge)
    assert "M" not in fit.name or fit.fitted.min() > 0


def test_the_choice_does_not_depend_on_units_and_given_parameters_are_kept():
    y = SERIES["AirPassengers"]
    small, large = ets.fit(y * 1e-6), ets.fit(y * 1e9)
    assert small.name == large.name
    np.testing.assert_allclose(small.forecast(3) * 1e15, large.forecast(3), rtol=1e-3)
    assert ets.fit(y, ets.Model("A", "N", "N", alpha=0.3)).params == {"alpha": 0.3}
