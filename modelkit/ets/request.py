"""The entry points: `fit`, `at`, and the cacheable `Request` behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit import data
from modelkit.arrays import Array
from modelkit.data.periods import season_length
from modelkit.data.series import require_variation, to_fit
from modelkit.errors import InputError
from modelkit.ets.model import WEIGHTS, Model
from modelkit.ets.result import Fit
from modelkit.ets.sample import Sample
from modelkit.ets.version import FAMILY
from modelkit.inference.cache import Entry, Task
from modelkit.inference.progress import Progress


@dataclass(frozen=True, eq=False)
class Request(Task[Fit]):
    y: pd.Series
    model: Model

    @classmethod
    def of(cls, y: Any, model: Model) -> "Request":
        if not isinstance(model, Model):
            raise InputError('The model must be an ets.Model, such as ets.Model("A", "Ad", "N").')
        require_variation(y := to_fit(y))
        model.candidates(y)
        return cls(y, model)

    @cached_property
    def key(self) -> str:
        return FAMILY.key(data.fingerprint(self.y).digest, model=self.model)

    @property
    def public(self) -> bool:
        return data.fingerprint(self.y).public and FAMILY.owns(self.model)

    @property
    def seconds(self) -> float:
        return 0.02 + len(self.y) / 5000

    def compute(self, progress: Progress) -> Entry:
        from modelkit.ets.search import prepare, search

        return to_arrays([fit for fit, _ in search(*prepare(self.y, self.model), progress)])

    def result(self, entry: Entry) -> Fit:
        return from_arrays(self.y, self.model, entry)


def to_arrays(fits: Sequence[Fit]) -> dict[str, Array]:
    """The first of `fits`, and the scores of all."""
    best = fits[0]
    return {
        "forms": np.array([[fit.model.error, fit.model.trend, fit.model.season] for fit in fits]),
        "scores": np.array([[fit.loglik, fit.aicc] for fit in fits]),
        "weights": best.weights,
        "start": best.start,
        **best.sample.to_arrays(),
        **({} if best.draws is None else {"draws": best.draws}),
    }


def from_arrays(y: pd.Series, model: Model, entry: Entry) -> Fit:
    models = [replace(model, error=e, trend=t, season=s) for e, t, s in entry["forms"].tolist()]
    ranking = pd.DataFrame(entry["scores"], [m.name for m in models], ["loglik", "aicc"], copy=True)
    sample = Sample.from_arrays(y, entry)
    return Fit(sample, models[0], entry["weights"], entry["start"], ranking, entry.get("draws"))


def fit(y: Any, model: Model = Model(), *, robust: bool | None = None) -> Fit:  # noqa: B008 (frozen)
    """Maximum likelihood for each form that `model` leaves open, keeping the lowest AICc. `robust`
    overrides the model's own setting."""
    if robust is not None and isinstance(model, Model):
        model = replace(model, robust=robust)
    return Request.of(y, model).run()


def at(y: Any, model: Model, level: float, slope: float = 0, seasons: Sequence[float] = ()) -> Fit:
    """A wholly specified model, from the given starting states. `seasons` begins with the first
    date's effect. It is the textbook model: no date is set aside."""
    y = Request.of(y, model).y
    if None in (
        model.error,
        model.trend,
        model.season,
        *(getattr(model, n) for n in model.smoothing),
    ):
        raise InputError("Give the model's error, trend and season, and its smoothing parameters.")
    if len(seasons) != (period := season_length(y.index) * (model.season != "N")):
        raise InputError(f"This model needs {period} seasonal effects.")
    weights = [getattr(model, n) if n in model.smoothing else float(n == "phi") for n in WEIGHTS]
    start = np.array(
        [level, slope * (model.trend != "N"), *(seasons if period else [0])], dtype=float
    )
    form = Model(model.error, model.trend, model.season, robust=False)
    return Fit(Sample(y), form, np.array(weights), start)
