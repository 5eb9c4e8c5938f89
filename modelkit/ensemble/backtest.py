"""The backtest of `structural`, with the combined forecast as a fourth forecaster."""

from concurrent.futures import Executor
from typing import Any

import pandas as pd

from modelkit import ets, structural
from modelkit.ensemble.request import Request
from modelkit.ensemble.version import FAMILY
from modelkit.inference.fitted import Forecast
from modelkit.inference.progress import Progress, silent
from modelkit.structural.backtest import EVERY_SETTING, Origin


class CombinedOrigin(Origin):
    """Its structural and ETS forecasts are those of the combination's own members."""

    family = FAMILY
    forecasters = ("Combined", *Origin.forecasters)

    def forecasts(
        self, structural: structural.Request, smoothing: ets.Request, progress: Progress
    ) -> list[Forecast]:
        fit = Request(structural, smoothing).run(progress)
        members = fit.outlooks(self.horizon)
        return [fit.outlook(self.horizon), members["Structural"], members["ETS"]]


class Backtest(structural.Backtest):
    origin = CombinedOrigin


def backtest(
    y: Any,
    model: structural.Model | None = None,
    x: Any = None,
    *,
    smoothing: ets.Model | None = None,
    horizon: int = 6,
    origins: int = 24,
    seed: int = 1,
    method: str = "ml",
    executor: Executor | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The table of `structural.backtest`, with rows for "Combined" too: the forecast of `fit` with
    the same arguments, made at each origin from the data up to then."""
    whole = Request.of(y, model, x, smoothing, seed, method)
    settings = whole.smoothing.model, horizon, origins, executor
    chosen = EVERY_SETTING if model is None else ()
    return Backtest(whole.decomposition, *settings, chosen).run(progress)
