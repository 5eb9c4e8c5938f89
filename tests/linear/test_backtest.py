"""What a backtest may know at each origin, and the short chains that make it quick."""

import numpy as np
import pandas as pd
import pytest

from modelkit import data, ensemble, ets, structural
from modelkit.inference.progress import silent
from modelkit.structural.backtest import EVERY_SETTING, score
from modelkit.structural.brief import BriefRequest

NILE = data.load("Nile")


@pytest.mark.parametrize("kind", [structural.Backtest, ensemble.Backtest])
def test_neither_the_model_nor_its_unusual_dates_see_the_future(kind):
    def run(y):
        request = structural.Request.of(y)
        backtest = kind(request, ets.Model(), 2, 3, chosen=EVERY_SETTING)
        return request.problem.model, backtest.compute(silent)["scores"]

    boom = NILE + 400 * np.maximum(NILE.index.year - 1948, 0) + 9000 * (NILE.index == "1955")
    (model, before), (other_model, after) = run(NILE), run(boom)
    assert model != other_model
    np.testing.assert_array_equal(before[:2], after[:2])
    assert np.isfinite(before).all()


def test_short_chains_give_the_full_fits_forecast():
    request = structural.Request.of(data.load("GDPC1", end="2019"), structural.Model("semilocal"))
    full, brief = (each.run().forecast(8) for each in (request, BriefRequest.like(request)))
    assert (brief - full).abs().div(full["upper"] - full["lower"], axis=0).max(axis=None) < 0.04


def test_the_combined_scores_are_those_of_fitting_the_combination_at_each_origin():
    table = ensemble.backtest(NILE, horizon=2, origins=2)
    scores = [
        score(ensemble.fit(NILE[:end]).outlook(2), NILE[end : end + 2].to_numpy())
        for end in (50, 98)
    ]
    np.testing.assert_allclose(table.loc["Combined", "crps"], np.mean(scores, axis=0)[1])
    assert sorted(table.attrs["ranking"]) == ["Combined", "ETS", "Naive", "Structural"]
    alone = structural.backtest(NILE, horizon=2, origins=2, method="ml")
    pd.testing.assert_frame_equal(alone.loc["Structural"], table.loc["Structural"])
    assert len(alone.attrs["ranking"]) == 3


def test_a_lagged_predictor_is_known_for_as_long_as_its_lag_and_no_longer():
    x = pd.Series(np.random.default_rng(0).normal(size=100), NILE.index, name="x")
    y = 100 * x.shift(2) + NILE / 200
    model = structural.Model(predictors=("x",), lags={"x": 2})
    rmse = structural.backtest(y, model, x, horizon=3, origins=4, method="ml")["rmse"]["Structural"]
    assert rmse[2] < 2 < 30 < rmse[3]
