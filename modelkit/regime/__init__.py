"""Markov-switching models: a series is drawn from one of a few regimes that nobody observes."""

from modelkit.regime.business_cycle import BusinessCycle
from modelkit.regime.comparison import Comparison, compare
from modelkit.regime.fixed import AtParameters, at, simulate
from modelkit.regime.model import Model
from modelkit.regime.momentum import Momentum
from modelkit.regime.request import Request, fit, pymc_model
from modelkit.regime.result import Fit
from modelkit.regime.sensitivity import Sensitivity, sensitivity
from modelkit.regime.switching import Switching

__all__ = [
    "AtParameters",
    "BusinessCycle",
    "Comparison",
    "Fit",
    "Model",
    "Momentum",
    "Request",
    "Sensitivity",
    "Switching",
    "at",
    "compare",
    "fit",
    "pymc_model",
    "sensitivity",
    "simulate",
]
