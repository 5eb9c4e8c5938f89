"""The model behind an impact analysis, chosen from the dates before the event.

Controls often explain a series' trend and season, and a slope that isn't needed widens the band
for nothing. So each choice is made with the controls in place, in a regression that takes
milliseconds:

    y[t] = constant + slope t + waves[t] + x[t] beta + u[t]

The errors u wander, or else unrelated trends would seem to explain each other (Granger and Newbold
1974). Each entry of `ERRORS` is an ARIMA model for them, as a filter that turns u into white noise.

With no controls the model is that of `choose`, changed only where a total over years needs it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from modelkit import screening
from modelkit.arrays import Array
from modelkit.data.about import About
from modelkit.data.frames import caption
from modelkit.data.seasons import calendar_periods, distinct_cycles, waves
from modelkit.errors import InputError
from modelkit.screening.unusual import Screen
from modelkit.structural.choose import choose
from modelkit.structural.logs import clear_of_zero
from modelkit.structural.model import MAX_PREDICTORS, Model

FEW = 4  # controls, which are all kept
MOST_WAVES = 6
RECENT = 6  # dates, within which an outlier would mislead the forecast's start

# (kind, AR polynomial, MA polynomial). But for the AR(1), which reverts, each is the reduced form
# of the trend that it is named after (Harvey 1989, section 2.5).
ERRORS: tuple[tuple[str, Sequence[float], Sequence[float]], ...] = (
    ("level", [1], [1]),
    *(("reverting", [1, -phi], [1]) for phi in (0.25, 0.4, 0.55, 0.7, 0.8)),
    *(("level", [1, -1], [1, gain - 1]) for gain in (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1, 1.15)),
    *(("semilocal", [1, -1 - phi, phi], [1]) for phi in (0.35, 0.7)),
    *(
        ("linear", [1, -2, 1], [1, gain * (1 + share) - 2, 1 - gain])
        for gain in (0.2, 0.5, 0.9)
        for share in (0.05, 0.2)
    ),
)


@dataclass(frozen=True)
class Candidate:
    """y on some of the `columns` of a table whose last column is y, under each of `ERRORS`."""

    products: Array  # (errors, columns, columns): cross products of the filtered table
    count: int  # of dates
    columns: tuple[int, ...]

    @classmethod
    def of(cls, table: Array, columns: tuple[int, ...]) -> "Candidate":
        from scipy.signal import lfilter  # slow to import

        filtered = (lfilter(ar, ma, table, axis=0) for _, ar, ma in ERRORS)
        ridge = 1e-9 * np.eye(table.shape[1])  # for columns that repeat others
        return cls(np.array([each.T @ each + ridge for each in filtered]), len(table), columns)

    def _roots(self, columns: tuple[int, ...], errors: slice | int = slice(None)) -> Array:
        """The Cholesky diagonal. Its last entry, squared, is the residual sum of squares."""
        used = [*columns, -1]
        root = np.linalg.cholesky(self.products[errors, *np.ix_(used, used)])
        return np.einsum("...ii->...i", root)

    @cached_property
    def deviances(self) -> Array:
        """-2 log marginal likelihood under each of `ERRORS`, but for a constant. The coefficients,
        of standardised columns, are integrated out over a prior as dense as N(0, 1) at its peak."""
        logs, spare = 2 * np.log(self._roots(self.columns)), self.count - len(self.columns)
        constant = len(self.columns) * np.log(2) - 2 * special.gammaln(spare / 2)
        return spare * logs[:, -1] + logs[:, :-1].sum(axis=1) + constant

    def squares(self, columns: tuple[int, ...], errors: int) -> float:
        return float(self._roots(columns, errors)[-1] ** 2)

    def needs(self, block: range) -> bool:
        """Whether those of its columns earn their place by AIC, under the likeliest errors."""
        errors, others = int(self.deviances.argmin()), tuple(set(self.columns) - set(block))
        ratio = self.squares(others, errors) / self.squares(self.columns, errors)
        return bool((self.count - len(self.columns)) * np.log(ratio) > 2 * len(block))

    def plus_best(self, offered: range, most: int) -> "Candidate":
        """Forward selection under a spike-and-slab prior (George and McCulloch 1997) that expects
        one useful column: each must have a Bayes factor above the number on offer."""
        best = self
        for _ in range(most):
            larger = (replace(best, columns=(*best.columns, j)) for j in offered)
            fresh = (each for each in larger if each.columns[-1] not in best.columns)
            rival = min(fresh, key=lambda each: each.deviances.min(), default=best)
            if best.deviances.min() - rival.deviances.min() < 2 * np.log(len(offered)):
                break
            best = rival
        return best


@dataclass(frozen=True)
class Choice:
    model: Model
    x: pd.DataFrame  # the controls as they enter it
    deviance: float = 0
    steady: bool = False  # whether the likeliest errors are stationary


def choose_counterfactual(y: pd.Series, x: pd.DataFrame, model: Model | None) -> Choice:
    """`y` ends before the event, and `x` runs on past it. A `model` that names its predictors is
    kept as it is, and one that names none gets the controls."""
    if model and (model.needs or x.empty):
        return Choice(model, x)
    scales = [model.log] if model else [False, True][: 1 + clear_of_zero(y)]
    unusual = screening.screen(y)
    choices = [
        _choose(y.mask(unusual.blips), x, log, unusual.steps)
        for log in scales
        if not log or y.min() > 0
    ]
    if not choices:
        raise InputError("A model in logs needs values above zero: fit the series as it is.")
    # Logs turn a slope into compound growth, so they must fit better by a parameter's worth.
    best = min(choices, key=lambda choice: choice.deviance + 2 * choice.model.log)
    if model:
        return Choice(replace(model, predictors=best.model.predictors), best.x)
    model = best.model if best.model.predictors else _alone(y, best.steady)
    return Choice(replace(model, robust=_wild(unusual)), best.x)


def _alone(y: pd.Series, steady: bool) -> Model:
    """The model that would forecast y, with a slope that can move unless y is `steady`. Spells of
    faster and slower growth that hardly show from date to date add up over a long window."""
    model = choose(y)
    moving = {"drift": "semilocal", "level": "level" if steady else "damped"}
    trend = moving.get(model.trend, model.trend)
    return replace(model, trend=trend, log=model.log and clear_of_zero(y))


def _wild(screen: Screen) -> bool:
    """Whether unusual dates are recent, or double the variance of the changes, as 2020 does.

    If not, they are left in. A robust model takes the calm just before the event to last, and sets
    past shocks aside, so its bands for a window of years are too narrow.
    """
    squares = screen.surprises**2
    recent = (screen.blips | screen.steps)[-RECENT:].any()
    return bool(recent or np.nanmean(squares) > 2 * squares[screen.usual].mean())


def _choose(y: pd.Series, x: pd.DataFrame, log: bool, steps: Array) -> Choice:
    """The changes at `steps` are set to zero in every column, so that they decide nothing."""
    used = y.notna().to_numpy()
    # Times its geometric mean, log y has a Jacobian of 1, so deviances compare (Box and Cox 1964).
    modelled = np.log(y) * np.exp(np.log(y).mean()) if log else y
    x = _in_logs(x, modelled) if log else x
    few = x.shape[1] <= min(FEW, used.sum() // 6)
    x = x if few else _with_factors(x, y.index[used])

    seasons = _seasons(y)
    blocks = [np.arange(len(y))[:, None], *seasons.values(), x.loc[y.index].to_numpy()]
    table = np.column_stack([*blocks, modelled])[used]
    sds = np.r_[table[:, :-1].std(axis=0), y.std()]
    table = np.cumsum(np.diff(table, axis=0, prepend=table[:1]) * ~steps[used, None], axis=0)
    table = np.column_stack([np.ones(len(table)), (table - table.mean(axis=0)) / sds.clip(1e-150)])
    edges = 1 + np.cumsum([0, *(block.shape[1] for block in blocks)])
    slope, *by_season, controls = map(range, edges[:-1], edges[1:])

    found = Candidate.of(table, tuple(range(controls.stop if few else controls.start)))
    if not few:
        found = found.plus_best(controls, min(MAX_PREDICTORS, used.sum() // 8))
    places = [j for j in found.columns if j in controls]
    kept = [x.columns[j - controls.start] for j in places]
    if kept and found.squares((0, *places), 0) < 1e-7:
        raise InputError(
            "The controls match the series exactly before the date: leave out any that is the "
            "series itself, or is worked out from it."
        )

    periods = tuple(p for p, block in zip(seasons, by_season, strict=True) if found.needs(block))
    model = replace(
        _for_errors(found.deviances, found.needs(slope)),
        seasonal="moving" if periods else None,
        period=periods if periods and periods != calendar_periods(y.index) else None,
        predictors=tuple(kept),
        log=log,
    )
    _, ar, _ = ERRORS[found.deviances.argmin()]
    steady = bool(np.sum(ar) > 1e-9)  # a unit root makes the coefficients sum to zero
    return Choice(model, x, found.deviances.min(), steady)


def _for_errors(deviances: Array, drifts: bool) -> Model:
    """The structural model with the likeliest errors, where a local level has a head start of one
    parameter by AIC. Its level can always move, and so can any slope: no sample rules that out,
    and over a long window it is most of the uncertainty. But a slope always returns to a long-run
    pace: a local linear trend would carry a recession's slope on for ever."""
    kinds = np.array([kind for kind, _, _ in ERRORS])
    kind = kinds[np.argmin(deviances + 2 * (kinds != "level"))]
    sloped = drifts or kind in ("semilocal", "linear")
    return Model(
        "semilocal" if sloped else "level", arima=(1, 0, 0) if kind == "reverting" else None
    )


