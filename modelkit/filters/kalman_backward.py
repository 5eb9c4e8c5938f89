"""The Kalman smoother's recursion, which is also the gradient of the log-likelihood, in Numba.

The letters are those of `kalman_forward`. The vector r and the matrix N sum up what later
observations say about the state: they are the derivative of those observations' log density by its
mean, and minus the second derivative. Going back through an observation,

    u = v / F - K . r      D = 1 / F + K . N K      r += u z      N += D z z' - z K' N - N K z'

and going back through the transition, r = T' r and N = T' N T. Where the filter was in a steady
state, N reaches one too, and is then left alone.
"""

from typing import Any, NamedTuple

import numpy as np

from modelkit.arrays import Array
from modelkit.filters.compiling import inlined, inner, kernel
from modelkit.filters.kalman_forward import CHECK_EVERY, Filtered, Model, at
from modelkit.filters.lanes import keep_loops_rolled, local_zeros
from modelkit.filters.linalg import transposed, used_columns
from modelkit.filters.workspace import (
    FEW_SIZE,
    FOUR,
    ONE,
    THREE,
    TWO,
    Scratch,
    Sparse,
    add_crossed,
    add_outer,
    add_rows,
    add_scaled,
    dot,
    read,
    read_matrix,
    sandwich,
    scratch_at,
    sparse,
    unchanged,
    wide_scratch,
    write,
    write_matrix,
)


class Derivatives(NamedTuple):
    """Of the log-likelihood."""

    y: Array
    Z: Array
    h: Array
    T: Array
    c: Array
    Q: Array
    a1: Array
    P1: Array


class Smoothed(NamedTuple):
    """The smoothed state has mean a + P r and variance P - P N P, for the predicted a and P."""

    r: Array  # (T, m)
    N: Array  # (T, m, m)
    D: Array  # (T, p): the precision of each observation, given all the others
    NK: Array  # (T, p, m): N K, with the N that sums up the later observations


@inlined
def _smooth(
    m: int,
    scratch: Scratch,
    model: Model,
    Tt: Sparse,
    filtered: Filtered,
    T_columns: Array,
    Q_rows: Array,
    by: Derivatives,
    kept: Smoothed,
) -> None:
    keep_loops_rolled()
    (_, seen, Z, _, _, _, _, S), (v, F, K, means, covs, source) = model, filtered
    (n, p), (X, x) = v.shape, scratch
    N, before, TN, NT, T, dTt, dQ = X[0], X[1], X[2], X[3], X[4], X[5], X[6]
    r, later, z, gain, NK, w, dc, zero = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
    a, P = x[8], NT  # for the derivatives by Z, once NT is no longer needed. w is for anything.
    read_matrix(model.T, T, m)
    may_settle, steady, since = len(by.Z) == 0 and len(kept.r) == 0, False, np.uint64(0)
    for later_dates in range(n):
        t = max(n - 1 - later_dates, 0)  # so that Numba needn't allow for a negative index
        steady = steady and source[t] == since
        since = source[t]
        checking = may_settle and not steady and int(since) < t and t % CHECK_EVERY == 0
        if checking:
            read_matrix(N, before, m)

        # r and N are now those of the state at t + 1, so dc = r and dQ = (r r' - N) / 2.
        add_scaled(dc, 1.0, r, dc, m)
        half = S[t, 0] / 2 if len(S) else 0.5
        for j in range(m):
            if Q_rows[j]:
                add_scaled(dQ[j], -half, N[j], w, m)
                add_scaled(w, half * r[j], r, dQ[j], m)
                if len(by.Q) > 1:
                    write(dQ[j], by.Q[t, j], m)
                    read(zero, dQ[j], m)
        read(r, later, m)  # step back through the transition
        add_rows(zero, later, T, r, m)
        if not steady:
            sandwich(Tt, N, None, TN, NT, m)
        for j in range(m):  # dT = r (smoothed state)' - N T P, for the later r and N
            if T_columns[j]:
                read(covs[0, since, j], w, m)
                add_scaled(dTt[j], means[0, t, j] + dot(w, r, m), later, dTt[j], m)
                add_scaled(zero, -1.0, w, w, m)
                add_rows(dTt[j], w, TN, dTt[j], m)
        if len(by.Z):
            read(means[0, t], a, m)
            read_matrix(covs[0, since], P, m)

        for later_series in range(p):  # and through each observation
            i = max(p - 1 - later_series, 0)
            if not seen[t, i]:
                continue
            read(Z[at(len(Z), t), i], z, m)
            read(K[since, i], gain, m)
            precision = 1 / F[since, i]
            u = v[t, i] * precision - dot(gain, r, m)
            add_scaled(r, u, z, r, m)
            if steady:
                D = kept.D[0, i]  # when D isn't kept by date, this is the latest
            else:
                add_rows(zero, gain, N, NK, m)
                D = precision + dot(gain, NK, m)
                add_scaled(zero, -1.0, NK, w, m)
                add_scaled(w, D / 2, z, w, m)
                add_crossed(N, z, w, m)
                kept.D[at(len(kept.D), t), i] = D
            by.y[t, i] = -u
            by.h[at(len(by.h), t), i] += (u * u - D) / 2
            if len(kept.NK):
                write(NK, kept.NK[t, i], m)
            if len(by.Z):  # dZ = u a + P (u r - D z + NK), for the a and P that this one met
                add_outer(P, F[since, i], gain, gain, m)
                add_scaled(a, -v[t, i], gain, a, m)
                add_scaled(NK, -D, z, w, m)
                add_scaled(w, u, r, w, m)
                dZ = by.Z[at(len(Z), t), i]
                read(dZ, z, m)
                add_scaled(z, u, a, z, m)
                add_rows(z, w, P, z, m)
                write(z, dZ, m)
        if len(kept.r):
            write(r, kept.r[t], m)
        if len(kept.N):
            write_matrix(N, kept.N[t], m)
        steady = steady or (checking and unchanged(N, before, m))

    write(dc, by.c, m)
    write(r, by.a1, m)
    for i in range(m):
        for j in range(m):
            by.T[i, j], by.P1[i, j] = dTt[j, i], (r[i] * r[j] - N[i, j]) / 2
            by.Q[0, i, j] += dQ[i, j]


