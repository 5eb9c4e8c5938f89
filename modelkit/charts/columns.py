"""Numbers along one x axis, and the figure that stacks panels over it with one tooltip rule."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from modelkit.arrays import Array, interval, spread_out
from modelkit.charts.figure import Figure, Panels, unseen
from modelkit.charts.layers import breakable, field, fitted, plain, where
from modelkit.charts.outliers import bulk, captions
from modelkit.charts.palette import GREY
from modelkit.data import About, recessions
from modelkit.data.periods import labels

MAX_HOVER_POINTS = 1000
ENDS = {"mean": "", "lower": ", 90% band lower", "upper": ", 90% band upper"}
ENDS |= {"25%": ", 50% band lower", "75%": ", 50% band upper"}


class Columns:
    """`index` holds periods, or numbers under the axis title as its name. A column's name is its
    label in the legend and the tooltip. One that starts with _ is only for drawing."""

    def __init__(self, index: pd.Index, subject: str = "", columns: Mapping[str, Any] = {}) -> None:
        self.index, self.subject = index, subject
        self.values: dict[str, Array] = {"_x": positions(index)}
        self.table: dict[str, Array] = {}
        self.formats: dict[str, str] = {}
        self.datasets: dict[str, pd.DataFrame] = {}
        self.hovered = np.zeros(len(index), bool)
        self.hovered[spread_out(len(index), MAX_HOVER_POINTS)] = True
        for name, values in columns.items():
            self.add(name, values)

    def add(self, name: str, values: Any, heading: str = "", format: str = "") -> None:
        """`values` is a number, an array along the index, a Series to align to it, or a table of
        those with columns among `ENDS`. The table heads it "subject: name" or `heading`."""
        heading = heading or f"{self.subject}: {name}".removeprefix(": ")
        parts = values if isinstance(values, pd.DataFrame | dict) else {"mean": values}
        for part in (part for part in ENDS if part in parts):
            column = parts[part]
            aligned = column.reindex(self.index) if isinstance(column, pd.Series) else column
            numbers = np.broadcast_to(np.asarray(aligned, dtype=float), len(self.index))
            self.values[field(name + ENDS[part])] = numbers
            if not name.startswith("_"):
                self.table[heading + ENDS[part]], self.formats[name] = numbers, format

    def add_clipped(self, name: str, y: pd.Series, heading: str = "", keep: Any = ()) -> None:
        """For `layers.clipped`: a series whose outliers don't set the scale. The values in `keep`
        share its panel, so the line is cut no closer than they are."""
        self.add(name, y, heading)
        values = self.values[field(name)]
        drawn = values.clip(*bulk(values, np.ravel(keep)))
        side = np.where(abs(values - drawn) > 0, np.sign(values - drawn), np.nan)
        self.hovered |= ~np.isnan(side)
        first = np.isnan(values).argmin()
        side[first] = np.nan_to_num(side[first])  # Vega warns of a layer that has no rows
        self.values["_late"] = np.arange(len(values)) > len(values) / 2
        for part, column in (("clipped", drawn), ("side", side), ("text", captions(values, side))):
            self.values[field(f"_{name} {part}")] = column

    def reach(self, low: float, high: float) -> None:
        """For `layers.reach`."""
        self.add("_reach", np.r_[low, np.full(len(self.index) - 2, np.nan), high])

    def titles(self, *titles: str) -> None:
        """For `title`: words that change with the numbers."""
        self.datasets["titles"] = pd.DataFrame({"text": map(breakable, titles)})

    def figure(
        self,
        title: str,
        panels: Callable[[], Panels],
        description: str = "",
        source: str | About = "",
        *,
        now: Any = None,
        log_x: bool = False,
        hover: bool = True,
        table: pd.DataFrame | None = None,
    ) -> Figure:
        """A `source` that is an American series brings US recessions. `now` adds a vertical line
        at one x, and `table` takes the place of the columns' own."""
        index, values, datasets = self.index, self.values, self.datasets
        kind, name, formats = kind_of(index), str(index.name or ""), self.formats
        dated, marked = kind in ("days", "months"), now is not None
        if shaded := isinstance(source, About) and source.american:
            datasets["recessions"] = _recessions(values["_x"])
        credit = source.credit if isinstance(source, About) else source
        if shaded and (datasets["recessions"]["until"] > datasets["recessions"]["_x"]).any():
            credit = f"{credit} Shaded: US recessions (NBER).".strip()
        if marked:
            values["_now"] = np.where(index == now, 1, np.nan)
        if hover:
            at = labels(index) if dated else np.char.mod("%.4g", values["_x"]).astype(object)
            values["_at"] = np.ma.array(at, mask=~self.hovered).filled(np.nan)
        fields, titled = list(values), "titles" in datasets

        def stacked() -> Panels:
            charts = list(panels())
            spans = alt.Chart(alt.NamedData("recessions")).encode(x2="until")
            behind = [spans.mark_rect(color=GREY, opacity=0.22)] if shaded else []
            above = [where("_now").mark_rule(color=GREY, strokeWidth=1.5)] if marked else []
            above += [_hover("Date" if dated else name or "x", formats, fields)] if hover else []
            at_a_glance = sum(chart.height for chart in charts) <= 300  # one row of dates will do
            for chart in charts:
                last = chart is charts[-1]
                x = x_axis("_x", kind, name * last, log_x, labels=last or not at_a_glance)
                chart.layer = [*behind, *chart.layer, *above]
                chart.layer += [unseen("titles")] if titled and last else []
                yield chart.encode(x=x)

        if table is None:
            table = pd.DataFrame(self.table, index.rename("date" if dated else name or "value"))
        datasets = {"values": pd.DataFrame(values), **datasets}
        return Figure(title, description or title, stacked, datasets, table, credit)


