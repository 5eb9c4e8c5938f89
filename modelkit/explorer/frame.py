"""What surrounds every page. Each page sets itself up, since any may be a server's first."""

from pathlib import Path
from typing import Any

import streamlit as st

from modelkit.errors import InputError
from modelkit.explorer import lesson_box
from modelkit.explorer.lessons import Course, course
from modelkit.explorer.menu import PAGES
from modelkit.explorer.shell import diagnostics, share, widgets
from modelkit.explorer.shell.page import Page
from modelkit.explorer.shell.picker import DATA_PAGE
from modelkit.explorer.shell.queue import shared_queue
from modelkit.explorer.shell.settings import Number, Whole
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.view import View
from modelkit.explorer.shell.viewer import Viewer, current
from modelkit.explorer.shell.waiting import Halt

STYLE = Path(__file__).with_name("style.css").read_text("utf-8")
# Drawn here because a named icon would be fetched from another site.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M1 12h4V4h6v8h4" '
    'fill="none" stroke="#2F7FC4" stroke-width="2.5"/></svg>'
)


def set_up(title: str, path: str) -> Viewer:
    st.set_page_config(f"{title} · Hidden States", ICON, layout="wide")
    st.html(f"<style>{STYLE}</style>")
    shared_queue().start()
    return current(path)


def heading(title: str, viewer: Viewer) -> Any:
    """The title and the menu of pages. Gives the row of menus, for a page to add its own."""
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False)
        menus = st.container(horizontal=True, width="content", gap="xsmall")
    with menus.popover("Pages", icon=":material/menu:"), st.container(gap="xsmall"):
        st.page_link("app.py", label="**Hidden States**", icon=":material/stacked_line_chart:")
        for page in PAGES.values():
            viewer.link(page, page.title)
        st.page_link(DATA_PAGE, label="Your data", icon=":material/upload_file:")
    return menus


def show(path: str) -> None:
    """Draw the page that the address describes, and turn bad input into one sentence."""
    kind, lessons = PAGES[path], course()
    viewer = set_up(kind.title, path)
    view, refused = _requested(kind, lessons)
    page = Page(viewer.interned(view), viewer)
    viewer.remember(page.view)

    menus = heading(kind.title, viewer)
    with menus.popover("Examples", icon=":material/school:", key=f"examples-{view.link()}"):
        page.button("The opening view", kind(), type="tertiary")
        for name, each in lessons.on(kind).items():
            page.button(literal(each.title), each.view, type="tertiary", key=f"example-{name}")
    sharing = menus.popover("Share", icon=":material/share:", on_change="rerun", key="share")
    with st.container(key="notices"):
        if refused:
            reset = literal(", ".join(refused))
            st.warning(
                f"This link has values that the page doesn't offer, so they were reset: {reset}."
            )
        lesson_box.draw(lessons, page.view, page.go)
        page.view.notices(page)
    page.status = st.empty()
    with st.sidebar:
        page.view.sidebar(page)

    try:
        with widgets.tabs(kind.tab, page.view.tab, lambda tab: page.change("tab", tab)):
            page.view.around_tab(page, lambda: _draw_tab(page))
        viewer.drawn[path] = page.view
    except InputError as error:
        page.status.error(literal(error), icon=":material/error:")
    except Halt:
        pass
    if page.main_slider:
        with st.container(key="dock"):
            page.main_slider(key="docked", width="stretch")
    if sharing.open:
        with sharing:
            share.offer(page.view, page.record)


def _requested(kind: type[View], lessons: Course) -> tuple[View, list[str]]:
    query = {name: st.query_params.get_all(name) for name in st.query_params}
    if "v" not in query and (named := lessons.on(kind).get(query.get("lesson", [""])[-1])):
        query = named.view.query() | query  # a short link, naming just the lesson
    return kind.parse(query)


def _draw_tab(page: Page[View]) -> None:
    """The answer, a row of controls, and then whatever the tab draws."""
    view, page.headline = page.view, st.container(key="headline")
    if view.open_tab.controls:
        with st.container(horizontal=True, vertical_alignment="bottom", key="tab-controls"):
            main = True  # for the first slider
            for control in view.open_tab.controls:
                if not isinstance(control, str):
                    control(page)
                elif isinstance(view.settings()[control], Number | Whole):
                    page.control(control, main=main, width=220)
                    main = False
                else:
                    page.control(control, width=220)
    results = []
    for job in view.open_tab.jobs(view):
        results.append(page.result(job))
        if len(results) == 1:
            diagnostics.require_convergence(page, results[0])
    view.open_tab.draw(page, *results)
