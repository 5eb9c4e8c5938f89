"""The entry points: `fit`, `pymc_model`, and the cacheable `Request` behind them."""

from dataclasses import replace
from typing import Any

import numpy as np

from modelkit import statespace
from modelkit.inference.cache import Entry
from modelkit.inference.progress import Progress, silent
from modelkit.structural.choose import choose
from modelkit.structural.model import Model
from modelkit.structural.problem import Problem
from modelkit.structural.result import Fit, MaximumLikelihood
from modelkit.structural.unusual import Findings
from modelkit.structural.version import FAMILY

DEFAULT_DRAWS = 450


class Request(statespace.Request[Problem]):
    family = FAMILY

    @classmethod
    def of(
        cls,
        y: Any,
        model: Model | None = None,
        x: Any = None,
        *,
        method: str = "nuts",
        seed: int = 1,
        draws: int = DEFAULT_DRAWS,
    ) -> "Request":
        model = choose(y) if model is None else model
        if method == "ml" and isinstance(model, Model):
            model = replace(model, flexibility=())  # it scales priors, which play no part
        return cls(Problem.of(y, model, x, diffuse=method == "ml"), seed, draws, method)

    def searched(self, progress: Progress = silent) -> "Request":
        """With any unusual dates and drifting volatility that the data call for."""
        from modelkit.structural.search import search

        model = self.problem.model
        if model.robust and model.priors != "bsts" and (found := search(self.problem, progress)):
            return self.about(replace(self.problem, findings=found))
        return self

    def pymc_model(self) -> Any:
        return statespace.Request.pymc_model(self.searched())

    def compute(self, progress: Progress) -> Entry:
        request = self.searched(progress)
        entry = dict(statespace.Request.compute(request, progress))
        if findings := request.problem.findings:
            entry |= findings.to_arrays()
            if "log_evidence" in entry:
                entry["log_evidence"] = np.asarray(entry["log_evidence"] + findings.occam)
        return entry

    def result(self, entry: Entry) -> Fit | MaximumLikelihood:
        findings = Findings.from_arrays(entry)
        problem = replace(self.problem, findings=findings) if findings else self.problem
        return (Fit if self.method == "nuts" else MaximumLikelihood)(problem, self.seed, entry)


def fit(
    y: Any,
    model: Model | None = None,
    x: Any = None,
    *,
    method: str = "nuts",
    seed: int = 1,
    draws: int = DEFAULT_DRAWS,
    progress: Progress = silent,
) -> Any:
    """A `Fit` by NUTS with the states integrated out, or with method="ml" a `MaximumLikelihood`.
    With no model, it is the one from `choose`."""
    return Request.of(y, model, x, method=method, seed=seed, draws=draws).estimate(progress)


def pymc_model(y: Any, model: Model | None = None, x: Any = None) -> Any:
    """The `pm.Model` that `fit` samples, to inspect or to sample in your own way."""
    return Request.of(y, model, x).pymc_model()
