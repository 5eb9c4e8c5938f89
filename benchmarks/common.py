"""Timing helpers. Importing this also makes the tests' `support` package importable."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))


def median_seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    """After one run that isn't counted."""
    work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def child_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def afresh(request: Any) -> Any:
    """A task's result, computed whatever the cache holds."""
    return request.result(request.compute(lambda share, activity: None))
