"""The primer's numbers, and the claims that its answers make."""

import re
from itertools import product

import numpy as np
import pytest
from scipy import stats

from modelkit import data, dsge, structural
from modelkit.charts import primer as charts
from modelkit.explorer.primer import sentences as primer_text
from modelkit.explorer.primer.steps import WORDS, PrimerView
from modelkit.primer import blocks, filtering, level

STEPS = pytest.mark.parametrize("run", [filtering.kalman_step, filtering.chain_step])


def says(step, *claims):
    """Ties a test to the words that it checks, so that neither changes without the other."""
    text = " ".join(" ".join(WORDS[step].values()).split())
    assert [claim for claim in claims if claim not in text] == []


def test_without_persistence_each_state_is_a_fresh_draw():
    says("equations", "Each state is then a fresh draw")
    for persistence in (0, 0.9):
        tables = [charts.two_equations(persistence, 0.7, seed).table for seed in range(40)]
        states = np.hstack([table.filter(like="Hidden state") for table in tables])
        for kind in (states[:, ::2], states[:, 1::2]):
            assert (kind[1:] * kind[:-1]).mean() == pytest.approx(persistence, abs=0.08)


@STEPS
@pytest.mark.parametrize(("date", "noise"), [(1, 0.7), (8, 0.3), (8, 0.7), (20, 3)])
def test_a_step_is_bayes_rule_and_particles_close_in_on_it(run, date, noise):
    step = run(date, noise, 20_000, 1)
    joint = step.predicted * step.likelihood * (1 if step.discrete else np.diff(step.states)[0])
    assert np.log(joint.sum()) == pytest.approx(step.log_score, abs=1e-4)
    np.testing.assert_allclose(joint / joint.sum(), step.filtered / step.filtered.sum(), atol=1e-6)
    assert step.particle_loglik == pytest.approx(step.loglik, abs=0.1)
    assert step.means[1] == pytest.approx(np.average(step.states, weights=step.filtered), abs=1e-3)
    assert step.particles.mean() == pytest.approx(step.means[1], abs=0.03)


@STEPS
def test_more_noise_always_moves_the_belief_less_on_the_same_data(run):
    says("filtering", "so it moves the belief less", "slider leaves them alone", "sd 0.7")
    for seed, date in product(range(8), (1, 2, 5, 12, 20)):
        steps = [run(date, noise, 1, seed) for noise in (0.1, 0.4, 0.7, 1.5, 3)]
        for step in steps:
            np.testing.assert_array_equal(step.y, steps[0].y)
            np.testing.assert_allclose(step.predicted, steps[0].predicted)
        moves = [np.abs(step.filtered - step.predicted).sum() for step in steps]
        assert np.diff(moves).max() < 1e-9
        assert moves[-1] < moves[2]


@STEPS
def test_the_score_is_a_density_and_the_scores_multiply_to_the_likelihood(run):
    says("filtering", "The scores multiply to the likelihood")
    steps = {date: run(date, filtering.NOISE, 1, 3) for date in range(1, 9)}
    texts = [primer_text.filtering(step, date, 0) for date, step in steps.items()]
    scores = [float(re.search(r"score of that value is \*\*(.+?)\*", text)[1]) for text in texts]
    assert np.log(scores).sum() == pytest.approx(steps[8].loglik, abs=0.02)
    assert f"log-likelihood of **{steps[8].loglik:.2f}**" in texts[-1]


@STEPS
def test_a_hundred_times_the_particles_give_ten_times_the_accuracy(run):
    says("filtering", "ten times the accuracy takes a hundred times the particles")

    def typical_error(count):
        steps = (run(5, 0.7, count, seed) for seed in range(150))
        return np.median([abs(step.particle_loglik - step.loglik) for step in steps])

    assert 7 < typical_error(30) / typical_error(3000) < 14


def test_particles_far_from_the_observation_still_have_weights():
    rng, far = np.random.default_rng(1), np.array([10.0, 20.0])
    cloud, loglik = filtering.particle_filter(np.zeros(1), far, np.copy, np.array([0.1]), rng)
    assert cloud.tolist() == [10, 10]
    assert loglik == pytest.approx(stats.norm.logpdf(10, scale=0.1) - np.log(2))


def gains(ratio):
    tables = level.estimates(y := data.load("Nile"), ratio)
    before, after = (tables[kind]["mean"] for kind in ("predicted", "filtered"))
    return (after - before) / (y - before)


@pytest.mark.parametrize("ratio", PrimerView.ratio.stops)
def test_the_gain_settles_where_the_formula_says(ratio):
    assert gains(ratio).iloc[-1] == pytest.approx(level.steady_gain(ratio), abs=2e-4)


def test_where_the_filter_and_exponential_smoothing_disagree():
    says("level", "meet again by 1881", "about 20 below", "until 1930", "the settled 0.03")
    gap = level.against_smoothing(0.001)["gap"]
    assert abs(gap["1881"]) < 1
    assert gap["1902":"1930"].between(-26, -17).all()
    assert gains(0.001)["1899"] > 1.3 * level.steady_gain(0.001)
    assert "furthest apart in 1873, by 35" in primer_text.local_level(0.001)
    says("level", "the lines part only at the start")
    for ratio in PrimerView.ratio.stops[1:]:
        assert level.against_smoothing(ratio)["gap"]["1895":].abs().max() < 3
    assert "never differ" in primer_text.local_level(3)


