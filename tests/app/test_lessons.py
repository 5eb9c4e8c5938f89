"""The figures in each lesson's answer are the ones that the app computes."""

import numpy as np
import pytest

from modelkit.charts import dsge as dsge_charts
from modelkit.explorer.lessons import lessons

LESSONS = lessons()


def says(name, *phrases):
    assert all(phrase in LESSONS[name].answer for phrase in phrases)
    return LESSONS[name].view


def test_there_are_enough_and_each_has_an_answer():
    asked = [lesson for lesson in LESSONS.values() if lesson.question]
    assert len(asked) >= 8
    assert all(len(lesson.answer) > 80 for lesson in asked)


def test_sticky():
    view = says("sticky", "about 13 quarters", "4 or 5", "Bayes factor of about 2")
    loose, tight = (other.request.run() for other in view.compared.values())
    assert loose.durations()["median"].between(3.5, 5.5).all()
    assert tight.durations()["median"].mean() == pytest.approx(13, abs=1)
    assert (
        tight.probabilities("filtered").diff().abs().sum().sum()
        < loose.probabilities("filtered").diff().abs().sum().sum()
    )
    assert np.exp(view.comparison.run()["log_marginal_likelihood"].diff().iloc[1]) == pytest.approx(
        2, abs=0.4
    )


def test_pandemic():
    stories = says("pandemic", "74% and 26%").request.run().stories
    assert [story.probability for story in stories] == pytest.approx([0.74, 0.26], abs=0.015)
    assert [story.smoothed["momentum"]["2013"].mean() for story in stories] == pytest.approx(
        [0, 1], abs=0.1
    )


def test_hindsight():
    fit = says("hindsight", "about 13%", "about 53%", "0.6%").request.run()
    chances = [fit.probabilities(kind)["recession"]["2008Q2"] for kind in ("filtered", "smoothed")]
    assert chances == pytest.approx([0.13, 0.53], abs=0.02)
    assert np.sign(fit.y["2008Q1":"2008Q3"]).tolist() == [-1, 1, -1]


def test_how_many():
    gains = np.exp(says("how-many", "about 150").comparison.run()["log_marginal_likelihood"].diff())
    assert gains.iloc[1] == pytest.approx(150, rel=0.15)
    assert 0.5 < gains.iloc[2] < 2


def test_too_close():
    view = says("too-close", "about 75%", "62%", "about 98%")
    assert view.accuracy(view.fit.task.run()) == pytest.approx((0.75, 0.62), abs=0.015)
    apart = view.replace(gap=2.5)
    assert apart.accuracy(apart.fit.task.run())[0] == pytest.approx(0.98, abs=0.01)


def test_shocks():
    fit = says("shocks", "four shocks").request.run()
    assert sum(name.startswith("sigma") for name in fit.labels) == 4


def test_fed_funds():
    view = says("fed-funds", "about 0.56", "about 1.1 points")
    fit = view.request.run()
    assert fit.states()["FEDFUNDS"].iloc[-1] == pytest.approx(0.56, abs=0.02)
    assert (fit.forecast(6, view.future) - fit.forecast(6))["mean"].iloc[-1] == pytest.approx(
        1.1, abs=0.05
    )


def test_interval():
    view = says("interval", "20 million", "about 230,000")
    changes = view.y.diff()
    assert changes.iloc[-36:].abs().max() < 240
    assert changes["2020-04"] ** 2 > (changes.drop("2020-04") ** 2).sum()
    textbook, robust = (each.combined.task.run() for each in (view, view.replace(robust=True)))
    assert np.ptp(textbook.forecast(1)[["lower", "upper"]].to_numpy()) / 2 > 2000
    assert np.ptp(robust.forecast(1)[["lower", "upper"]].to_numpy()) / 2 == pytest.approx(
        230, abs=15
    )


def test_averaging():
    table = says("averaging", "about 6% below", "9% below", "too few").tasks()[0].run()
    crps = table["crps"].groupby("forecaster").mean()
    gains = 1 - crps["Combined"] / crps[["ETS", "Structural"]]
    assert gains.tolist() == pytest.approx([0.06, 0.09], abs=0.01)
    assert table.attrs["lead"] < 2


def test_seat_belts():
    view = says("seat-belts", "about 19%", "about 17%", "wider band")
    rows = [
        each.impact.task.run().summary().loc["relative"]
        for each in (view, view.replace(controls=()))
    ]
    assert [row["mean"] for row in rows] == pytest.approx([-0.19, -0.17], abs=0.01)
    assert np.diff([row["upper"] - row["lower"] for row in rows]) > 0


def test_taylor():
    view = says("taylor", "0.983", "0.99 will do")
    assert view.plain.taylor_boundary(view.point, np.array([0.5]))[0] == pytest.approx(
        0.983, abs=5e-4
    )
    assert [view.plain.verdict({"psi1": p}) for p in (view.point["psi1"], 0.99)] == [
        "indeterminate",
        "unique",
    ]


def test_after_2021():
    view = says(
        "after-2021", "about 2.7 points", "about 0.9", "Demand adds nothing", "about 4.5", "five of"
    )
    fits = [rival.fit.task.run() for rival in view.rivals.values()]
    assert all(fit.converged for fit in fits)
    usual, loose = (fit.history("infl")["2021Q1":"2022Q4"].mean() for fit in fits)
    assert usual[["e_u", "e_m", "e_g"]].tolist() == pytest.approx([2.7, 0.9, 0], abs=0.1)
    assert loose["e_m"] == pytest.approx(4.5, abs=0.1)
    assert fits[1].draws["kappa"].median() > 10 * fits[0].draws["kappa"].median()
    assert (view.y.loc["2021Q1":"2022Q4", "ffr"] < 0.25).sum() == 5


def test_loose_priors():
    view = says("loose-priors", "about 98%", "near 0.47", "a peak for each story", "nearly all")
    fits = {priors: rival.fit.task.run() for priors, rival in view.rivals.items()}
    loose, usual = (fit.draws["kappa"] for fit in fits.values())
    assert [(loose > 0.12).mean(), loose.median()] == pytest.approx([0.98, 0.47], abs=0.01)
    assert (usual < 0.12).mean() > 0.95
    assert f"about {usual.median():.2f}" in LESSONS["loose-priors"].question
    peaks = dsge_charts.under_priors(fits, "kappa").table.idxmax().tolist()
    assert peaks == pytest.approx([0.47, 0.03], rel=0.35)


def test_the_belief_example():
    assert LESSONS["belief"].view.prior.duration_quantiles((0.05, 0.95)) == pytest.approx(
        [4, 20], abs=0.02
    )
