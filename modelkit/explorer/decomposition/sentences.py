"""Sentences about ETS and structural fits, computed from them. Markdown."""

from collections.abc import Mapping

import pandas as pd

from modelkit import data, ensemble, ets, structural
from modelkit.data.frames import caption
from modelkit.explorer.decomposition.model import ForecastModels
from modelkit.explorer.shell.text import amount, counted, literal, places_for
from modelkit.residuals import autocorrelation
from modelkit.structural.logs import swings_grow_with_level


def title_of(fit: structural.Decomposition, part: str) -> str:
    return caption(fit.problem.x, part).title


def components(fit: structural.Decomposition, kind: str, about: data.About) -> str:
    trend, needs = fit.band("trend", kind, True).iloc[-1], fit.model.needs
    places = places_for(trend)
    sentence = (
        f"{literal(about.title)} in {data.label(trend.name)}: the trend is "
        f"{amount(trend['mean'], places, about, trend.name)} (90% band "
        f"{trend['lower']:z,.{places}f} to {trend['upper']:z,.{places}f})."
    )
    if needs:
        level = trend["mean"] + sum(fit.band(x, kind, True)["mean"].iloc[-1] for x in needs)
        held = literal(" and ".join(title_of(fit, name) for name in needs))
        sentence += f" That is if {held} were average. "
        sentence += f"Given the actual value, it is **{level:z,.{places}f}**."
    if fit.model.cycle and fit.band("cycle")["upper"].max() < 1e-4 * fit.y.std():
        sentence += " The model finds **no cycle**."
    for name in needs[:1]:
        last, predictor = fit.band(name, kind).iloc[-1], caption(fit.problem.x, name)
        unit = f" ({predictor.unit})" * bool(predictor.unit)
        sentence += (
            f" One more unit of {literal(predictor.title + unit)} goes with "
            f"**{last['mean']:+.2g}** in {'the log of ' * fit.model.log}the series "
            f"({last['lower']:.2g} to {last['upper']:.2g})."
        )
    return sentence


def choice(view: ForecastModels) -> str:
    """What was chosen for the series, and why."""
    reasons = {"trend": "trend", "seasonal": "season", "log": "logs"}
    said = [getattr(view.choice, reasons[name]) for name in reasons if name in view.chosen]
    if said:
        return f"**Chosen for this series:** {literal(' '.join(said))}"
    return "The structural model is " + (
        "the lecture's."
        if view.priors == "bsts" and view.reference == view.example[0]
        else "your own choice."
    )


def unusual(table: pd.DataFrame, fit: structural.Decomposition) -> str:
    drifts = " The size of the usual shocks drifts, as the last panel shows." * (
        fit.volatility() is not None
    )
    if table.empty:
        return drifts
    largest = table.loc[table["size"].abs().nlargest(3).index].sort_index()
    listed = ", ".join(f"{data.label(date)} (a {kind})" for date, kind in largest["kind"].items())
    dates = counted(len(table), "unusual date is", "unusual dates are")
    return (
        f"**{dates}** marked{', above all' if len(table) > 3 else ':'} {listed}. A blip lasts one "
        f"date, a step stays, and a turn changes the slope.{drifts}"
    )


def last_value(fit: structural.Decomposition) -> str:
    if (last := fit.y.last_valid_index()) not in fit.unusual().index:
        return ""
    return (
        f"**The last value, for {data.label(last)}, is unusual.** It is too soon to tell whether "
        "it will last, so check it, and read the whole band."
    )


def about_the_combination(fit: ensemble.Fit) -> str:
    weights = ", ".join(f"{name} {weight:.0%}" for name, weight in fit.weights.items())
    return (
        f"An average of {len(fit.weights)} state-space models: {weights}. Bands hold 50% and 90%, "
        "and allow for not knowing the parameters or which model is right."
        + " Predictors enter the structural model alone, held at their last values."
        * bool(fit.members["Structural"].model.needs)
    )


def no_bands(smoothed: ets.Fit) -> str:
    chosen = "AICc picks" if len(smoothed.ranking) > 1 else "The model is"
    return (
        f"{chosen} **{smoothed.name}**. ETS has one shock, so its states are known exactly from "
        "the past and need no bands."
    )


def bands(fit: structural.Decomposition) -> str:
    text = (
        "Bands hold 90%. Filtered estimates use the data up to each date, and smoothed ones all of "
        "it. The parameters always use the whole sample"
    )
    text += ", and the bands take them as known." if fit.problem.diffuse else "."
    if fit.model.needs:
        text += (
            " The trend is where the series would be with its predictors at their means, and a "
            "predictor's part is what its distance from its mean adds to that."
        )
    if fit.model.log:
        text += (
            " The model is in logs, where the parts multiply, so each is drawn as what it adds to "
            "those above it"
            + ", and a coefficient of 0.01 is an effect of 1%" * bool(fit.model.needs)
            + "."
        )
    return text


