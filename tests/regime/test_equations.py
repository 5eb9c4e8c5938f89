"""The models at fixed parameters."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression
from support import dated

from modelkit import InputError, data, regime
from modelkit.arrays import NUMPY
from modelkit.regime.emissions import StudentT
from modelkit.regime.model import sd_floor
from modelkit.regime.scoring import in_recession, score_recessions

GDP = data.load("GDPC1", "pch", "1960Q1", "2019Q4")
SPREAD = data.load("SPREAD", frequency="Q")
MOMENTUM = {
    "alpha": [0.5, 0.1],
    "rho": 0.8,
    "p": [0.9, 0.7],
    "sigma": [0.9, 0.4],
    "x0": 0.3,
    "y0": 0.2,
}


def assert_same(ours, theirs, params, skip):
    assert ours.loglik == pytest.approx(theirs.loglike(params), abs=1e-8)
    result = theirs.smooth(params, cov_type="none")
    np.testing.assert_allclose(
        ours.smoothed[skip:], result.smoothed_marginal_probabilities, atol=1e-8
    )
    np.testing.assert_allclose(
        ours.filtered[skip:], result.filtered_marginal_probabilities, atol=1e-8
    )


def test_three_regimes_with_lags_and_a_predictor_equal_statsmodels():
    model = regime.Switching(
        regimes=3, lags=2, predictors=("SPREAD",), switching=("intercept", "predictors", "sd")
    )
    P = np.array([[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.02, 0.08, 0.9]])
    exits = (P / (1 - np.diag(P))[:, None])[~np.eye(3, dtype=bool)]
    params = {
        "intercept": [-0.5, 0.4, 1],
        "ar1": 0.2,
        "ar2": 0.1,
        "beta1": [0.1, 0, -0.1],
        "sigma": [1, 0.4, 0.7],
    }
    ours = regime.at(GDP, model, params | {"p": np.diag(P), "exits": exits}, x=SPREAD)
    y, x = GDP.to_numpy(), SPREAD[GDP.index].to_numpy()
    regressors = np.column_stack([y[1:-1], y[:-2], x[2:]])
    theirs = MarkovRegression(
        y[2:], 3, exog=regressors, switching_exog=[False, False, True], switching_variance=True
    )
    flat = np.r_[
        P.T[:2].ravel(), params["intercept"], 0.2, 0.1, params["beta1"], np.square(params["sigma"])
    ]
    assert_same(ours, theirs, flat, skip=2)


def test_driven_transitions_equal_statsmodels():
    model = regime.Switching(drivers=("SPREAD",), switching=("intercept",))
    params = {"intercept": [-0.3, 1], "sigma": 0.7, "p": [0.75, 0.95], "gamma1": [-0.7, 1.1]}
    z = SPREAD.shift(1)[GDP.index].to_numpy()
    drivers = np.column_stack([np.ones(len(z)), z - z.mean()])
    theirs = MarkovRegression(GDP.to_numpy(), 2, exog_tvtp=drivers)
    flat = np.r_[special.logit([0.75, 0.05]), -0.7, -1.1, -0.3, 1, 0.49]
    assert_same(regime.at(GDP, model, params, x=SPREAD), theirs, flat, skip=0)


def test_momentum_takes_one_transition_and_its_own_lag_before_the_first_value():
    first = regime.at(GDP, regime.Momentum(), MOMENTUM)
    predicted = np.array([0.3, 0.7]) @ [[0.9, 0.1], [0.3, 0.7]]
    joint = predicted * stats.norm.pdf(GDP.iloc[0], [0.5, 0.1 + 0.8 * 0.2], [0.9, 0.4])
    np.testing.assert_allclose(first.predicted.iloc[0], predicted)
    np.testing.assert_allclose(first.filtered.iloc[0], joint / joint.sum())


def test_later_data_leave_filtered_probabilities_alone():
    changed = GDP.where(GDP.index <= "1990Q1", -GDP)
    before, after = (regime.at(y, regime.Momentum(), MOMENTUM) for y in (GDP, changed))
    pd.testing.assert_frame_equal(before.filtered[:"1990Q1"], after.filtered[:"1990Q1"])
    assert abs(before.smoothed - after.smoothed).loc["1990Q1"].max() > 0.01


def test_a_gap_skips_the_update_there_and_where_it_is_the_lag():
    blank = regime.at(data.leave_out(GDP, "1980Q2", "1980Q2"), regime.Momentum(), MOMENTUM)
    skipped = np.isclose(blank.filtered, blank.predicted, atol=1e-14).all(axis=1)
    assert GDP.index[skipped].astype(str).tolist() == ["1980Q2", "1980Q3"]
    absent = regime.at(GDP.drop(pd.Period("1980Q2")), regime.Momentum(), MOMENTUM)
    assert absent.loglik == blank.loglik


def test_the_two_tailed_t_is_a_density_that_its_draws_follow():
    errors = StudentT(3.0, 20.0)

    def moment(power, upper=np.inf):
        return integrate.quad(
            lambda z: z**power * np.exp(errors.log_density(z, NUMPY)), -np.inf, upper
        )[0]

    assert moment(0) == pytest.approx(1)
    assert moment(1) == pytest.approx(errors.mean())
    draws = errors.draw((100_000,), np.random.default_rng(0))
    for point in (-3, 0, 2):
        assert (draws < point).mean() == pytest.approx(moment(0, point), abs=0.005)
    assert StudentT(5.0, 5.0).log_density(1.3, NUMPY) == pytest.approx(stats.t.logpdf(1.3, 5))


def test_only_rounded_data_put_a_floor_under_the_sd():
    assert sd_floor(GDP) == 0
    assert sd_floor(data.load("UNRATE", "chg")) == pytest.approx(0.1 / np.sqrt(2 * np.pi), rel=1e-4)


def test_recession_quarters_follow_the_stated_rule():
    quarters = pd.period_range("2007Q1", "2021Q4", freq="Q")
    truth = in_recession(quarters)
    assert truth[truth].index.astype(str).tolist() == [
        *map(str, pd.period_range("2008Q1", "2009Q2", freq="Q")),
        "2020Q2",
    ]
    score = score_recessions(truth.astype(float).where(quarters.year < 2020, 0.2))
    assert (score.found, score.missed) == ([2007], [2020])


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (dated(np.ones(40)), "constant"),
        (dated([1, 3, 2, 5, 4]), "at least 12"),
        (dated([np.nan] * 30), "at least 12"),
        (dated([*np.sin(range(30)), np.inf]), "infinite in 1957 Q3"),
        (data.load("GDPC1"), "trends"),
        (np.arange(40.0), "Series with dates"),
        (dated(np.sin(range(20_001)), "1950-01-01"), "up to 20,000"),
    ],
)
def test_unusable_series_get_one_sentence(y, words):
    with pytest.raises(InputError, match=words) as caught:
        regime.fit(y, regime.Momentum())
    assert ". " not in str(caught.value)


@pytest.mark.parametrize(
    "build",
    [
        lambda: regime.Momentum(sticky=-1),
        lambda: regime.Momentum(sticky=float("nan")),
        lambda: regime.Switching(regimes=5),
        lambda: regime.Switching(switching=("lags",)),
        lambda: regime.fit(GDP, regime.Switching(predictors=("rate",))),
        lambda: regime.fit(GDP, regime.Switching(predictors=("GS10",)), data.load("GS10")),
        lambda: regime.at(GDP, regime.Momentum(), MOMENTUM | {"p": [1.2, 0.5]}),
    ],
)
def test_unusable_settings_are_refused(build):
    with pytest.raises(InputError):
        build()
