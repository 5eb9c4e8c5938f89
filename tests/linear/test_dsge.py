from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import finite_differences, reference

from modelkit import InputError, data, dsge
from modelkit.dsge.linear import Variables
from modelkit.filters import expectations
from modelkit.inference.density import Density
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
    target = dsge.Request.of(model.data(), model).problem.target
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
    assert all(SMALL.verdict(row) == "unique" for _, row in fit.draws[::10].iterrows())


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
    with pytest.raises(InputError, match=r"an sd between 0\.0005 and 0\.5 "):
        dsge.SmallNK({"rho_u": (0.5, 0.6)})
    with pytest.raises(InputError, match="needs a mean between 0 and 1"):
        dsge.SmallNK({"rho_u": (1.5, 0.1)})


@pytest.mark.parametrize("prior", [(-1, 0.1), (0.1, 1e-9), (0.1, 5000), (1e-15, 1), (1e9, 1)])
@pytest.mark.parametrize("name", ["kappa", "rho_u", "sd_m"])
def test_an_impossible_prior_is_refused_for_the_right_reason(name, prior):
    with pytest.raises(InputError, match="an sd" if prior[0] == 0.1 else "mean"):
        dsge.SmallNK({name: prior})


def test_a_rule_exactly_on_the_boundary_is_indeterminate():
    assert SMALL.verdict({"psi1": 0.9, "psi2": 1.01, "kappa": 0.1, "rbar": 4}) == "indeterminate"


def test_the_models_rate_and_growth_are_the_data_at_the_bound_and_in_the_pandemic():
    y = SMALL.data("1984Q1", "2026Q2")
    fit = dsge.fit(y, SMALL)
    assert fit.converged
    assert fit.smoothed("ffr").loc["2012Q4"].tolist() == pytest.approx([0.16] * 3, abs=0.005)
    assert fit.smoothed("ygr")["mean"]["2020Q2"] == pytest.approx(-8.2, abs=0.05)
    for name in SMALL.observed:
        np.testing.assert_allclose(fit.history(name).sum(axis=1), y[name], atol=1e-6)
    gap, natural = (fit.smoothed(name)["mean"] for name in ("gap", "rstar"))
    assert gap["2019":"2022"].idxmin() == natural.idxmin() == pd.Period("2020Q2")
    assert gap["2020Q2"] < -1
    assert natural["2009"].mean() < -1


def test_outliers_leave_the_likelihood_alone():
    y = SMALL.data("2010Q1", "2024Q4")
    blank = y.drop(y.loc["2020"].index)
    everything = dsge.SmallNK(outliers=())
    assert SMALL.loglik({}, y) == pytest.approx(everything.loglik({}, blank))
    assert everything.loglik({}, y) < SMALL.loglik({}, y) - 50
    sampled, expected = (dsge.Request.of(*how) for how in ((y, SMALL), (blank, everything)))
    np.testing.assert_equal(sampled.problem.target.series, expected.problem.target.series)
    assert sampled.key != dsge.Request.of(y, everything).key


def test_a_missing_month_of_cpi_costs_no_quarter_of_inflation():
    inflation = SMALL.data("2025Q1", "2026Q2")["infl"]
    prices = data.load("CPIAUCSL", frequency="Q")
    assert inflation["2025Q4":"2026Q1"].sum() == pytest.approx(
        400 * np.log(prices["2026Q1"] / prices["2025Q3"])
    )
    assert inflation["2025Q4"] == pytest.approx(2.5, abs=0.05)


@pytest.mark.parametrize(
    ("model", "start", "end", "covered"),
    [
        (LARGE, "1966Q1", "2026Q2", "1947 Q3 to 2004 Q4"),
        (LARGE, "1940", None, "1947 Q3 to 2004 Q4"),
        (SMALL, None, "2100Q1", "1947 Q2 to 2026 Q2"),
    ],
)
def test_dates_beyond_a_models_data_are_refused(model, start, end, covered):
    with pytest.raises(InputError, match=covered):
        model.data(start, end)


def test_a_year_that_the_data_cover_in_part_is_accepted():
    assert LARGE.data("1947", "2004").equals(LARGE.all_data())


def test_the_right_count_of_roots_isnt_enough_for_a_solution():
    model, params = dsge.SmallNK(), {"rho_g": 1.1, "psi1": 0.5}
    assert model.verdict(params) == "explosive"
    assert model.loglik(params, model.data()) == -np.inf


def test_the_solver_never_fails_inside_the_smets_wouters_posterior():
    """One point in a thousand meets a nearly singular step, which would be a divergence."""
    model = dsge.SmetsWouters()
    fit = dsge.fit(model.data(), model)
    points, rng = fit.posterior.points, np.random.default_rng(0)
    nearby = np.vstack([points + 0.1 * (rng.permutation(points) - points) for _ in range(4)])
    assert np.isfinite(Density(fit.target, silent).evaluate(nearby)[0]).all()
