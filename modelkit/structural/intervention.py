"""Checks on what an impact analysis is given: the event's dates, and the control series."""

from typing import Any

import numpy as np
import pandas as pd

from modelkit.data.frames import as_frame
from modelkit.data.periods import label, noun, to_period
from modelkit.data.trading_days import extended_back
from modelkit.errors import InputError
from modelkit.inference.fitted import MAX_HORIZON
from modelkit.structural.model import Model

MAX_CONTROLS = 200


def event_window(y: pd.Series, date: Any, end: Any) -> tuple[pd.Series, int]:
    """y through its last value up to `end`, and how many dates come before `date`."""
    first = to_period(date, y.index.freqstr, "start")
    last = y.index[-1] if end is None else to_period(end, y.index.freqstr, "end")
    if end is not None and last < first:
        raise InputError(f"The end, {label(last)}, comes before the event, {label(first)}.")
    after = y[(y.index >= first) & (y.index <= last)]
    if first > y.index[0] and len(after) and not after.count():
        opens, closes = label(after.index[0]), label(after.index[-1])
        gap = f"for {opens}" if opens == closes else f"from {opens} to {closes}"
        raise InputError(
            f"The series has no value {gap}, so there is no effect to measure: choose a window "
            "that reaches beyond that gap."
        )
    if first <= y.index[0] or not after.count():
        raise InputError(
            f"The series needs values both before {label(first)} and from then on, and it runs "
            f"from {label(y.index[0])} to {label(y.last_valid_index() or y.index[-1])}."
        )
    y, start = y.loc[: after.last_valid_index()], int(np.sum(y.index < first))
    if len(y) - start > MAX_HORIZON:
        raise InputError(
            f"An effect can be followed for up to {MAX_HORIZON} {noun(y.index)}s: end the analysis "
            f"by {label(y.index[start + MAX_HORIZON - 1])}."
        )
    return y, start


def controls_on(x: Any, model: Model | None, index: pd.PeriodIndex) -> pd.DataFrame:
    """The predictors that `model` names, or if it names none, every column of `x`."""
    if model and model.needs:
        longest = max(dict(model.lags).values(), default=0)
        return as_frame(x, model.needs, extended_back(index, longest))
    if isinstance(x, pd.Series):
        x = {"control" if x.name is None else x.name: x}
    given = {str(k): v for k, v in x.items()} if isinstance(x, pd.DataFrame | dict) else {}
    if given and len(given) < len(x.keys()):
        raise InputError("Two controls have the same name: rename one.")
    if len(given) > MAX_CONTROLS:
        raise InputError(f"An impact analysis takes up to {MAX_CONTROLS} controls: use fewer.")
    return as_frame(given or x, list(given), index)


def require_controls(x: pd.DataFrame, dates: pd.PeriodIndex) -> None:
    """After the event, an odd missing value is a gap. More would change what the total is of."""
    missing = x.loc[dates].isna()
    gaps = missing.any(axis=1)
    if gaps.iloc[-1] or gaps.sum() > max(1, len(dates) / 10):
        name = missing.iloc[-1].idxmax() if gaps.iloc[-1] else missing.sum().idxmax()
        raise InputError(
            f"The control {name} has no value for {label(missing[name].idxmax())}, which is after "
            "the event: end the analysis before then, or leave that control out."
        )
