import sys

import pytest

from modelkit.explorer.shell import waiting, widgets


@pytest.fixture
def headless(monkeypatch):
    """No worker starts, and a page works out its own fits. Gives the figures that get drawn."""
    figures, draw = [], widgets.figure
    monkeypatch.setattr(widgets, "figure", lambda figure: figures.append(figure) or draw(figure))
    monkeypatch.setattr(waiting, "entry", lambda task, *context: task.entry())
    monkeypatch.setattr("modelkit.jobs.Queue.start", lambda self: None)
    # AppTest leaves the page as `__main__`, which a later test's spawned process would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return figures
