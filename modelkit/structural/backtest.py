"""Rolling-origin forecast evaluation of a structural model, ETS and a naive forecast."""

from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from modelkit import ets
from modelkit.arrays import Array, interval, spread_out
from modelkit.data.trading_days import periods_after
from modelkit.errors import InputError, whole
from modelkit.inference.cache import Entry, Task, run_all
from modelkit.inference.fitted import Forecast
from modelkit.inference.keys import Family
from modelkit.inference.progress import Progress, silent
from modelkit.structural.brief import BriefRequest, varied_so_far
from modelkit.structural.choose import choose
from modelkit.structural.model import Model
from modelkit.structural.problem import Problem
from modelkit.structural.request import Request
from modelkit.structural.version import FAMILY

EVERY_SETTING = tuple(field.name for field in fields(Model))


@dataclass(frozen=True, eq=False)
class Origin(Task[Array]):
    """Each forecaster fitted afresh to the first `end` dates, and scored on those that follow. The
    `chosen` settings, the ETS form, the unusual dates, the parameters and the priors' scales all
    come from those dates, and predictors are held at their last values."""

    request: Request
    smoothing: ets.Model
    horizon: int
    end: int
    chosen: tuple[str, ...] = ()

    family: ClassVar[Family] = FAMILY
    forecasters: ClassVar[tuple[str, ...]] = ("Structural", "ETS", "Naive")

    @cached_property
    def key(self) -> str:
        smoothing = ets.Request(self.request.problem.y, self.smoothing).key
        settings = self.end, self.horizon, self.chosen
        return self.family.key("origin", self.request.key, smoothing, *settings)

    @property
    def public(self) -> bool:
        return self.request.public

    @property
    def seconds(self) -> float:
        return BriefRequest.like(self.request).seconds

    def _problem(self) -> Problem:
        whole_sample = self.request.problem
        y = whole_sample.y.iloc[: self.end]
        model = varied_so_far(whole_sample.model, y, whole_sample.x)
        if self.chosen:
            suited = choose(y)
            model = replace(model, **{name: getattr(suited, name) for name in self.chosen})
        return Problem.of(y, model, whole_sample.predictors, whole_sample.diffuse)

    def forecasts(
        self, structural: Request, smoothing: ets.Request, progress: Progress
    ) -> list[Forecast]:
        """Those of the `forecasters`, but for the naive one."""
        return [request.run(progress).outlook(self.horizon) for request in (structural, smoothing)]

    def compute(self, progress: Progress) -> Entry:
        """If any model can't be fitted here, no forecaster is scored."""
        try:
            problem = self._problem()
            structural = BriefRequest.like(self.request).about(problem)
            smoothing = ets.Request.of(problem.y, self.smoothing)
            forecasts = self.forecasts(structural, smoothing, progress)
        except InputError:
            return {"scores": np.full((3, len(self.forecasters), self.horizon), np.nan)}
        forecasts.append(naive(problem.y, self.horizon, problem.model.season(problem.y.index)))
        actual = self.request.problem.y.reindex(forecasts[0].dates).to_numpy()
        return {"scores": np.stack([score(forecast, actual) for forecast in forecasts], axis=1)}

    def result(self, entry: Entry) -> Array:
        """(measures, forecasters, horizon), as from `score`."""
        return entry["scores"]


