"""State-space models of economic data: the package behind the Hidden States explorer."""

from modelkit.errors import ConvergenceWarning, InputError

__all__ = ["ConvergenceWarning", "InputError"]
