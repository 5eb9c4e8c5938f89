"""A DSGE model's account of the data, at given parameters or over their posterior."""

import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array
from modelkit.dsge.problem import Problem
from modelkit.errors import choice, whole
from modelkit.inference.cache import Entry
from modelkit.inference.target import Values
from modelkit.statespace.forecast import BAND, forecast_table, simulate_forecast
from modelkit.statespace.result import Bayesian

HORIZONS = ("1 quarter", "1 year", "long run")


class Analysis:
    """`series` is one of the model's `reported`: the gap, inflation, the policy rate, growth and
    the natural rate. Bands hold 90%."""

    def __init__(self, problem: Problem, q: Values, entry: Entry) -> None:
        """`entry` summarises the draws of the parameters in `q`."""
        self.problem, self.model, self.y = problem, problem.model, problem.y
        self._q, self._entry = q, entry

    @property
    def estimated(self) -> bool:
        """False if the parameters were given, and so are taken as known."""
        return isinstance(self, Fit)

    def _of(self, name: str, series: str, axis: int) -> Array:
        position = list(self.model.reported).index(choice("series", series, self.model.reported))
        return self._entry[name].take(position, axis=axis)

    def response(self, series: str, shock: str) -> pd.DataFrame:
        """The impulse response to a shock of one sd: `mean`, `lower` and `upper` by quarter."""
        position = list(self.model.shocks).index(choice("shock", shock, self.model.shocks))
        table = pd.DataFrame(self._of("responses", series, 2)[..., position].T, columns=BAND)
        return table.rename_axis("Quarters since the shock")

    def variance_shares(self, horizon: str = "long run", part: str = "mean") -> pd.DataFrame:
        """Series x shocks: shares of forecast-error variance. `part` may be "lower" or "upper"."""
        by_horizon = self._entry["shares"][BAND.index(choice("part", part, BAND))]
        shares = by_horizon[HORIZONS.index(choice("horizon", horizon, HORIZONS))]
        return pd.DataFrame(shares, list(self.model.reported), list(self.model.shocks), copy=True)

    def smoothed(self, series: str) -> pd.DataFrame:
        return pd.DataFrame(self._of("smoothed", series, 2).T, self.y.index, BAND)

    def history(self, series: str) -> pd.DataFrame:
        """Dates x (shocks, "initial", "mean"), which add up to the series."""
        causes = [*self.model.shocks, "initial", "mean"]
        return pd.DataFrame(self._of("history", series, 1), self.y.index, causes)

    def fan(self, series: str) -> pd.DataFrame:
        """The next three years: the mean, and the 5, 25, 75 and 95% points."""
        values = self._of("fan", series, 2).T
        dates = self.problem.ahead(len(values)).index
        return pd.DataFrame(values, dates, ["mean", "lower", "25%", "75%", "upper"])

    def forecast(self, horizon: int = 8, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """A row per date. `forecast(8)["mean"]` has a column for each observed and reported
        series, and so have "lower" and "upper"."""
        from modelkit.statespace.estimates import estimate_states

        problem = self.problem.for_results
        future = problem.ahead(whole("The horizon", horizon, 1, 80))
        last = estimate_states(problem, self._q, ("filtered",))["last"]
        mean, paths = simulate_forecast(problem, self._q, last, future, seed=0)
        return forecast_table(future.index, problem.modelled.columns, mean, paths, prob)


class Fit(Analysis, Bayesian):
    """`prior_draws` aren't truncated to the region with a unique solution, as the posterior is."""

    problem: Problem
