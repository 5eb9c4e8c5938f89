from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import finite_differences, reference

from modelkit import InputError, dsge
from modelkit.dsge.linear import Variables
from modelkit.filters import expectations
from modelkit.inference.compiled import Density
from modelkit.inference.progress import silent

SMALL, LARGE = dsge.SmallNK(), dsge.SmetsWouters()
DYNARE = reference("dsge")
POINTS = {"small": (SMALL, {}), "sw": (LARGE, DYNARE["sw"]["points"]["mode"])}


def test_likelihoods_equal_dynares():
    assert SMALL.loglik({}, SMALL.data()) == pytest.approx(DYNARE["small"]["loglik"], abs=1e-6)
    for point, start, loglik in DYNARE["sw"]["loglik"]:
        assert LARGE.loglik(DYNARE["sw"]["points"][point], LARGE.data(start)) == pytest.approx(
            loglik, abs=1e-6
        )


@pytest.mark.parametrize("name", POINTS)
def test_responses_and_variances_equal_dynares(name):
    solution = POINTS[name][0].solve(POINTS[name][1])
    for j, paths in enumerate(DYNARE[name]["responses"].values()):
        np.testing.assert_allclose(
            solution.responses(list(paths), 8)[..., j].T, list(paths.values()), atol=1e-6
        )
    expected = DYNARE[name]["variance_percent"]
    variances = solution.variances(list(expected))
    np.testing.assert_allclose(
        100 * variances / variances.sum(axis=1)[:, None],
        [list(row.values()) for row in expected.values()],
        atol=1e-6,
    )


def test_smoothed_states_history_and_forecasts_equal_dynares():
    small, expected = SMALL.analyse({}), DYNARE["small"]
    for ours, theirs in (("rstar", "rstar"), ("gap", "x")):
        np.testing.assert_allclose(
            small.smoothed(ours)["mean"], expected["smoothed"][theirs], atol=1e-6
        )
    for part in (*SMALL.shocks, "initial"):
        np.testing.assert_allclose(small.history("ygr")[part], expected["history"][part], atol=1e-6)
    for name in SMALL.observed:
        np.testing.assert_allclose(
            small.forecast(8)["mean"][name], expected["forecast"][name], atol=1e-6
        )
    point = POINTS["sw"][1]
    large, expected = LARGE.analyse(point, LARGE.data("1965Q1")), DYNARE["sw"]["smoothed"]
    np.testing.assert_allclose(large.smoothed("gap")["mean"], expected["gap"], atol=1e-6)
    rate = large.smoothed("rstar")["mean"] - LARGE.solve(point).means(["rstar"])[0]
    np.testing.assert_allclose(rate / 4, expected["rrf"], atol=1e-6)


@pytest.mark.parametrize("model", [SMALL, LARGE])
def test_the_equations_hold_along_every_response_and_history_adds_up(model):
    solution = model.solve({})
    names = solution.matrices.variables
    paths = np.pad(solution.responses(names, 30), ((1, 0), (0, 0), (0, 0)))
    for left, right in model.equations(SimpleNamespace(**model.defaults), Variables()):
        residual = np.zeros((29, len(model.shocks)))
        for (name, shift), c in (left - right).terms.items():
            if name in model.shocks:
                residual[0, list(model.shocks).index(name)] += c * model.defaults[f"sd{name[1:]}"]
            else:
                residual += c * paths[1 + shift : 30 + shift, names.index(name)]
        assert np.abs(residual).max() < 1e-9
    analysis = model.analyse({})
    for name in set(model.observed) & set(model.reported):
        np.testing.assert_allclose(
            analysis.history(name).sum(axis=1), model.data()[name], atol=1e-7
        )


def test_verdicts_equal_dynares():
    for case in DYNARE["small"]["determinacy"]:
        params = {name: value for name, value in case.items() if name != "verdict"}
        assert SMALL.verdict(params) == case["verdict"].replace("no stable solution", "explosive")
        if case["verdict"] != "unique":
            assert SMALL.loglik(params, SMALL.data()) == -np.inf
            with pytest.raises(InputError, match="stable solution"):
                SMALL.solve(params)


