"""Series that rise in a recession, and alarms that were no recession."""

import numpy as np
import pandas as pd
import pytest
from support import dated

from modelkit import InputError, data, regime
from modelkit.regime.scoring import score_recessions

CHANGE = data.load("UNRATE", "chg")


def test_unemployment_finds_recessions_unasked():
    fit = regime.fit(CHANGE, regime.BusinessCycle())
    chance = fit.probabilities()["recession"]
    assert min(chance["2008-12"], chance["2020-04"]) > 0.95
    assert score_recessions(chance).auc > 0.985
    assert fit.summary()["mean"]["recession"] > 0.1


@pytest.mark.parametrize(
    ("y", "rises"),
    [
        (CHANGE, True),
        (CHANGE / 100, True),
        (-CHANGE, False),
        (data.load("UNRATE").diff(), True),
        (data.load("UNRATE", "pch", frequency="Q"), True),
        (data.load("UNRATENSA", "ch1"), True),
        (data.load("PAYEMS", "pch"), False),
        (-data.load("GDPC1", "pch"), True),
        (dated(np.random.default_rng(0).normal(size=200), "1960-01", "UNRATE"), False),
    ],
)
def test_the_direction_comes_from_the_values_and_not_just_the_name(y, rises):
    assert regime.Request.of(y, regime.BusinessCycle()).problem.model.countercyclical is rises


def test_a_countercyclical_model_is_the_mirror_image():
    q = {"sigma": [0.1, 0.2], "nu": [3, 9], "p": [0.9, 0.98], "p_volatility": [0.99, 0.99]}
    up, down = (
        regime.at(
            sign * CHANGE.rename("claims"),
            regime.BusinessCycle(countercyclical=sign > 0),
            q | {"recession": 0.2 * sign, "expansion": [-0.03 * sign, -0.05 * sign]},
        )
        for sign in (1, -1)
    )
    pd.testing.assert_frame_equal(up.smoothed, down.smoothed)


@pytest.mark.parametrize("name", ["UNRATE", "HOUSTNSA", "FEDFUNDS", "Nile"])
def test_a_level_with_no_trend_is_still_no_growth_rate(name):
    with pytest.raises(InputError, match="like a level"):
        regime.fit(data.load(name), regime.BusinessCycle())


def test_steady_growth_isnt_taken_for_a_level():
    for y in (
        data.load("CPIAUCSL", "pc1", "1960", "2000"),
        data.load("GDPC1", "pch", "1992", "2000"),
    ):
        assert not regime.BusinessCycle().why_unsuitable(y)


def test_a_false_alarm_is_a_spell_that_touches_no_recession():
    chance = dated(np.zeros(80), "2000Q1")
    chance["2001Q3":"2003Q2"] = chance["2005Q1"] = chance["2015Q4":"2016Q1"] = 0.9
    score = score_recessions(chance)
    assert (score.found, score.missed) == ([2001], [2007])
    assert [str(first) for first, _ in score.false_alarms] == ["2005Q1", "2015Q4"]
