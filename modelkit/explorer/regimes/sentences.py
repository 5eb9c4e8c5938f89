"""Sentences about a regime fit, computed from it. Markdown."""

import numpy as np
import pandas as pd

from modelkit.data import About
from modelkit.data.periods import label, noun
from modelkit.explorer.shell.text import literal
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


def headline(fit: Fit, kind: str, about: About) -> str:
    """One series can't say whether the economy is in recession, only what the series is doing."""
    if len(fit.regimes) == 1:
        return "With one regime there is nothing to switch. Pin this fit, then compare it with two."
    chances, (lower, upper) = fit.probabilities(kind), fit.bands(kind)
    cycle, last = isinstance(fit.model, BusinessCycle), chances.index[-1]
    likeliest = str(chances.loc[last].idxmax())
    name = likeliest if len(fit.regimes) > 2 else fit.regimes[0]  # of two, the one that is drawn
    chance, low, high = (table.loc[last, name] for table in (chances, lower, upper))
    size = "under 1%" if chance < 0.005 else "over 99%" if chance > 0.995 else f"{chance:.0%}"
    subject = f"of **{name if name.startswith('regime') else f'the {name} regime'}**"
    if cycle:
        subject = f"that **this {fit.model.in_words(name).replace('the series', 'series is')}**"
    sentence = f"{literal(about.title)} in {label(last)}: the chance {subject} is **{size}**"
    sentence += f" (90% band {low:.0%} to {high:.0%})" * (f"{low:.0%}" != f"{high:.0%}")
    sentence += "." if cycle or name == likeliest else f", so {likeliest} is likelier."
    if not cycle and (lower > 0.5).any(axis=1).mean() < 0.5:
        sentence += f" In most {noun(chances.index)}s the data can't tell which regime it is."
    return sentence


def downturn_dates(fit: Fit, kind: str) -> str:
    likely = fit.probabilities(kind)["recession"] > 0.5
    if not likely.any():
        return "At no date is the chance above one half."
    return f"The chance is above one half in **{list_spells(likely, 12)}**."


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
        f"**{100 * spread.mean():.0f} percentage points** at the average date and by "
        f"{100 * spread.max():.0f} at most. **The prior decides the verdict in {flips.sum()} of "
        f"{len(flips)} {noun(table.index)}s**{where}.{note}"
    )


def comparison(table: pd.DataFrame) -> str:
    if table["log_marginal_likelihood"].isna().any():
        return "A refit on the common observations failed to converge, so there is no ranking."
    best, second, *rest = table["log_marginal_likelihood"].sort_values(ascending=False).index
    margin = (
        table.loc[best, "log_marginal_likelihood"] - table.loc[second, "log_marginal_likelihood"]
    )
    # The scale of Kass and Raftery (1995).
    strength = ("", "somewhat", "strongly", "very strongly")[np.searchsorted([1, 3, 5], margin)]
    verdict = f"The data **{strength} favour fit {best[0]}** over fit {second[0]}"
    if not strength:
        verdict = f"The data **hardly choose** between fit {best[0]} and fit {second[0]}"
    factor = f"{np.exp(margin):,.1f}" if margin < 9 else f"about 10^{margin / np.log(10):.0f}"
    return (
        f"{verdict}: the Bayes factor is {factor} for {best[0]}, on the "
        f" {table['observations'].iloc[0]} "
        "observations that the fits share."
    ) + f" Then comes {', then '.join(name[0] for name in rest)}." * bool(rest)


def checks(table: pd.DataFrame) -> str:
    odd = table.index[~table["share_below"].between(0.05, 0.95)]
    if odd.empty:
        return "Series simulated from the fit **look like the data** in all of these features."
    return (
        f"The data are **outside the simulations' 90% range** in {len(odd)} of {len(table)} "
        f"features: {'; '.join(odd).lower()}. "
        + ("One can be chance." if len(odd) == 1 else "The model is probably missing something.")
    )
