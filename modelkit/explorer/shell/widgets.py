"""Widgets that show a value held elsewhere, and report a change to it."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from modelkit.charts.figure import Figure
from modelkit.explorer.shell.settings import Choice, Flag, Number, Setting, Several, Whole
from modelkit.explorer.shell.text import literal

PART_WIDTH = 215  # the least for a small chart

type Report = Callable[[Any], None]


def bound(
    widget: Callable[..., Any], key: str, value: Any, report: Report, /, *args: Any, **options: Any
) -> Any:
    """Setting a widget that already has the value would pull it from under a dragging hand."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return widget(*args, key=key, on_change=lambda: report(st.session_state[key]), **options)


def for_setting(setting: Setting[Any], value: Any, report: Report, **options: Any) -> None:
    """`titles` replaces the setting's own options. Other keywords go to the widget."""
    titles: Mapping[str, str] = options.pop("titles", None) or getattr(setting, "options", {}) or {}
    label, dropdown = options.pop("label", setting.label), options.pop("dropdown", False)
    key = options.pop("key", "") + (setting.name or label)

    def draw(widget: Callable[..., Any], value: Any, *args: Any, **more: Any) -> None:
        bound(widget, key, value, report, label, *args, help=setting.help, **options | more)

    def named(option: str) -> str:
        return titles.get(option, option)

    match setting:
        case Number() if setting.stops:
            stops = sorted({*setting.stops, *(value if isinstance(value, tuple) else [value])})
            options |= {"value": stops[:2]} if isinstance(value, tuple) else {}  # for a range
            draw(st.select_slider, value, stops, format_func="{:g}".format)
        case Number():
            ends = float(setting.low), float(setting.high)
            value = min(max(float(value), ends[0]), ends[1])
            draw(st.slider, value, *ends, step=float(setting.step), format="%g")
        case Whole():
            widget = st.number_input if setting.name == "seed" else st.slider
            draw(widget, value, setting.low, setting.high)
        case Flag():
            draw(st.toggle, value)
        case Several():
            choices = list(dict.fromkeys([*titles, *value]))
            options |= {"max_selections": setting.most, "placeholder": "None"}
            draw(st.multiselect, list(value), choices, format_func=named)
        case Choice() if len(titles) <= 4 and not dropdown:
            options |= {"required": True, "wrap": True, "width": "content"}
            draw(st.segmented_control, value, list(titles), format_func=named)
        case _ if titles:
            draw(st.selectbox, value, list(dict.fromkeys([*titles, value])), format_func=named)
        case _:
            draw(st.text_input, value, max_chars=200)


def tabs(setting: Choice, value: str, report: Report) -> Any:
    names = {title: name for name, title in setting.options.items()}
    drawn = bound(
        st.tabs, "tab", setting.options[value], lambda title: report(names[title]), list(names)
    )
    return drawn[list(setting.options).index(value)]


def figure(drawn: Figure) -> None:
    """Small charts share the width, in as many columns as fit."""
    parts = drawn.parts or [drawn]
    with st.grid(2 if len(parts) == 4 else min(len(parts), 3), min_column_width=PART_WIDTH):
        for part in parts:
            st.vega_lite_chart(spec=part.for_browser, width="stretch", alt=part.description)
    if drawn.source:
        st.caption(literal(drawn.source))


def table(
    frame: pd.DataFrame, formats: Mapping[str, str] | str = "{:z.3g}", index: str = ""
) -> None:
    """A plain table, which unlike a data grid can be read aloud and grows with the font."""
    by_column = dict.fromkeys(frame, formats) if isinstance(formats, str) else formats
    cells = [
        [
            literal(name),
            *(by_column.get(c, "{:z.3g}").format(v) if pd.notna(v) else "" for c, v in row.items()),
        ]
        for name, row in frame.iterrows()
    ]
    sides = ["--:" if kind.kind in "if" else ":--" for kind in frame.dtypes]
    rows = [[index, *map(literal, frame)], [":--", *sides], *cells]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
