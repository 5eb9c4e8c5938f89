"""Results in, figures out. A figure shows in a notebook, and `.altair()` makes it editable."""

from modelkit.charts.figure import Figure

__all__ = ["Figure"]
