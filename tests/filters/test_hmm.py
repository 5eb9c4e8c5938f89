from functools import cache
from itertools import product

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytensor.compile.mode import Mode
from pytensor.scan.op import Scan
from support import finite_differences

from modelkit.filters import hmm, markov, scan


def problem(seed, states, dates, varying=True):
    rng = np.random.default_rng(seed)
    transition = rng.dirichlet(np.ones(states), (dates if varying else 1, states))
    transition = np.broadcast_to(transition, (dates, states, states))
    return 2 * rng.normal(size=(dates, states)), transition, rng.dirichlet(np.ones(states))


def enumerate_paths(log_likelihoods, transition, initial):
    dates, states = log_likelihoods.shape
    paths = np.array(list(product(range(states), repeat=dates)))
    weights = (initial @ transition[0])[paths[:, 0]]
    for t in range(1, dates):
        weights = weights * transition[t][paths[:, t - 1], paths[:, t]]
    return paths, weights * np.exp(log_likelihoods[np.arange(dates), paths].sum(axis=1))


def marginal(problem, t, known):
    """P(s[t]) given the first `known` observations."""
    log_likelihoods = problem[0] * (np.arange(len(problem[0])) < known)[:, None]
    paths, weights = enumerate_paths(log_likelihoods, *problem[1:])
    return np.bincount(paths[:, t], weights) / weights.sum()


def batched(problem):
    return [array[..., None] for array in problem]


@cache
def compiled(states, varying):
    table, start = pt.dmatrix(), pt.dvector()
    moves = pt.dtensor3() if varying else pt.dmatrix()
    span = range(states)
    value = scan.log_likelihood(
        [table[:, k] for k in span],
        [[moves[..., i, j] for j in span] for i in span],
        [start[k] for k in span],
    )
    inputs = [table, moves, start]
    return pytensor.function(
        inputs, [value, *pytensor.grad(value, inputs)], mode=Mode("py", "fast_compile")
    )


@pytest.mark.parametrize(("states", "varying"), [(2, False), (3, True)])
def test_scan_equals_enumeration_and_its_gradient_finite_differences(states, varying):
    function = compiled(states, varying)
    assert any(isinstance(node.op, Scan) for node in function.maker.fgraph.apply_nodes)
    for seed, dates in enumerate((1, 2, 6)):
        table, transition, initial = problem(seed, states, dates, varying)
        arguments = [table, transition.copy() if varying else transition[0].copy(), initial]
        value, *gradients = function(*arguments)
        exact = np.log(enumerate_paths(table, transition, initial)[1].sum())
        assert value == pytest.approx(exact, abs=1e-10)
        for i, gradient in enumerate(gradients):

            def varied(array, i=i, arguments=arguments):
                return function(*arguments[:i], array, *arguments[i + 1 :])[0]

            np.testing.assert_allclose(
                gradient, finite_differences(varied, arguments[i], 1e-7), 1e-5, 1e-6
            )


def test_a_point_60_sd_out_among_5000_leaves_everything_finite():
    y = np.random.default_rng(0).normal(size=5000)
    y[2500] = 60
    table = -0.5 * (y[:, None] - [-1, 1]) ** 2 * [1, 4]
    transition, initial = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([0.5, 0.5])
    value, *gradients = compiled(2, False)(table, transition, initial)
    probs = hmm.smooth(*batched([table, np.broadcast_to(transition, (5000, 2, 2)), initial]))
    assert all(np.isfinite(array).all() for array in (*gradients, *vars(probs).values()))
    assert value == pytest.approx(probs.log_predictive.sum(), rel=1e-12)
    np.testing.assert_allclose(gradients[0], probs.smoothed[..., 0], atol=1e-10)


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 5))
def test_probabilities_and_the_likeliest_path_equal_enumeration(seed, states, dates):
    case = problem(seed, states, dates)
    probs = hmm.smooth(*batched(case))
    for t in range(dates):
        for kind, known in (("predicted", t), ("filtered", t + 1), ("smoothed", dates)):
            np.testing.assert_allclose(
                getattr(probs, kind)[t, :, 0], marginal(case, t, known), atol=1e-10
            )
    paths, weights = enumerate_paths(*case)
    assert probs.log_predictive.sum() == pytest.approx(np.log(weights.sum()), abs=1e-10)
    assert hmm.most_likely_paths(*batched(case))[:, 0].tolist() == paths[weights.argmax()].tolist()


def test_paths_are_drawn_jointly():
    case = problem(3, 2, 4)
    many = [np.repeat(array, 40_000, axis=-1) for array in batched(case)]
    drawn = hmm.sample_paths(hmm.smooth(*many).filtered, many[1], np.random.default_rng(0))
    weights = enumerate_paths(*case)[1]
    shares = np.bincount([8, 4, 2, 1] @ drawn, minlength=16) / 40_000
    np.testing.assert_allclose(shares, weights / weights.sum(), atol=0.01)


def test_rows_are_from():
    transition = [[0.9, 0.1], [0.3, 0.7]]
    assert markov.stationary(transition) == pytest.approx([0.75, 0.25])
    assert markov.durations(transition) == pytest.approx([10, 10 / 3])


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_long_run_shares_reproduce_themselves(seed, states):
    transition = problem(seed, states, 1)[1][0]
    shares = np.array(markov.stationary(transition))
    np.testing.assert_allclose(shares @ transition, shares, atol=1e-13)