def _seasons(y: pd.Series) -> dict[float, Array]:
    """Waves for each of the calendar's seasons that the data run through twice."""
    periods, columns = calendar_periods(y.index), {}
    for i, period in enumerate(periods):
        cycles = distinct_cycles(period, min(int(period // 2), MOST_WAVES), periods[:i])
        if len(y) >= 2 * int(period) and y.count() >= 4 * len(cycles) + 4:
            each = waves(len(y), period, cycles)
            columns[period] = each[:, each[y.notna()].std(axis=0) > 1e-6]
    return {period: each for period, each in columns.items() if each.size}


def _in_logs(x: pd.DataFrame, log_y: pd.Series) -> pd.DataFrame:
    """Controls for log y. One that stays clear of zero enters in logs too, so that its coefficient
    is an elasticity, unless its changes clearly match those of log y better as they are."""
    columns, captions = {}, {}
    for name, column in x.items():
        about = caption(x, name)
        if (
            column.min() > 0
            and clear_of_zero(column.loc[: log_y.index[-1]])
            and f"log {name}" not in x
        ):
            plain, logged = (log_y.diff().corr(c.diff()) ** 2 for c in (column, np.log(column)))
            if not (1 - logged) > (1 - plain) * np.exp(4 / log_y.count()):
                name, column = f"log {name}", np.log(column)
                about = replace(about, unit="in logs")
        columns[name], captions[name] = column, about
    table = pd.DataFrame(columns, x.index)
    table.attrs = {"captions": captions}
    return table


def _with_factors(x: pd.DataFrame, before: pd.PeriodIndex) -> pd.DataFrame:
    """`x` with the first two principal components of its levels, and of its changes. Where many
    controls are noisy measures of one thing, these average the noise away. Their weights don't
    depend on y, so they can't overfit it."""
    past, factors = x.loc[before].to_numpy(), []
    for sample in (past, np.diff(past, axis=0)):
        sds = np.maximum(sample.std(axis=0), 1e-6 * x.std().to_numpy())
        axes = np.linalg.svd((sample - sample.mean(axis=0)) / sds, full_matrices=False)[2][:2]
        signs = np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)
        factors += list(signs * axes / sds @ (x.to_numpy() - past.mean(axis=0)).T)
    named = {f"common factor {i}": factor for i, factor in enumerate(factors, start=1)}
    named = {name: factor for name, factor in named.items() if name not in x}
    table = pd.concat([x, pd.DataFrame(named, x.index)], axis=1)
    captions = {name: About(name.capitalize()) for name in named}
    table.attrs = {"captions": x.attrs.get("captions", {}) | captions}
    return table
