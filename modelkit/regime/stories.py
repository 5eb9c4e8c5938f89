"""A sentence for each mode of the posterior, saying which regime holds at which dates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelkit.data.periods import noun, span_label
from modelkit.errors import mid_sentence
from modelkit.inference.fitted import BayesianFit
from modelkit.regime.model import robust_sd

WORTH_TELLING = 0.02
OUTLYING = 5  # robust sds from the median


@dataclass(frozen=True)
class Story:
    probability: float
    text: str
    smoothed: pd.DataFrame  # dates x regimes, given this mode


def tell(fit: BayesianFit, accounts: Sequence[tuple[float, pd.DataFrame]]) -> list[Story]:
    """`accounts` has each mode's probability and smoothed regime probabilities."""
    accounts = [account for account in accounts if account[0] >= WORTH_TELLING]
    texts = [_account(smoothed) for _, smoothed in accounts]
    if len(set(texts)) < len(texts):  # the dates are the same, so name a parameter that differs
        inside = fit.posterior.mode < len(accounts)
        by_mode = fit.draws[inside].groupby(fit.posterior.mode[inside])
        name = (by_mode.median().std() / by_mode.std().mean()).idxmax()
        medians = by_mode.median()[name]
        label = mid_sentence(fit.labels[name])
        texts = [f"{t}; {label} is near {m:.2g}" for t, m in zip(texts, medians, strict=True)]
    return [Story(p, text, smoothed) for (p, smoothed), text in zip(accounts, texts, strict=True)]


def spells(inside: pd.Series) -> list[tuple[pd.Period, pd.Period]]:
    """The first and last date of each unbroken run of True."""
    edges = np.flatnonzero(np.diff(inside.to_numpy(dtype=int), prepend=0, append=0))
    return [(inside.index[first], inside.index[stop - 1]) for first, stop in edges.reshape(-1, 2)]


def list_spells(inside: pd.Series, most: int = 3) -> str:
    """The longest spells in order of date, and a count of the others."""
    runs = spells(inside)
    named = sorted(sorted(runs, key=lambda run: run[0].ordinal - run[1].ordinal)[:most])
    parts = [span_label(*run) for run in named]
    if others := len(runs) - len(named):
        parts.append(f"{others} shorter spell{'s' * (others > 1)}")
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _account(smoothed: pd.DataFrame) -> str:
    likeliest = smoothed.idxmax(axis=1)
    usual, *others = likeliest.value_counts().index
    if not others:
        return f"{usual} throughout"
    exceptions = "; ".join(f"{name} in {list_spells(likeliest == name)}" for name in others)
    return f"{exceptions}; {usual} in the other {noun(smoothed.index)}s"


def outlier_regime(y: pd.Series, told: Sequence[Story]) -> str | None:
    """The dates of a regime that does nothing but hold a few extreme values, if there is one."""
    extreme = (y - y.median()).abs() > OUTLYING * robust_sd(y)
    for story in told:
        for _, probability in story.smoothed.items():
            inside = probability > 0.5
            count = (inside & extreme).sum()
            if count and inside.sum() <= min(4 * count, len(y) / 5) and len(spells(inside)) <= 3:
                return list_spells(inside)
    return None
