"""A switching model chooses heavy tails for itself, and only when the data have wild values."""

import numpy as np
import pytest
from support import sample_file

from modelkit import data, regime

ONE_OUTLIER = sample_file("regime_one_outlier.csv")["y"]
TRUTH = {"intercept": [0, 3], "sigma": [1, 1], "p": [0.9, 0.9]}


def errors_for(y, **options):
    return regime.Switching(**options).suited_to(y).errors


@pytest.mark.parametrize("errors", [None, "student"])
def test_one_outlier_is_not_a_regime(errors):
    fit = regime.fit(ONE_OUTLIER, regime.Switching(errors=errors), draws=400)
    assert fit.regimes == ["low mean", "high mean"]
    np.testing.assert_allclose(fit.summary()["mean"][:2], [0, 3], atol=0.25)


def test_either_kind_of_errors_can_be_forced():
    assert errors_for(ONE_OUTLIER, errors="gaussian") == "gaussian"
    assert errors_for(data.load("GNP1989"), errors="student") == "student"


def test_ordinary_data_get_the_very_same_fit_as_with_gaussian_errors():
    volatile = regime.simulate(regime.Switching(), TRUTH | {"sigma": [1, 5]}, 200)["y"]
    for y in (data.load("GNP1989"), volatile):
        models = regime.Switching(), regime.Switching(errors="gaussian")
        assert len({regime.Request.of(y, model).key for model in models}) == 1


def test_a_spell_of_extreme_values_is_left_for_a_regime_to_explain():
    y = ONE_OUTLIER.copy()
    y["2006-06":"2006-10"] = 500
    assert errors_for(y) == "gaussian"


def test_given_parameters_settle_the_errors():
    for params, errors in ((TRUTH, "gaussian"), (TRUTH | {"nu": 4}, "student")):
        y, forced = ONE_OUTLIER.clip(upper=25), regime.Switching(errors=errors)
        assert (
            regime.at(y, regime.Switching(), params).loglik == regime.at(y, forced, params).loglik
        )
