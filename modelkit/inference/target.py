"""The posterior density that a model family hands to the sampler."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from modelkit.arrays import Array, Term
from modelkit.inference.distributions import Prior

# Each name holds one scalar parameter or a list of them.
type Priors = Mapping[str, Prior | list[Prior]]
type Values = dict[str, Any]
# For each list of parameters: the name of its dimension, and a label for each entry.
type Dimensions = Mapping[str, tuple[str, Sequence[str]]]


def flatten(values: Mapping[str, Any]) -> list[Any]:
    return [x for value in values.values() for x in (value if isinstance(value, list) else [value])]


def unflatten(flat: Iterable[Any], like: Mapping[str, Any]) -> Values:
    items = iter(flat)
    return {
        name: [next(items) for _ in value] if isinstance(value, list) else next(items)
        for name, value in like.items()
    }


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior density. A *point* is a row of unconstrained coordinates, one per prior.

    structure        equal for targets whose graphs differ only in the numbers below. None if
                     unknown, as for a user's own model class: it is then compiled afresh.
    priors           of the quantities that are drawn
    series           arrays of data, all with the same number of dates on their first axis
    constants        single numbers worked out from the data
    derive           (drawn values, constants) -> the model's parameters, under the same names
    log_likelihood   (parameters, series and constants) -> a PyTensor scalar
    dimensions       of the lists among the parameters
    drawn_as         the PyMC name of a drawn quantity that isn't itself the parameter
    stated           the intended priors of reparameterised parameters, which replace `priors`
    log_jacobian     (drawn values, constants) -> log |d stated parameters / d drawn|, if not zero
    search           False skips finding and weighing modes: for one mode in very many dimensions
    relabellings     each swaps the roles of some parameters: where to look for other modes
    symmetric        whether they leave the density unchanged, and form a group with the identity
    target_accept    NUTS's acceptance rate: higher gives smaller steps, and fewer divergences
    gradient_seconds a rough cost, if it is high enough that the mode search should economise
    """

    structure: Hashable
    priors: Priors
    series: Mapping[str, Array]
    constants: Mapping[str, float]
    derive: Callable[[Values, Mapping[str, Term]], Values]
    log_likelihood: Callable[[Values, Mapping[str, Term]], Term]
    dimensions: Dimensions = field(default_factory=dict)
    drawn_as: Mapping[str, str] = field(default_factory=dict)
    stated: Mapping[str, Prior] = field(default_factory=dict)
    log_jacobian: Callable[[Values, Mapping[str, Term]], Term] | None = None
    search: bool = True
    relabellings: tuple[Callable[[Values], Values], ...] = ()
    symmetric: bool = False
    target_accept: float = 0.8
    gradient_seconds: float = 0

    @cached_property
    def flat_priors(self) -> list[Prior]:
        return flatten(self.priors)

    @cached_property
    def derived(self) -> list[str]:
        """The parameters that `derive` doesn't just pass on."""
        drawn = self.drawn(np.zeros((1, len(self.flat_priors))))
        with np.errstate(all="ignore"):
            parameters = self.derive(drawn, self.constants)
        return [name for name in drawn if parameters[name] is not drawn[name]]

    def permutation(self, relabel: Callable[[Values], Values]) -> Array:
        """`relabel` as the order in which to take a point's coordinates."""
        return np.array(flatten(relabel(unflatten(range(len(self.flat_priors)), self.priors))))

    @cached_property
    def symmetries(self) -> list[Array]:
        swaps = self.relabellings if self.symmetric else ()
        return [np.arange(len(self.flat_priors)), *(self.permutation(swap) for swap in swaps)]

    def prior_points(self, probs: Array) -> Array:
        """Points at the prior quantiles `probs`, (n, parameters). Uniform `probs` give draws."""
        probs = probs.clip(1e-4, 1 - 1e-4)
        columns = zip(self.flat_priors, probs.T, strict=True)
        return np.column_stack([prior.unconstrain(prior.quantile(p)) for prior, p in columns])

    @cached_property
    def centre(self) -> Array:
        """The point at every prior's median."""
        return self.prior_points(np.full((1, len(self.flat_priors)), 0.5))[0]

    def draw_prior(self, count: int, rng: np.random.Generator) -> Array:
        return self.prior_points(rng.random((count, len(self.flat_priors))))

    @cached_property
    def spread(self) -> Array:
        """About one prior sd of each coordinate: the unit in which distances are measured."""
        low, high = self.prior_points(np.outer([0.16, 0.84], np.ones(len(self.flat_priors))))
        return (high - low) / 2

    def drawn(self, points: Array) -> Values:
        columns = zip(self.flat_priors, points.astype(float).T, strict=True)
        return unflatten((prior.constrain(column) for prior, column in columns), self.priors)

    def parameters(self, points: Array) -> Values:
        """The model's parameters at each of `points`."""
        return self.derive(self.drawn(points), self.constants)

    def table(self, points: Array) -> Array:
        """`parameters` as an array of the same shape as `points`."""
        return np.column_stack(flatten(self.parameters(points)))

    def prior_table(self, probs: Array) -> Array:
        """`table` at the prior quantiles `probs`, (n, parameters), with any stated priors."""
        parameters = self.parameters(self.prior_points(probs))
        columns = unflatten(probs.clip(1e-4, 1 - 1e-4).T, self.priors)
        stated = {name: prior.quantile(columns[name]) for name, prior in self.stated.items()}
        return np.column_stack(flatten(parameters | stated))

    def log_prior(self, points: Array) -> Values:
        """By parameter, the log density of the quantity that its prior is placed on."""
        from scipy import stats  # slow to import

        drawn = self.drawn(points)
        parameters = self.derive(drawn, self.constants)
        values = drawn | {name: parameters[name] for name in self.stated}
        pairs = zip(flatten({**self.priors, **self.stated}), flatten(values), strict=True)
        return unflatten((prior.log_pdf(stats, value) for prior, value in pairs), self.priors)
