"""The Kalman log-likelihood and its gradient from any kind of start, in Numba.

The recursions and their letters are in `kalman_forward` and `kalman_backward`. The first state is

    a[0] = a1 + directions b + N(0, P1 + the stationary states' variance)

where the k starting values in b are wholly unknown. They are handled exactly, as by de Jong (1991):
they are regression coefficients with a flat prior, and the ordinary filter gives their regressors.
The log-likelihood is then the integral over them, as in R's KFAS.
"""

from typing import Any

import numpy as np

from modelkit.arrays import Array
from modelkit.filters.compiling import inner, kernel
from modelkit.filters.kalman_backward import backward
from modelkit.filters.kalman_forward import Filtered, Model, at, forward
from modelkit.filters.lanes import keep_loops_rolled
from modelkit.filters.linalg import (
    combine,
    congruent,
    divide,
    identity,
    largest,
    product,
    selection,
    series_sum,
    transposed,
    used_columns,
)
from modelkit.filters.workspace import (
    add_outer,
    add_rows,
    add_scaled,
    multiply,
    sparse,
    wide_scratch,
)


@kernel
def propagate(T: Array, first: Array, inputs: Array) -> Array:
    """x[0] = first and x[t+1] = T x[t] + inputs[t]."""
    keep_loops_rolled()
    path, (_, ends, columns, values) = np.empty((len(inputs) + 1, len(first))), sparse(T)
    for i in range(len(first)):
        path[0, i] = first[i]
    for t in range(len(inputs)):
        entry = np.uint64(0)
        for i in range(len(first)):
            result = inputs[t, i]
            while entry < ends[i]:
                result += values[entry] * path[t, columns[entry]]
                entry += np.uint64(1)
            path[t + 1, i] = result
    return path


@kernel
def stationary_covariance(T: Array, Q: Array, stationary: Array) -> Array:
    """Of the states flagged 1, which mustn't depend on the others. Zero elsewhere."""
    S = selection(stationary)
    own = congruent(S, T)
    return congruent(transposed(S), series_sum(own, congruent(S, Q), transposed(own)))


@kernel
def padded(P1: Array, Q: Array, directions: Array) -> Array:
    """P1 with a shock's worth of variance added along each direction. A flat prior stays flat if
    noise is added to it, and this keeps every F positive."""
    keep_loops_rolled()
    sizes = congruent(transposed(directions), Q)
    for i in range(len(sizes)):
        for j in range(len(sizes)):
            sizes[i, j] *= i == j
    return combine(P1, 1.0, congruent(directions, sizes))


@kernel
def regress_start(
    model: Model, filtered: Filtered, directions: Array
) -> tuple[Array, Array, Array, float]:
    """The regression of the one-step errors on the unknown starting values b.

    Returns its regressors (T, p, k); the mean (k, 1) and covariance of b; and what integrating
    over b adds to the log-likelihood at that mean, which is NaN if the data don't pin b down.
    The gains don't depend on the start, so only the means are rerun: A is their derivative by b.
    """
    keep_loops_rolled()
    (n, p), (m, k), (v, F, K, _, _, source) = model.y.shape, directions.shape, filtered
    regressors, information, score = np.zeros((n, p, k)), np.zeros((k, k)), np.zeros((k, 1))
    if k > m:
        return regressors, score, information, np.nan
    T, (X, x) = sparse(model.T), wide_scratch(m)
    A, moved, XX, row, Xv, zero = X[0], X[1], X[2], x[0], x[1], x[2]
    for i in range(m):
        for j in range(k):
            A[i, j] = directions[i, j]
    forgotten = 1e-40 * largest(A)
    for t in range(n):
        for i in range(p):
            if model.seen[t, i]:
                precision = 1 / F[source[t], i]
                add_rows(zero, model.Z[at(len(model.Z), t), i], A, row, m)
                add_outer(A, -1.0, K[source[t], i], row, m)
                add_outer(XX, precision, row, row, m)
                add_scaled(Xv, precision * v[t, i], row, Xv, m)
                for j in range(k):
                    regressors[t, i, j] = row[j]
        multiply(T, A, None, moved, m)
        A, moved = moved, A
        if t % 32 == 0 and largest(A) < forgotten:
            break
    for i in range(k):
        score[i, 0] = Xv[i]
        for j in range(k):
            information[i, j] = XX[i, j]
    cov, log_det = divide(information, identity(k))
    for j in range(k):
        if not 0 < cov[j, j] * information[j, j] < 1e11:  # its variance inflation factor
            log_det = np.nan
    return regressors, product(cov, score), cov, (k * np.log(2 * np.pi) - log_det) / 2


