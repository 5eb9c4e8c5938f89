"""Predictors: other series, lined up by date with the one being explained."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from modelkit.data.about import About, about
from modelkit.data.periods import label, noun
from modelkit.data.series import as_series
from modelkit.data.trading_days import periods_after
from modelkit.errors import InputError


def as_frame(x: Any, columns: Sequence[str], index: pd.PeriodIndex) -> pd.DataFrame:
    """The named columns of `x` on `index`, with NaN where `x` has nothing."""
    aligned, recipes, captions = {}, {}, {}
    for name, column in _columns(x, columns).items():
        series = as_series(column, f"The predictor {name}")
        if series.index.freqstr != index.freqstr:
            raise InputError(
                f"The predictor {name} has a value each {noun(series.index)} and the series each "
                f"{noun(index)}: put both on one frequency with data.average."
            )
        aligned[name] = series.reindex(index).to_numpy()
        recipes[name] = series.attrs.get("columns", {}).get(name) or series.attrs.get("bundled")
        captions[name] = series.attrs.get("captions", {}).get(name) or about(series.rename(name))
        if np.isnan(aligned[name]).all():
            raise InputError(f"The predictor {name} has no values at the dates that are needed.")
    frame = pd.DataFrame(aligned, index)
    frame.attrs = {"columns": recipes, "captions": captions}
    return frame


def lagged(x: pd.DataFrame, lags: Mapping[str, int]) -> pd.DataFrame:
    """A frame of `as_frame`, with x[t - lag] in row t for each column that `lags` names."""
    frame = x.copy()
    for name, lag in lags.items():
        frame[name] = x[name].shift(lag)
    captions = {name: caption(x, name) for name in x}
    for name, lag in lags.items():
        earlier = f"{lag} {noun(x.index)}{'s' * (lag > 1)} earlier"
        captions[name] = replace(captions[name], title=f"{captions[name].title}, {earlier}")
    frame.attrs = x.attrs | {"captions": captions}
    return frame


def caption(x: pd.DataFrame, name: str) -> About:
    """How to call a predictor of `as_frame` in words: "Federal funds rate" for FEDFUNDS."""
    return x.attrs.get("captions", {}).get(name) or About(name)


def _columns(x: Any, columns: Sequence[str]) -> dict[str, Any]:
    if isinstance(x, pd.Series):
        x = {x.name: x}
    if x is not None and not isinstance(x, pd.DataFrame | dict):
        raise InputError("x must be a DataFrame with dates as its index and a column a predictor.")
    for name in columns:
        if x is None or name not in x:
            has = "none" if x is None else ", ".join(map(str, x)) or "none"
            raise InputError(f"The model needs a column {name} in x, which has {has}.")
    return {name: x[name] for name in columns}


def future_frame(
    x: Any, history: pd.DataFrame, horizon: int, lags: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """The predictors over the `horizon` periods after `history`.

    One that `x` leaves out is held at its last value. `x` may be dated, or hold plain lists. A
    predictor with a lag needs no path for the last `lag` periods, which come too late to matter.
    """
    index = periods_after(history.index, horizon)
    future = pd.DataFrame(history.ffill().iloc[-1].to_dict(), index=index)
    given = {} if x is None else {x.name: x} if isinstance(x, pd.Series) else x
    for name, path in _columns(given, list(given) if hasattr(given, "keys") else ()).items():
        if name not in history:
            raise InputError(f"x has a column {name}, which isn't among the model's predictors.")
        if not isinstance(getattr(path, "index", None), pd.PeriodIndex | pd.DatetimeIndex):
            values = np.ravel(path)[:horizon]
            path = pd.Series(values, index[: len(values)])
        elif isinstance(path.index, pd.DatetimeIndex):
            path = path.to_period(index.freqstr)
        values = as_frame({name: path}, [name], index)[name]
        needed = max(horizon - (lags or {}).get(name, 0), 0)
        if (missing := values.iloc[:needed].isna()).any():
            raise InputError(
                f"The path of {name} has no value for {label(missing.idxmax())}: give one for "
                f"each of the {needed} {noun(index)}s from {label(index[0])}."
            )
        future[name] = values.ffill().fillna(future[name])
    return future
