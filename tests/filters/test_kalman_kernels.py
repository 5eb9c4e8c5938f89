"""The sampler's entry point, against `kalman.loglik`, which takes no steady-state shortcut."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import solve_discrete_lyapunov
from support import finite_differences

from modelkit.filters import expectations, kalman
from modelkit.filters.kalman_forward import Model, forward
from modelkit.filters.kalman_kernels import likelihood, series_sum
from modelkit.filters.system import System

DATES, BREAK = 400, 200


def settling_model(m, start="given", change="gap"):
    """One that reaches a steady state, leaves it at date BREAK, and reaches it again."""
    rng, p = np.random.default_rng(m), min(m, 2)
    transition, shocks = rng.normal(size=(2, m, m))
    transition *= 0.7 / np.abs(np.linalg.eigvals(transition)).max()
    arrays = {
        "design": rng.normal(size=(p, m)),
        "obs_variance": rng.uniform(0.5, 1, p),
        "state_cov": shocks @ shocks.T / m + 0.1 * np.eye(m),
    }
    if change == "state_sizes":
        arrays[change] = np.full((DATES, 1 + m), 0.7)
        arrays[change][BREAK] *= 3
    elif change != "gap":
        arrays[change] = np.stack([arrays[change]] * DATES)
        arrays[change][BREAK] *= 3
    system = System(
        **arrays,
        transition=transition,
        intercept=rng.normal(size=m),
        initial_cov=np.eye(m),
        stationary=start == "stationary",
        diffuse=np.arange(m) < 3 * (start == "diffuse"),
    )
    y = kalman.simulate(system, DATES, rng)[1]
    if change == "gap":
        y[BREAK, -1] = np.nan
    return system, y


def arguments(system, y, **changes):
    every = np.ones_like(system.transition)
    return {
        "y": np.nan_to_num(y),
        "seen": np.isfinite(y).astype(float),
        "Z": system.design,
        "h": system.obs_variances,
        "T": system.transition,
        "c": system.intercept,
        "Q": system.state_covs,
        "S": system.state_sizes,
        "a1": system.initial_mean,
        "P1": system.initial_cov,
        "stationary": system.stationary,
        "directions": system.unknown_directions,
        "free_T": every,
        "free_Q": every,
        "by_design": False,
    } | changes


def steady_dates(system, y):
    given, rows = arguments(system, y), np.ones(len(system.transition))
    model = Model(*(given[name] for name in Model._fields))
    source = forward(model, given["a1"], given["P1"], 0, rows, True)[1].source
    return source != np.arange(len(y))


@pytest.mark.parametrize("change", ["gap", "design", "obs_variance", "state_cov", "state_sizes"])
@pytest.mark.parametrize("start", ["given", "stationary", "diffuse"])
@pytest.mark.parametrize("m", [1, 2, 3, 4, 5, 9, 17])
def test_the_gradient_is_right_through_a_steady_state_that_is_left_and_regained(m, start, change):
    system, y = settling_model(m, start, change)
    steady = steady_dates(system, y)
    assert steady[BREAK - 100 : BREAK].all()
    assert not steady[BREAK]
    assert steady[-100:].all()

    rng, by_design = np.random.default_rng(0), change == "design"
    value, *derivatives = likelihood(**arguments(system, y, by_design=by_design))
    assert value == pytest.approx(kalman.loglik(system, y), abs=1e-10)
    for name, derivative in zip(kalman.PARTS, derivatives, strict=True):
        if name == "design" and not by_design:
            continue
        direction = rng.normal(size=y.shape if name == "y" else getattr(system, name).shape)
        direction = direction + direction.mT if name.endswith("cov") else direction

        def moved(step, name=name, direction=direction):
            if name == "y":
                return kalman.loglik(system, y + step * direction)
            array = getattr(system, name) + step * direction
            return kalman.loglik(replace(system, **{name: array}), y)

        numeric = finite_differences(moved, 0.0)
        assert (derivative * direction).sum() == pytest.approx(numeric, 1e-5, 1e-5), name


@pytest.mark.parametrize("m", [3, 11])
def test_asking_for_a_few_derivatives_does_not_change_them(m):
    system, y = settling_model(m, "stationary")
    free_T, free_Q = np.zeros((2, m, m))
    free_T[2, 1] = free_Q[0, 2] = free_Q[1, 1] = 1
    few = likelihood(**arguments(system, y, free_T=free_T, free_Q=free_Q))
    every = likelihood(**arguments(system, y, by_design=True))
    np.testing.assert_allclose(few[4] * free_T, every[4] * free_T, 1e-10)
    np.testing.assert_allclose(few[6] * free_Q, every[6] * free_Q, 1e-10)


def test_the_likelihood_does_not_jump_where_the_steady_state_comes_sooner():
    y = np.random.default_rng(0).normal(size=(3000, 1))
    first_steady = set()
    for variance in np.geomspace(1e-4, 1, 40):
        system = System([[1]], 1, [[1]], variance, initial_cov=1e4)
        first_steady.add(steady_dates(system, y).argmax())
        value = likelihood(**arguments(system, y))[0]
        assert value == pytest.approx(kalman.loglik(system, y), abs=1e-10)
    assert len(first_steady) > 20


def test_a_vague_state_that_is_never_pinned_down_does_not_pass_for_a_steady_state():
    y = np.random.default_rng(0).normal(size=(6000, 1))
    system = System([[1, 1]], 1, np.eye(2), 0, initial_cov=1e7 * np.eye(2))
    assert likelihood(**arguments(system, y))[0] == pytest.approx(
        kalman.loglik(system, y), abs=1e-9
    )


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_the_product_of_many_variances_stays_in_range(scale):
    system, y = settling_model(2)
    names = ("obs_variance", "state_cov", "initial_cov")
    variances = {name: getattr(system, name) * scale**2 for name in names}
    scaled = replace(system, intercept=system.intercept * scale, **variances)
    assert likelihood(**arguments(scaled, y * scale))[0] == pytest.approx(
        kalman.loglik(system, y) - np.isfinite(y).sum() * np.log(scale), rel=1e-13
    )


@pytest.mark.parametrize("m", [2, 6])
@pytest.mark.parametrize("start", ["given", "stationary", "diffuse"])
def test_impossible_inputs_give_minus_infinity_and_derivatives_in_shape(m, start):
    good = arguments(*settling_model(m, start), by_design=True)
    inputs = ("y", "Z", "h", "T", "c", "Q", "a1", "P1")
    faults = [{name: 0 * good[name] for name in ("h", "Q", "P1")}]
    faults.append({"T": 1.01 * np.eye(m), "stationary": np.ones(m)})
    faults += [{"directions": np.ones((m, k))} for k in (2, 40)]
    for name in inputs:
        faults.append({name: good[name].copy()})
        faults[-1][name].flat[-1] = np.nan
    for fault in faults:
        value, *derivatives = likelihood(**good | fault)
        assert value == -np.inf, list(fault)
        assert [each.shape for each in derivatives] == [good[name].shape for name in inputs]


@pytest.mark.parametrize("m", [1, 7, 18])
def test_the_series_sum_solves_lyapunovs_equation(m):
    system = settling_model(m)[0]
    T, Q = system.transition, system.state_cov
    np.testing.assert_allclose(series_sum(T, Q, T.T), solve_discrete_lyapunov(T, Q), atol=1e-12)


@pytest.mark.parametrize(
    ("lead", "lag", "root"), [(0, 0, 0), (0, 0.5, 0.5), (0.5, 0, 0), (0.4, 0.4, 0.5)]
)
def test_expectations_are_solved_with_or_without_leads_and_lags(lead, lag, root):
    """x[t] = lead E x[t+1] + lag x[t-1] + e[t]"""
    A, B, C, D = np.array([lead, -1.0, lag, 1.0]).reshape(4, 1, 1)
    X, R = expectations.solve(A, B, C, D)
    assert (X.item(), R.item()) == pytest.approx((root, 1 / (1 - lead * root)), abs=1e-14)
    dC = expectations.pull_back(A, B, X, R, np.ones((1, 1)), np.zeros((1, 1)))[2]
    assert dC.item() == pytest.approx(1 / (1 - 2 * lead * root))


@pytest.mark.slow
def test_results_are_the_same_to_the_bit_when_just_compiled_and_when_cached(tmp_path):
    script = """if True:
        import hashlib, pickle, runpy, sys
        here = runpy.run_path(sys.argv[1])
        kernel, starts = here["likelihood"], ("stationary", "diffuse")
        models = [here["settling_model"](m, start) for m in (1, 3, 13) for start in starts]
        results = [kernel(**here["arguments"](*model)) for model in models]
        print(hashlib.sha256(pickle.dumps(results)).hexdigest(), len(kernel.stats.cache_hits))
    """
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", script, __file__], env=env).split()
        for _ in range(2)
    )
    assert (fresh[1], cached[1]) == (b"0", b"1")
    assert fresh[0] == cached[0]
