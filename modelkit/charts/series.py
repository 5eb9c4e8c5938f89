"""A series by itself."""

import pandas as pd

from modelkit.charts.columns import Columns
from modelkit.charts.figure import Figure
from modelkit.charts.layers import clipped, panel
from modelkit.data import About


def line(y: pd.Series, info: About) -> Figure:
    columns, title = Columns(y.index, info.heading), "The series as read"
    columns.add_clipped("Data", y)
    columns.formats["Data"] = ",.10~g"
    return columns.figure(title, lambda: [panel(info.heading, 220, *clipped("Data"))], source=info)
