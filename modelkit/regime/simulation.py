"""Running a regime model forwards: for forecasts, predictive checks and made-up data."""

from dataclasses import dataclass

import numpy as np

from modelkit.arrays import NUMPY, Array
from modelkit.filters.markov import pick
from modelkit.inference.target import Values
from modelkit.regime.model import Data, Model, count_lags
from modelkit.regime.problem import stack_transition


@dataclass(frozen=True)
class Paths:
    """Each is (dates, draws)."""

    states: Array
    values: Array
    expected: Array  # the mean of `values` given `states`


def run_forward(
    model: Model, q: Values, data: Data, start: Array, known: Array, rng: np.random.Generator
) -> Paths:
    """One path for each parameter draw.

    data    the model's constants, and its columns as (dates, 1). Lags that reach back before the
            first date are read from there, and later ones from the path.
    start   (K, draws): P(state) in the period before the first
    known   (dates,): values to keep as they are, and NaN where one is to be drawn
    """
    dates, draws = shape = len(known), start.shape[1]
    transition = stack_transition(model.transition(q, data, NUMPY), dates, draws)
    each = np.arange(draws)
    states = np.empty(shape, dtype=int)
    state = pick(start, rng)
    for t in range(dates):
        state = states[t] = pick(transition[t][state, :, each].T, rng)

    emissions = model.emissions(q, data)
    shocks = np.choose(states, [e.scale * e.errors.draw(shape, rng) for e in emissions])
    drift = np.choose(states, [e.scale * e.errors.mean() for e in emissions])
    return Paths(states, *(_observe(model, q, data, states, e, known) for e in (shocks, drift)))


def _observe(
    model: Model, q: Values, data: Data, states: Array, errors: Array, known: Array
) -> Array:
    def values_at(dates: slice, columns: Data) -> Array:
        centres = [emission.centre for emission in model.emissions(q, columns)]
        drawn = np.choose(states[dates], centres) + errors[dates]
        return np.where(np.isnan(known[dates, None]), drawn, known[dates, None])

    if not (lags := count_lags(data)):
        return values_at(slice(None), data)
    values = np.empty(states.shape)
    for t in range(len(values)):
        row = {name: value[t] if np.ndim(value) else value for name, value in data.items()}
        row |= {f"lag{i}": values[t - i] for i in range(1, min(lags, t) + 1)}
        values[t] = values_at(slice(t, t + 1), row)
    return values