@inner
def _smooth_many(m: int, arguments: tuple[Any, ...]) -> None:
    keep_loops_rolled()
    _smooth(m, wide_scratch(m), *arguments)


@kernel
def backward(
    model: Model, filtered: Filtered, free_T: Array, free_Q: Array, by_design: bool, keep: int
) -> tuple[Derivatives, Smoothed]:
    """Derivatives by T and Q are right where `free_T` and `free_Q` aren't zero, and those by Z are
    left out unless `by_design`. Those by T need the filtered covariances' rows for its free
    columns, and those by Z need all. With `keep` 1 it stores r, D and NK, and with 2 also N."""
    (n, p), m = model.y.shape, len(model.T)
    by = Derivatives(
        np.zeros((n, p)),
        np.zeros((len(model.Z) * by_design, p, m)),
        np.zeros(model.h.shape),
        np.empty((m, m)),
        np.empty(m),
        np.zeros(model.Q.shape),
        np.empty(m),
        np.empty((m, m)),
    )
    dates = n * (keep > 0)
    kept = Smoothed(
        np.empty((dates, m)),
        np.empty((n * (keep > 1), m, m)),
        np.zeros((max(dates, 1), p)),
        np.zeros((dates, p, m)),
    )
    wanted = used_columns(free_T), used_columns(transposed(free_Q))
    arguments = model, sparse(transposed(model.T)), filtered, *wanted, by, kept
    if m == ONE:
        _smooth(ONE, scratch_at(local_zeros(FEW_SIZE), ONE), *arguments)
    elif m == TWO:
        _smooth(TWO, scratch_at(local_zeros(FEW_SIZE), TWO), *arguments)
    elif m == THREE:
        _smooth(THREE, scratch_at(local_zeros(FEW_SIZE), THREE), *arguments)
    elif m == FOUR:
        _smooth(FOUR, scratch_at(local_zeros(FEW_SIZE), FOUR), *arguments)
    else:
        _smooth_many(m, arguments)
    return by, kept


@kernel
def condition(means: Array, covs: Array, r: Array, N: Array) -> None:
    """From the predicted moments, overwrite r with the smoothed means and N with their
    covariances. Fresh memory for a long series would cost more than the arithmetic."""
    keep_loops_rolled()
    n, m = means.shape
    X, x = wide_scratch(m)
    P, later, row, PN, zero = X[0], X[1], x[0], x[1], x[2]
    for t in range(n):
        read_matrix(covs[t], P, m)
        read_matrix(N[t], later, m)
        read(means[t], row, m)
        add_rows(row, r[t], P, row, m)
        write(row, r[t], m)
        for i in range(m):
            add_rows(zero, P[i], later, PN, m)
            add_scaled(zero, -1.0, PN, PN, m)
            add_rows(P[i], PN, P, row, m)
            write(row, N[t, i], m)
