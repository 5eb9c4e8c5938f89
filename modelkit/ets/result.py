"""An ETS model with its parameters set, run over a series."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array
from modelkit.data.periods import season_length
from modelkit.errors import InputError, choice, number, whole
from modelkit.ets.model import Model
from modelkit.inference.fitted import MAX_HORIZON, Forecast

WEIGHTS = ("alpha", "beta", "gamma", "phi")


@dataclass(frozen=True, eq=False)
class Fit:
    y: pd.Series = field(repr=False)
    model: Model
    weights: Array
    start: Array = field(repr=False)
    # A row for each model that was tried, best first: loglik and aicc.
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def params(self) -> dict[str, float]:
        return {name: float(self.weights[WEIGHTS.index(name)]) for name in self.model.smoothing}

    def with_params(self, **params: float) -> "Fit":
        """The same starting states under other smoothing parameters, with no refit."""
        weights = self.weights.copy()
        for name, value in params.items():
            choice(f"A parameter of {self.name}", name, self.model.smoothing)
            weights[WEIGHTS.index(name)] = number(name, value, 0, 1)
        return replace(self, weights=weights)

    @property
    def _flags(self) -> tuple[bool, bool]:
        return self.model.error == "M", self.model.season == "M"

    @cached_property
    def _run(self) -> pd.DataFrame:
        from modelkit.ets import recursion

        arrays = (
            self.y.to_numpy(copy=True),
            np.zeros(len(self.y)),
            self.weights.copy(),
            self.start.copy(),
        )
        out = recursion.run(*arrays, *self._flags)
        runaway = not np.abs(out[:, 0] - self.y.mean()).max() < 1e6 * self.y.std()
        if runaway or (any(self._flags) and out[:, 0].min() <= 0):
            raise InputError(f"{self.name} breaks down at these smoothing parameters: lower them.")
        return pd.DataFrame(out, self.y.index, ["fitted", "level", "slope", "season"])

    @property
    def fitted(self) -> pd.Series:
        """One-step forecasts."""
        return self._run["fitted"].copy()

    def states(self) -> pd.DataFrame:
        """Dates x the model's parts, each given the data through that date."""
        has = {"level": True, "slope": self.model.trend != "N", "season": self.model.season != "N"}
        return self._run[[name for name, present in has.items() if present]]

    @property
    def _errors(self) -> pd.Series:
        return (self.y - self.fitted) / (self.fitted if self.model.error == "M" else 1)

    @property
    def _size(self) -> int:
        return self.model.size(season_length(self.y.index))

    @property
    def sigma(self) -> float:
        """The errors' sd, with R's correction for the parameters estimated."""
        return float(np.sqrt((self._errors**2).sum() / (self.y.count() - self._size + 1)))

    def residuals(self) -> pd.Series:
        """One-step errors in units of their sd."""
        return self._errors / self.sigma

    @cached_property
    def loglik(self) -> float:
        """Gaussian, with its constants, at the variance that maximises it."""
        mean_square = max(float((self._errors**2).mean()), np.finfo(float).tiny)
        stretch = np.log(self.fitted[self.y.notna()]).sum() if self.model.error == "M" else 0
        return float(-self.y.count() / 2 * (np.log(2 * np.pi * mean_square) + 1) - stretch)

    @property
    def aicc(self) -> float:
        k, n = self._size, int(self.y.count())
        return -2 * self.loglik + 2 * k + 2 * k * (k + 1) / (n - k - 1)

    def outlook(self, horizon: int) -> Forecast:
        """Simulated futures. They take the parameters as known."""
        from modelkit.ets import recursion

        horizon = whole("The horizon", horizon, 1, MAX_HORIZON)
        seasons = np.r_[self.start[2:], self._run["season"]][len(self.y) :]
        last = np.r_[self._run.iloc[-1][["level", "slope"]], seasons]
        half = self.sigma * np.random.default_rng(0).standard_normal((horizon, 10_000)).T
        shocks = np.vstack([np.zeros(horizon), half, -half]).copy()
        paths = recursion.simulate(shocks, self.weights.copy(), last, *self._flags)
        return Forecast(
            pd.period_range(self.y.index[-1] + 1, periods=horizon), paths[0], paths[1:].T
        )

    def forecast(self, horizon: int = 8, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        return self.outlook(horizon).table(prob)
