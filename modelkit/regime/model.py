"""The base class of Markov-switching models (Hamilton 1989), with a hidden state s[t]:

    P(s[t] = j | s[t-1] = i) = transition[i][j]        y[t] | s[t] = k  ~  emissions[k]

The same equations run on PyTensor variables for the sampler, and on NumPy arrays of draws. `q` has
the parameters, with lists by regime or state. `data` has the `columns` and `constants`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from modelkit.arrays import Maths, Term
from modelkit.data import trends
from modelkit.errors import Spec, number
from modelkit.filters.markov import stationary
from modelkit.filters.steps import Matrix, Vector
from modelkit.inference.target import Dimensions, Priors, Values
from modelkit.regime.emissions import Emission

type Data = Mapping[str, Term]

SHAPE_RANGE = (0.5, 200.0)


@dataclass(frozen=True)
class Model(Spec, ABC):
    """The chance of staying in a regime has the prior Beta(sticky, leave)."""

    sticky: float = 5
    leave: float = 2

    meanings: ClassVar[Mapping[str, str]]
    drawn_as: ClassVar[Mapping[str, str]] = {}  # for each parameter that `derive` changes
    symmetric: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._set(
            sticky=number("sticky", self.sticky, *SHAPE_RANGE),
            leave=number("leave", self.leave, *SHAPE_RANGE),
        )

    @property
    def title(self) -> str:
        return type(self).__name__

    @property
    def structure(self) -> Hashable:
        """Equal for models of this class that can share a compiled graph."""
        return ()

    @property
    def regime_of_state(self) -> Sequence[int]:
        return (0, 1)

    @property
    def regime_labels(self) -> Sequence[str]:
        """What the regimes are called before anything is known of their parameters."""
        return [f"regime {k + 1}" for k in range(max(self.regime_of_state) + 1)]

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns of `x` that the model reads."""
        return ()

    def suited_to(self, y: pd.Series) -> Self:
        """With any setting that was left to the series filled in."""
        return self

    def why_unsuitable(self, y: pd.Series) -> str:
        """Why the series should be differenced first, or "" if it needn't be."""
        return "The series trends, so its regimes would be just early and late" if trends(y) else ""

    def in_words(self, regime: str) -> str:
        """What a regime's probability is the "chance of"."""
        return regime

    def columns(self, y: pd.Series, x: pd.DataFrame) -> dict[str, pd.Series]:
        """Regressors by date. A date where any is missing isn't scored. Past values of y must be
        called lag1, lag2, ..., and may enter only the emissions' centres, linearly."""
        return {}

    def constants(self, y: pd.Series, columns: pd.DataFrame) -> dict[str, float]:
        return {"sd_floor": sd_floor(y)}

    @abstractmethod
    def priors(self, y: pd.Series, columns: pd.DataFrame) -> Priors: ...

    @abstractmethod
    def derive(self, drawn: Values, data: Data) -> Values:
        """The parameters `q`, as functions of the sampled variables that `priors` names."""

    @abstractmethod
    def emissions(self, q: Values, data: Data) -> list[Emission]: ...

    @abstractmethod
    def transition(self, q: Values, data: Data, xp: Maths) -> Matrix: ...

    def initial(self, q: Values, first_transition: Matrix) -> Vector:
        """P(state) in the period before the first."""
        return stationary(first_transition)

    def relabellings(self) -> tuple[Callable[[Values], Values], ...]:
        return ()

    def name_regimes(
        self, q: Values, data: Data
    ) -> tuple[Callable[[Values], Values], Sequence[str]]:
        """From posterior draws: how to relabel them, and what to call the regimes after that."""
        return dict, self.regime_labels

    @abstractmethod
    def dimensions(self, regimes: Sequence[str]) -> Dimensions: ...

    def describe(self, titles: Mapping[str, str]) -> Mapping[str, str]:
        """Each parameter in words, given what to call each predictor and driver."""
        return self.meanings


def count_lags(data: Data) -> int:
    return sum(name.startswith("lag") for name in data)


def two_states(stay: Vector) -> Matrix:
    return [[stay[0], 1 - stay[0]], [1 - stay[1], stay[1]]]


def floored(sd: Term, data: Data) -> Term:
    return (sd * sd + data["sd_floor"] ** 2) ** 0.5


def sd_floor(y: pd.Series) -> float:
    """The least sd that rounded data can show. Zero unless some value occurs three times.

    A regime could otherwise shrink onto a repeated value, such as "no change", and win an infinite
    likelihood. With this floor no recorded value has a probability above one.
    """
    values = y.dropna().to_numpy()
    unit = 1e-7 * (values.std() or 1)  # differences of rounded data carry float noise
    levels, counts = np.unique(np.round((values - values[0]) / unit), return_counts=True)
    if counts.max() < 3 or len(levels) < 2:
        return 0.0
    step = np.sort(np.abs(levels - levels[counts.argmax()]))[1] * unit
    return float(step / np.sqrt(2 * np.pi))


def robust_sd(y: pd.Series) -> float:
    """The interquartile range / 1.349, which ignores outliers. At least a tenth of the sd."""
    return float(max((y.quantile(0.75) - y.quantile(0.25)) / 1.349, y.std() / 10))
