"""An Altair chart, kept apart from its numbers.

Building a chart takes far longer than filling it, and a browser that gets the same specification
again only swaps the data. So a chart names its datasets, and is built once for each set of labels
and options. Nothing that a slider changes may be among those: it belongs in the data.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import FunctionType
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import pyarrow as pa
from altair.utils.schemapi import debug_mode

from modelkit.charts import palette
from modelkit.charts.render import render
from modelkit.data import About

type Spec = dict[str, Any]
type Panels = Iterable[alt.LayerChart]

EXPORT_WIDTH, PART_WIDTH = 720, 300
CONFIG: Spec = {
    "axis": {"labelFontSize": 13, "titleFontSize": 13, "titleFontWeight": "normal", "tickCount": 3},
    "axisX": {"grid": False, "labelOverlap": True, "labelSeparation": 8, "labelPadding": 3},
    "axisY": {"gridColor": palette.GREY, "gridOpacity": {"expr": "datum.value ? 0.3 : 1"}},
    "axisLeft": {"minExtent": 42},
    "legend": {"labelFontSize": 13, "symbolOpacity": 1, "orient": "top", "offset": 6, "padding": 0},
    "title": {"fontSize": 14, "anchor": "start", "offset": 4, "subtitleColor": {"expr": "ink"}},
    "mark": {"aria": False, "tooltip": None, "fontSize": 13, "opacity": 1},
    "scale": {"zero": False},
    "concat": {"spacing": 12},
    "view": {"stroke": None},
}


@dataclass(frozen=True, eq=False)
class Figure:
    """`panels` yields the Altair layer charts, from top to bottom. They draw the dataset "values"
    unless they name another, and may use two parameters: `room`, their width in pixels, and `ink`,
    the colour of text. The variables that it takes from the function around it are the key to
    the cache of specifications, so they must be labels and options, never data."""

    title: str
    description: str  # for those who can't see it; to a browser, part of the specification
    panels: Callable[[], Panels]
    datasets: Mapping[str, pd.DataFrame]
    table: pd.DataFrame  # the numbers drawn, with readable headings
    source: str = ""
    parts: Sequence["Figure"] = ()  # small charts that a page may arrange to suit its width

    @property
    def spec(self) -> Spec:
        """The Vega-Lite that a page draws, without its data."""
        spec = _cached(json.dumps(self.panels, default=_identify))
        if not spec:
            with debug_mode(False):  # validating each object would take most of the time
                chart = self._stacked("values")
                chart.vconcat[0].layer.append(unseen("table"))
                chart.params = _parameters([chart], "width", palette.INK)
                chart.autosize = alt.AutoSizeParams(type="fit-x", contains="padding", resize=True)
                built = chart.to_dict(validate=False, context={"top_level": False})
            spec.update(built, config=CONFIG, padding={"top": 2, "bottom": 6})
        return spec

    @cached_property
    def for_browser(self) -> Spec:
        """`spec` with its datasets as Arrow streams. The chart's toolbar shows and downloads the
        first of them, so that is the readable table."""
        frames = {"table": self._sheet(), **self.datasets}
        return self.spec | {"datasets": {name: _to_arrow(frame) for name, frame in frames.items()}}

    def altair(self) -> alt.VConcatChart | alt.ConcatChart:
        """A new chart to edit, which stands alone with its title, source and data."""
        parts = {f"values{i}": part for i, part in enumerate(self.parts)}
        frames = {name: part.datasets["values"] for name, part in parts.items()} or self.datasets
        width = PART_WIDTH if parts else EXPORT_WIDTH
        with debug_mode(False):
            stacks = [part._stacked(name) for name, part in (parts or {"values": self}).items()]
            chart: Any = alt.concat(*stacks, columns=3) if parts else stacks[0]
            chart = chart.resolve_scale(color="independent").configure(**CONFIG)
            chart = chart.configure_view(stroke=None, continuousWidth=width, discreteWidth=width)
        chart.params = _parameters(stacks, str(width), "#22252B")
        chart.title = alt.TitleParams(self.title, subtitle=self.source, fontSize=17, offset=12)
        chart.description = self.description
        texts = {n: f.to_json(orient="records", double_precision=15) for n, f in frames.items()}
        chart.datasets = {name: json.loads(text) for name, text in texts.items()}  # so no row limit
        return chart

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        return self.altair()._repr_mimebundle_(*args, **kwargs)

    def to_svg(self) -> str:
        return render(self.altair().to_dict(validate=False), "svg").decode()

    def to_png(self) -> bytes:
        return render(self.altair().to_dict(validate=False), "png")

    def to_csv(self) -> str:
        return str(self._sheet().to_csv(index=False))

    def _stacked(self, dataset: str) -> alt.VConcatChart:
        scales = alt.Resolve(scale={"x": "shared", "color": "independent"})
        chart = alt.VConcatChart(data=alt.NamedData(dataset), resolve=scales)
        chart.vconcat = [*self.panels()]  # `alt.vconcat` would copy every layer
        for i, panel in enumerate(chart.vconcat):
            for rule in (layer for layer in panel.layer if layer.name == "pointer"):
                rule.name = f"pointer_in_{dataset}_{i}"
        return chart

    def _sheet(self) -> pd.DataFrame:
        """`table` for a spreadsheet. An index with no name only counts the rows."""
        table = self.table.reset_index(drop=not any(self.table.index.names))
        for name, column in table.select_dtypes(exclude="number").items():
            table[name] = column.astype(str).map(_inert, na_action="ignore")
        return table.rename(columns=lambda name: _inert(str(name)))


def grid(title: str, description: str, parts: Sequence[Figure], source: str = "") -> Figure:
    """The parts' tables go side by side. Each brings its own x values, unless all have the same."""
    tables, index = [part.table for part in parts], parts[0].table.index
    if not all(table.index.equals(index) and table.index.name == index.name for table in tables):
        names = (f"{part.title}: {part.table.index.name or 'value'}" for part in parts)
        tables = [t.rename_axis(name).reset_index() for t, name in zip(tables, names, strict=True)]
    table = pd.concat(tables, axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    return Figure(title, description, list, {}, table, source, parts)


def unseen(dataset: str) -> alt.Chart:
    """A layer that draws nothing from a dataset. Vega-Lite discards one that no layer uses, and
    the browser then fails to swap in any new numbers."""
    nothing = alt.Chart(alt.NamedData(dataset)).transform_filter("false")
    return nothing.mark_point().encode(x=alt.value(0))


@lru_cache(maxsize=512)
def _cached(key: str) -> Spec:
    """Empty at first, for the caller to fill."""
    return {}


def _identify(value: object) -> object:
    """As JSON: a function's code with the variables that it encloses, or a caption's words."""
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__qualname__, hash(value.__code__), enclosed]
    if isinstance(value, About):
        return vars(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A chart's panels may use labels and options, not a {type(value).__name__}.")


def _parameters(stacks: list[alt.VConcatChart], room: str, ink: str) -> list[Any]:
    """With `pointer`, which selects the x nearest the mouse in all the layers of that name."""
    names = (layer.name for stack in stacks for panel in stack.vconcat for layer in panel.layer)
    views = [name for name in names if name is not alt.Undefined]
    events: Spec = {"on": "pointerover", "clear": "pointerout"}
    nearest = alt.PointSelectionConfig(type="point", fields=["_at"], nearest=True, **events)
    pointer = alt.TopLevelSelectionParameter(name="pointer", select=nearest, views=views)
    own = [alt.param("room", expr=room).param, alt.param("ink", ink).param]
    return [*own, pointer] if views else own


def _inert(cell: str) -> str:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") else cell


def _to_arrow(frame: pd.DataFrame) -> bytes:
    columns = {name: pa.array(c.to_numpy(), from_pandas=True) for name, c in frame.items()}
    table, sink = pa.table(columns), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())
