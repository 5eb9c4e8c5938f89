"""What happened, less what would have happened."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array, interval
from modelkit.inference.fitted import Forecast

MEASURES = ("mean", "total", "relative")
SUMMARY = ("mean", "lower", "upper", "tail_probability")


@dataclass(frozen=True)
class Effects:
    """effect[t, i] = observed[t] - path i of the counterfactual at t

    Sums are taken along each path. A counterfactual that is too high one month is likely to be so
    the next, so a total is far less certain than independent errors would make it.
    """

    observed: Array  # (dates,), with NaN at gaps
    counterfactual: Forecast

    @property
    def _paths(self) -> Array:
        """(dates, 1 + paths): the central counterfactual, and then the simulated ones."""
        return np.column_stack([self.counterfactual.mean, self.counterfactual.paths])

    def by_date(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        effects = self.observed[:, None] - self._paths
        parts = {
            "counterfactual": self._paths,
            "effect": effects,
            "cumulative": np.nancumsum(effects, axis=0),
        }
        columns = {"observed": self.observed}
        for name, paths in parts.items():
            lower, upper = interval(paths[:, 1:], prob, axis=1)
            columns |= {name: paths[:, 0], f"{name}_lower": lower, f"{name}_upper": upper}
        return pd.DataFrame(columns, self.counterfactual.dates)

    def summary(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        seen = np.isfinite(self.observed)
        expected = self._paths[seen].sum(axis=0)
        total = self.observed[seen].sum() - expected
        # A share of a total that might be zero or less means nothing.
        relative = total / expected if np.mean(expected > 0) > 0.99 else np.nan * total
        count = min(np.sum(total[1:] <= 0), np.sum(total[1:] >= 0))
        rows = [
            (each[0], *map(float, interval(each[1:], prob)), (count + 1) / len(total) + 0 * each[0])
            for each in (total / seen.sum(), total, relative)
        ]
        return pd.DataFrame(rows, list(MEASURES), list(SUMMARY))
