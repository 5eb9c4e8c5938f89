"""The fits that the app needs before anyone asks."""

import re
from collections.abc import Callable
from typing import Any

from modelkit.errors import InputError
from modelkit.explorer.lessons import lessons
from modelkit.explorer.menu import PAGES
from modelkit.inference.cache import Task


def prepared_tasks(report: Callable[[str], object] = print) -> dict[str, Task[Any]]:
    """What every tab of each opening view needs, and each lesson and its forecast. Each task
    is listed once, under its shipped file's name: the first view that needs it, then its key.
    A lesson whose settings can't be fitted is reported and passed over."""
    views = {f"{p.path}-{tab}": p(tab=tab) for p in PAGES.values() for tab in p.tab.options}
    views |= {f"lesson-{re.sub(r'\W+', '-', name)}": each.view for name, each in lessons().items()}
    first: dict[str, tuple[str, Task[Any]]] = {}
    for name, view in views.items():
        if view.uses_own_data:
            continue
        try:
            tasks = view.tasks()
            if "forecast" in type(view).tab.options:
                tasks += view.replace(tab="forecast").tasks()
            for task in tasks:
                first.setdefault(task.key, (f"{name}.{task.key}.npz", task))
        except InputError as error:
            report(f'The lesson "{view.lesson}" can\'t be fitted. {error}')
    return dict(first.values())
