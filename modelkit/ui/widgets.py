"""Widgets that show a value held elsewhere, and report a change to it."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from modelkit.charts.figure import PART_WIDTH, Figure
from modelkit.ui.text import literal
from modelkit.views.settings import Choice, Flag, Number, Setting, Several, Whole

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
    titles: Mapping[str, str] = (
        options.pop("titles", None) or getattr(setting, "options", None) or {}
    )
    label, dropdown = options.pop("label", setting.label), options.pop("dropdown", False)

    def draw(widget: Callable[..., Any], value: Any, *args: Any, **more: Any) -> None:
        bound(
            widget, setting.name, value, report, label, *args, help=setting.help, **more | options
        )

    def named(option: str) -> str:
        return titles.get(option, option)

    match setting:
        case Number() if setting.stops:
            draw(
                st.select_slider, value, sorted({*setting.stops, value}), format_func="{:g}".format
            )
        case Number():
            draw(
                st.slider,
                float(value),
                float(setting.low),
                float(setting.high),
                step=float(setting.step),
                format="%g",
            )
        case Whole():
            draw(
                st.number_input if setting.name == "seed" else st.slider,
                value,
                setting.low,
                setting.high,
            )
        case Flag():
            draw(st.toggle, value)
        case Several():
            choices = list(dict.fromkeys([*titles, *value]))
            draw(
                st.multiselect,
                list(value),
                choices,
                format_func=named,
                max_selections=setting.most,
                placeholder="None",
            )
        case Choice() if len(titles) <= 4 and not dropdown:
            draw(
                st.segmented_control,
                value,
                list(titles),
                format_func=named,
                required=True,
                wrap=True,
            )
        case _:
            draw(st.selectbox, value, list(dict.fromkeys([*titles, value])), format_func=named)


def tabs(setting: Choice, value: str, report: Report) -> Any:
    names = {title: name for name, title in setting.options.items()}
    drawn = bound(
        st.tabs, "tab", setting.options[value], lambda title: report(names[title]), list(names)
    )
    return drawn[list(setting.options).index(value)]


def figure(drawn: Figure) -> None:
    if drawn.parts:
        with st.container(horizontal=True):
            for part in drawn.parts:
                st.vega_lite_chart(
                    spec=part.for_browser, width=PART_WIDTH + 15, alt=part.description
                )
    else:
        st.vega_lite_chart(spec=drawn.for_browser, width="stretch", alt=drawn.description)
    if drawn.source:
        st.caption(literal(drawn.source))


def table(
    frame: pd.DataFrame, formats: Mapping[str, str] | str = "{:.3g}", index: str = ""
) -> None:
    """A plain table, which unlike a data grid can be read aloud and grows with the font."""
    by_column = dict.fromkeys(frame, formats) if isinstance(formats, str) else formats
    cells = [
        [
            literal(name),
            *(by_column.get(c, "{:.3g}").format(v) if pd.notna(v) else "" for c, v in row.items()),
        ]
        for name, row in frame.iterrows()
    ]
    rows = [[index, *map(literal, frame)], [":--", *["--:"] * frame.shape[1]], *cells]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
