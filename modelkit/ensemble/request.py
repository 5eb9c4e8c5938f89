"""The entry points: `fit`, and the cacheable `Request` behind it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modelkit import ets, structural
from modelkit.ensemble.result import MEMBERS, Fit
from modelkit.ensemble.version import FAMILY
from modelkit.ets.request import from_arrays, to_arrays
from modelkit.inference.cache import Entry, Task
from modelkit.inference.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Request(Task[Fit]):
    """The requests for its first two members decide the others too."""

    decomposition: structural.Request
    smoothing: ets.Request

    @classmethod
    def of(
        cls,
        y: Any,
        model: structural.Model | None = None,
        x: Any = None,
        smoothing: ets.Model | None = None,
        seed: int = 1,
        method: str = "ml",
    ) -> "Request":
        return cls(
            structural.Request.of(y, model, x, method=method, seed=seed),
            ets.Request.of(y, ets.Model() if smoothing is None else smoothing),
        )

    @cached_property
    def key(self) -> str:
        return FAMILY.key(self.decomposition.key, self.smoothing.key)

    @property
    def public(self) -> bool:
        return self.decomposition.public and self.smoothing.public

    @property
    def seconds(self) -> float:
        return self.decomposition.seconds + 2 * self.smoothing.seconds

    def compute(self, progress: Progress) -> Entry:
        """Each member's own arrays, under names that begin with its name."""
        from modelkit.ensemble import smoothers

        entries = {"Structural": self.decomposition.entry(progress)}
        progress(1, "Fitting the other models")
        y, model = self.smoothing.y, self.smoothing.model
        rng = np.random.default_rng(self.decomposition.seed)
        entries["ETS"] = to_arrays(smoothers.automatic(y, model, rng))
        for name, member in smoothers.drifting(y, model.robust, rng).items():
            entries[name] = to_arrays([member]) | {"dates": np.array(len(member.y))}
        return {f"{name}.{k}": v for name, entry in entries.items() for k, v in entry.items()}

    def result(self, entry: Entry) -> Fit:
        own = {
            name: {k.partition(".")[2]: v for k, v in entry.items() if k.startswith(f"{name}.")}
            for name in MEMBERS
        }
        y, drifting = self.smoothing.y, ets.Model(beta=0, robust=self.smoothing.model.robust)
        members = {
            "Structural": self.decomposition.result(own.pop("Structural")),
            "ETS": self.smoothing.result(own.pop("ETS")),
            **{k: from_arrays(y.iloc[-int(v["dates"]) :], drifting, v) for k, v in own.items()},
        }
        return Fit(y, members, self.decomposition.seed)


def fit(
    y: Any,
    model: structural.Model | None = None,
    x: Any = None,
    *,
    smoothing: ets.Model | None = None,
    seed: int = 1,
    method: str = "ml",
    progress: Progress = silent,
) -> Fit:
    """Fit the `MEMBERS`. The structural one is `model`, by default that from `structural.choose`,
    with predictors `x`, by `method` "ml" or "nuts". `smoothing` narrows the ETS search."""
    return Request.of(y, model, x, smoothing, seed, method).estimate(progress)