@dataclass(frozen=True, eq=False)
class Backtest(Task[pd.DataFrame]):
    """Scores averaged over several origins. `chosen` names any settings of the request's model that
    came from `choose`, such as "trend" or "log". They are chosen again at each origin."""

    request: Request
    smoothing: ets.Model
    horizon: int
    origins: int
    executor: Executor | None = None
    chosen: tuple[str, ...] = ()

    origin: ClassVar[type[Origin]] = Origin

    @cached_property
    def ends(self) -> Array:
        """How many dates each training sample has: evenly spread over the later half."""
        dates = len(self.request.problem.y)
        first, horizon = max(dates // 2, 24), whole("The horizon", self.horizon, 1, 60)
        if dates - horizon - first < 3:
            raise InputError("The series is too short to backtest: use a longer window.")
        return first + spread_out(
            dates - horizon - first + 1, whole("origins", self.origins, 2, 500)
        )

    @cached_property
    def _origins(self) -> list[Origin]:
        return [
            self.origin(self.request, self.smoothing, self.horizon, int(end), self.chosen)
            for end in self.ends
        ]

    @cached_property
    def key(self) -> str:
        return self.origin.family.key("backtest", self._origins[0].key, self.ends.tolist())

    @property
    def public(self) -> bool:
        return self.request.public

    @property
    def seconds(self) -> float:
        return len(self.ends) * self._origins[0].seconds

    def compute(self, progress: Progress) -> Entry:
        return {"scores": np.array(run_all(self._origins, progress, self.executor))}

    def result(self, entry: Entry) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [self.origin.forecasters, range(1, self.horizon + 1)], names=["forecaster", "horizon"]
        )
        squared, crps, covered = (
            pd.DataFrame(s.reshape(len(s), -1), columns=index)
            for s in entry["scores"].swapaxes(0, 1)
        )
        columns = {"rmse": squared.mean() ** 0.5, "crps": crps.mean(), "coverage": covered.mean()}
        table = pd.DataFrame(columns | {"forecasts": squared.count()})
        by_origin = crps.T.groupby("forecaster").mean().T.dropna()
        ranking = list(by_origin.mean().sort_values().index)
        best, second = by_origin[ranking[0]], by_origin[ranking[1]]
        margin = float(1 - best.mean() / second.mean()) if second.mean() > 0 else 0.0
        table.attrs = {
            "ranking": ranking,
            "margin": margin,
            "lead": self._t_statistic(second - best),
        }
        return table

    def _t_statistic(self, gaps: pd.Series) -> float:
        """The t statistic of the mean difference in CRPS (as in Diebold and Mariano 1995). Origins
        closer together than the horizon overlap, so they count as fewer observations."""
        if not gaps.std() > 0:
            return 0.0
        independent = len(gaps) * min(1, np.diff(self.ends).mean() / self.horizon)
        return float(gaps.mean() / gaps.std() * np.sqrt(independent))


def naive(y: pd.Series, horizon: int, period: int) -> Forecast:
    """The last value, or the last of the same season, as a Gaussian random walk."""
    ahead = np.arange(horizon)
    latest = y.groupby(np.arange(len(y)) % period).ffill().ffill().to_numpy()[-period:]
    sd = np.sqrt((y.diff(period) ** 2).mean() * (ahead // period + 1))
    paths = latest[ahead % period, None] + sd[:, None] * special.ndtri(
        (np.arange(2000) + 0.5) / 2000
    )
    return Forecast(periods_after(y.index, horizon), latest[ahead % period], paths)


def score(forecast: Forecast, actual: Array) -> Array:
    """(3, horizon): squared error, continuous ranked probability score, and 1 if the 90% interval
    held. NaN at a gap. For forecast draws X and X', CRPS = E|X - y| - E|X - X'| / 2."""
    errors = np.sort(forecast.paths, axis=1) - actual[:, None]
    ranks = (np.arange(errors.shape[1]) + 0.5) / errors.shape[1]
    crps = 2 * (errors * ((errors > 0) - ranks)).mean(axis=1)
    lower, upper = interval(errors, axis=1)
    return np.array(
        [(forecast.mean - actual) ** 2, crps, ((lower <= 0) & (upper >= 0)) + 0 * actual]
    )


def backtest(
    y: Any,
    model: Model | None = None,
    x: Any = None,
    *,
    horizon: int = 6,
    origins: int = 24,
    method: str = "nuts",
    seed: int = 1,
    smoothing: ets.Model = ets.Model(),  # noqa: B008 (frozen)
    executor: Executor | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row per (forecaster, horizon): `rmse`, `crps`, `coverage` of the 90% interval, and the
    number of `forecasts` behind them. "Naive" repeats the last value, or for a seasonal model the
    last of the same season. With no `model`, one is chosen at each origin. The fits run on
    `executor`, if one is given. `ensemble.backtest` scores the combined forecast too.

    `attrs["ranking"]` lists the forecasters by mean CRPS. The first one's lead over the second is
    `attrs["margin"]` as a share, and `attrs["lead"]` in standard errors.
    """
    request = Request.of(y, model, x, method=method, seed=seed)
    chosen = EVERY_SETTING if model is None else ()
    return Backtest(request, smoothing, horizon, origins, executor, chosen).run(progress)