@inner
def _extrapolate(none: Array, half: Array) -> None:
    """none = 2 half - none."""
    keep_loops_rolled()
    for i in range(none.size):
        none.flat[i] = 2 * half.flat[i] - none.flat[i]


@kernel
def likelihood(
    y: Array,
    seen: Array,
    Z: Array,
    h: Array,
    T: Array,
    c: Array,
    Q: Array,
    S: Array,
    a1: Array,
    P1: Array,
    stationary: Array,
    directions: Array,
    free_T: Array,
    free_Q: Array,
    by_design: bool,
) -> tuple[Any, ...]:
    """The log-likelihood, and its derivatives by y, Z, h, T, c, Q, a1 and P1 in their shapes.

    All arrays are C-contiguous floats. `stationary` flags states, and `directions` is (m, k), where
    k may be 0. Derivatives by T and Q are right only where `free_T` and `free_Q` aren't zero, and
    those by Z are empty unless `by_design`. It never raises. A NaN, a "stationary" block that
    isn't, a zero variance or a start that the data don't pin down gives -inf, and derivatives that
    mean nothing.
    """
    keep_loops_rolled()
    model, (m, k) = Model(y, seen, Z, h, T, c, Q, S), directions.shape
    none, settle = np.int64(0), np.bool_(True)  # typed, or Numba compiles again for each constant
    keep = np.int64(by_design or largest(free_T) > 0)
    rows = used_columns(identity(m) if by_design else free_T)
    settled, spread, log_volume, any_stationary = P1, P1, 0.0, len(selection(stationary)) > 0
    if any_stationary:
        settled = stationary_covariance(T, Q[0], stationary)
        P1 = combine(P1, 1.0, settled)
    if k:
        P1 = padded(P1, Q[0], directions)
        filtered = forward(model, a1, P1, none, rows, settle)[1]
        _, mean, cov, log_volume = regress_start(model, filtered, directions)
        shift, given, a1 = product(directions, mean), a1, np.empty(m)
        for i in range(m):
            a1[i] = given[i] + shift[i, 0]
        spread = combine(P1, 1.0, congruent(directions, cov))

    loglik, filtered = forward(model, a1, P1, keep, rows, settle)
    by = backward(model, filtered, free_T, free_Q, by_design, none)[0]
    if k:
        # The gradient is the posterior mean of the gradient at known starting values. That is
        # quadratic in them, so its mean is linear in their posterior variance. A known start gives
        # the mean at no variance, a prior as tight as the posterior gives it at half, and the line
        # through those two gives it at the whole.
        filtered = forward(model, a1, spread, keep, rows, settle)[1]
        half = backward(model, filtered, free_T, free_Q, by_design, none)[0]
        for vectors in ((by.c, half.c), (by.a1, half.a1)):
            _extrapolate(*vectors)
        for matrices in ((by.y, half.y), (by.h, half.h), (by.T, half.T), (by.P1, half.P1)):
            _extrapolate(*matrices)
        for stacks in ((by.Z, half.Z), (by.Q, half.Q)):
            _extrapolate(*stacks)

    dT = by.T
    if any_stationary:  # T and the first Q also act through the stationary variance
        through_start = stationary_covariance(transposed(T), by.P1, stationary)
        dT = combine(dT, 2.0, product(product(through_start, T), settled))
        for i in range(m):
            for j in range(m):
                by.Q[0, i, j] += through_start[i, j]
    loglik += log_volume
    if not abs(loglik) + largest(by.P1) + largest(dT) < np.inf:
        loglik = -np.inf
    return loglik, by.y, by.Z, by.h, dT, by.c, by.Q, by.a1, by.P1
