"""Progress callbacks for long computations. A callback cancels the work by raising."""

from collections.abc import Callable

from modelkit.errors import mid_sentence

# Called with the share done, from 0 to 1, and what is going on.
type Progress = Callable[[float, str], None]


def silent(share: float, activity: str) -> None:
    """The default callback, which does nothing."""


def part(progress: Progress, index: int, count: int, name: str) -> Progress:
    """Progress of step `index` among `count` equal steps."""
    return lambda share, text: progress((index + share) / count, f"{name}: {mid_sentence(text)}")
