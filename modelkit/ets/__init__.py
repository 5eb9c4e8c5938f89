"""Exponential smoothing: level, trend and season, all driven by one shock (Hyndman et al. 2008)."""

from modelkit.ets.model import Model
from modelkit.ets.request import Request, at, fit
from modelkit.ets.result import Fit

__all__ = ["Fit", "Model", "Request", "at", "fit"]
