"""A series by itself, and as the data panel of other charts."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from modelkit.charts.columns import Columns
from modelkit.charts.figure import Figure
from modelkit.charts.layers import ACROSS, clipped, panel, where
from modelkit.charts.layers import y as y_of
from modelkit.charts.palette import GREY
from modelkit.data import About


def line(y: pd.Series, info: About) -> Figure:
    columns = with_data(y.index, y, info, format=",.6~g")
    return columns.figure("The series as read", lambda: [data_panel(info, 220)], source=info)


def with_data(index: pd.Index, y: pd.Series, info: About, **options: Any) -> Columns:
    """The columns of `data_panel`. It has a line at zero unless the series is far from there."""
    columns, low, high = Columns(index, info.heading), y.min(), y.max()
    columns.add_clipped("Data", y, **options)
    near = low < high - low and high > low - high
    columns.add("_zero", np.r_[0 if near else np.nan, np.full(len(index) - 1, np.nan)])
    return columns


def data_panel(info: About, height: int, *layers: alt.Chart) -> alt.LayerChart:
    zero = where("_zero").mark_rule(color=GREY, strokeDash=[3, 3]).encode(y=y_of("_zero"), **ACROSS)
    return panel(info.heading, height, *clipped("Data"), *layers, zero)
