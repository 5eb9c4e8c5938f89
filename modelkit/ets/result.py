"""An ETS model with its parameters set, run over a series."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array
from modelkit.data.periods import season_length
from modelkit.data.seasons import fill_seasons, interpolation_sd
from modelkit.data.trading_days import periods_after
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
    unseen: tuple[int, ...] = ()  # seasons with no data, which follow their neighbours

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
    def _multiplicative(self) -> tuple[bool, bool]:
        """Whether the errors are, and whether the seasons are."""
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
        out = recursion.run(*arrays, *self._multiplicative)
        runaway = not np.abs(out[:, 0] - self.y.mean()).max() < 1e6 * self.y.std()
        if runaway or (any(self._multiplicative) and out[:, 0].min() <= 0):
            raise InputError(f"{self.name} breaks down at these smoothing parameters: lower them.")
        run = pd.DataFrame(out, self.y.index, ["fitted", "level", "slope", "season"])
        if self.unseen:  # no error ever updates them, so they are interpolated afresh
            stale = np.isin(np.arange(len(run)) % season_length(run.index), self.unseen)
            season = (
                run["season"].mask(stale).interpolate(limit_area="inside").fillna(run["season"])
            )
            fitted = run["level"] * season if self._multiplicative[1] else run["level"] + season
            run = run.assign(season=season, fitted=run["fitted"].mask(stale, fitted))
        return run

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
        return self.model.size(season_length(self.y.index) - len(self.unseen))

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
        log_jacobian = np.log(self.fitted[self.y.notna()]).sum() if self.model.error == "M" else 0
        return float(-self.y.count() / 2 * (np.log(2 * np.pi * mean_square) + 1) - log_jacobian)

    @property
    def aicc(self) -> float:
        k, n = self._size, int(self.y.count())
        return -2 * self.loglik + 2 * k + 2 * k * (k + 1) / (n - k - 1)

    def outlook(self, horizon: int) -> Forecast:
        """Simulated futures. They take the parameters as known."""
        from modelkit.ets import recursion

        horizon = whole("The horizon", horizon, 1, MAX_HORIZON)
        seasons = np.r_[self.start[2:], self._run["season"]][len(self.y) :]
        unseen = tuple((k - len(self.y)) % len(seasons) for k in self.unseen)
        last = np.r_[self._run.iloc[-1][["level", "slope"]], fill_seasons(seasons, unseen)]
        rng = np.random.default_rng(0)
        half = self.sigma * rng.standard_normal((horizon, 10_000)).T
        shocks = np.vstack([np.zeros(horizon), half, -half]).copy()
        paths = recursion.simulate(shocks, self.weights.copy(), last, *self._multiplicative)
        for k in unseen:  # the error of interpolating, which comes back every year
            error = rng.standard_normal((len(paths) - 1, 1))
            if any(self._multiplicative):
                paths[1:, k :: len(seasons)] *= np.exp(interpolation_sd(np.log(self.y)) * error)
            else:
                paths[1:, k :: len(seasons)] += interpolation_sd(self.y) * error
        return Forecast(periods_after(self.y.index, horizon), paths[0], paths[1:].T)

    def forecast(self, horizon: int = 8, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        return self.outlook(horizon).table(prob)
