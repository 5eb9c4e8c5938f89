"""Structural time series: a sum of components, each with its own shock (Harvey 1989)."""

from modelkit.structural.backtest import Backtest, backtest
from modelkit.structural.choose import Choice, choose, why
from modelkit.structural.impact import Impact, ImpactRequest, PlaceboRequest, impact
from modelkit.structural.model import Model
from modelkit.structural.request import Request, fit, pymc_model
from modelkit.structural.result import Decomposition, Fit, MaximumLikelihood
from modelkit.structural.scenario import predictor_requests

__all__ = [
    "Backtest",
    "Choice",
    "Decomposition",
    "Fit",
    "Impact",
    "ImpactRequest",
    "MaximumLikelihood",
    "Model",
    "PlaceboRequest",
    "Request",
    "backtest",
    "choose",
    "fit",
    "impact",
    "predictor_requests",
    "pymc_model",
    "why",
]
