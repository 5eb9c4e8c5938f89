"""The stable solution of a linear rational-expectations model, and its derivative, in Numba.

A E x[t+1] + B x[t] + C x[t-1] + D e[t] = 0      is solved by      x[t] = X x[t-1] + R e[t]
"""

import numpy as np

from modelkit.arrays import Array
from modelkit.filters.kalman_kernels import combine, kernel, largest, product, series_sum


@kernel
def _divide(M: Array, N: Array) -> Array:
    """-M^-1 N, by elimination with pivoting. A singular M gives NaN where LAPACK would raise, which
    the sampler couldn't recover from."""
    M, N = M.copy(), combine(N, -2.0, N)
    for k in range(len(M)):
        pivot = k
        for i in range(k, len(M)):
            pivot = i if abs(M[i, k]) > abs(M[pivot, k]) else pivot
        scale = 1 / M[pivot, k]
        for rows in (M, N):
            for j in range(rows.shape[1]):
                chosen = rows[pivot, j]
                rows[pivot, j] = rows[k, j]
                rows[k, j] = chosen * scale
        for i in range(len(M)):
            weight = M[i, k]
            if i != k and weight != 0:
                for rows in (M, N):
                    for j in range(rows.shape[1]):
                        rows[i, j] -= weight * rows[k, j]
    return N


@kernel
def _dies_away(A: Array) -> bool:
    for _ in range(35):
        A = product(A, A)
        if not 1e-8 < largest(A) < 1e100:
            break
    return largest(A) <= 1e-8


@kernel
def solve(A: Array, B: Array, C: Array, D: Array) -> tuple[Array, Array]:
    """X and R by cycle reduction (Bini and Meini 1996). NaN unless they are the one stable
    solution."""
    ahead, now, behind, total = A, B, C, B
    for _ in range(40):
        from_behind, from_ahead = _divide(now, behind), _divide(now, ahead)
        change = product(ahead, from_behind)
        now = combine(combine(now, 1.0, change), 1.0, product(behind, from_ahead))
        total = combine(total, 1.0, change)
        ahead, behind = product(ahead, from_ahead), product(behind, from_behind)
        if not 1e-15 < largest(ahead) * largest(behind) < np.inf:
            break
    X = _divide(total, C)
    M = combine(B, 1.0, product(A, X))
    solves = largest(combine(C, 1.0, product(M, X))) < 1e-8 * (1 + largest(X))
    # The model's other roots are the reciprocals of those of M^-1 A, and must all be unstable.
    if not (solves and _dies_away(X) and _dies_away(_divide(M, A))):
        return combine(X, np.nan, X), combine(D, np.nan, D)
    return X, _divide(M, D)


@kernel
def pull_back(A: Array, B: Array, X: Array, R: Array, dX: Array, dR: Array) -> tuple[Array, ...]:
    """Derivatives by A, B, C and D from those by X and R, by the implicit function theorem."""
    At, Xt = A.T.copy(), X.T.copy()
    Mt = combine(B, 1.0, product(A, X)).T.copy()
    dD = _divide(Mt, dR)
    dM = product(dD, R.T.copy())
    dC = series_sum(_divide(Mt, At), _divide(Mt, combine(dX, 1.0, product(At, dM))), Xt)
    dB = combine(dM, 1.0, product(dC, Xt))
    return product(dB, Xt), dB, dC, dD
