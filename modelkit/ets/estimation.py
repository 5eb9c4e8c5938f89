"""Maximum likelihood for one ETS model, as a least-squares problem from several starts."""

from functools import cache
from itertools import product

import numpy as np

from modelkit.arrays import Array
from modelkit.data.seasons import fill_seasons
from modelkit.ets import optimiser
from modelkit.ets.model import WEIGHTS, Model
from modelkit.ets.sample import Sample
from modelkit.screening.unusual import filled

GRID = {
    "alpha": (0.02, 0.2, 0.5, 0.8, 0.98),
    "beta": (0.005, 0.1, 0.4),
    "gamma": (0.005, 0.2, 0.9),
    "phi": (0.1, 0.9),
}


def form_of(sample: Sample, model: Model, drift: float | None = None) -> optimiser.Form:
    """The starting states move from a first guess, in sds of a one-period change. With a `drift`,
    the starting slope is that."""
    period, scaling = 1 if model.season == "N" else sample.period, model.season == "M"
    values = filled(sample.values)
    unit = float(np.diff(values).std() or values.std() or 1)
    base = _first_states(values, period, model.trend != "N", scaling)
    basis = unit * np.eye(2, 2 + period)[: 1 + (model.trend != "N" and drift is None)]
    if drift is not None:
        base[1] = drift
    if period > 1:
        # Each move raises one season and lowers the last, so that their sum stays as it is.
        seen = np.delete(np.eye(period), sample.unseen, axis=0)
        seasons = np.vstack([base[2:], (seen[:-1] - seen[-1]) * (0.1 if scaling else unit)])
        if sample.unseen:
            seasons = fill_seasons(seasons, sample.unseen)
        seasons -= seasons.mean(axis=1, keepdims=True)
        base[2:] = seasons[0] + scaling
        basis = np.vstack([basis, np.column_stack([np.zeros((len(seen) - 1, 2)), seasons[1:]])])
    has = model.smoothing
    given = [getattr(model, name) if name in has else float(name == "phi") for name in WEIGHTS]
    return optimiser.Form(
        sample.values,
        sample.relearn,
        np.array(given, dtype=float),
        base,
        basis,
        model.error == "M",
        scaling,
    )


def _first_states(values: Array, period: int, trended: bool, scaling: bool) -> Array:
    """A classical decomposition of the first five cycles, and a line through the first ten dates
    (Hyndman et al. 2008, section 2.6.1)."""
    values, seasons = values[: max(5 * period, 10)], np.zeros(period)
    if period > 1:
        window = np.convolve(np.ones(period), np.ones(2 - period % 2))
        smooth = np.convolve(values, window / window.sum(), "valid")
        dates = np.arange(len(smooth)) + period // 2
        swings = values[dates] / smooth if scaling else values[dates] - smooth
        seasons = np.bincount(dates % period, swings) / np.bincount(dates % period)
        effects = seasons[np.arange(len(values)) % period]
        values = values / effects if scaling else values - effects
    first = values[:10]
    centred = np.arange(len(first)) - (len(first) - 1) / 2
    slope = trended * (centred @ first) / (centred @ centred)
    return np.concatenate([[first.mean() + slope * (centred[0] - 1), slope], seasons])


@cache
def _grid(free: tuple[str, ...], moves: int) -> Array:
    return np.array([(*shares, *[0.0] * moves) for shares in product(*(GRID[n] for n in free))])


def estimate(form: optimiser.Form) -> tuple[float, Array]:
    """The least sum of squares and its point. The sum is infinite if a multiplicative model can't
    stay positive."""
    free = tuple(name for name, value in zip(WEIGHTS, form.given, strict=True) if np.isnan(value))
    grid = _grid(free, len(form.basis))
    costs = optimiser.costs(form, grid)
    if not np.isfinite(costs).any() and form.base[1]:  # a steep first slope may lead below zero
        grid = grid.copy()
        grid[:, len(free) :] = form.basis[:, 1] * -form.base[1] / form.basis[0, 0] ** 2
        grid[:, len(free)] = (np.nanmax(form.y[:10]) - form.base[0]) / form.basis[0, 0]
        costs = optimiser.costs(form, grid)
    # The best start at each alpha, since the likelihood often has a peak at each end of its range.
    order = np.argsort(costs)
    starts = grid[order[np.unique(grid[order, 0], return_index=True)[1]]]
    tries = [optimiser.minimise(form, start, 8, False) for start in starts]
    tries.sort(key=lambda found: found[0])
    tries += [optimiser.minimise(form, point, 150, False) for _, point in tries[:2]]
    if not all(np.isfinite(squares) for squares, _ in tries):
        period = len(form.base) - 2
        for start in grid[order]:
            if optimiser.is_forecastable(optimiser.unpack(form, start)[0], period):
                tries.append(optimiser.minimise(form, start, 50, True))
                break
    return min(tries, key=lambda found: found[0])


def draw(form: optimiser.Form, point: Array, count: int, rng: np.random.Generator) -> Array:
    """Rows of weights and then starting states, from the Gaussian that matches the likelihood's
    curvature at its peak, `point`. Any that fit far worse than that Gaussian says are left out."""
    squares, out, scale = optimiser.evaluate(form, point)
    dates = int((np.isfinite(form.y) & (form.relearn < 1)).sum())
    shares = len(point) - len(form.basis)
    variance = max(squares / max(dates - len(point), 1), 1e-20 * form.basis[0, 0] ** 2)
    precision = optimiser.normal_equations(form, point, out, scale)[:-1, :-1] / variance
    # A share is uniform beforehand, with a variance of 1/12.
    prior = np.where(np.arange(len(point)) < shares, 12, 1e-2)
    values, vectors = np.linalg.eigh(precision + np.diag(prior))
    # Orthogonal columns give so few draws exactly the right covariance.
    pairs = max(count // 2, len(point))
    normal = np.linalg.qr(rng.standard_normal((pairs, len(point))))[0] * np.sqrt(pairs)
    half = normal / np.sqrt(values.clip(1e-2)) @ vectors.T
    points = point + np.vstack([half, -half])
    points[:, :shares] = points[:, :shares].clip(0, 1)
    plausible = optimiser.costs(form, points) < squares + variance * (10 + 3 * len(point))
    kept = [point, *points[plausible]]
    return np.array([np.concatenate(optimiser.unpack(form, each)[:2]) for each in kept])
