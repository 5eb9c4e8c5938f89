"""Getting a worker ready before anyone waits for it."""

import gc
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from modelkit import data, dsge, ets
from modelkit.inference.cache import Entry, Task
from modelkit.inference.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class WarmUp(Task[None]):
    """Compute `task` even if it is cached, so that the worker imports what fits need."""

    task: Task[Any]
    name: str = field(default_factory=lambda: uuid4().hex)
    public = False

    @property
    def key(self) -> str:
        return self.name

    @property
    def seconds(self) -> float:
        return self.task.seconds

    def compute(self, progress: Progress) -> Entry:
        self.task.compute(progress)
        gc.freeze()  # or each full collection would spend a tenth of a second on the libraries
        return {}

    def result(self, entry: Entry) -> None:
        return None


@dataclass(frozen=True, eq=False)
class Kernels(Task[None]):
    """Load the Numba kernels that all models share. The first time on a machine this compiles them,
    and the web process, whose sliders use some, then finds them in Numba's cache on disk."""

    key = "kernels"
    public = False
    seconds = 30.0

    def entry(self, progress: Progress = silent) -> Entry:
        return self.compute(progress)

    def compute(self, progress: Progress) -> Entry:
        from modelkit.filters import expectations_op, kalman_op, kernel_op

        kalman_op.KalmanLikelihood.address()
        dsge.SmallNK().analyse({})
        smoothing = ets.Request.of(data.load("Nile"), ets.Model())
        smoothing.result(smoothing.compute(silent)).forecast(1)
        for kernel in (expectations_op.Solve, expectations_op.PullBack, kernel_op.Product):
            kernel.address()
        return {}

    def result(self, entry: Entry) -> None:
        return None
