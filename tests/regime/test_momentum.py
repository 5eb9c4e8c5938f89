import arviz
import numpy as np
import pandas as pd
import pytest
from support import reference

from modelkit import data, regime
from modelkit.inference import density
from modelkit.inference.progress import silent
from modelkit.regime.stories import outlier_regime

CASES = reference("momentum")["cases"]
SHORT = data.load("GDPC1", "pch", "2010Q1", "2019Q3")


def fit_case(name, **options):
    case = CASES[name]
    y = data.load("GDPC1", "pch", case["first"], case["last"])
    return regime.fit(y, regime.Momentum(sticky=case["sticky"]), **options), case


def assert_agrees(fit, case, tolerance):
    sigma = fit.trace.posterior["sigma"].values
    assert (sigma[..., 0] > sigma[..., 1]).mean() == pytest.approx(
        case["share_sigma1_above_sigma2"], abs=tolerance
    )
    np.testing.assert_allclose(
        fit.probabilities("filtered")["random walk"], case["filtered"], atol=tolerance
    )


@pytest.mark.parametrize("name", ["2010q1_2019q3_sticky5", "2010q1_2019q3_sticky20"])
def test_the_posterior_is_that_of_an_independent_sampler(name):
    fit, case = fit_case(name, draws=5000)
    np.testing.assert_allclose(fit.summary()["median"][:7], case["medians"], atol=0.02)
    assert_agrees(fit, case, 0.04)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", ["2010q1_2026q2_sticky5", "1947q2_2026q2_sticky5"])
def test_separate_modes_get_their_true_weights_from_any_seed(name, seed):
    assert_agrees(*fit_case(name, seed=seed), 0.06)


def test_independent_fits_agree_on_the_modes_shares():
    """One fit's chains are dealt equal shares of each mode, so R-hat across them can't see a wrong
    share. Here each "chain" is a whole fit from its own seed."""
    fits = [fit_case("2010q1_2026q2_sticky5", seed=seed)[0] for seed in range(4)]
    assert all(len(fit.stories) == 2 for fit in fits)
    in_one_mode = [fit.draws["sigma[random walk]"] > fit.draws["sigma[momentum]"] for fit in fits]
    assert arviz.rhat(np.array(in_one_mode, dtype=float), method="identity") < 1.002


def test_each_mode_tells_its_story_and_the_outlier_regime_is_named():
    fit, _ = fit_case("2010q1_2026q2_sticky5")
    assert [story.text.split(" in 2020")[0] for story in fit.stories] == ["momentum", "random walk"]
    assert "2020" in outlier_regime(fit.y, fit.stories)
    quiet = regime.fit(SHORT)
    assert outlier_regime(quiet.y, quiet.stories) is None


def test_the_marginal_likelihood_is_the_likelihood_averaged_over_the_prior():
    fit = regime.fit(SHORT[:14], regime.Momentum(alpha_sd=0.5))
    points = fit.target.draw_prior(200_000, np.random.default_rng(0))
    from modelkit.filters import hmm

    logliks = hmm.smooth(*fit.problem.arrays(fit.target.parameters(points))).log_predictive.sum(
        axis=0
    )
    assert fit.log_marginal_likelihood == pytest.approx(np.log(np.exp(logliks).mean()), abs=0.1)


def test_a_seed_gives_the_same_draws_and_a_slider_compiles_nothing():
    first, again, other = (
        regime.Request.of(SHORT, regime.Momentum(), seed=s).compute(silent) for s in (4, 4, 5)
    )
    np.testing.assert_array_equal(first["points"], again["points"])
    assert not np.array_equal(first["points"], other["points"])
    graphs = set(density._programs)
    regime.fit(data.leave_out(SHORT[3:], "2015", "2015"), regime.Momentum(sticky=33, rho_sd=0.3))
    assert set(density._programs) == graphs


def test_forecasts_carry_the_last_filtered_probabilities_through_the_chain():
    fit = regime.fit(SHORT)
    used = fit.draws.iloc[fit._entry["used"]]
    stay, last = used.iloc[:, 3:5].to_numpy().T, fit._entry["last"][0]
    assert last.mean() == pytest.approx(fit.probabilities("filtered").iloc[-1, 0], abs=1e-5)
    chance = last
    for _, row in fit.forecast_regimes(3).iterrows():
        chance = chance * stay[0] + (1 - chance) * (1 - stay[1])
        assert row["random walk"] == pytest.approx(chance.mean(), abs=1e-5)
    chance = last * stay[0] + (1 - last) * (1 - stay[1])
    mixture = chance * used.iloc[:, 0] + (1 - chance) * (
        used.iloc[:, 1] + used["rho"] * SHORT.iloc[-1]
    )
    forecast = fit.forecast(8)
    assert forecast["mean"].iloc[0] == pytest.approx(mixture.mean(), abs=0.02)
    assert forecast.index[0] == pd.Period("2019Q4")
    assert (forecast["lower"] < fit.forecast(8, prob=0.5)["lower"]).all()


def test_a_gap_at_the_end_is_forecast_through():
    short, blank = regime.fit(SHORT[:-2]), regime.fit(data.leave_out(SHORT, "2019Q2", None))
    np.testing.assert_allclose(blank.forecast(2), short.forecast(4)[2:], atol=0.12)


def test_summaries_of_the_regimes_agree_with_each_other():
    fit = regime.fit(SHORT)
    assert list(fit.summary()) == ["mean", "sd", "lower", "median", "upper", "ess_bulk", "r_hat"]
    np.testing.assert_allclose(
        fit.summary()["ess_bulk"]["rho"], arviz.ess(fit.trace)["rho"], rtol=0.25
    )
    np.testing.assert_allclose(
        fit.probabilities("smoothed").iloc[-1], fit.probabilities("filtered").iloc[-1], atol=1e-6
    )
    paths = (fit.sample_paths(3000) == "random walk").mean(axis=1)
    np.testing.assert_allclose(paths, fit.probabilities()["random walk"], atol=0.05)
    stay = fit.summary()["median"]["p[momentum]"]
    assert fit.durations()["median"]["momentum"] == pytest.approx(1 / (1 - stay), rel=1e-3)
    assert (fit.transitions().index.name, fit.transitions().columns.name) == ("from", "to")
    assert fit.learning()["y0"] < 0.1 < fit.learning()["sigma[momentum]"]


def test_sensitivity_is_what_refitting_gives():
    table = regime.sensitivity(regime.fit(SHORT), "filtered")
    np.testing.assert_allclose(
        table[20]["random walk"], CASES["2010q1_2019q3_sticky20"]["filtered"], atol=0.04
    )
