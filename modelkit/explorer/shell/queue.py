"""The server's one queue of fits."""

from modelkit import data, regime
from modelkit.jobs import Queue
from modelkit.jobs.warm_up import Kernels, WarmUp

_queues: dict[str, Queue] = {}


def shared_queue() -> Queue:
    """Its worker starts on a small fit, so that PyMC is imported before anyone waits for it."""
    if not _queues:
        small = regime.Request.of(data.load("GDPC1", "pch", "2010", "2019"), regime.Momentum())
        _queues.setdefault("server", Queue(on_start=[WarmUp(small), Kernels()]))
    return _queues["server"]
