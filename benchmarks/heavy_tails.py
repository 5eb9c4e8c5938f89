"""Picking unusual dates, against the model that it stands in for: a scale for every date.

The reference is a local level whose noise and level shocks are Student-t, each with unknown degrees
of freedom, by a long Gibbs run over the states and every date's two scales. It is given the
default fit's volatility, if there is any, so that only the treatment of outliers differs.
"""

import numpy as np
import pandas as pd
from scipy import special, stats

from modelkit import data, structural
from modelkit.arrays import Array, interval
from modelkit.filters import kalman
from modelkit.filters.system import System
from modelkit.structural.problem import Problem

ITERATIONS, HORIZON = 40_000, 12
DEGREES = np.array([1, 1.5, 2, 3, 4, 6, 10, 30])[:, None]  # equally likely in advance


def gibbs(problem: Problem, seed: int) -> tuple[Array, Array]:
    """Draws of the level (draws, T) and of the next values (draws, HORIZON)."""
    y, prior_sd = problem.y, problem.scales.change_sd
    rng, values, seen = np.random.default_rng(seed), y.to_numpy(), y.notna().to_numpy()
    sds, degrees = np.full(2, prior_sd / 2), np.full(2, 4.0)
    variances = (
        np.array([np.ones(len(y)), 1 + (y.diff(-1).fillna(0) / prior_sd) ** 2]) * prior_sd**2
    )
    levels, futures = [], []
    factor = problem.shock_sizes.factor if problem.shock_sizes else np.ones(len(y))
    ahead = problem.shock_sizes_ahead(1 + HORIZON, ITERATIONS, rng)
    factors, later = np.array([factor, np.roll(factor, -1)]), ahead.factor[1:] if ahead else 1
    later = np.broadcast_to(later, (HORIZON, ITERATIONS))

    def loglik(shocks: Array, sd: float, nu: Array) -> Array:
        constant = special.gammaln((nu + 1) / 2) - special.gammaln(nu / 2) - np.log(nu * sd**2) / 2
        return (constant - (nu + 1) / 2 * np.log1p((shocks / sd) ** 2 / nu)).sum(axis=-1)

    for i in range(ITERATIONS):
        h, Q = variances[0, :, None], variances[1, :, None, None]
        system = System([[1]], h, [[1]], Q, initial_mean=values[0], initial_cov=25 * y.var())
        level = kalman.sample_states(system, values, rng)[:, 0]
        for k, (shocks, at) in enumerate(
            [((values - level)[seen], seen), (np.diff(level), np.s_[:-1])]
        ):
            shocks = shocks / factors[k, at]
            pair = sds[k], sds[k] * np.exp(0.2 * rng.normal())  # with the scales integrated out
            old, new = (
                loglik(shocks, s, degrees[k]) - (s / prior_sd) ** 2 / 2 + np.log(s) for s in pair
            )
            sds[k] = pair[int(np.log(rng.random()) < new - old)]
            degrees[k] = rng.choice(
                DEGREES[:, 0], p=special.softmax(loglik(shocks, sds[k], DEGREES))
            )
            draws = rng.chisquare(degrees[k] + 1, len(shocks))
            variances[k, at] = (degrees[k] * sds[k] ** 2 + shocks**2) / draws * factors[k, at] ** 2
        if i >= ITERATIONS // 10:
            noise, steps = (
                sds[:, None] * later[:, i] * rng.standard_t(degrees[:, None], (2, HORIZON))
            )
            levels.append(level)
            futures.append(level[-1] + steps.cumsum() + noise)
    return np.array(levels), np.array(futures)


def compare(name: str, y: pd.Series) -> None:
    fit = structural.fit(y, structural.Model("level"))
    textbook = structural.fit(y, structural.Model("level", robust=False))
    levels, futures = gibbs(fit.problem, seed=1)
    (low, high), widths = interval(levels), np.subtract(*interval(futures)[::-1])
    print(f"{name}: {len(fit.unusual())} unusual dates, drift: {fit.volatility() is not None}")
    for kind, each in (("default", fit), ("textbook", textbook)):
        band, ahead = each.band("level"), each.forecast(HORIZON).eval("upper - lower") / widths
        gap = (band["mean"] - levels.mean(axis=0)).abs() / levels.std(axis=0)
        print(
            f"  {kind}: level off by {gap.mean():.2f} sds (at most {gap.max():.1f}), its band "
            f"x{(band.eval('upper - lower') / (high - low)).median():.2f}, forecast bands "
            f"x{ahead.iloc[0]:.2f} at 1 and x{ahead.iloc[-1]:.2f} at {HORIZON}"
        )


if __name__ == "__main__":
    dates = pd.period_range("2000", periods=150, freq="M")
    for seed in range(1, 6):
        noise, steps = stats.t(2).rvs((2, len(dates)), random_state=seed)
        compare(f"Simulated t(2), seed {seed}", pd.Series((0.4 * steps).cumsum() + noise, dates))
    compare("Unemployment since 2012", data.load("UNRATE", start="2012"))
