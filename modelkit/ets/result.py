"""An ETS model with its parameters set, run over a series."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array
from modelkit.data.seasons import fill_seasons, interpolation_sd
from modelkit.data.trading_days import periods_after
from modelkit.errors import InputError, choice, number, whole
from modelkit.ets.model import WEIGHTS, Model
from modelkit.ets.sample import Sample
from modelkit.ets.shocks import draw_shocks
from modelkit.inference.fitted import MAX_HORIZON, Forecast
from modelkit.screening.positive import above_zero
from modelkit.screening.unusual import OTHER_READING, comebacks

UNRANKED = pd.DataFrame()
PAIRS = 5000  # of simulated paths with opposite shocks


@dataclass(frozen=True, eq=False)
class Fit:
    sample: Sample = field(repr=False)
    model: Model
    weights: Array
    start: Array = field(repr=False)
    # A row for each model that was tried, best first: loglik and aicc.
    ranking: pd.DataFrame = field(default_factory=UNRANKED.copy, repr=False)
    # Other plausible parameters, for forecasts to allow for: rows of `weights` and then `start`.
    draws: Array | None = field(default=None, repr=False)

    @property
    def y(self) -> pd.Series:
        return self.sample.y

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
        return replace(self, weights=weights, draws=None)

    @property
    def _multiplicative(self) -> tuple[bool, bool]:
        """Whether the errors are, and whether the seasons are."""
        return self.model.error == "M", self.model.season == "M"

    @property
    def _unseen(self) -> tuple[int, ...]:
        return () if self.model.season == "N" else self.sample.unseen

    def _recursion(self, sample: Sample, weights: Array, start: Array) -> Array:
        from modelkit.ets import recursion

        scaling = self._multiplicative[1]
        out = recursion.run(sample.values, sample.relearn, weights.copy(), start.copy(), scaling)
        if self._unseen:  # no error ever updates them, so they are interpolated afresh
            stale = np.isin(np.arange(len(out)) % sample.period, self._unseen)
            between = pd.Series(out[:, 3]).mask(stale).interpolate(limit_area="inside")
            out[:, 3] = between.fillna(pd.Series(out[:, 3]))
            out[stale, 0] = (out[:, 1] * out[:, 3] if scaling else out[:, 1] + out[:, 3])[stale]
        return out

    @cached_property
    def _run(self) -> Array:
        """As from `recursion.run`, so without any fixed pattern."""
        out, values = self._recursion(self.sample, self.weights, self.start), self.sample.adjusted
        runaway = not np.abs(out[:, 0] - np.nanmean(values)).max() < 1e6 * self.y.std()
        if runaway or (any(self._multiplicative) and out[:, 0].min() <= 0):
            raise InputError(f"{self.name} breaks down at these smoothing parameters: lower them.")
        return out

    def _restored(self, values: Array, first: int) -> Array:
        return self.sample.pattern.restore(values, first) if self.sample.pattern else values

    @property
    def fitted(self) -> pd.Series:
        """One-step forecasts."""
        values = self.sample.holidays.restore(self._restored(self._run[:, 0], 0), self.y.index)
        return pd.Series(values, self.y.index, name="fitted")

    def states(self) -> pd.DataFrame:
        """Dates x the model's parts, each given the data through that date. A fixed `pattern`, such
        as the year in weekly data, is in the units of y and includes any holidays."""
        has = {"level": True, "slope": self.model.trend != "N", "season": self.model.season != "N"}
        table = pd.DataFrame(self._run[:, 1:], self.y.index, list(has), copy=True)
        table = table[[name for name, present in has.items() if present]]
        if self.sample.pattern or self.sample.holidays:
            table["pattern"] = self.fitted - self._run[:, 0]
        return table

    def unusual(self) -> pd.DataFrame:
        """A row for each date that was set aside: its `kind`, "blip" or "step", and its `size`,
        which is how far y was from its forecast. An unusual last value is a "blip or step"."""
        dates = np.union1d(self.sample.blips, self.sample.steps)
        kinds = np.where(np.isin(dates, self.sample.blips), "blip", "step").tolist()
        if len(dates) and self.y.index[dates[-1]] == self.y.last_valid_index():
            kinds[-1] = "blip or step"
        return pd.DataFrame(
            {"kind": pd.array(kinds, str), "size": (self.y - self.fitted).iloc[dates]}
        )

    @cached_property
    def _errors(self) -> Array:
        """At every date with data, unusual or not."""
        expected = self._run[:, 0]
        return (self.sample.adjusted - expected) / (expected if self.model.error == "M" else 1)

    @property
    def _size(self) -> int:
        own = self.model.size(self.sample.period - len(self._unseen))
        return own + (self.sample.pattern.size if self.sample.pattern else 0)

    @property
    def _spare(self) -> int:
        return max(int(self.sample.counted.sum()) - self._size + 1, 3)

    @property
    def sigma(self) -> float:
        """The usual errors' sd, with R's correction for the parameters estimated."""
        return float(np.sqrt((self._errors[self.sample.counted] ** 2).sum() / self._spare))

    @property
    def optimism(self) -> float:
        """How many times larger the mean squared error should be on new data than on these: with k
        parameters, (n + k) / (n - k), as in Akaike's final prediction error."""
        return 1 + 2 * (self._size - 1) / self._spare

    def residuals(self) -> pd.Series:
        """One-step errors in units of their sd, with gaps at the unusual dates."""
        return pd.Series(self._errors, self.y.index).where(self.sample.counted) / self.sigma

    @cached_property
    def loglik(self) -> float:
        """Gaussian, with its constants, at the variance that maximises it. It leaves out the
        unusual dates, and is of the series less any fixed pattern."""
        counted = self.sample.counted
        mean_square = max(float((self._errors[counted] ** 2).mean()), np.finfo(float).tiny)
        log_jacobian = np.log(self._run[counted, 0]).sum() if self.model.error == "M" else 0
        return float(-counted.sum() / 2 * (np.log(2 * np.pi * mean_square) + 1) - log_jacobian)

    @property
    def aicc(self) -> float:
        k = self._size
        return -2 * self.loglik + 2 * k + 2 * k * (k + 1) / (self._spare - 2)

    def _last(self, out: Array, start: Array) -> Array:
        """The states after the last date, laid out as a start."""
        seasons = np.concatenate([start[2:], out[:, 3]])[len(out) :]
        if self._unseen:
            seasons = fill_seasons(seasons, self._unseen_ahead)
        return np.concatenate([out[-1, 1:3], seasons])

    @property
    def _unseen_ahead(self) -> tuple[int, ...]:
        return tuple((k - len(self.y)) % self.sample.period for k in self._unseen)

    def expected(self, horizon: int) -> Array:
        """The path with no more shocks, and without any fixed pattern."""
        from modelkit.ets import recursion

        now = np.array([self.weights]), self._last(self._run, self.start)[None]
        return recursion.simulate(np.zeros((horizon, 1)), *now, *self._multiplicative)[:, 0]

    @cached_property
    def _origins(self) -> tuple[Array, Array]:
        """Rows of weights, and of final states, for simulated paths to start from. If the last
        value is unusual, nothing yet tells whether it will last, so some rows read it otherwise."""
        rows = np.r_[self.weights, self.start][None] if self.draws is None else self.draws
        own, last = self.sample, np.flatnonzero(self.y.notna())[-1:]
        samples = [own]
        if last[0] in own.blips or last[0] in own.steps:
            blips, steps = np.setxor1d(own.blips, last), np.setxor1d(own.steps, last)
            samples = [*[own] * (OTHER_READING - 1), replace(own, blips=blips, steps=steps)]
        finals = [
            self._last(self._recursion(sample, row[:4], row[4:]), row[4:])
            for row in rows
            for sample in samples
        ]
        return np.repeat(rows[:, :4], len(samples), axis=0), np.array(finals)

    def _shocks(self, horizon: int, pairs: int, seed: int) -> Array:
        if not self.model.robust or not self.sigma:
            half = self.sigma * np.random.default_rng(seed).standard_normal((horizon, pairs))
        else:
            errors = self._errors[np.isfinite(self._errors)]
            rate = len(self.sample.steps) / len(errors)
            errors = errors * np.sqrt(self.sample.counted.sum() / self._spare)  # as sigma is
            half = draw_shocks(errors, self.sigma**2, self._spare, rate, (horizon, pairs), seed)
        return np.hstack([half, -half])

    def outlook(self, horizon: int, *, pairs: int = PAIRS, seed: int = 0) -> Forecast:
        """Simulated futures. Without `draws`, they take the smoothing parameters as known."""
        from modelkit.ets import recursion

        horizon = whole("The horizon", horizon, 1, MAX_HORIZON)
        mean, shocks = self.expected(horizon), self._shocks(horizon, pairs, seed)
        paths = recursion.simulate(shocks, *self._origins, *self._multiplicative)
        for k in self._unseen_ahead:  # the error of interpolating, which comes back every year
            error = np.random.default_rng([seed, k + 1]).standard_normal(2 * pairs)
            if any(self._multiplicative):
                paths[k :: self.sample.period] *= np.exp(interpolation_sd(np.log(self.y)) * error)
            else:
                paths[k :: self.sample.period] += interpolation_sd(self.y) * error
        mean, paths = self._restored(mean, len(self.y)), self._restored(paths, len(self.y))
        dates = periods_after(self.y.index, horizon)
        if self.model.robust:
            steps = np.zeros(len(self.y))
            steps[self.sample.steps] = (self.y - self.fitted).iloc[self.sample.steps]
            paths = paths + comebacks(self.y, steps, paths.shape, seed)
            mean, paths = (
                above_zero(self.sample.holidays.restore(v, dates), self.y) for v in (mean, paths)
            )
        return Forecast(dates, mean, paths)

    def forecast(self, horizon: int = 8, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        return self.outlook(horizon).table(prob)
