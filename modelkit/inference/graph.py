"""A target as a PyMC model. It is the one definition of what is sampled.

Its variables have the names, signs and dimensions of a fit's trace. A parameter that is a function
of what is drawn is a `pm.Deterministic`. Every number that a user can change is `pm.Data`, so one
compiled model serves for any data and any settings of the priors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from modelkit.arrays import Array, Term
from modelkit.inference.distributions import Prior
from modelkit.inference.target import Target, unflatten


@dataclass(frozen=True)
class Variable:
    """A random variable: one parameter, or a list of them with one family of prior."""

    name: str
    priors: Sequence[Prior]
    dimension: str | None = None
    is_vector: bool = False

    def settings(self) -> dict[str, Array]:
        table = np.array([[*prior.numbers().values()] for prior in self.priors], dtype=float).T
        names = (f"{self.name}_prior_{field}" for field in self.priors[0].numbers())
        return dict(zip(names, table if self.is_vector else table[:, 0], strict=True))

    def prior_on_data(self, model: pm.Model) -> Prior:
        return self.priors[0].with_numbers(model[name] for name in self.settings())


def pymc_model(target: Target) -> pm.Model:
    coords = dict(target.dimensions.values())
    with pm.Model(coords=coords, check_bounds=False) as model:
        for name, value in model_data(target).items():
            dated = name in target.series
            pm.Data(name, value, shape=(None, *value.shape[1:]) if dated else value.shape)
        constants = {name: model[name] for name in target.constants}

        scalars: list[Term] = []
        for variable in _variables(target):
            size = len(variable.priors)
            options = {"shape": (size,), "dims": variable.dimension} if variable.is_vector else {}
            value = variable.prior_on_data(model).to_pymc(pm, variable.name, **options)
            scalars += [value[i] for i in range(size)] if variable.is_vector else [value]
        drawn = unflatten(scalars, target.priors)

        parameters = target.derive(drawn, constants)
        for name in target.derived:
            value, (dimension, _) = parameters[name], target.dimensions.get(name, (None, ()))
            tensor = pt.stack(value) if isinstance(value, list) else value
            pm.Deterministic(name, tensor, dims=dimension)
        for name, prior in target.stated.items():
            stated = Variable(name, [prior]).prior_on_data(model).log_density(pm, parameters[name])
            proxy = next(_variables(target, name)).prior_on_data(model).log_density(pm, drawn[name])
            pm.Potential(f"{name}_stated_prior", stated - proxy)
        if target.log_jacobian:
            pm.Potential("jacobian", target.log_jacobian(drawn, constants))

        series = {name: model[name] for name in target.series}
        pm.Potential("likelihood", target.log_likelihood(parameters, series | constants))
    return model


def model_data(target: Target) -> dict[str, Array]:
    """The values of the model's `pm.Data`."""
    stated = (Variable(name, [prior]) for name, prior in target.stated.items())
    data = {k: v for each in (*_variables(target), *stated) for k, v in each.settings().items()}
    numbers = data | dict(target.constants) | dict(target.series)
    return {name: np.asarray(value, dtype=float) for name, value in numbers.items()}


def _variables(target: Target, *only: str) -> Iterator[Variable]:
    for parameter in only or target.priors:
        priors, name = target.priors[parameter], parameter
        if parameter in target.derived:
            name = target.drawn_as.get(parameter, f"{parameter}_raw")
        if not isinstance(priors, list):
            yield Variable(name, [priors])
        elif len({prior.family for prior in priors}) == 1:
            dimension, _ = target.dimensions.get(parameter, (None, ()))
            yield Variable(name, priors, dimension, is_vector=True)
        else:
            yield from (Variable(f"{name}_{i}", [prior]) for i, prior in enumerate(priors))
