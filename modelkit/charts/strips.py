"""Sequences of regimes as strips of colour."""

import altair as alt
import numpy as np
import pandas as pd

from modelkit.charts import palette
from modelkit.charts.columns import kind_of, positions, x_axis
from modelkit.charts.figure import Figure, Panels
from modelkit.charts.layers import colours, panel


def strips(title: str, paths: pd.DataFrame, regimes: list[str], source: str = "") -> Figure:
    """A strip for each column of `paths`, which holds regime names by period."""
    middles = positions(paths.index)
    half = np.diff(middles) / 2
    edges = np.r_[middles[0] - half[0], middles[:-1] + half, middles[-1] + half[-1]]
    rows = []
    for name, path in zip(paths, paths.to_numpy().T, strict=True):
        bounds = np.r_[0, np.flatnonzero(path[1:] != path[:-1]) + 1, len(path)]
        spells = zip(edges[bounds[:-1]], edges[bounds[1:]], path[bounds[:-1]], strict=True)
        rows += [(str(name), *spell) for spell in spells]
    kind, x_name, height = kind_of(paths.index), str(paths.index.name), 20 * paths.shape[1]

    def panels() -> Panels:
        x, strip = x_axis("from", kind, x_name), alt.Y("Path:O", axis=None, sort=None)
        bars = alt.Chart().mark_bar(cornerRadius=0).encode(x, strip, x2="until")
        colour = colours("Regime", palette.of_regimes(regimes))
        yield panel(title, height, bars.encode(colour, tooltip=["Path:N", "Regime:N"]))

    values = pd.DataFrame(rows, columns=["Path", "from", "until", "Regime"])
    description = f"{title}: strips coloured by the regime at each period."
    table = paths.rename_axis("date") if isinstance(paths.index, pd.PeriodIndex) else paths
    return Figure(title, description, panels, {"values": values}, table, source)
