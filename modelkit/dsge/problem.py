"""A DSGE model with its data, as a linear Gaussian model."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import pandas as pd

from modelkit import statespace
from modelkit.arrays import NUMPY, Maths
from modelkit.data import Fingerprint, fingerprint
from modelkit.dsge.matrices import state_name
from modelkit.dsge.specification import Specification
from modelkit.errors import InputError
from modelkit.inference.distributions import Prior
from modelkit.inference.target import Values
from modelkit.statespace.equations import Data, Equations


@dataclass(frozen=True, eq=False)
class Problem(statespace.Problem):
    """The likelihood skips the outliers, and has only the states that the observed series need.
    With `reporting`, every quarter counts, and the reported series are columns with no data."""

    model: Specification
    y: pd.DataFrame
    structure: Hashable = None  # of the target
    reporting: bool = False

    @classmethod
    def of(cls, data: Any, model: Specification, structure: Hashable = None) -> "Problem":
        y = model.observations(data)
        return cls(model, y, y[[]], structure)

    @cached_property
    def for_results(self) -> "Problem":
        return replace(self, reporting=True)

    def ahead(self, quarters: int) -> pd.DataFrame:
        return pd.DataFrame(index=pd.period_range(self.y.index[-1] + 1, periods=quarters))

    @cached_property
    def modelled(self) -> pd.DataFrame:
        if self.reporting:
            return self.y.reindex(columns=list(dict.fromkeys([*self.y, *self.model.reported])))
        return self.model.without_outliers(self.y)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        try:
            public = self.y.equals(self.model.data(self.y.index[0], self.y.index[-1]))
        except InputError:
            public = False
        rounded = self.y.round(9)
        return Fingerprint(fingerprint(rounded.iloc[:, 0], rounded).digest, public)

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return {name: parameter.prior for name, parameter in self.model.edited_parameters.items()}

    @property
    def meanings(self) -> Mapping[str, str]:
        return {name: parameter.meaning for name, parameter in self.model.parameters.items()}

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        """A parameter with a floor is drawn as its distance above it."""
        floors = self.model.floors(SimpleNamespace(**drawn), xp)
        return drawn | {name: floor + drawn[name] for name, floor in floors.items()}

    def equations(self, q: Values, data: Data, xp: Maths) -> Equations:
        solved = self.model.matrices(q).state_space(list(self.modelled), xp)
        reported = self.model.reported if self.reporting else ()
        return replace(solved, results={name: solved.observed[name] for name in reported})

    @cached_property
    def states(self) -> list[str]:
        """The states' names, found without solving the model."""
        matrices = self.model.matrices(self.model.defaults)
        return list(map(state_name, matrices.states(list(self.modelled))))

    @property
    def options(self) -> Mapping[str, Any]:
        floored = self.model.floors(SimpleNamespace(**self.model.defaults), NUMPY)
        return {
            "structure": self.structure,
            "drawn_as": {name: f"{name}_above_floor" for name in floored},
            "stated": {name: self.priors[name] for name in floored},
            "gradient_seconds": 1.5e-9 * len(self.y) * len(self.states) ** 3,
        }
