"""Resolving label switching: an order and names for exchangeable regimes."""

from collections.abc import Mapping, Sequence

import numpy as np

from modelkit.arrays import Array

LEVELS = {
    2: ("low", "high"),
    3: ("low", "middle", "high"),
    4: ("lowest", "low", "high", "highest"),
}
VOLATILITIES = {
    2: ("calm", "volatile"),
    3: ("calm", "moderate", "volatile"),
    4: ("calmest", "calm", "volatile", "most volatile"),
}


def order_and_name(traits: Mapping[str, Sequence[Array]]) -> tuple[list[int], Sequence[str]]:
    """Sort the regimes by the trait that separates them most clearly, and name them after it.

    Each trait has an array of posterior draws for each regime. Three or four regimes that no one
    trait ranks are only numbered, since a name such as "calm" would claim an order.
    """

    def separations(trait: str) -> Array:
        """The gaps between neighbouring regimes, each in units of its own posterior sd."""
        draws = np.array(traits[trait])
        gaps = np.diff(draws[np.argsort(draws.mean(axis=1))], axis=0)
        return gaps.mean(axis=1) / gaps.std(axis=1)

    # The geometric mean favours a trait that parts all of them.
    trait = max(traits, key=lambda trait: np.log(separations(trait)).mean())
    order = np.argsort(np.mean(traits[trait], axis=1)).tolist()
    if len(order) > 2 and separations(trait).min() < 1:
        return order, [f"regime {k + 1}" for k in range(len(order))]
    if trait == "sd":
        return order, VOLATILITIES[len(order)]
    what = "mean" if trait == "mean" else "persistence" if trait == "ar1" else "slope"
    return order, [f"{level} {what}" for level in LEVELS[len(order)]]
