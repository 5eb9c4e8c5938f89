"""A combined forecast: the weighted average of a few state-space models."""

from modelkit.ensemble.request import Request, fit
from modelkit.ensemble.result import MEMBERS, Fit

__all__ = ["MEMBERS", "Fit", "Request", "fit"]