def title(position: int) -> alt.ExprRef:
    """One of `Columns.titles`."""
    return alt.ExprRef(fitted(f"data('titles')[{position}].text"))


def fan_table(forecast: Any, history: pd.Series) -> pd.DataFrame:
    """A forecast's mean with 90% and 50% bands, which open from the last value of `history`."""
    ends = (*interval(forecast.paths, 0.9, axis=1), *interval(forecast.paths, 0.5, axis=1))
    rows = np.vstack([np.full(5, history.iloc[-1]), np.column_stack([forecast.mean, *ends])])
    return pd.DataFrame(rows, history.index[-1:].append(forecast.dates), list(ENDS))


def after_history(y: pd.Series, tables: Mapping[str, pd.DataFrame], subject: str) -> Columns:
    """Forecasts by name, after enough of y, as "Data", to judge them by."""
    dates = next(iter(tables.values())).index
    dates = dates[dates > y.index[-1]]  # a fan opens from the last value
    history = y.iloc[-max(4 * len(dates), 36) :]
    columns = Columns(history.index.append(dates), subject)
    columns.add_clipped("Data", history, keep=np.hstack([np.ravel(t) for t in tables.values()]))
    for name, table in tables.items():
        columns.add(name, table)
    return columns


def positions(index: pd.Index) -> Array:
    """Numbers as they are, and periods as their middles in UTC milliseconds."""
    if not isinstance(index, pd.PeriodIndex):
        return index.to_numpy(dtype=float)
    starts, ends = (index.asfreq("D", edge).asi8 for edge in ("start", "end"))
    return (starts + ends + 1) / 2 * 86_400_000


def kind_of(index: pd.Index) -> str:
    if isinstance(index, pd.PeriodIndex):
        return "days" if index.freqstr[0] in "DW" else "months"
    return "counts" if index.dtype.kind in "iu" else "numbers"


def x_axis(column: str, kind: str, name: str = "", log: bool = False, labels: bool = True) -> alt.X:
    """Dates are in UTC, or west of London 1 January would fall in the year before. A January is
    shown as its year, and other months with theirs."""
    axis = alt.Axis(tickCount=alt.ExprRef("max(3, room / 90)"), labels=labels, ticks=labels)
    if kind in ("counts", "numbers"):
        axis["tickMinStep"] = 1 if kind == "counts" else alt.Undefined
        scale = alt.Scale(type="log" if log else "linear", nice=False, zero=False)
        return alt.X(f"{column}:Q", title=plain(name) or None, scale=scale, axis=axis)
    day = "'%e %b %Y'" if kind == "days" else "'%b %Y'"
    new_year = "utcmonth(datum.value) == 0 && utcdate(datum.value) == 1"
    axis["labelExpr"] = f"utcFormat(datum.value, {new_year} ? '%Y' : {day})"
    return alt.X(f"{column}:T", title=None, scale=alt.Scale(type="utc", nice=False), axis=axis)


def _recessions(x: Array) -> pd.DataFrame:
    """Clipped to the chart. Those outside it have no width, so the dataset is never empty."""
    peaks_and_troughs = (pd.PeriodIndex(months) for _, months in recessions().items())
    days = (months.asfreq("D", "end").asi8 + 1 for months in peaks_and_troughs)
    start, until = (np.clip(each * 86_400_000.0, x[0], x[-1]) for each in days)
    return pd.DataFrame({"_x": start, "until": until})


def _hover(x_name: str, formats: Mapping[str, str], fields: Sequence[str]) -> alt.Chart:
    """A rule at the nearest x. Its tooltip is one object, with an entry such as "2.1 (90%: 1.4 to
    2.9)" for each column, and none for a column that has no value there."""

    def number(name: str, end: str) -> str:
        value = f"datum['{field(name + end)}']"
        digits = f"'{formats[name]}'" if formats[name] else f"abs({value}) < 100 ? '.3~g' : ',.1~f'"
        return f"format({value}, {digits})"

    entries = [f"'{plain(x_name)}': datum._at"]
    for name in formats:
        text = number(name, "")
        for share in ("50%", "90%"):
            if field(f"{name}, {share} band lower") in fields:
                low, high = (number(name, f", {share} band {end}") for end in ("lower", "upper"))
                text += f" + ' ({share}: ' + {low} + ' to ' + {high} + ')'"
        entries.append(f"'{plain(name)}': isValid(datum['{field(name)}']) ? {text} : datum._none")
    rule = where("_at").transform_calculate(_tip=f"{{{', '.join(entries)}}}").mark_rule(color=GREY)
    rule.name = "pointer"
    shown = {"param": "pointer", "empty": False, "value": 1}
    return rule.encode(tooltip="_tip:N", opacity=alt.value(0, condition=shown))
