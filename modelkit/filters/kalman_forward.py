"""The Kalman filter's recursion, in Numba. Letters follow Durbin and Koopman (2012).

    y[t, i] = Z[t, i] . a[t] + N(0, h[t, i])      a[t+1] = c + T a[t] + N(0, Q[t])

Z, h and Q have one entry for each date, or one for all. Observations are taken one at a time (their
section 6.4), which deals with gaps and needs no matrix inverse. With z = Z[t, i], each gives

    v = y[t, i] - z . a      F = z . P z + h[t, i]      K = P z / F      a += K v      P -= F K K'

The variances don't depend on y, and in many models they soon reach a steady state. Once P changes
by no more than rounding error, only the means are updated, until the next date whose gaps or
matrices differ.
"""

from typing import Any, NamedTuple

import numpy as np

from modelkit.arrays import Array
from modelkit.filters.compiling import inlined, inner, kernel
from modelkit.filters.lanes import keep_loops_rolled, local_zeros
from modelkit.filters.workspace import (
    FEW_SIZE,
    FOUR,
    ONE,
    ROUNDING,
    THREE,
    TWO,
    Scratch,
    Sparse,
    add_outer,
    add_rows,
    add_scaled,
    dot,
    read,
    read_matrix,
    sandwich,
    scratch_at,
    sparse,
    transpose,
    unchanged,
    wide_scratch,
    write,
    write_matrix,
)

CHECK_EVERY = 16  # dates between tests for a steady state
LOOK_AHEAD = 64  # dates searched at a time for its end


class Model(NamedTuple):
    y: Array  # (T, p)
    seen: Array  # (T, p): 0 at gaps
    Z: Array  # (1 or T, p, m)
    h: Array  # (1 or T, p)
    T: Array  # (m, m)
    c: Array  # (m,)
    Q: Array  # (1 or T, m, m)
    S: Array  # (0 or T, 1 + m): for a single Q, makes Q[t] = S[t, 0] Q + diag(S[t, 1:])


class Filtered(NamedTuple):
    """Date t's F, K and covariances are in row `source[t]`, which is t except in a steady state."""

    v: Array  # (T, p): one-step errors, 0 at gaps
    F: Array  # (T, p): their variances, 1 at gaps
    K: Array  # (T, p, m): gains, 0 at gaps
    means: Array  # (up to 2, T, m): filtered, then predicted
    covs: Array  # (up to 2, T, m, m)
    source: Array  # (T,)


@inlined
def at(dates: int, t: int) -> np.uint64:
    """Where date t is in an array of length `dates`, which is 1 if they all share an entry."""
    return np.uint64(min(t, dates - 1))


@inner
def _first_change(array: Array, t: int, limit: int) -> int:
    """The first date from t on whose entry differs from the one before, or else `limit`."""
    keep_loops_rolled()
    if len(array) > 1:
        size, flat = array.size // len(array), array.flat
        for k in range(t * size, limit * size):
            if flat[k] != flat[k - size]:
                return k // size
    return limit


