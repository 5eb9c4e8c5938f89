"""A fitted regime model."""

from collections.abc import Mapping
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, KINDS, Array, interval
from modelkit.data.frames import caption
from modelkit.errors import choice, random_seed, whole
from modelkit.filters import hmm, markov
from modelkit.inference.cache import Entry
from modelkit.inference.fitted import BayesianFit
from modelkit.inference.target import Dimensions, Values
from modelkit.regime import leave_one_out, prediction, stories
from modelkit.regime.problem import Problem


class Fit(BayesianFit):
    """The parameters are always those given the whole sample. "Predicted" and "filtered" limit the
    data that say which *regime* a date is in, so they aren't real-time estimates."""

    problem: Problem

    def __init__(self, problem: Problem, seed: int, entry: Entry) -> None:
        self.problem, self.seed, self._entry = problem, seed, entry
        self.model, self.y = problem.model, problem.y
        self.regimes: list[str] = entry["regimes"].tolist()

    def __repr__(self) -> str:
        return f"<{self.model.title} fit to {self.problem.scored.sum()} values. {self.verdict}>"

    @property
    def dimensions(self) -> Dimensions:
        return self.model.dimensions(self.regimes)

    @property
    def meanings(self) -> Mapping[str, str]:
        x = self.problem.x
        return self.model.describe({name: caption(x, name).title for name in x})

    @cached_property
    def observed(self) -> pd.Series:
        return self.y.where(self.problem.scored)

    @property
    def _seconds_per_draw(self) -> float:
        return leave_one_out.seconds_per_draw(self.problem)

    def _leave_one_out(self, q: Values) -> Array:
        return leave_one_out.log_densities(self.problem, q).T

    def _replicate(self, q: Values, rng: np.random.Generator) -> Array:
        return prediction.replicate(self.problem, q, rng).to_numpy().T

    def _by_date(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self.y.index, self.regimes, dtype=float, copy=True)

    def probabilities(self, kind: str = "smoothed") -> pd.DataFrame:
        """Dates x regimes: the posterior mean of P(regime at t), given y before t ("predicted"),
        through t ("filtered") or at all dates ("smoothed")."""
        return self._by_date(self._entry[choice("kind", kind, KINDS)][0])

    def bands(self, kind: str = "smoothed") -> tuple[pd.DataFrame, pd.DataFrame]:
        """The 5% and 95% points of those probabilities over the posterior of the parameters."""
        _, lower, upper = self._entry[choice("kind", kind, KINDS)]
        return self._by_date(lower), self._by_date(upper)

    def matching(self, truth: pd.Series) -> list[str]:
        """The names of the regimes that stand best for a simulated series' regimes 0, 1, ..."""
        chances = self.probabilities().to_numpy()
        dates, known = np.arange(len(chances)), truth.to_numpy(dtype=int)
        orders = map(np.array, permutations(range(len(self.regimes))))
        return [self.regimes[k] for k in max(orders, key=lambda o: chances[dates, o[known]].sum())]

    def most_likely_path(self) -> pd.Series:
        """The likeliest whole sequence of regimes, at the heaviest mode's median parameters."""
        return pd.Series(np.array(self.regimes)[self._entry["path"]], self.y.index, name="regime")

    def sample_paths(self, count: int = 100, seed: int = 1) -> pd.DataFrame:
        """Dates x draws of the regime's name. Each column is one joint posterior draw."""
        rng = np.random.default_rng(random_seed(seed))
        count = whole("count", count, 1, 4_000_000 // len(self.y))
        q = self.target.parameters(rng.choice(self.posterior.points, count))
        log_likelihoods, transition, initial = self.problem.arrays(q)
        filtered = hmm.smooth(log_likelihoods, transition, initial).filtered
        names = np.array(self.regimes)[list(self.model.regime_of_state)]
        return pd.DataFrame(names[hmm.sample_paths(filtered, transition, rng)], self.y.index)

    @cached_property
    def _transition_draws(self) -> Array:
        """(regimes, regimes, draws), with any drivers at their means."""
        matrix = self.problem.typical_transition(self.target.parameters(self.posterior.points))
        first_states = np.unique(self.model.regime_of_state, return_index=True)[1]
        return self.problem.by_regime(matrix[first_states])

    def transitions(self) -> pd.DataFrame:
        """The posterior mean chance of each move in one period."""
        rows, columns = (pd.Index(self.regimes, name=name) for name in ("from", "to"))
        return pd.DataFrame(self._transition_draws.mean(axis=-1), rows, columns)

    def durations(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """Each regime's expected length in periods. Its posterior mean may be infinite, so this
        gives quantiles."""
        return self._quantiles(markov.durations(self._transition_draws), prob)

    def shares(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """The share of time spent in each regime in the long run."""
        return self._quantiles(markov.stationary(self._transition_draws), prob)

    def _quantiles(self, by_regime: Any, prob: float) -> pd.DataFrame:
        draws = np.reshape(by_regime, (len(self.regimes), -1))
        lower, upper = interval(draws, prob, axis=1)
        columns = {"lower": lower, "median": np.median(draws, axis=1), "upper": upper}
        return pd.DataFrame(columns, self.regimes)

    def outlook(self, horizon: int, x: Any = None) -> prediction.Outlook:
        """Simulated futures. Predictors that `x` leaves out are held at their last values."""
        points = self.posterior.points[self._entry["used"]]
        last = self._entry["last"]
        return prediction.simulate_forecast(self.problem, points, last, horizon, x, self.seed)

    def forecast(self, horizon: int = 8, x: Any = None, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """A row per date: `mean`, `lower` and `upper` of y, mixing regimes and parameters."""
        return self.outlook(horizon, x).table(prob)

    def forecast_regimes(self, horizon: int, x: Any = None) -> pd.DataFrame:
        """Dates x regimes: the last filtered probabilities times P^h, averaged over draws."""
        outlook = self.outlook(horizon, x)
        return pd.DataFrame(outlook.regimes.mean(axis=-1), outlook.dates, self.regimes)

    def replicate(self, count: int = 200, seed: int = 1) -> pd.DataFrame:
        """Dates x draws: series simulated from the fitted model, with NaN where y isn't scored."""
        some = self.posterior.representative(whole("count", count, 1, 4_000_000 // len(self.y)))
        q = self.target.parameters(self.posterior.points[some])
        return prediction.replicate(self.problem, q, np.random.default_rng(random_seed(seed)))

    def predictive_check(self) -> pd.DataFrame:
        """Features of y beside their range over series simulated from the fitted model."""
        return prediction.check(self.observed, self.replicate())

    @cached_property
    def stories(self) -> list[stories.Story]:
        """What each separate mode of the posterior says happened, the most probable first."""
        accounts = zip(self.posterior.mode_shares, self._entry["by_mode"], strict=False)
        return stories.tell(self, [(float(p), self._by_date(values)) for p, values in accounts])
