"""Sentences about a DSGE model, computed from its results. Markdown."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from modelkit.data.periods import label, span_label, within
from modelkit.dsge import Analysis, Fit, Model
from modelkit.errors import mid_sentence
from modelkit.explorer.dsge.model import slider_range

GREAT_RECESSION_SLACK = ("2009Q1", "2015Q4")
SOLUTIONS = {
    "unique": "one stable solution",
    "indeterminate": "many stable solutions",
    "explosive": "no stable solution",
}


def basis(analysis: Analysis, intervals: str) -> str:
    """`intervals` says how a posterior's uncertainty is shown."""
    return intervals if analysis.estimated else "The parameters are the sliders', taken as known."


def responses(analysis: Analysis, shock: str) -> str:
    model = analysis.model
    gap, inflation, rate, *_ = model.reported

    def furthest(series: str) -> str:
        path = analysis.response(series, shock)["mean"].round(10)
        if not path.any():
            return "**not at all**"
        at = int(path.abs().idxmax())
        size = path[at] * model.to_annual(series)
        when = f" after {at} quarter{'s' * (at > 1)}" if at else " at once"
        return f"by **{f'{size:+.2f}' if abs(size) >= 0.005 else 'under 0.01'}**{when}"

    return (
        f"A typical **{mid_sentence(model.shocks[shock])}** shock moves the policy rate "
        f"{furthest(rate)}, inflation {furthest(inflation)} and the output gap {furthest(gap)}. "
        "These are the peaks, in **percentage points**, at annual rates."
    )


def has_map(model: Model, params: Mapping[str, float]) -> bool:
    """Whether the map of policy rules is true at these parameters."""
    to_gap = model.rule[1]
    responses = np.array([params[to_gap], *slider_range(model, to_gap)])
    return model.taylor_principle_decides(params, responses)


def determinacy(model: Model, params: Mapping[str, float]) -> str:
    response, verdict = params[model.rule[0]], model.verdict(params)
    outcome = f"the model has **{SOLUTIONS[verdict]}**."
    if not has_map(model, params):
        return (
            f"Here {outcome} The other parameters are so extreme that the Taylor principle no "
            "longer says which rules have just one: move them back towards their starting values."
        )
    needed = model.taylor_boundary(params, np.array([params[model.rule[1]]]))[0]
    places = 3
    if abs(response - needed) < 1e-9:
        standing = "which is exactly on the line, and needs more"
    elif needed < 0:
        standing = (
            "and any answer would do: lasting inflation raises the output gap, and the rule's "
            "answer to the gap is enough by itself"
        )
    else:
        places = next(n for n in range(3, 12) if round(needed, n) != round(response, n))
        standing = f"and needs more than **{needed:.{places}f}**"
    given = np.format_float_positional(round(response, places), min_digits=2)
    cure = " Expectations can fulfil themselves until you raise that response."
    return f"This rule answers inflation by **{given}**, {standing}. So {outcome}" + cure * (
        verdict != "unique"
    )


def variance(analysis: Analysis, horizon: str) -> str:
    shares = analysis.variance_shares(horizon).iloc[1]
    of_what = (
        "inflation's variance"
        if horizon == "long run"
        else f"the variance of errors in forecasting inflation {horizon} ahead"
    )
    return (
        f"**{analysis.model.shocks[shares.idxmax()]}** shocks cause the largest share of "
        f"{of_what}: **{shares.max():.0%}**."
    )


def hidden(analysis: Analysis) -> str:
    rate, gap = (analysis.smoothed(name).iloc[-1] for name in ("rstar", "gap"))
    return (
        f"In {label(rate.name)} the model puts the natural rate at **{rate['mean']:z.1f}%** "
        f"{_band(rate, 1)} and its output gap at **{gap['mean']:z.1f}%** {_band(gap, 1)}."
    )


