"""A combined forecast: the weighted average of a few state-space models."""

from modelkit.ensemble.backtest import Backtest, backtest
from modelkit.ensemble.request import Request, fit
from modelkit.ensemble.result import MEMBERS, Fit

__all__ = ["MEMBERS", "Backtest", "Fit", "Request", "backtest", "fit"]
