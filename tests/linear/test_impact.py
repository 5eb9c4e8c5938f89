"""What would have happened without an event."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from modelkit import InputError, data, structural
from modelkit.arrays import Z90
from modelkit.inference.progress import silent

DRIVERS, REAR = data.load("UKDrivers"), data.load("UKRearSeats")
DATES = pd.period_range("2010-01", periods=120, freq="M")
RNG = np.random.default_rng(5)
X = pd.Series(RNG.normal(size=120).cumsum(), DATES, name="x")
NOISE = RNG.normal(size=120)
Y = 2 * X + NOISE + 5 * (DATES >= "2018-01")


def chosen(y, x=None):
    return structural.ImpactRequest.of(y, "2018-01", x).fit_request.problem.model


def test_the_seat_belt_law_agrees_with_durbin_and_koopman():
    """They find -0.24 in logs (2012, section 8.2), from the whole sample and the petrol price."""
    law = structural.impact(DRIVERS, "1983-02", x=REAR)
    assert law.model.log
    assert law.model.seasonal
    relative = law.summary().loc["relative"]
    assert np.log1p(relative["mean"]) == pytest.approx(-0.24, abs=0.04)
    assert relative["lower"] < np.expm1(-0.24) < relative["upper"] < 0
    placebos = law.placebo(3)
    assert (placebos["end"] < law.date).all()
    assert placebos["false_alarm"].tolist() == [False] * 3
    assert law.request.public


def test_the_totals_band_is_that_of_a_sum_of_random_walk_values():
    walk, model = X.rename(None), structural.Model(noise=False, robust=False)
    runs = [structural.impact(walk, "2018-01", model=model, method="ml", seed=s) for s in range(6)]
    total = sum(run.summary().loc["total"] for run in runs) / len(runs)
    sd = runs[0].fit.params["sigma_level"]
    assert total["mean"] == pytest.approx((walk["2018-01":] - walk["2017-12"]).sum())
    exact = Z90 * sd * np.sqrt(np.sum(np.arange(1, 25) ** 2))
    assert (total["upper"] - total["lower"]) / 2 == pytest.approx(exact, rel=0.02)


def test_effects_add_up_and_pass_over_gaps():
    y, x = Y.mask(DATES == "2018-05"), X.mask(DATES == "2018-09")
    found = structural.impact(y, "2018-01", x, end="2019-06", method="ml")
    effects, summary = found.effects(), found.summary()
    assert (len(effects), effects["effect"].count()) == (18, 16)
    np.testing.assert_allclose(effects["effect"], effects["observed"] - effects["counterfactual"])
    last = effects[["cumulative", "cumulative_lower", "cumulative_upper"]].iloc[-1]
    np.testing.assert_allclose(last, summary.loc["total"][:3])
    assert summary.loc["mean", "mean"] == pytest.approx(effects["effect"].mean())
    assert summary.loc["mean", "lower"] < 5 < summary.loc["mean", "upper"]
    assert summary.loc["total", "tail_probability"] < 0.001


def test_nothing_after_the_date_reaches_the_counterfactual_or_the_placebos():
    def run(y):
        request = structural.ImpactRequest.of(y, "2018-01", X + 50, method="ml")
        found = request.result(request.compute(silent))
        return found.effects().filter(like="counterfactual"), found.placebo(2)

    for a, b in zip(run(Y + 100), run((Y + 100).where(DATES < "2018-01", -1e4)), strict=True):
        pd.testing.assert_frame_equal(a, b)


def test_a_placebo_finds_an_earlier_event():
    earlier = Y + 8 * (DATES >= "2016-02")
    placebos = structural.impact(earlier, "2018-01", X, method="ml").placebo(2)
    assert placebos["false_alarm"].tolist() == [False, True]


def test_a_slope_or_season_is_added_only_if_the_controls_leave_one():
    shared = X + 0.8 * np.arange(120) + 4 * np.sin(np.arange(120) * np.pi / 6)
    series = [shared + noise for noise in np.random.default_rng(1).normal(size=(20, 120))]
    with_control, alone = ([chosen(y, x) for y in series] for x in (shared, None))
    # AIC takes a needless slope about one time in six.
    assert sum((m.trend, m.seasonal) == ("level", None) for m in with_control) >= 14
    assert all(m.trend != "level" and m.seasonal for m in alone)


@pytest.mark.parametrize("name", ["PAYEMS", "UNRATE"])
def test_a_recessions_slope_is_not_carried_on_as_an_effect(name):
    y = data.load(name)
    found = structural.impact(y, "2009-03", end="2012-03")
    assert found.model.trend == structural.choose(y[:"2009-02"]).trend
    assert found.summary().loc["mean", "lower"] < 0 < found.summary().loc["mean", "upper"]


def test_a_slope_reverts_with_controls_too():
    y = X + np.random.default_rng(2).normal(0, 0.5, 120).cumsum().cumsum()
    assert chosen(y, X).trend == "semilocal"


def test_only_a_steady_series_goes_without_a_slope():
    assert chosen(pd.Series(NOISE, DATES)).trend == "level"
    assert structural.choose(data.load("UNRATENSA")[:"2017"]).trend == "level"
    assert chosen(data.load("UNRATENSA")).trend == "damped"


@pytest.mark.parametrize(
    ("date", "size", "robust"), [("2004-03", 8, False), ("2004-03", 80, True), ("2017-11", 8, True)]
)
def test_unusual_dates_are_set_aside_only_if_huge_or_recent(date, size, robust):
    dates = pd.period_range("1980-01", "2019-12", freq="M")
    walk = pd.Series(np.random.default_rng(3).normal(size=len(dates)).cumsum(), dates)
    assert chosen(walk + size * (dates == date)).robust == robust


def test_the_niles_drop_is_clear_over_a_decade():
    found = structural.impact(data.load("Nile"), "1899", end="1908")
    assert found.summary().loc["mean", "upper"] < 0


def test_a_pandemic_before_the_date_hides_no_season():
    y = X + 3 * np.sin(np.arange(120) * np.pi / 6) + 200 * (DATES == "2015-04")
    assert chosen(y).seasonal


def test_a_rate_that_has_been_near_zero_stays_out_of_logs():
    assert not chosen(data.load("FEDFUNDS", start="1990")).log
    assert chosen(data.load("GDPC1"), data.load("FEDFUNDS", frequency="Q")).needs == ("FEDFUNDS",)


def test_many_controls_are_cut_to_those_that_matter_or_to_their_common_factor():
    unrelated = pd.DataFrame(np.random.default_rng(1).normal(size=(120, 40)), DATES)
    assert chosen(Y, unrelated.cumsum().assign(x=X)).predictors == ("x",)
    assert chosen(Y, (3 * unrelated).add(X, axis=0)).predictors[0].startswith("common factor")


def test_a_given_model_keeps_its_predictors_and_lags():
    model = structural.Model(predictors=("x",), lags={"x": 2})
    y = Y.shift(2)
    found = structural.impact(y, "2018-03", X[:-2], model=model, method="ml")
    same = structural.fit(y[:"2018-02"], model, X, method="ml").forecast(22, X["2018-03":])
    np.testing.assert_allclose(found.effects()["counterfactual"], same["mean"])
    assert len(found.placebo(2)) == 2


def test_a_share_of_a_total_that_may_be_negative_is_left_out():
    summary = structural.impact(pd.Series(NOISE, DATES), "2018-01", method="ml").summary()
    assert summary.loc["relative"].isna().all()


def test_a_page_can_read_an_impact_without_pytensor():
    request = structural.ImpactRequest.of(DRIVERS, "1983-02", REAR)
    script = (
        "import pickle, sys; from modelkit import data, structural\n"
        "y, x = data.load('UKDrivers'), data.load('UKRearSeats')\n"
        "r = structural.ImpactRequest.of(y, '1983-02', x)\n"
        "r.result(pickle.load(sys.stdin.buffer)).effects(), r.key, r.placebo().key\n"
        "assert 'pytensor' not in sys.modules"
    )
    entry = pickle.dumps(pickle.loads(pickle.dumps(request)).entry())
    subprocess.run([sys.executable, "-c", script], input=entry, check=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"date": "soon"}, "isn't a date"),
        ({"date": "2030"}, "runs from Jan 2010 to Dec 2019"),
        ({"date": "2010-01"}, "both before"),
        ({"date": "2010-08"}, "there are 7"),
        ({"y": Y.mask(DATES == "2018-01"), "end": "2018-01"}, "no value for Jan 2018"),
        ({"y": Y.mask(DATES.year == 2018), "end": "2018-06"}, "from Jan 2018 to Jun 2018.*gap"),
        ({"end": "2017"}, "comes before the event"),
        ({"x": X[:"2019-03"]}, "no value for Apr 2019"),
        ({"x": X.mask(DATES.year == 2018)}, "no value for Jan 2018"),
        ({"x": X["2017-06":]}, "there are 7"),
        ({"x": X.where(DATES >= "2018-01", 0)}, "constant before"),
        ({"x": {"itself": 3 * Y}}, "exactly"),
        ({"x": X.to_numpy()}, "must be a DataFrame"),
        ({"x": pd.concat([X, X], axis=1)}, "same name"),
        ({"model": "level"}, "structural.Model"),
        ({"model": structural.Model(log=True)}, "above zero"),
        ({"y": data.load("PAYEMS"), "date": "1990", "x": None}, "by Dec 2009"),
    ],
)
def test_bad_input_gets_a_sentence(options, words):
    with pytest.raises(InputError, match=words):
        structural.ImpactRequest.of(**({"y": Y, "date": "2018-01", "x": X} | options))
