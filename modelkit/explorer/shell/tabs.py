"""A page's tabs. Each is declared once, as a function that draws it:

    @TABS.add("Forecast", controls=["horizon"], jobs=lambda view: [view.fit])
    def forecast(page, fit): ...

The function's name is the tab's name in a link. The script comes from the calls that it makes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from modelkit.explorer.shell.script import Job
from modelkit.explorer.shell.settings import Choice

type Control = str | Callable[[Any], None]  # a setting's name, or a function of the page
type Jobs = Callable[[Any], Sequence[Job[Any]]]


@dataclass(frozen=True)
class Tab:
    draw: Callable[..., None]  # of the page, and the result of each job
    jobs: Jobs  # of the view
    controls: Sequence[Control]  # drawn before the jobs are waited for, so that no error hides them


class Tabs(Choice):
    """The setting that says which tab is open. The first to be added is the default."""

    options: dict[str, str]

    def __init__(self) -> None:
        super().__init__("Section", "", {})
        self.declared: dict[str, Tab] = {}

    def add[F: Callable[..., None]](
        self,
        title: str,
        jobs: Jobs = lambda _: [],
        controls: Sequence[Control] = (),
        name: str = "",
    ) -> Callable[[F], F]:
        def declare(draw: F) -> F:
            self.options[key := name or draw.__name__] = title
            self.declared[key], self.default = Tab(draw, jobs, controls), self.default or key
            return draw

        return declare
