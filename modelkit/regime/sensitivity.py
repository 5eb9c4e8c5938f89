"""How much the regime probabilities owe to the stickiness prior."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from modelkit.arrays import KINDS, Array
from modelkit.errors import choice
from modelkit.inference.cache import Entry, Task, run_all
from modelkit.inference.progress import Progress, silent
from modelkit.regime.request import Request
from modelkit.regime.result import Fit
from modelkit.regime.version import FAMILY

STICKINESS = (1, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True, eq=False)
class Sensitivity(Task[dict[str, pd.DataFrame]]):
    """A refit at each of STICKINESS. Reweighting one fit would be quicker, but fails just where
    it matters: when another prior favours a mode that this fit has hardly visited."""

    request: Request
    executor: Executor | None = None

    @cached_property
    def refits(self) -> list[Request]:
        problem = self.request.problem
        models = (replace(problem.model, sticky=sticky) for sticky in STICKINESS)
        return [self.request.about(replace(problem, model=model)) for model in models]

    @cached_property
    def key(self) -> str:
        # Only exchangeable regimes take their order from the fit at the user's own stickiness.
        named_by = self.request if self.request.problem.model.symmetric else self.refits[0]
        return FAMILY.key("sensitivity", named_by.key)

    @property
    def public(self) -> bool:
        return self.request.public

    @property
    def seconds(self) -> float:
        return len(STICKINESS) * self.request.seconds

    def compute(self, progress: Progress) -> Entry:
        fits = run_all(self.refits, progress, self.executor)
        reference = self.request.run(progress) if self.request.problem.model.symmetric else fits[0]
        tables = np.array([_aligned(fit, reference) for fit in fits], dtype=np.float32)
        return {"probabilities": tables, "regimes": np.array(reference.regimes)}

    def result(self, entry: Entry) -> dict[str, pd.DataFrame]:
        dates, names = self.request.problem.y.index, ("sticky", "regime")
        columns = pd.MultiIndex.from_product([STICKINESS, entry["regimes"].tolist()], names=names)
        return {
            kind: pd.DataFrame(np.hstack(tables), dates, columns, dtype=float)
            for kind, tables in zip(KINDS, entry["probabilities"].swapaxes(0, 1), strict=True)
        }


def _aligned(fit: Fit, reference: Fit) -> Array:
    """(kinds, dates, regimes), with exchangeable regimes in the order closest to `reference`."""
    tables = np.array([fit.probabilities(kind) for kind in KINDS])
    if fit.model.symmetric:
        options = (tables[..., list(order)] for order in permutations(range(len(fit.regimes))))
        target = reference.probabilities("smoothed").to_numpy()
        tables = min(options, key=lambda option: np.abs(option[-1] - target).sum())
    return tables if fit.converged else np.full_like(tables, np.nan)


def sensitivity(
    fit: Fit,
    kind: str = "smoothed",
    progress: Progress = silent,
    *,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Dates x (sticky, regime): `fit.probabilities(kind)` as it would be for each stickiness from
    1 to 100. NaN where that fit didn't converge."""
    choice("kind", kind, KINDS)
    return Sensitivity(Request.behind(fit), executor).run(progress)[kind]