def whose_gap(analysis: Analysis) -> str:
    sentence = (
        "This gap is the model's, not the Congressional Budget Office's. It measures output "
        "against what it would be with no sticky prices or wages and no cost-push or mark-up "
        "shocks, which can itself fall in a recession."
    )
    parts = analysis.history("gap")
    parts = parts[within(parts.index, *GREAT_RECESSION_SLACK)]
    if parts.empty:
        return sentence
    sentence += (
        f" In {span_label(parts.index[0], parts.index[-1])}, when the CBO's gap was below zero "
        f"throughout, this one averages {parts.mean().sum():+z.1f}%."
    )
    if (from_policy := parts[analysis.model.policy_shock].mean()) >= 0.05:
        sentence += (
            f" Policy shocks add {from_policy:.1f} points of that, since the model takes a rate "
            "stuck at zero for easy policy."
        )
    return sentence


def history(analysis: Analysis, series: str) -> str:
    model, table = analysis.model, analysis.history(series)
    at = table.sum(axis=1).idxmax()
    steady, parts = table.loc[at, "mean"], table.loc[at].drop("mean")
    above = parts.sum() >= 0
    top = parts.idxmax() if above else parts.idxmin()
    cause = f"**{mid_sentence(model.shocks[top])}** shocks" if top in model.shocks else ""
    return (
        f"{model.name_of(series)} is highest in {label(at)}, at **{steady + parts.sum():z.2f}** "
        f"{model.units_of(series)}, {'above' if above else 'yet below'} the model's steady state "
        f"of {steady:z.2f}. The largest push {'up' if above else 'down'}, **{parts[top]:+z.2f}**, "
        f"comes from {cause or 'the **starting point**: shocks before the sample'}."
    )


def adding_up(analysis: Analysis, series: str) -> str:
    if series not in analysis.y:
        total = "the model's estimate, since nobody observes this series"
    elif analysis.y[series].isna().any():
        total = "the data, or at the dots, where there are none, to the model's estimate"
    else:
        total = "the data exactly"
    return (
        f"The steady state and the parts add up to {total}. The attribution is only as good as "
        "the model."
    )


def forecast(analysis: Analysis) -> str:
    inflation = list(analysis.model.reported)[1]
    year = analysis.fan(inflation).iloc[3]
    return (
        f"For {label(year.name)}, inflation is forecast at **{year['mean']:z.2f}** "
        f"{analysis.model.units_of(inflation)} {_band(year, 2)}."
    )


def forecast_limits(analysis: Analysis) -> str:
    model, last = analysis.model, analysis.y.index[-1:]
    sentences = [
        f"Bands hold 50% and 90%. They allow for future shocks and for not knowing the state in "
        f"{label(last[0])}{' or the parameters' * analysis.estimated}."
    ]
    if (analysis.fan(list(model.reported)[2])["lower"] < 0).any():
        sentences.append("The model knows no lower bound, so its policy rate can go below zero.")
    if model.is_outlier(last)[0]:
        sentences.append(
            f"It expects the extraordinary shocks of {last[0].year} to last as long as ordinary "
            "ones do."
        )
    return " ".join(sentences)


def under_priors(fits: Mapping[str, Fit]) -> str:
    """Whether an estimate survives other priors. The keys name the priors of the two fits."""
    (own, fit), (other, rival) = fits.items()
    names = list(fit.model.looser_priors)
    subject = f"**{fit.labels[names[0]]}**"
    if not rival.converged:
        return f"{subject}: the fit under {other} failed, so there is nothing to compare it with."
    a, b = (each.summary().loc[names[0]] for each in (fit, rival))
    inside = [x["lower"] <= y["median"] <= x["upper"] for x, y in ((a, b), (b, a))]
    conclusion = (
        "So on this sample the estimate is **largely the prior's doing**.",
        "So on this sample the estimate **depends in part on the prior**.",
        "On this sample the two **roughly agree**: each median lies within the other's band.",
    )[sum(inside)]
    return (
        f"{subject}: its median is **{a['median']:.3f}** {_band(a, 3)} under {own}, "
        f"and **{b['median']:.3f}** {_band(b, 3)} under {other}. {conclusion}"
    )


def _band(row: pd.Series, places: int) -> str:
    return f"(90% band {row['lower']:z.{places}f} to {row['upper']:z.{places}f})"
