"""Maximum likelihood from an exact diffuse start."""

import numpy as np
import pytest
import statsmodels.api as sm
from support import finite_differences, sample_file

from modelkit import InputError, data, structural
from modelkit.statespace.maximum import Likelihood
from modelkit.structural.problem import Problem

TABLE = sample_file("ml_collinear.csv")
NILE = data.load("Nile")


@pytest.mark.parametrize("priors", ["default", "bsts"])
def test_a_regression_equals_least_squares_however_alike_its_predictors(priors):
    model = structural.Model("constant", predictors=("long", "short"), priors=priors)
    ours = structural.fit(TABLE["y"], model, TABLE, method="ml").summary()
    theirs = sm.OLS(TABLE["y"], sm.add_constant(TABLE[["long", "short"]])).fit()
    np.testing.assert_allclose(ours["estimate"], [theirs.scale**0.5, *theirs.params[1:]], 1e-4)
    np.testing.assert_allclose(ours["std_error"][1:], theirs.bse[1:], 1e-4)
    assert ours["std_error"]["sigma_obs"] == pytest.approx((theirs.scale / 2 / 117) ** 0.5, 1e-3)


def test_the_nile_has_durbin_and_koopmans_estimates_and_statsmodels_errors_and_aic():
    fit = structural.fit(NILE, method="ml")
    np.testing.assert_allclose(fit.params**2, [15099, 1469.1], rtol=1e-3)
    assert fit.states()["level"].iloc[0] == pytest.approx(1111.67, abs=0.01)
    peer = sm.tsa.UnobservedComponents(NILE.to_numpy(), "llevel", use_exact_diffuse=True)
    theirs = peer.smooth(fit.params.to_numpy() ** 2, cov_type="approx")
    assert fit.aic == pytest.approx(theirs.aic - np.log(2 * np.pi))
    np.testing.assert_allclose(2 * fit.params * fit.summary()["std_error"], theirs.bse, rtol=0.01)
    np.testing.assert_allclose(fit.residuals()[1:], theirs.standardized_forecasts_error[0, 1:])


def test_a_shock_that_is_absent_has_no_standard_error():
    model = structural.Model("linear", "moving", log=True)
    errors = structural.fit(data.load("AirPassengers"), model, method="ml").summary()["std_error"]
    assert errors.index[errors.isna()].tolist() == ["sigma_slope"]


def test_the_gradient_holds_for_every_kind_of_unknown_start():
    model = structural.Model(
        "semilocal", "moving", 4, arima=(1, 2, 0), dynamic=("long",), reverting=("short",)
    )
    likelihood = Likelihood(Problem.of(TABLE["y"], model, TABLE, diffuse=True))
    shift = np.random.default_rng(0).normal(0, 0.3, len(likelihood.spread))
    numeric = finite_differences(lambda s: likelihood.loss(s)[0], shift, 1e-4)
    np.testing.assert_allclose(likelihood.loss(shift)[1], numeric, 1e-3, 1e-4)


def test_errors_are_known_long_before_a_late_dummys_coefficient_is():
    table = sample_file("backtest_late_dummy.csv")
    fit = structural.fit(table["y"], structural.Model(predictors=("promo",)), table, method="ml")
    assert fit.residuals().isna().sum() == 2
    assert fit.states("filtered")["promo"].first_valid_index() == table["promo"].idxmax()


def test_predictors_that_cant_be_told_apart_are_refused():
    x = TABLE.assign(spread=TABLE["long"] - TABLE["short"])
    model = structural.Model(predictors=("long", "short", "spread"))
    with pytest.raises(InputError, match="combination of the others"):
        structural.fit(x["y"], model, x, method="ml")
