"""The fits that the app needs before anyone asks."""

from typing import Any

from modelkit.inference.cache import Task
from modelkit.jobs import Queue
from modelkit.jobs.warm_up import Kernels, WarmUp
from modelkit.views.lessons import lessons
from modelkit.views.pages import PAGES
from modelkit.views.regime import RegimeView

_queues: dict[str, Queue] = {}


def shared_queue() -> Queue:
    """The server's one queue. Its worker starts by compiling the model that the app opens on."""
    if not _queues:
        _queues.setdefault("server", Queue(on_start=[WarmUp(RegimeView().request), Kernels()]))
    return _queues["server"]


def prepared_tasks() -> dict[str, Task[Any]]:
    """By key: what every tab of each opening view needs, and what each lesson and example does."""
    openings = [page(tab=tab) for page in PAGES.values() for tab in page.tab.options]
    views = [*openings, *(lesson.view for lesson in lessons().values())]
    return {task.key: task for view in views if not view.uses_own_data for task in view.tasks()}
