"""Which of several fitted models the data favour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd
from scipy.special import softmax

from modelkit.data.series import MIN_OBSERVATIONS
from modelkit.errors import InputError
from modelkit.inference.cache import Entry, Task, run_all
from modelkit.inference.progress import Progress, silent
from modelkit.regime.request import Request
from modelkit.regime.result import Fit
from modelkit.regime.version import FAMILY


@dataclass(frozen=True, eq=False)
class Comparison(Task[pd.DataFrame]):
    requests: Mapping[str, Request]

    @cached_property
    def dates(self) -> pd.PeriodIndex:
        """The observations that every model scores."""
        scored = [r.problem.y[r.problem.scored] for r in self.requests.values()]
        if len(scored) < 2:
            raise InputError("A comparison needs at least two fits.")
        same_calendar = len({y.index.freqstr for y in scored}) == 1
        dates = reduce(pd.Index.intersection, (y.index for y in scored))
        same_series = len(dates) or len({y.name for y in scored}) == 1
        if not (same_calendar and same_series) or not all(
            np.allclose(y[dates], scored[0][dates], 1e-9, 0) for y in scored
        ):
            raise InputError(
                "These fits are of different series or units, so they can't be ranked."
            )
        if len(dates) < 2 * MIN_OBSERVATIONS:
            raise InputError(
                f"These fits have {len(dates)} observations in common and a comparison needs "
                f"{2 * MIN_OBSERVATIONS}: give them the same window."
            )
        return dates

    @property
    def later(self) -> pd.PeriodIndex:
        """The dates whose forecasts are scored."""
        return self.dates[len(self.dates) // 2 :]

    @cached_property
    def key(self) -> str:
        keys = [request.key for request in self.requests.values()]
        return FAMILY.key("comparison", keys, len(self.dates))

    @property
    def public(self) -> bool:
        return all(request.public for request in self.requests.values())

    @property
    def seconds(self) -> float:
        return 2 * sum(request.seconds for request in self.requests.values())

    def compute(self, progress: Progress) -> Entry:
        """p(later | earlier) = p(all) / p(earlier) is the product of the one-step predictive
        densities, each with the parameters learnt from its own past. So two fits give them all."""
        refits = [
            request.about(replace(request.problem, only=dates))
            for request in self.requests.values()
            for dates in (self.dates, self.dates.difference(self.later))
        ]
        fits = run_all(refits, progress)
        evidence = [fit.log_marginal_likelihood if fit.converged else np.nan for fit in fits]
        return {"log_evidence": np.reshape(evidence, (-1, 2))}

    def result(self, entry: Entry) -> pd.DataFrame:
        whole, earlier = entry["log_evidence"].T
        columns = {
            "observations": len(self.dates),
            "log_marginal_likelihood": whole,
            "probability": softmax(whole),
            "predictive_score": (whole - earlier) / len(self.later),
        }
        return pd.DataFrame(columns, list(self.requests))


def compare(fits: Mapping[str, Fit] | Sequence[Fit], progress: Progress = silent) -> pd.DataFrame:
    """A row per fit, all judged on the observations that every one of them scores.

    log_marginal_likelihood   log p(y | model)
    probability               of the model, from equal prior odds
    predictive_score          mean log p(y[t] | y before t) over the later half. Higher is better.

    A figure is NaN where the fit behind it didn't converge.
    """
    if not isinstance(fits, Mapping):
        fits = {f"{i + 1}. {Request.behind(f).problem.model.title}": f for i, f in enumerate(fits)}
    return Comparison({name: Request.behind(fit) for name, fit in fits.items()}).run(progress)
