"""Sentences about a regime fit, computed from it. Markdown, with nothing of the user's in it."""

import numpy as np
import pandas as pd

from modelkit.data.periods import label, noun
from modelkit.regime import BusinessCycle, Fit
from modelkit.regime.scoring import in_recession, score_recessions
from modelkit.regime.stories import list_spells

KNOWN = {
    "predicted": "Predicted: each date's regime is judged from the data before it.",
    "filtered": "Filtered: each date's regime is judged from the data up to and including it.",
    "smoothed": "Smoothed: each date's regime is judged with hindsight, from all the data.",
}


def known(kind: str) -> str:
    caveat = " The parameters use the whole sample, so this isn't a real-time estimate."
    return KNOWN[kind] + caveat * (kind != "smoothed")


def headline(fit: Fit, kind: str) -> str:
    if len(fit.regimes) == 1:
        return "With one regime there is nothing to switch. Pin this fit, then compare it with two."
    if isinstance(fit.model, BusinessCycle):
        return _downturn(fit, kind)
    chances, periods = fit.probabilities(kind), f"{noun(fit.y.index)}s"
    lower, upper = fit.bands(kind)
    first = fit.regimes[0] if len(fit.regimes) == 2 else str(chances.iloc[-1].idxmax())
    likelier = int((chances.idxmax(axis=1) == first).sum())
    sure = int((lower > 0.5).any(axis=1).sum())
    return (
        f"**{first.capitalize()}** is the likeliest regime in **{likelier} of {len(chances)} "
        f"{periods}**. In {label(chances.index[-1])} its chance is "
        f"**{chances[first].iloc[-1]:.0%}** (90% band {lower[first].iloc[-1]:.0%} to "
        f"{upper[first].iloc[-1]:.0%}). The band settles which regime it is in {sure} of "
        f"the {len(chances)}"
        + (", so the data say little about the regimes." if sure < len(chances) / 2 else ".")
    )


def _downturn(fit: Fit, kind: str) -> str:
    """One series can't say whether the economy is in recession, only what the series is doing."""
    chance = fit.probabilities(kind)["recession"]
    lower, upper = (band["recession"].iloc[-1] for band in fit.bands(kind))
    doing = fit.model.in_words("recession").removeprefix("the series ")
    return (
        f"In {label(chance.index[-1])}, the chance that **this series is {doing}** is "
        f"**{chance.iloc[-1]:.0%}** (90% band {lower:.0%} to {upper:.0%})."
    )


def downturn_dates(fit: Fit, kind: str) -> str:
    likely = fit.probabilities(kind)["recession"] > 0.5
    if not likely.any():
        return "At no date is that likelier than not."
    return f"That is likelier than not in **{list_spells(likely, 12)}**."


def against_nber(fit: Fit, kind: str) -> str:
    chance = fit.probabilities(kind)["recession"][fit.problem.scored]
    score = score_recessions(chance)
    count, alarms = len(score.found + score.missed), len(score.false_alarms)
    raised = (
        f"**{alarms or 'no'} false alarm{'s' * (alarms != 1)}** (spells that touch no recession)"
    )
    if score.false_alarms and score.false_alarms[-1][1] == chance.index[-1]:
        raised += f", counting the present spell, since {label(score.false_alarms[-1][0])}"
    if not count:
        return f"The NBER dates no recession in these data, so as a signal it gives {raised}."
    missed = f", missing {', '.join(map(str, score.missed))}," if score.missed else ""
    flagged = chance > 0.5
    if outside := int((flagged & ~in_recession(chance.index)).sum()):
        raised += (
            f". Of the {flagged.sum()} {noun(chance.index)}s that it flags, {outside} "
            f"{'was' if outside == 1 else 'were'} outside a recession"
        )
    scores = "" if np.isnan(score.auc) else f" AUC {score.auc:.3f}, Brier score {score.brier:.3f}."
    return (
        f"Read as a signal of US recessions, it finds **{len(score.found)} of the NBER's {count}**"
        f"{missed} and gives {raised}.{scores}"
    )


def momentum(fit: Fit) -> str:
    carried = fit.draws["rho"].median()
    return (
        "Neither regime means recession. With momentum, the series carries on about "
        f"{carried:.0%} of its last value. In the other regime it carries on none, so if it is a "
        "growth rate, the level behind it takes a random walk."
    )


def outlook(fit: Fit, horizon: int) -> str:
    last = fit.forecast(horizon).iloc[-1]
    return (
        f"For {label(last.name)} the forecast is **{last['mean']:.3g}**, with a 90% interval from "
        f"{last['lower']:.3g} to {last['upper']:.3g}. The fan "
        + "mixes every regime that could hold by then, and " * (len(fit.regimes) > 1)
        + "allows for not knowing the parameters."
    )


def sensitivity(table: pd.DataFrame, fit: Fit) -> str:
    regime = table.columns[0][1]
    lines = table.xs(regime, axis=1, level="regime")
    failed = [str(sticky) for sticky in lines if lines[sticky].isna().all()]
    note = (
        f" The fit failed at stickiness {', '.join(failed)}, which isn't drawn." if failed else ""
    )
    if len(failed) == lines.shape[1]:
        return note.strip()
    spread = lines.max(axis=1) - lines.min(axis=1)
    flips = (lines.max(axis=1) > 0.5) & (lines.min(axis=1) < 0.5)
    where = f" ({list_spells(flips, 2)})" if flips.any() else ""
    return (
        f"From stickiness 1 to 100, the chance of {fit.model.in_words(regime)} moves by "
        f"**{100 * spread.mean():.0f} points** at the average date and by "
        f"{100 * spread.max():.0f} at most. The prior decides "
        f"which side of one half it is on in **{flips.sum()} of {len(flips)}** "
        f"{noun(table.index)}s{where}.{note}"
    )


def comparison(table: pd.DataFrame) -> str:
    if table["log_marginal_likelihood"].isna().any():
        return "A refit on the common observations failed to converge, so there is no ranking."
    best, second = table["log_marginal_likelihood"].nlargest(2).index
    margin = (
        table.loc[best, "log_marginal_likelihood"] - table.loc[second, "log_marginal_likelihood"]
    )
    # The scale of Kass and Raftery (1995).
    strength = ("hardly at all", "somewhat", "strongly", "very strongly")[
        np.searchsorted([1, 3, 5], margin)
    ]
    factor = f"{np.exp(margin):,.1f}" if margin < 9 else f"about 10^{margin / np.log(10):.0f}"
    return (
        f"On the {table['observations'].iloc[0]} observations they share, the data favour **fit "
        f"{best[0]}** over fit {second[0]} **{strength}**: the Bayes factor is {factor}."
    )


def checks(table: pd.DataFrame) -> str:
    odd = table.index[(table["share_below"] < 0.025) | (table["share_below"] > 0.975)]
    if odd.empty:
        return "Series simulated from the fit **look like the data** in all of these features."
    return (
        f"The fit **rarely reproduces** these features of the data: {'; '.join(odd).lower()}. "
        "The model is missing something there."
    )
