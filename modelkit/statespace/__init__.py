"""Linear Gaussian state-space models.

A model is a `Problem`: it gives its priors and its `Equations`. The likelihood that is sampled, the
maximum of that likelihood, the states, the forecasts and the trace all follow from those.
"""

from modelkit.filters.system import Block
from modelkit.statespace.equations import Combination, Dense, Equations
from modelkit.statespace.problem import Problem
from modelkit.statespace.request import Request
from modelkit.statespace.result import Fit, MaximumLikelihood

__all__ = [
    "Block",
    "Combination",
    "Dense",
    "Equations",
    "Fit",
    "MaximumLikelihood",
    "Problem",
    "Request",
]
