"""Predictors: other series, lined up by date with the one being explained."""

from collections.abc import Sequence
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
    frame = pd.DataFrame(index=index)
    recipes, captions = {}, {}
    for name, column in _columns(x, columns).items():
        series = as_series(column, f"The predictor {name}")
        if series.index.freqstr != index.freqstr:
            raise InputError(
                f"The predictor {name} has a value each {noun(series.index)} and the series each "
                f"{noun(index)}: put both on one frequency with data.average."
            )
        frame[name] = series.reindex(index)
        recipes[name] = series.attrs.get("columns", {}).get(name) or series.attrs.get("bundled")
        captions[name] = series.attrs.get("captions", {}).get(name) or about(series.rename(name))
        if frame[name].isna().all():
            raise InputError(f"The predictor {name} has no values at the dates that are needed.")
    frame.attrs = {"columns": recipes, "captions": captions}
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


def future_frame(x: Any, history: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """The predictors over the `horizon` periods after `history`.

    One that `x` leaves out is held at its last value. `x` may be dated, or hold plain lists.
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
        future[name] = as_frame({name: path}, [name], index)[name]
        if (missing := future[name].isna()).any():
            raise InputError(
                f"The path of {name} has no value for {label(index[missing][0])}: give one for "
                f"each of the {horizon} {noun(index)}s from {label(index[0])}."
            )
    return future
