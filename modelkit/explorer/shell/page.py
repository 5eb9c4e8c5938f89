"""What a tab draws with: its view, controls, results and charts."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Final

import streamlit as st

from modelkit.charts import Figure
from modelkit.explorer.shell import waiting, widgets
from modelkit.explorer.shell.script import Call, Job
from modelkit.explorer.shell.settings import Setting
from modelkit.explorer.shell.view import View
from modelkit.explorer.shell.viewer import Viewer


class Page[V: View]:
    """One run of a page, whose settings live in its URL."""

    def __init__(self, view: V, viewer: Viewer) -> None:
        self.view: Final = view
        self.viewer = viewer
        self.record: list[tuple[Call, Any]] = []  # each call to the public API, with its result
        self.main_slider: Callable[..., None] | None = None  # which a phone keeps in sight
        # Places that the frame sets aside: for progress and errors, and for the tab's answer.
        self.status: Any = None
        self.headline: Any = None

    def go(self, view: View) -> None:
        """Show `view` from the next run on."""
        st.query_params.from_dict(view.query())

    def change(self, name: str, value: Any) -> None:
        self.change_all({name: value})

    def change_all(self, changes: Mapping[str, Any]) -> None:
        """From the URL rather than `self.view`, as several widgets may report in one run."""
        query = {key: st.query_params.get_all(key) for key in st.query_params}
        view = type(self.view).parse(query, self.viewer.library)[0] if "v" in query else self.view
        for name, value in changes.items():
            view = view.changed(name, value)
        self.go(view)

    def control(self, name: str, value: Any = None, **options: Any) -> None:
        """The widget for one of the view's settings. `value` shows what a blank stands for."""
        shown = getattr(self.view, name) if value is None else value
        self.widget(self.view.settings()[name], shown, partial(self.change, name), **options)

    def controls(self, *names: str) -> None:
        for name in names:
            self.control(name)

    def widget(
        self,
        setting: Setting[Any],
        value: Any,
        report: widgets.Report,
        main: bool = False,
        **options: Any,
    ) -> None:
        """Of the sliders that claim to be the `main` one, the last wins."""
        draw = partial(widgets.for_setting, setting, value, report, **options)
        if main:
            self.main_slider = draw
        draw()

    def button(self, label: str, view: View, **options: Any) -> None:
        st.button(label, on_click=self.go, args=(view,), **options)

    def result[R](self, job: Job[R]) -> R:
        """Until it is ready the last picture stays, under a progress bar and Cancel."""
        task, earlier = job.task, self.viewer.drawn.get(self.view.path)
        entry = waiting.entry(task, self.viewer, self.view, earlier, self.status, self.go)
        result = self.view.memo.get(task.key, lambda: task.result(entry))
        result = result[job.part] if job.part else result
        self.record.append((job.call, result))
        return result

    def compute[T](self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """A call to the public API, worked out once for this view and put in its script."""
        call = Call(function.__name__, function, *args, **kwargs)
        result = self.view.memo.get((function, args, kwargs), call.evaluate)
        call.name = "figure" if isinstance(result, Figure) else call.name
        self.record.append((call, result))
        return result

    def chart(self, function: Callable[..., Figure], *args: Any) -> None:
        widgets.figure(self.compute(function, *args))

    def answer(self, sentence: Callable[..., str], *args: Any) -> None:
        """Put `sentence(*args)` at the head of the tab."""
        self.headline.markdown(self.view.memo.call(sentence, *args))

    def notes(self, name: str) -> None:
        """A Markdown file from the page's folder."""
        file = Path(inspect.getfile(type(self.view))).with_name(f"{name}.md")
        st.container(width=820).markdown(file.read_text("utf-8"))