@inlined
def _filter(
    m: int,
    scratch: Scratch,
    model: Model,
    T: Sparse,
    a1: Array,
    P1: Array,
    kept_rows: Array,
    may_settle: bool,
    out: Filtered,
) -> float:
    keep_loops_rolled()
    (y, seen, Z, h, _, _, Q, S), (v, F, K, means, covs, source) = model, out
    (n, p), (X, x) = y.shape, scratch
    P, before, TP, PT, Tt, usual = X[0], X[1], X[2], X[3], X[4], X[5]
    a, c, z, Pz, gain, filtered, zero = x[0], x[1], x[2], x[3], x[4], x[5], x[6]
    read_matrix(model.T, TP, m)
    transpose(TP, Tt, m)
    read_matrix(P1, P, m)
    read_matrix(Q[0], usual, m)
    read(a1, a, m)
    read(model.c, c, m)
    # Logs are slow, so the variances are multiplied together until they near a float's limits.
    count, squares, log_variances, variances = 0, 0.0, 0.0, 1.0
    steady, since, until = False, np.uint64(0), 0
    for t in range(n):
        if steady and t >= until:
            until = _first_change(h, t, _first_change(seen, t, min(t + LOOK_AHEAD, n)))
            until = _first_change(S, t, _first_change(Q, t, _first_change(Z, t, until)))
            steady = t < until
        source[t] = since = since if steady else np.uint64(t)
        checking = may_settle and not steady and (t + 1) % CHECK_EVERY == 0
        if checking:
            read_matrix(P, before, m)
        if len(means) > 1:
            write(a, means[1, t], m)
            write_matrix(P, covs[1, t], m)

        for i in range(p):  # condition on each observation
            if not seen[t, i]:
                v[t, i], F[t, i] = 0.0, 1.0
                write(zero, K[t, i], m)
                continue
            read(Z[at(len(Z), t), i], z, m)
            if steady:
                variance = F[since, i]
                read(K[since, i], gain, m)
            else:
                add_rows(zero, z, P, Pz, m)
                F[t, i] = variance = dot(z, Pz, m) + h[at(len(h), t), i]
                add_scaled(zero, 1 / variance, Pz, gain, m)
                add_outer(P, -(1 / variance), Pz, Pz, m)
                write(gain, K[t, i], m)
            v[t, i] = error = y[t, i] - dot(z, a, m)
            add_scaled(a, error, gain, a, m)
            count += 1
            squares += error * error / variance
            variances *= variance
            if not 1e-100 < variances < 1e100:  # NaN from here on, unless it is positive
                log_variances, variances = log_variances + np.log(variances), 1.0
        if len(means):
            write(a, means[0, t], m)
            for j in range(m):
                if kept_rows[j] and not steady:
                    write(P[j], covs[0, t, j], m)

        read(a, filtered, m)  # predict: a = c + T a and P = T P T' + Q
        add_rows(c, filtered, Tt, a, m)
        if not steady:
            sandwich(T, P, Q[at(len(Q), t)], TP, PT, m)
            if len(S):
                for j in range(m):
                    if usual[j, j]:
                        add_scaled(P[j], S[t, 0] - 1, usual[j], P[j], m)
                    if S[t, 1 + j]:
                        P[j, j] += S[t, 1 + j]
            steady = checking and unchanged(P, before, m)
            # A vague state that the data never pin down can hide in P a change that matters to F.
            for i in range(p if steady else 0):
                steady &= abs(F[t, i] - F[source[t - 1], i]) <= ROUNDING * F[t, i]
    return -(count * np.log(2 * np.pi) + log_variances + np.log(variances) + squares) / 2


@inner
def _filter_many(m: int, arguments: tuple[Any, ...]) -> float:
    keep_loops_rolled()
    return _filter(m, wide_scratch(m), *arguments)


@kernel
def forward(
    model: Model, a1: Array, P1: Array, keep: int, kept_rows: Array, may_settle: bool
) -> tuple[float, Filtered]:
    """The log-likelihood from the start N(a1, P1), which isn't finite if some F isn't positive.

    `keep` says how many of the filtered and predicted moments, in that order, to store: 0, 1 or 2.
    Of the filtered covariances only `kept_rows` are stored.
    """
    (n, p), m = model.y.shape, len(a1)
    v, F, K = np.empty((n, p)), np.empty((n, p)), np.empty((n, p, m))
    moments = np.empty((keep, n, m)), np.empty((keep, n, m, m))
    out = Filtered(v, F, K, *moments, np.empty(n, np.uint64))
    arguments = model, sparse(model.T), a1, P1, kept_rows, may_settle, out
    if m == ONE:
        return _filter(ONE, scratch_at(local_zeros(FEW_SIZE), ONE), *arguments), out
    if m == TWO:
        return _filter(TWO, scratch_at(local_zeros(FEW_SIZE), TWO), *arguments), out
    if m == THREE:
        return _filter(THREE, scratch_at(local_zeros(FEW_SIZE), THREE), *arguments), out
    if m == FOUR:
        return _filter(FOUR, scratch_at(local_zeros(FEW_SIZE), FOUR), *arguments), out
    return _filter_many(m, arguments), out
