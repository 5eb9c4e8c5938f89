"""The entry points: `fit`, `at`, and the cacheable `Request` behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit import data
from modelkit.data.periods import season_length
from modelkit.data.seasons import unseen_seasons
from modelkit.data.series import require_variation, to_fit
from modelkit.errors import InputError
from modelkit.ets.model import Model
from modelkit.ets.result import WEIGHTS, Fit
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
        return 0.5 + len(self.y) / 1000

    def _unseen(self, model: Model) -> tuple[int, ...]:
        return () if model.season == "N" else unseen_seasons(self.y, season_length(self.y.index))

    def compute(self, progress: Progress) -> Entry:
        from modelkit.ets.estimation import estimate

        fits, candidates = [], self.model.candidates(self.y)
        for i, model in enumerate(candidates):
            progress(i / len(candidates), f"Fitting {model.name}")
            if found := estimate(self.y, model):
                fits.append(Fit(self.y, model, *found, unseen=self._unseen(model)))
        if not fits:
            raise InputError("That model's forecasts go below zero here: choose an additive one.")
        fits.sort(key=lambda fit: fit.aicc)
        return {
            "forms": np.array(
                [[fit.model.error, fit.model.trend, fit.model.season] for fit in fits]
            ),
            "scores": np.array([[fit.loglik, fit.aicc] for fit in fits]),
            "weights": fits[0].weights,
            "start": fits[0].start,
        }

    def result(self, entry: Entry) -> Fit:
        models = [
            replace(self.model, error=e, trend=t, season=s) for e, t, s in entry["forms"].tolist()
        ]
        ranking = pd.DataFrame(
            entry["scores"], [m.name for m in models], ["loglik", "aicc"], copy=True
        )
        return Fit(
            self.y, models[0], entry["weights"], entry["start"], ranking, self._unseen(models[0])
        )


def fit(y: Any, model: Model = Model()) -> Fit:  # noqa: B008 (frozen)
    """Maximum likelihood for each form that `model` leaves open, keeping the lowest AICc."""
    return Request.of(y, model).run()


def at(y: Any, model: Model, level: float, slope: float = 0, seasons: Sequence[float] = ()) -> Fit:
    """A wholly specified model, from the given starting states. `seasons` begins with the first
    date's effect."""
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
    return Fit(y, Model(model.error, model.trend, model.season), np.array(weights), start)