def test_a_constant_coefficient_is_too_sure_and_a_loose_one_too_vague():
    says("regression", "misses the truth at most dates", "needlessly wide", "0.95", "sd 0.2")
    for seed in range(12):
        right, constant, loose = (
            blocks.track_coefficient(*how, seed)
            for how in (("dynamic", 0.2), ("predictors", 0.2), ("dynamic", 1.5))
        )
        errors, covered = zip(*map(blocks.tracking_errors, (right, constant, loose)), strict=True)
        assert np.argmin(errors) == 0
        assert covered[1] < 0.5
        wider = (loose["upper"] - loose["lower"]) / (right["upper"] - right["lower"])
        assert wider.min() > 1
        assert wider.mean() > 2


def test_the_true_models_band_holds_the_coefficient_nine_times_in_ten():
    tables = (blocks.track_coefficient("reverting", 0.2, seed) for seed in range(40))
    assert np.mean([blocks.tracking_errors(t)[1] for t in tables]) == pytest.approx(0.9, abs=0.02)


def test_the_seasons_take_three_states():
    says("blocks", "three states", "row of -1s")
    built = blocks.build(structural.Model("level", seasonal="moving"), {}, 1)
    assert built.system.transition[1].tolist() == [0, -1, -1, -1]


def test_the_matrices_tell_a_holiday_from_a_predictor_and_a_small_number_from_zero():
    built = blocks.build(*PrimerView(tab="blocks", pieces=("x", "holiday")).recipe, 1)
    design, _, state_cov = primer_text.matrices(built)
    assert "x_t & d_t" in design
    assert "0.0064" in state_cov
    assert "$d_t$" in primer_text.state_order(built)


@pytest.mark.parametrize(("p", "q"), list(product(range(5), repeat=2)))
def test_an_arma_process_has_the_matrices_described(p, q):
    says("arma", "max(p, q + 1)", "fill the first column", "padded with zeros")
    view = PrimerView(tab="arma", p=p, q=q, ar=-0.95, ma=0.95)
    system, params, size = blocks.build(*view.recipe, 1).system, view.recipe[1], max(p, q + 1)
    assert len(blocks.build(*view.recipe, 1).states[1:]) == size
    np.testing.assert_allclose(system.transition[1:, 1], np.pad(params["ar"], (0, size - p)))
    theta = np.pad([1, *params["ma"]], (0, size - q - 1))
    np.testing.assert_allclose(system.state_cov[1:, 1:], np.outer(theta, theta))


def test_the_plug_in_forecast_is_at_the_maximum_itself():
    best = level.surface(100).best
    assert best[["noise_sd", "level_sd"]].tolist() == pytest.approx(
        np.sqrt([level.NOISE, level.DRIFT]), abs=0.01
    )


def test_what_more_years_do_to_the_two_bands():
    says("estimation", "closer with every step", "near zero", "hardly widens", "are closest")
    surfaces = {years: level.surface(years) for years in PrimerView.years.stops}
    near, far = np.array([s.widening.iloc[[0, -1]] for s in surfaces.values()]).T
    assert min(near.min(), far.min()) > 1
    assert (np.diff(near) < 0).all()
    assert far.argmin() == len(far) - 1
    odd = surfaces[50]
    widths = odd.plug_in["upper"] - odd.plug_in["lower"]
    assert odd.widening.iloc[-1] == far.max()
    assert odd.best["level_sd"] < 7
    assert widths.iloc[-1] < 1.05 * widths.iloc[0]
    assert re.search(r"1\.11 times.+1\.6\d times.+shocks at 6,", primer_text.estimation(odd))


def known_in(year, gap=False):
    y = data.load("Nile")[: str(year)]
    return level.estimates(data.leave_out(y, 1891, 1910) if gap else y)


def test_only_the_smoothed_line_rewrites_its_past():
    says("hindsight", "Only the smoothed line", "*before* 1899", "always meets the filtered line")
    early, late = known_in(1895), known_in(1905)
    same = {kind: np.allclose(early[kind][1:], late[kind]["1872":"1895"]) for kind in early}
    assert same == {"predicted": True, "filtered": True, "smoothed": False}
    assert late["smoothed"]["mean"]["1894":"1899"].is_monotonic_decreasing
    for year, gap in product((1872, 1900, 1911, 1970), (False, True)):
        lines = charts.as_of(year, gap, "smoothed").table[str(year) :].filter(regex="level$")
        assert lines.shape[1] == 3
        np.testing.assert_allclose(lines.iloc[0, 1], lines.iloc[0, 2])
        np.testing.assert_allclose(lines[1:], lines.iloc[0, 1])


def test_across_a_gap_the_filtered_band_widens_and_the_smoothed_one_bulges():
    says("hindsight", "keeps widening", "Seen from 1970 the smoothed one is widest in the middle")
    tables = known_in(1970, gap=True)
    filtered, smoothed = (
        (tables[k]["upper"] - tables[k]["lower"])["1891":"1910"] for k in ("filtered", "smoothed")
    )
    assert filtered.is_monotonic_increasing
    assert smoothed.idxmax().year in (1900, 1901)


def test_a_tougher_rule_trades_output_for_inflation():
    says("theory", "Inflation rises less", "deeper negative output gap")
    economies = [dsge.SmallNK().analyse({"psi1": psi1}) for psi1 in np.linspace(1.05, 3, 8)]
    inflation, gap = (
        np.array([economy.response(name, "e_u")["mean"][0] for economy in economies])
        for name in ("infl", "gap")
    )
    assert gap.max() < 0 < inflation.min()
    assert max(np.diff(inflation).max(), np.diff(gap).max()) < 0
