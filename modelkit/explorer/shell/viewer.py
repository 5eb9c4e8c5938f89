"""What belongs to one browser tab, and the little that all of them share."""

import os
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any
from uuid import uuid4

import streamlit as st
from cachetools import LRUCache

from modelkit import data
from modelkit.errors import InputError
from modelkit.explorer.shell.library import BUNDLED, Library
from modelkit.explorer.shell.queue import shared_queue
from modelkit.explorer.shell.view import View

_public_views: LRUCache[tuple[str, str], Any] = LRUCache(maxsize=48)
_lock = Lock()


@dataclass
class Viewer:
    name: str = field(default_factory=lambda: uuid4().hex)
    library: Library = BUNDLED
    queries: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # each page as left
    carried: dict[str, list[str]] = field(default_factory=dict)  # the shared settings
    drawn: dict[str, View] = field(default_factory=dict)  # each page's last finished view
    path: str = ""  # of the open page
    came_from: str = ""  # the page before it, until a setting is changed here
    just_arrived: bool = False
    cancelled: str = ""  # the key of a task not to start again unasked
    open_file: str = ""  # the name of the upload that Your data shows
    own_views: LRUCache[tuple[str, str], Any] = field(default_factory=lambda: LRUCache(maxsize=3))

    def update_library(self, **changes: Any) -> None:
        self.library = replace(self.library, **changes)
        self.own_views.clear()
        self.drawn.clear()

    def remember(self, view: View) -> None:
        if self.queries.get(view.path) != view.query() and not self.just_arrived:
            self.came_from = ""
        query = self.queries[view.path] = view.query()
        self.carried = {k: v for k, v in self.carried.items() if k not in view.shared}
        self.carried |= {name: query[name] for name in view.shared if name in query}

    def query_for(self, page: type[View]) -> dict[str, list[str]]:
        """The page as it was left, with the shared settings as they are now."""
        left = page.parse(self.queries.get(page.path, {}))[0]
        now = page.parse(self.carried)[0]
        for name in page.shared:
            if getattr(left, name) != getattr(now, name):
                left = left.changed(name, getattr(now, name)).replace(lesson="")
        return left.query() if left.values else {}

    def link(self, page: type[View], label: str) -> None:
        query = self.query_for(page)
        st.page_link(f"pages/{page.path}.py", label=label, icon=page.icon, query_params=query)

    def interned[V: View](self, view: V) -> V:
        """An equal view whose results may already be worked out. One that uses an upload or FRED
        is kept with its viewer, and no other view ever sees that viewer's library."""
        views, library = (
            (self.own_views, self.library) if view.uses_own_data else (_public_views, BUNDLED)
        )
        key = (view.path, view.link())
        with _lock:
            if key not in views:
                views[key] = type(view)(library, **view.values).resolved()
            return views[key]


def current(path: str) -> Viewer:
    """The viewer, who is now on the page `path`."""
    if "viewer" not in st.session_state:
        st.session_state["viewer"] = Viewer(library=Library(fred=host_fred()))
    viewer: Viewer = st.session_state["viewer"]
    viewer.just_arrived = path != viewer.path
    if viewer.just_arrived:
        viewer.came_from, viewer.path = viewer.path, path
    _presence(viewer.name)
    return viewer


@st.cache_resource(
    scope="session", show_spinner=False, on_release=lambda name: shared_queue().release(name)
)
def _presence(name: str) -> str:
    """Released when the tab closes, which drops the fits that only it was waiting for."""
    return name


def host_fred() -> data.Fred | None:
    """The client for the key of whoever runs the server, if there is one."""
    try:
        key = os.environ.get("FRED_API_KEY") or str(st.secrets.get("FRED_API_KEY", ""))
    except FileNotFoundError:
        return None
    return _client(key)


@st.cache_resource(show_spinner=False, max_entries=1)
def _client(key: str) -> data.Fred | None:
    try:
        return data.Fred(key)
    except InputError:
        return None
