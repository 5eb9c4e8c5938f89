"""Sentences about a Beta prior, computed from it. Markdown."""

from modelkit.explorer.shell.text import counted, decimals_to_part, percent
from modelkit.priors import StayPrior


def headline(prior: StayPrior) -> str:
    quantiles = prior.duration_quantiles((0.05, 0.5, 0.95))
    low, middle, high = (f"{q:,.{decimals_to_part(*quantiles)}f}" for q in quantiles)
    return (
        f"**{prior}** puts the chance of staying at **{percent(prior.mean)}** on average. A "
        f"regime's expected length has a median of **{middle} periods**, and a 90% chance of "
        f"lying between {low} and {high}."
    )


def mean_duration(prior: StayPrior) -> str:
    rule = "A regime that stays with chance p lasts 1 / (1 - p) periods on average."
    if prior.b <= 1:
        return (
            f"{rule} With b at most 1 the prior mean of that is infinite, so quantiles are shown."
        )
    quantiles = prior.duration_quantiles((0.05, 0.5, 0.95))
    mean = f"{prior.mean_duration:,.{decimals_to_part(*quantiles)}f}"
    skewed = prior.mean_duration > 1.1 * quantiles[1]
    reason = "pulled above the median by the long tail" if skewed else "close to the median"
    return f"{rule} The prior mean of that is {mean}, {reason}."


def update(prior: StayPrior, stays: int, switches: int) -> str:
    if not stays + switches:
        return f"With nothing seen yet, the posterior is the prior, **{prior}**."
    after = prior.updated(stays, switches)
    was, now = percent(prior.mean), percent(after.mean)
    move = f"remains about **{now}**" if was == now else f"goes from {was} to **{now}**"
    return (
        f"{counted(stays, 'stay', 'stays')} and {counted(switches, 'switch', 'switches')} turn "
        f"{prior} into **{after}**. The mean chance of staying {move}, and the prior keeps "
        f"{percent(prior.concentration / after.concentration)} of the say in it."
    )