@given(st.floats(0, 1.5), st.floats(0.03, 1), st.floats(0, 8), st.floats(0, 0.95))
def test_the_verdict_flips_where_the_formula_says(psi2, kappa, rbar, rho_R):
    params = {"psi2": psi2, "kappa": kappa, "rbar": rbar, "rho_R": rho_R}
    edge = 1 - (1 - 1 / (1 + rbar / 400)) * psi2 / kappa
    assert SMALL.taylor_boundary(params, np.array([psi2]))[0] == pytest.approx(edge, abs=1e-8)
    assert SMALL.verdict(params | {"psi1": edge + 1e-4}) == "unique"
    assert np.isfinite(SMALL.solve(params | {"psi1": edge + 1e-4}).impact).all()
    assert SMALL.verdict(params | {"psi1": edge - 1e-4}) == "indeterminate"


def test_the_large_models_boundary_is_where_its_verdict_flips():
    edge = LARGE.taylor_boundary({}, np.array([0.3]))[0]
    verdicts = [LARGE.verdict({"r_y": 0.3, "r_pi": edge + step}) for step in (-1e-3, 1e-3)]
    assert verdicts == ["indeterminate", "unique"]


@pytest.mark.parametrize("model", [SMALL, LARGE])
def test_the_solutions_derivative_equals_finite_differences(model):
    rng, arrays = np.random.default_rng(0), model.matrices(model.defaults).arrays()
    X, R = expectations.solve(*arrays)
    weights = rng.normal(size=X.shape), rng.normal(size=R.shape)
    for i, derivative in enumerate(expectations.pull_back(*arrays[:2], X, R, *weights)):
        direction = rng.normal(size=derivative.shape) * (arrays[i] != 0)

        def moved(step, i=i, direction=direction):
            solved = expectations.solve(*arrays[:i], arrays[i] + step * direction, *arrays[i + 1 :])
            return sum((w * part).sum() for w, part in zip(weights, solved, strict=True))

        assert (derivative * direction).sum() == pytest.approx(
            finite_differences(moved, 0.0, 1e-7), rel=1e-4
        )


@pytest.mark.parametrize("model", [SMALL, pytest.param(LARGE, marks=pytest.mark.slow)])
def test_the_sampled_density_has_the_right_gradient(model):
    target = dsge.Request.of(model.data(), model).sample.target
    density = Density(target, silent)
    point = np.array(
        [
            [
                prior.unconstrain(v)
                for prior, v in zip(target.flat_priors, model.defaults.values(), strict=True)
            ]
        ]
    )
    numeric = finite_differences(lambda p: density.evaluate(p)[0][0], point, 1e-5)
    np.testing.assert_allclose(density.evaluate(point)[1], numeric, 1e-4, 1e-4)


def test_the_small_posterior_is_that_of_a_long_random_walk_chain():
    fit = dsge.fit(SMALL.data(), SMALL, seed=2)
    for name, (mean, sd) in DYNARE["small"]["posterior"].items():
        assert fit.summary()["mean"][name] == pytest.approx(mean, abs=0.15 * sd), name
    assert all(SMALL.verdict(row) == "unique" for row in fit._used)


def test_loose_priors_put_most_of_the_mass_on_a_steep_phillips_curve():
    fit = dsge.fit(SMALL.data(), dsge.SmallNK({"kappa": (0.2, 0.1), "rho_u": (0.5, 0.2)}))
    assert (fit.draws["kappa"] > 0.12).mean() == pytest.approx(0.98, abs=0.015)


def test_the_shipped_smets_wouters_means_lie_in_the_papers_intervals():
    means = dsge.fit(LARGE.data(), LARGE).summary()["mean"]
    assert [
        name
        for name, (low, high) in DYNARE["sw"]["paper"].items()
        if not low <= means[name] <= high
    ] == []


def test_priors_have_the_moments_they_are_given():
    size = LARGE.parameters["sd_a"].prior.base
    assert (2 * size.scale, 2 * size.shape) == pytest.approx(
        (0.006380241932496169, 2.0015910827761836)
    )
    slope = SMALL.parameters["kappa"].prior
    assert stats.gamma.stats(slope.shape, scale=1 / slope.rate) == pytest.approx((0.1, 0.05**2))
    with pytest.raises(InputError, match="needs a mean between 0 and 1"):
        dsge.SmallNK({"rho_u": (0.5, 0.6)})


def test_the_pandemic_and_the_zero_bound_are_unobserved():
    latest = SMALL.data(end="2026Q2")
    assert latest.loc["2020Q2"].isna().all()
    assert latest.loc["2012Q1"].isna().tolist() == [False, False, True]
    assert np.isfinite(SMALL.loglik({}, latest))
