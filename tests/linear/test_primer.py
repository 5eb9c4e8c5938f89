"""The primer's numbers, and the claims that its answers make."""

import numpy as np
import pytest

from modelkit import data, dsge, structural
from modelkit.primer import blocks, filtering, level


@pytest.mark.parametrize("run", [filtering.kalman_step, filtering.chain_step])
def test_a_step_is_bayes_rule_and_particles_close_in_on_it(run):
    step = run(8, 0.7, 20_000, 1)
    joint = (
        step.predicted * step.likelihood * (1 if len(step.states) == 2 else np.diff(step.states)[0])
    )
    assert np.log(joint.sum()) == pytest.approx(step.score, abs=1e-4)
    np.testing.assert_allclose(joint / joint.sum(), step.filtered / step.filtered.sum(), atol=1e-6)
    assert step.particle_loglik == pytest.approx(step.loglik, abs=0.1)
    assert step.particles.mean() == pytest.approx(
        np.average(step.states, weights=step.filtered), abs=0.03
    )


def test_the_gain_settles_where_the_formula_says():
    y = data.load("Nile")
    tables = level.beliefs(y, 0.3)
    before, after = (tables[kind]["mean"].iloc[-1] for kind in ("predicted", "filtered"))
    assert (after - before) / (y.iloc[-1] - before) == pytest.approx(level.steady_gain(0.3))


def test_the_surface_peaks_at_the_known_maximum_and_plug_in_bands_are_narrow_on_short_samples():
    def widening(years):
        surface = level.surface(years)
        plain, averaged = (
            (t["upper"] - t["lower"]).iloc[-1] for t in (surface.plug_in, surface.averaged)
        )
        return averaged / plain

    best = level.surface(100).grid.nlargest(1, "loglik").iloc[0]
    assert (best["noise"], best["drift"]) == pytest.approx(
        np.sqrt([level.NOISE, level.DRIFT]), abs=4
    )
    assert widening(10) > 1.4 > 1.2 > widening(100)


def test_across_a_gap_the_filtered_band_widens_and_the_smoothed_one_bulges():
    tables = level.beliefs(data.leave_out(data.load("Nile"), 1891, 1910))
    filtered, smoothed = (
        (tables[k]["upper"] - tables[k]["lower"])["1891":"1910"] for k in ("filtered", "smoothed")
    )
    assert filtered.is_monotonic_increasing
    assert smoothed.idxmax().year in (1900, 1901)


def test_state_counts():
    arma = blocks.build(
        structural.Model("constant", arima=(1, 0, 3)), {"ar": [0.5], "ma": [0.1] * 3}, 1
    )
    assert len(arma.states) == 1 + 4
    assert len(blocks.build(structural.Model(seasonal="moving"), {}, 1).states) == 1 + 3


def test_the_right_shock_size_tracks_a_coefficient_best():
    tables = [
        blocks.track_coefficient(*how, 1)
        for how in (("dynamic", 0.2), ("predictors", 0.2), ("dynamic", 1.5))
    ]
    assert np.argmin([((t["mean"] - t["truth"]) ** 2).mean() for t in tables]) == 0


def test_a_tougher_rule_trades_output_for_inflation():
    soft, tough = (dsge.SmallNK().analyse({"psi1": psi1}) for psi1 in (1.1, 3))
    for name in ("infl", "gap"):
        assert tough.response(name, "e_u")["mean"][0] < soft.response(name, "e_u")["mean"][0]