def forecast(
    smoothed: ets.Fit,
    fit: structural.Decomposition,
    horizon: int,
    future: pd.DataFrame | str | None,
    about: data.About,
) -> str:
    own, rival = fit.forecast(horizon, future).iloc[-1], smoothed.forecast(horizon).iloc[-1]
    places = places_for(own)
    ours, theirs = (end.map(f"{{:z,.{places}f}}".format) for end in (own, rival))
    sentence = (
        f"{literal(about.title)} in {data.label(own.name)}: the structural model forecasts "
        f"{amount(own['mean'], places, about, own.name)}, with a 90% interval from "
        + "{lower} to {upper}. ".format(**ours)
        + "ETS says {mean} ({lower} to {upper}).".format(**theirs)
    )
    if own["lower"] < 0 and not fit.model.log and swings_grow_with_level(fit.y):
        sentence += (
            " The structural band goes below zero, where the series has never been. Its swings "
            "grow with its level, so **try it in logs**."
        )
    if isinstance(future, pd.DataFrame):
        shift = own["mean"] - fit.forecast(horizon)["mean"].iloc[-1]
        sentence += f" Your scenario moves the first by **{shift:+z,.{places}f}**."
        if all(dict(fit.model.lags).get(name, 0) >= horizon for name in future):
            sentence += " With that lag, it acts only later."
    return sentence


def scenario_caveat(policy_rate_on_inflation: bool) -> str:
    reason = "the series may move its predictor, or something else may move both."
    if policy_rate_on_inflation:
        reason = (
            "central banks raise rates *because* inflation is high, so a higher path here can "
            "mean higher inflation."
        )
    return (
        "A scenario shows what has gone together in the past. **It is an association, not the "
        f"effect of a policy:** {reason}"
    )


def by_hand(best: ets.Fit, fit: ets.Fit) -> str:
    loss = best.loglik - fit.loglik
    if fit.params == best.params:
        verdict = "The sliders are at the best fit."
    elif loss > -0.05:
        verdict = f"Your settings lose **{loss:z,.1f}** of log-likelihood."
    else:
        verdict = (
            f"Your settings gain **{-loss:,.1f}** of log-likelihood on the search, which keeps to "
            "the usual limits on these parameters."
        )
    return (
        f"**{best.name}.** {verdict} A high response follows the data, and a low one averages over "
        "more of the past."
    )


def residuals(errors: Mapping[str, pd.Series], year_on_year: bool) -> str:
    found, year_ago = [], []
    for name, series in errors.items():
        values = autocorrelation(series)
        lag = values.abs().idxmax()
        verdict = "more than chance" if values.attrs["ljung_box"] < 0.05 else "within chance"
        found.append(
            f"{name}: the errors' autocorrelations are **{verdict}** (Ljung-Box test at 5%), and "
            f"the largest is {values[lag]:z.2f}, at lag {lag}."
        )
        year_ago.append(lag == data.periods_per_year(series.index) > 1 and values[lag] < 0)
    cause = " A change from a year ago makes that: each shock leaves the series again a year later."
    return f"A good model's errors can't be forecast. {' '.join(found)}" + cause * (
        year_on_year and all(year_ago)
    )


def backtest(table: pd.DataFrame) -> str:
    (best, second, *_), lead = table.attrs["ranking"], table.attrs["lead"]
    verdict = f"{best} forecasts best" if lead >= 2 else "no forecaster is clearly best"
    opening = f"Over {table['forecasts'].max()} origins, **{verdict}**."
    if table.attrs["margin"] < 0.001:
        return f"{opening} {best} and {second} tie for first place."
    return (
        f"{opening} The errors of {best} (by CRPS) "
        f"are {table.attrs['margin']:.1%} smaller than those of {second}, a lead that "
        f"{'is beyond' if lead >= 2 else 'could be'} chance: {lead:.1f} standard errors."
    )


def backtest_method(request: structural.Request) -> str:
    model, index = request.problem.model, request.problem.y.index
    naive = "the last value of the same season" if model.season(index) > 1 else "the last value"
    return (
        "At each origin, spread over the later half, every model is fitted afresh to the data up "
        "to then, so no choice, prior or parameter sees the future."
        + " Predictors are held, and left out until they have varied."
        * bool(model.needs)
        + f" The naive forecast repeats {naive}. CRPS scores the whole forecast distribution, in "
        "the series' units, and lower is better. Later revisions to the data aren't undone."
        + " Maximum likelihood, under Priors and estimation, is much quicker."
        * (request.method == "nuts")
    )
