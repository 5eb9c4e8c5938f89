"""Forecast accuracy on the M3 competition's series, at its horizons.

    python m3.py scores.csv [--every 1] [--seconds 170] [--method ml]

Each series' scores are added to the file as they come, so a run that stops, or that reaches its
`--seconds`, carries on from there. The order is shuffled, so part of a run is a fair sample.

MASE and the 90% interval's score (Gneiting and Raftery 2007) are both divided by the in-sample mean
absolute error of the seasonal naive forecast.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from m3_series import Case, cases

from modelkit import ensemble, ets


def score(case: Case, table: pd.DataFrame) -> dict[str, float]:
    mean, lower, upper = table.to_numpy().T
    outside = np.maximum(lower - case.future, 0) + np.maximum(case.future - upper, 0)
    return {
        "mase": np.abs(mean - case.future).mean() / case.scale,
        "coverage": (outside == 0).mean(),
        "interval": (upper - lower + 20 * outside).mean() / case.scale,
    }


def run(number: int, case: Case, method: str) -> pd.DataFrame:
    horizon, began = len(case.future), time.process_time()
    fit = ensemble.fit(case.y, method=method)
    tables = {"Combination": fit.forecast(horizon)}
    seconds = time.process_time() - began
    tables |= {
        name: fit.members[name].forecast(horizon) for name in ("Structural", "Theta", "Drift")
    }
    tables["ETS"] = ets.fit(case.y).forecast(horizon)
    tables["Textbook ETS"] = ets.fit(case.y, robust=False).forecast(horizon)
    rows = [{"model": name, **score(case, table)} for name, table in tables.items()]
    return pd.DataFrame(rows).assign(series=number, group=case.group, seconds=seconds)


def report(scores: pd.DataFrame) -> None:
    table = scores.groupby("model")[["mase", "coverage", "interval"]].mean(skipna=False)
    by_group = scores.pivot_table("mase", "model", "group")
    print(table.join(by_group).sort_values("mase").round(3).to_string())
    own = scores[scores["model"] == "Combination"]
    print("Its coverage:", own.groupby("group")["coverage"].mean().round(3).to_dict())
    print(f"{len(own):,} series. The median combination took {own['seconds'].median():.2f} CPU s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=np.inf)
    parser.add_argument("--method", default="ml")
    options = parser.parse_args()
    file, series, end = options.file, cases(), time.monotonic() + options.seconds
    done = set(pd.read_csv(file)["series"]) if file.exists() else set()
    for number in np.random.default_rng(0).permutation(len(series)):
        if number not in done and number % options.every == 0 and time.monotonic() < end:
            scores = run(number, series[number], options.method)
            scores.to_csv(file, mode="a", header=not file.exists(), index=False)
    report(pd.read_csv(file))
