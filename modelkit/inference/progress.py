"""How long work reports on itself. A callback stops the work by raising."""

from collections.abc import Callable

# Called with the share done, from 0 to 1, and what is going on.
type Progress = Callable[[float, str], None]


def silent(share: float, activity: str) -> None:
    """Report to nobody."""


def part(progress: Progress, index: int, count: int, name: str) -> Progress:
    """Progress of step `index` among `count` equal steps."""
    return lambda share, activity: progress((index + share) / count, f"{name}: {activity.lower()}")
