"""The Altair layers that many charts share. Each draws the column `name` of a `Columns`, which
also gives it its x axis. A layer with a `description` is listed in its panel's legend."""

import textwrap
from typing import Any

import altair as alt

from modelkit.charts.palette import ESTIMATE, GREY
from modelkit.charts.render import UNPRINTABLE

type Title = str | alt.ExprRef

INK = alt.ExprRef("ink")  # for data: the colour of the theme's text

BREAK = "\u200b"  # an invisible space, where a narrow chart starts a new line


def plain(text: str) -> str:
    """Vega-Lite pastes titles and labels into expressions, so they mustn't hold string syntax."""
    return " ".join(UNPRINTABLE.sub(" ", text).translate({34: "”", 39: "\u2019", 92: "/"}).split())


def field(name: str) -> str:
    """A column's name in the dataset, where dots and brackets would mean a nested field."""
    return plain(name).translate({46: "\u2024", 91: "\uff3b", 93: "\uff3d"})


def y(name: str) -> alt.Y:
    return alt.Y(field=field(name), type="quantitative", title=None)


def line(name: str, colour: Any = ESTIMATE, width: float = 2, **style: Any) -> alt.Chart:
    chart = alt.Chart(description=name).encode(y=y(name))
    return chart.mark_line(color=colour, strokeWidth=width, strokeJoin="round", **style)


def dots(name: str, colour: Any = INK, size: float = 28) -> alt.Chart:
    chart = alt.Chart(description=name).encode(y=y(name))
    return chart.mark_circle(color=colour, size=size, opacity=0.75)


def stems(name: str, colour: str = ESTIMATE) -> alt.Chart:
    return alt.Chart().mark_rule(color=colour, strokeWidth=4).encode(y=y(name), y2=alt.datum(0))


def area(name: str, colour: str = ESTIMATE, opacity: float = 0.22, **style: Any) -> alt.Chart:
    chart = alt.Chart(description=name).encode(y=y(name), y2=alt.datum(0))
    return chart.mark_area(color=colour, opacity=opacity, **style)


def band(name: str, colour: str = ESTIMATE, share: int = 90) -> alt.Chart:
    lower, upper = (f"{name}, {share}% band {end}" for end in ("lower", "upper"))
    chart = alt.Chart().encode(y=y(lower), y2=alt.Y2(field=field(upper)))
    return chart.mark_area(color=colour, opacity=0.22)


def banded(name: str, colour: str = ESTIMATE, width: float = 2) -> list[alt.Chart]:
    return [band(name, colour), line(name, colour, width)]


def fan(name: str, colour: str = ESTIMATE) -> list[alt.Chart]:
    return [band(name, colour, 50), *banded(name, colour)]


def outlined(name: str, colour: str, width: float = 2) -> list[alt.Chart]:
    """A line with its 90% band as two dashed edges. Two filled bands would mix into a wash."""
    edge = alt.Chart().mark_line(color=colour, strokeWidth=1.3, strokeDash=[3, 2])
    edges = [edge.encode(y=y(f"{name}, 90% band {end}")) for end in ("lower", "upper")]
    return [*edges, line(name, colour, width)]


def level(value: float, format: str = "", **scale: Any) -> alt.Chart:
    """A dashed horizontal line, which may also give the y axis its format and scale."""
    rule = alt.Chart(alt.sequence(0, 1)).mark_rule(color=GREY, strokeDash=[3, 3])
    height = alt.YDatum(value, type="quantitative", scale=alt.Scale(**scale))
    height = height.axis(format=format) if format else height
    return rule.encode(y=height, x=alt.value(0), x2=alt.value("width"))


def where(name: str) -> alt.Chart:
    """The start of a layer that draws only the rows in which a column has a value."""
    return alt.Chart().transform_filter(f"isValid(datum['{field(name)}'])")


def reach() -> alt.Chart:
    """Stretches the y axis to the values given to `Columns.reach`."""
    return where("_reach").mark_point(opacity=0).encode(y=y("_reach"))


def clipped(name: str, colour: Any = INK, width: float = 1.4) -> list[alt.Chart]:
    """The line of `Columns.add_clipped`, with an arrowhead and a number where it is cut short."""
    drawn, side, text = (f"_{name} {part}" for part in ("clipped", "side", "text"))
    cut, up = where(side).encode(y=y(drawn)), f"datum['{field(side)}']"
    size, angle, dy = (alt.ExprRef(e) for e in (f"70 * abs({up})", f"90 - 90 * {up}", f"4 * {up}"))
    heads = cut.mark_point(shape="triangle", size=size, angle=angle, fill=colour, stroke=None)
    align = alt.ExprRef("datum._late ? 'right' : 'left'")  # towards the middle of the chart
    numbers = cut.mark_text(align=align, dx=alt.ExprRef("datum._late ? -8 : 8"), dy=dy, color=INK)
    numbers = numbers.encode(text=alt.Text(field=field(text), type="nominal"))
    return [line(name, colour, width).encode(y=y(drawn)), heads, numbers]


def breakable(text: str) -> str:
    return f" {BREAK}".join(textwrap.wrap(plain(text), 40))


def fitted(expression: str) -> str:
    """An expression for `breakable` text: on one line if there is room for it."""
    return f"7 * length({expression}) > room + 20 ? split({expression}, '{BREAK}') : {expression}"


def legend(longest: int | str, total: int | str, **options: Any) -> alt.Legend:
    """In as many columns as fit, given the letters in the longest label and in them all."""
    columns = f"6 * {total} < room ? 0 : max(1, floor((room + 20) / (28 + 6 * {longest})))"
    return alt.Legend(title=None, columns={"expr": columns}, labelLimit=0, **options)


def colours(column: str, by_label: dict[str, Any]) -> alt.Color:
    scale = alt.Scale(domain=list(map(plain, by_label)), range=list(by_label.values()))
    key = legend(max(map(len, by_label)), sum(len(label) + 5 for label in by_label))
    return alt.Color(f"{column}:N", scale=scale, legend=key)


def panel(title: Title, height: int, *layers: alt.Chart, unit: str = "", key: bool = True) -> Any:
    """Layers under a title and its `unit`, with a legend (`key`) if several are described."""
    described = (layer for layer in layers if layer.description is not alt.Undefined)
    listed = {layer.description: layer.mark.color for layer in described}
    if isinstance(title, str):
        title = alt.ExprRef(fitted(f"'{breakable(title)}'")) if len(title) > 40 else plain(title)
    heading = alt.TitleParams(title, subtitle=textwrap.wrap(plain(unit), 56) or alt.Undefined)
    chart = alt.LayerChart(title=heading if title else alt.Undefined, height=height)
    chart.layer = list(layers)  # `alt.layer` would copy and hash every one
    if key and len(listed) > 1:
        swatch = alt.Chart(alt.sequence(0, 1)).mark_square(opacity=0)
        chart.layer.append(swatch.encode(x=alt.value(0), color=colours("data", listed)))
    return chart


def chances(title: Title, height: int, *layers: alt.Chart, key: bool = True) -> Any:
    return panel(title, height, *layers, level(0.5, ".0%", domain=[0, 1]), key=key)
