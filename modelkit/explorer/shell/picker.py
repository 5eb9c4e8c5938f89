"""The data picker, which every page that takes a series has in its sidebar."""

from contextlib import suppress
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from modelkit import data
from modelkit.data.fred import NOTICE, TERMS
from modelkit.data.periods import PER_YEAR, labels
from modelkit.errors import InputError
from modelkit.explorer.shell import widgets
from modelkit.explorer.shell.library import LATEST
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.settings import Choice
from modelkit.explorer.shell.text import literal

DATA_PAGE = "pages/your_data.py"


def pick_series(page: Page[Any]) -> None:
    """Every control is drawn that can be, whatever is wrong with the settings, since any may be
    the cure. The page's body meets the same error, and reports it."""
    view: SeriesView = page.view
    titles = page.viewer.library.titles()
    page.control("series", view.reference, titles=titles)
    main, more = st.container(), st.expander("More about the data")
    with more:
        with st.container(), suppress(InputError):
            _leave_out(page, view)
        _frequency(page, view)
        page.control("minus", titles={"": "Nothing"} | titles)
        if page.viewer.library.fred or view.vintage:
            _vintage(page, view)
        st.page_link(DATA_PAGE, label="Use a file or FRED", icon=":material/upload_file:")
    with main, suppress(InputError):
        page.control("units", view.transform, titles=data.UNITS)
        span(page, "Window", view.dates, view.window, ("start", "end"))
    if view.uses_fred:
        fred_notice()


def pick_others(page: Page[Any], *names: str) -> None:
    """The series that explain the main one, and the transform of each."""
    view: SeriesView = page.view
    for name in names:
        titles = page.viewer.library.titles()
        if name != "drivers" and not view.minus:
            titles.pop(view.reference, None)
        page.control(name, titles=titles)
    for other in view.others:

        def report(units: str, other: str = other) -> None:
            page.change("form", (other, units))

        with suppress(InputError):
            form = Choice(f"{literal(view.title_of(other))} enters as its", "", data.UNITS)
            page.widget(form, view.units_of(other), report, key=other)


def horizon(page: Page[Any]) -> None:
    page.control("horizon", label=f"{page.view.noun.capitalize()}s ahead", main=True, width=220)


def kind(page: Page[Any]) -> None:
    """Predicted, filtered or smoothed, which need no label."""
    page.control("kind", label_visibility="collapsed")


def _frequency(page: Page[Any], view: SeriesView) -> None:
    """Only those that the series can be taken to."""
    titles, aggregated = dict(type(view).frequency.options), bool(view.frequency)
    with suppress(InputError):
        own, aggregated = view.source.frequency, view.aggregated_to is not None
        titles = {
            code: title
            for code, title in titles.items()
            if code in ("", view.frequency) or PER_YEAR[code] <= PER_YEAR[own]
        }
    page.control("frequency", dropdown=True, titles=titles)
    if aggregated:
        page.control("how")


def _leave_out(page: Page[Any], view: SeriesView) -> None:
    """The switch is on only if some date in the window is really left out."""
    names, inside = ("skip_from", "skip_to"), view.window if len(view.window) else view.dates

    def switch(on: bool) -> None:
        pandemic = inside[inside.year == 2020]
        dates = pandemic if 0 < len(pandemic) < len(inside) else inside[len(inside) // 2 :][:1]
        page.change_all(dict(zip(names, map(str, dates[[0, -1]]) if on else ("", ""), strict=True)))

    if widgets.bound(st.toggle, "skip", len(view.left_out) > 0, switch, "Leave out some dates"):
        span(page, "Dates left out", inside, view.left_out, names)


def span(
    page: Page[Any],
    label: str,
    index: pd.PeriodIndex,
    chosen: pd.PeriodIndex,
    names: tuple[str, str],
) -> None:
    """A range of `index`, kept in the two settings `names`."""
    view = page.view
    dates = view.memo.get(names, lambda: _dates(index, chosen))
    ends = [data.label(period) for period in (chosen if len(chosen) else index)[[0, -1]]]

    def report(pair: tuple[str, str]) -> None:
        page.change_all({name: str(dates[text]) for name, text in zip(names, pair, strict=True)})

    # The key changes with the dates on offer, or the slider would keep a place that is gone.
    key = f"{names[0]}-{index[0]}-{index[-1]}-{len(dates)}"
    if len(dates) > 1:
        stops = list(dates)
        widgets.bound(st.select_slider, key, tuple(ends), report, label, stops, value=stops[:2])


def _dates(index: pd.PeriodIndex, chosen: pd.PeriodIndex) -> dict[str, pd.Period]:
    """At most about a thousand stops, among them both ends and the present choice."""
    stops = index[:: -(-len(index) // 1000)].union(index[-1:]).union(chosen[:1]).union(chosen[-1:])
    return dict(zip(labels(stops), stops, strict=True))


def _vintage(page: Page[Any], view: SeriesView) -> None:
    titles = {
        "": "As bundled" if view.reference in data.CATALOGUE else "As loaded",
        LATEST: "Latest from FRED",
        view.example_vintage: f"As known on {view.example_vintage} (the example's source)",
    }
    page.control("vintage", titles=titles)
    st.date_input(
        "Or as known on",
        None,
        min_value=date(1950, 1, 1),
        max_value=date.today(),
        key="as-of",
        on_change=lambda: page.change("vintage", str(st.session_state["as-of"] or "")),
    )


def fred_notice() -> None:
    st.caption(f"{NOTICE} By using FRED data here you agree to its [terms of use]({TERMS}).")
