"""Which members of the ETS family to consider."""

from dataclasses import dataclass, replace
from itertools import product

import pandas as pd

from modelkit.data.periods import season_length
from modelkit.errors import InputError, Spec, choice, number

FORMS = {"error": ("A", "M"), "trend": ("N", "A", "Ad"), "season": ("N", "A", "M")}
WEIGHTS = ("alpha", "beta", "gamma", "phi")
LONGEST_SEASON = 24


@dataclass(frozen=True)
class Model(Spec):
    """N is none, A additive, Ad damped and M multiplicative. What is None is left to the fit.

    A `robust` model sets unusual dates aside, keeps a season that is too long to smooth as a fixed
    pattern, and forecasts with the recent size of shocks. With False it is the textbook's, as in R.
    """

    error: str | None = None
    trend: str | None = None
    season: str | None = None
    alpha: float | None = None
    beta: float | None = None
    gamma: float | None = None
    phi: float | None = None
    robust: bool = True

    def __post_init__(self) -> None:
        self._set(robust=bool(self.robust))
        for name in (*FORMS, *WEIGHTS):
            if (value := getattr(self, name)) is not None:
                self._set(
                    **{
                        name: choice(name, value, FORMS[name])
                        if name in FORMS
                        else number(name, value, 0, 1)
                    }
                )

    @property
    def name(self) -> str:
        return f"ETS({self.error},{self.trend},{self.season})"

    @property
    def smoothing(self) -> list[str]:
        """The smoothing parameters that this form has."""
        has = {
            "alpha": True,
            "beta": self.trend != "N",
            "gamma": self.season != "N",
            "phi": self.trend == "Ad",
        }
        return [name for name, present in has.items() if present]

    def size(self, period: int) -> int:
        """The count of estimated numbers, as R makes it: starting states and variance included."""
        free = sum(getattr(self, name) is None for name in self.smoothing)
        return free + 2 + (self.trend != "N") + (period - 1) * (self.season != "N")

    def candidates(self, y: pd.Series) -> list["Model"]:
        """As in R, a search leaves out additive errors with multiplicative seasons."""
        period, count, positive = season_length(y.index), y.count(), y.min() > 0
        if "M" in (self.error, self.season) and not positive:
            raise InputError(
                "A multiplicative model needs values above zero: choose additive ones."
            )
        seasonal = 1 < period <= LONGEST_SEASON and count >= 2 * period
        if self.season in ("A", "M") and not seasonal:
            raise InputError("Seasons need two full cycles of daily, monthly or quarterly data.")
        options = (
            [getattr(self, part)] if getattr(self, part) else forms for part, forms in FORMS.items()
        )
        models = [
            replace(self, error=error, trend=trend, season=season)
            for error, trend, season in product(*options)
            if (seasonal or season == "N")
            and (positive or "M" not in (error, season))
            and ((error, season) != ("A", "M") or (self.error and self.season))
        ]
        if not (models := [model for model in models if model.size(period) + 2 < count]):
            raise InputError("The series is too short for that model: choose a simpler one.")
        return models
