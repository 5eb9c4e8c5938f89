"""Getting a worker ready before anyone waits for it."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from modelkit import data, dsge, ets
from modelkit.inference.cache import Entry, Task
from modelkit.inference.progress import Progress, silent
from modelkit.inference.target import Target


@dataclass(frozen=True, eq=False)
class WarmUp(Task[None]):
    """Compute `task` whether or not it is cached, for the imports and compiling that takes."""

    task: Task[Any]
    name: str = field(default_factory=lambda: uuid4().hex)

    @property
    def key(self) -> str:
        return self.name

    @property
    def public(self) -> bool:
        return False

    @property
    def seconds(self) -> float:
        return self.task.seconds

    @property
    def targets(self) -> list[Target]:
        return list(self.task.targets)

    def compute(self, progress: Progress) -> Entry:
        self.task.compute(progress)
        return {}

    def result(self, entry: Entry) -> None:
        return None


@dataclass(frozen=True, eq=False)
class Kernels(Task[None]):
    """Compile the Numba kernels that sliders run in the web process, which then finds them in
    Numba's cache on disk."""

    key = "kernels"
    public = False
    seconds = 30.0

    def entry(self, progress: Progress = silent) -> Entry:
        return self.compute(progress)

    def compute(self, progress: Progress) -> Entry:
        dsge.SmallNK().analyse({})
        ets.at(data.load("Nile"), ets.Model("A", "N", "N", alpha=0.2), level=1000).forecast(1)
        return {}

    def result(self, entry: Entry) -> None:
        return None
