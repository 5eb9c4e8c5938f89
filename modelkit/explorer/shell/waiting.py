"""Waiting for the worker, with progress and a way out."""

import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from modelkit.explorer.shell.queue import shared_queue
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.view import View
from modelkit.explorer.shell.viewer import Viewer
from modelkit.inference import cache
from modelkit.inference.cache import Entry, Task
from modelkit.jobs import JobError

QUIET = 0.6  # seconds before a bar appears, so that a quick refit doesn't shift the page


class Halt(Exception):  # noqa: N818 (the page has already said why)
    """There is no result to draw."""


def entry(
    task: Task[Any],
    viewer: Viewer,
    view: View,
    earlier: View | None,
    status: Any,
    go: Callable[[View], None],
) -> Entry:
    """Streamlit leaves the last run's elements on screen, dimmed, until this run replaces them. So
    an old picture is only ever seen with its own caption. Cancel goes back to its settings."""
    queue = shared_queue()
    if (found := cache.get(task.key)) is not None:
        if view is not earlier and all(cache.get(other.key) for other in view.tasks()):
            queue.release(viewer.name, view.path)
        return found
    if viewer.cancelled == task.key:
        _stopped(status, viewer, "The fit was cancelled.")
    has_picture = earlier is not None and earlier.link() != view.link()

    def cancel() -> None:
        queue.release(viewer.name, view.path)
        if earlier and has_picture:
            go(earlier)
            st.toast("Cancelled, and back at the settings of the picture.")
        else:
            viewer.cancelled = task.key

    try:
        job, bar, began = queue.submit(task, viewer.name, view.path), None, time.monotonic()
        while not job.finished.wait(0.05 if bar is None else 0.2):
            if bar is None and time.monotonic() - began > (QUIET if has_picture else 0):
                row = status.container(horizontal=True, vertical_alignment="center", border=True)
                bar = row.progress(0)
                row.button("Cancel", on_click=cancel, key=f"cancel-{task.key}")
            if bar is None:
                st.session_state.get("viewer")  # lets Streamlit interrupt with newer settings
                continue
            place = queue.place(job)
            activity = f"Waiting, number {place} in line" if place else job.activity
            stale = " The picture below is out of date." * has_picture
            bar.progress(
                min(job.share, 1.0), f"{activity}, {time.monotonic() - began:.0f} s.{stale}"
            )
        status.empty()
        return job.entry()
    except JobError as error:
        _stopped(status, viewer, str(error))
        raise


def _stopped(status: Any, viewer: Viewer, reason: str) -> None:
    with status.container(horizontal=True, vertical_alignment="center"):
        st.warning(literal(reason))
        st.button("Try again", on_click=setattr, args=(viewer, "cancelled", ""))
    raise Halt
