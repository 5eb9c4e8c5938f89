"""Automatic ETS and an 18-month forecast with its interval, beside statsforecast's AutoETS.

    python ets_vs_statsforecast.py [every]

It takes every 10th of M3's monthly series, or as told. The two run by turns, timed in CPU seconds.
Optima are compared on the textbook model, by the same formula from each side's one-step forecasts.
"""

import sys
import time

import numpy as np
import pandas as pd
from common import afresh
from m3_series import cases
from statsforecast.models import AutoETS

from modelkit import ets


def ours(y: pd.Series, robust: bool) -> ets.Fit:
    fit = afresh(ets.Request.of(y, ets.Model(robust=robust)))
    fit.forecast(18)
    return fit


def theirs(y: pd.Series) -> dict:
    model = AutoETS(season_length=12).fit(y.to_numpy())
    model.predict(18, level=[90])
    return model.model_


def loglik(y: np.ndarray, fitted: np.ndarray, relative: bool) -> float:
    sizes = np.abs(fitted) if relative else np.ones(len(y))
    variance = np.mean(((y - fitted) / sizes) ** 2)
    return -len(y) / 2 * (np.log(2 * np.pi * variance) + 1) - np.log(sizes).sum()


def compare(y: pd.Series) -> dict[str, float]:
    sides = {
        "default": lambda: ours(y, True),
        "textbook": lambda: ours(y, False),
        "statsforecast": lambda: theirs(y),
    }
    row, fits = {}, {}
    for name, work in sides.items():
        began = time.process_time()
        fits[name] = work()
        row[name] = time.process_time() - began
    peer, textbook = fits["statsforecast"], fits["textbook"]
    same = textbook.ranking.loc[peer["method"]]
    gain = same["loglik"] - loglik(y.to_numpy(), peer["fitted"], peer["method"][4] == "M")
    return row | {"loglik": gain, "aicc": same["aicc"] + 2 * gain - textbook.aicc}


if __name__ == "__main__":
    every = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    monthly = [case.y for case in cases() if case.group == "monthly"][::every]
    compare(monthly[0])  # loads the kernels
    table = pd.DataFrame(map(compare, monthly))
    print(f"{len(table)} series")
    for name in ("default", "textbook", "statsforecast"):
        ratio = table["statsforecast"].sum() / table[name].sum()
        print(f"{name:14} {1000 * table[name].mean():5.1f} ms a series, {ratio:.1f} times as fast")
    for name, what in (("loglik", "the form that it chose"), ("aicc", "each side's choice")):
        gain = table[name]
        print(
            f"{name} of {what}: ours is better by {gain.mean():.2f} on average, better by over 0.1 "
            f"in {(gain > 0.1).sum()}, and worse by over 0.1 in {(gain < -0.1).sum()} "
            f"(at most {max(-gain.min(), 0):.2f})"
        )
