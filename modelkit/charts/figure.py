"""A chart whose Vega-Lite specification is kept apart from its numbers.

A browser that gets the same specification again only swaps the data, which is several times
quicker than drawing afresh.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from modelkit.charts import palette

type Spec = dict[str, Any]

EXPORT_WIDTH = 720
PART_WIDTH = 270
CONFIG = {
    "axis": {"labelFontSize": 13, "titleFontSize": 13, "titleFontWeight": "normal"},
    "legend": {
        "labelFontSize": 13,
        "labelLimit": 320,
        "rowPadding": 3,
        "orient": "top",
        "offset": 4,
        "padding": 0,
    },
    "title": {"fontSize": 14, "anchor": "start", "offset": 4},
    "view": {"stroke": None},
}


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    description: str  # for those who can't see it
    spec: Spec
    datasets: Mapping[str, pd.DataFrame]
    table: pd.DataFrame  # the numbers drawn, with readable headings
    source: str = ""
    parts: Sequence["Figure"] = ()  # small charts that a page may arrange to suit its width

    @cached_property
    def for_browser(self) -> Spec:
        """The specification with its datasets as Arrow streams."""
        datasets = {name: _to_arrow(frame) for name, frame in self.datasets.items()}
        fit = {"type": "fit-x", "contains": "padding", "resize": True}
        return self.spec | {"config": CONFIG, "autosize": fit, "datasets": datasets}

    def vega_lite(self) -> Spec:
        """A specification that stands alone, with its title, source and data."""
        parts = [_standalone(part, f"p{i}", PART_WIDTH) for i, part in enumerate(self.parts)]
        body, datasets = _standalone(self, "", EXPORT_WIDTH)
        if parts:
            body = {"concat": [spec for spec, _ in parts], "columns": 3}
            body["resolve"] = {"scale": {"color": "independent"}}
            datasets = {name: rows for _, own in parts for name, rows in own.items()}
        heading = {"text": self.title, "subtitle": self.source, "fontSize": 17, "offset": 12}
        config = CONFIG | {"axis": CONFIG["axis"] | {"gridOpacity": 0.5}}  # type: ignore[operator]
        return {
            "vconcat": [body],
            "title": heading,
            "description": self.description,
            "datasets": datasets,
            "config": config,
        }

    def altair(self) -> Any:
        import altair as alt

        return alt.VConcatChart.from_dict(self.vega_lite())

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        return self.altair()._repr_mimebundle_(*args, **kwargs)

    def to_svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.vega_lite(), allowed_base_urls=[])

    def to_png(self) -> bytes:
        import vl_convert

        return vl_convert.vegalite_to_png(self.vega_lite(), scale=2, allowed_base_urls=[])

    def to_csv(self) -> str:
        table = self.table.reset_index().rename(columns=_inert)
        return str(table.map(_inert).to_csv(index=False))


def grid(title: str, description: str, parts: Sequence[Figure], source: str = "") -> Figure:
    tables = {part.title: part.table.rename_axis("x").reset_index() for part in parts}
    table = pd.concat(tables, names=["chart", "row"]).droplevel("row")
    return Figure(title, description, {}, {}, table, source, parts)


def plain(text: str) -> str:
    """Vega-Lite pastes titles and labels into expressions, so they mustn't hold string syntax."""
    return " ".join(text.translate({34: "”", 39: "\u2019", 92: "/"}).split())


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell


def _to_arrow(frame: pd.DataFrame) -> bytes:
    columns = {name: pa.array(c.to_numpy(), from_pandas=True) for name, c in frame.items()}
    table, sink = pa.table(columns), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _standalone(figure: Figure, prefix: str, width: int) -> tuple[Spec, dict[str, Any]]:
    """The figure's body at a fixed width, with names that can't clash with another's."""

    def renamed(node: Any, key: str = "") -> Any:
        if isinstance(node, dict):
            return {name: renamed(value, name) for name, value in node.items()}
        if isinstance(node, list):
            return [renamed(item) for item in node]
        if node == palette.INK:
            return "#22252B"
        return prefix + node if key in ("name", "param") else node

    body = renamed(figure.spec)
    for panel in body.get("vconcat", [body]):
        panel.setdefault("width", width)
    rows = (
        frame.to_json(orient="records", double_precision=15) for frame in figure.datasets.values()
    )
    return body, {
        prefix + name: json.loads(text) for name, text in zip(figure.datasets, rows, strict=True)
    }
