"""Charts that show whether to trust a sampler, and what the data added to the prior."""

from collections.abc import Sequence
from itertools import combinations

import altair as alt
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from modelkit.arrays import Array, interval, spread_out
from modelkit.charts import palette
from modelkit.charts.columns import Columns
from modelkit.charts.figure import Figure, Panels, grid
from modelkit.charts.layers import area, line, panel, plain
from modelkit.inference.fitted import BayesianFit
from modelkit.inference.posterior import CHAINS


def traces(fit: BayesianFit, names: Sequence[str]) -> Figure:
    shown = spread_out(fit.draws_per_chain, 250)
    index, chains = pd.Index(shown + 1, name="Draw"), [f"Chain {i + 1}" for i in range(CHAINS)]

    def part(name: str, title: str) -> Figure:
        draws = fit.draws[name].to_numpy().reshape(CHAINS, -1)[:, shown]
        columns = Columns(index, title, dict(zip(chains, draws, strict=True)))

        def panels() -> Panels:
            lines = [line(chain, palette.CYCLE[i], 0.7) for i, chain in enumerate(chains)]
            yield panel(title, 100, *lines, key=False)

        return columns.figure(title, panels, hover=False)

    description = "Each parameter's draws in order, with a colour for each chain."
    return grid("Traces", description, [part(name, fit.labels[name]) for name in names])


def pairs(fit: BayesianFit, names: Sequence[str]) -> Figure:
    diverging = fit.posterior.diverging
    shown = np.union1d(spread_out(len(diverging), 600), np.flatnonzero(diverging)[:200])

    def part(pair: list[str]) -> Figure:
        table, (across, up) = fit.draws.iloc[shown][pair], (fit.labels[name] for name in pair)

        def panels() -> Panels:
            x, y = alt.X("x:Q", title=plain(across)), alt.Y("y:Q", title=plain(up))
            red = alt.when("datum.diverged").then(alt.value(palette.RED))
            points = alt.Chart().mark_circle(size=14, opacity=0.45).encode(x, y)
            yield panel("", 220, points.encode(color=red.otherwise(alt.value(palette.ESTIMATE))))

        named = table.rename(columns=fit.labels).set_axis(pd.Index(shown + 1, name="Draw"))
        values = table.set_axis(["x", "y"], axis=1).assign(diverged=diverging[shown])
        return Figure(title := f"{up} against {across}", title, panels, {"values": values}, named)

    parts = [part(list(pair)) for pair in combinations(names, 2)]
    return grid("Pairs", "Scatter plots of draws for pairs of parameters.", parts)


def prior_and_posterior(fit: BayesianFit, names: Sequence[str]) -> Figure:
    def part(name: str, title: str) -> Figure:
        posterior, prior = fit.draws[name].to_numpy(), fit.prior_draws[name].to_numpy()
        low, high = interval(posterior, 0.99)
        wide = np.clip(interval(prior, 0.9), low - 2 * (high - low), high + 2 * (high - low))
        edges = np.linspace(min(low, wide[0]), max(high, wide[1]), 81)
        columns = Columns(pd.Index((edges[1:] + edges[:-1]) / 2), title)
        columns.add("Prior", _density(prior, edges), f"{title}: Prior density")
        columns.add("Posterior", _density(posterior, edges), f"{title}: Posterior density")

        def panels() -> Panels:
            drawn = area("Prior", palette.PRIOR, 0.35), area("Posterior"), line("Posterior")
            yield panel(title, 90, *drawn)

        return columns.figure(title, panels, hover=False)

    description = "Each parameter's prior and posterior densities."
    return grid("Prior and posterior", description, [part(n, fit.labels[n]) for n in names])


def _density(draws: Array, edges: Array) -> Array:
    """A Gaussian kernel density estimate in each bin. The kernel is reflected at the ends of the
    draws' range, so a density that is highest at a bound, as an sd's may be at 0, stays so."""
    density = np.histogram(draws, edges)[0] / len(draws) / np.diff(edges)
    inside = (edges[1:] >= draws.min()) & (edges[:-1] <= draws.max())
    density[inside] = gaussian_filter1d(density[inside], 2.2, mode="reflect")
    return density
