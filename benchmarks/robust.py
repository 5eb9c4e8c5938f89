"""Default structural forecasts of the bundled monthly series, against the textbook model's.

python benchmarks/robust.py coverage [SERIES ...]   one-step forecasts from every month since 2022
python benchmarks/robust.py fits [SERIES ...]       full-sample NUTS fits, for three seeds
python benchmarks/robust.py seasons                 ten years of weekly and of daily data
python benchmarks/robust.py alarms                  findings in Gaussian series
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from common import afresh

from modelkit import data, structural
from modelkit.data.catalogue import CATALOGUE
from modelkit.structural.backtest import score

MONTHLY = [name for name, source in CATALOGUE.items() if source.frequency == "M"]


def coverage(names: list[str]) -> None:
    """By maximum likelihood, with the model chosen afresh from the data up to each origin."""
    rows = []
    for name in names:
        y = data.load(name)
        for date in y["2022":].dropna().index:
            model, row = structural.choose(past := y[: date - 1]), {"series": name}
            for kind, robust in (("default", True), ("textbook", False)):
                fit = afresh(
                    structural.Request.of(past, replace(model, robust=robust), method="ml")
                )
                _, row[f"{kind} CRPS"], row[kind] = score(fit.outlook(1), y[[date]].to_numpy())[
                    :, 0
                ]
            rows.append(row)
    table = pd.DataFrame(rows).groupby("series", sort=False)
    print(table.mean().assign(forecasts=table.size()).round(3).to_string())


def timed(request: structural.Request) -> tuple[structural.Fit, float]:
    began = time.process_time()
    return afresh(request), time.process_time() - began


def fits(names: list[str]) -> None:
    afresh(structural.Request.of(data.load("Nile")))  # loads PyMC and the kernels
    for name in names:
        y = data.load(name)
        runs = [timed(structural.Request.of(y, seed=seed)) for seed in (1, 2, 3)]
        fit = runs[0][0]
        textbook = structural.fit(y, replace(fit.model, robust=False), method="ml")
        widths = [each.forecast(1).eval("upper - lower").item() / 2 for each in (fit, textbook)]
        print(
            f"{name}: {len(fit.unusual())} unusual, half-width {widths[0]:.3g} against "
            f"{widths[1]:.3g}, CPU s {[round(seconds, 1) for _, seconds in runs]}, "
            f"converged {all(each.converged for each, _ in runs)}",
            flush=True,
        )


def seasons(_: list[str]) -> None:
    """A jagged year, which takes the most harmonics, with a step in the middle."""
    afresh(structural.Request.of(data.load("Nile")))
    rng = np.random.default_rng(0)
    for frequency, year, method in (("W", 365.25 / 7, "nuts"), ("D", 365.25, "ml")):
        t = np.arange(round(10 * year))
        season = sum(6 / k * np.sin(2 * np.pi * k * t / year + k) for k in range(1, 13))
        values = 200 + season - 15 * (t > t.mean()) + rng.normal(size=len(t))
        values += 0.3 * rng.normal(size=len(t)).cumsum() + 3 * (t % 7 == 2) * (frequency == "D")
        y = pd.Series(values, pd.period_range("2010", periods=len(t), freq=frequency))
        for model in (structural.choose(y), structural.Model("semilocal", "moving")):
            fit, seconds = timed(structural.Request.of(y, model, method=method))
            print(f"{frequency}, {model.trend}, {len(fit.problem.states)} states: {seconds:.1f} s")


def alarms(_: list[str]) -> None:
    rng = np.random.default_rng(0)
    for dates in (20, 60, 200, 800):
        found = []
        for _case in range(200):
            slope, level, noise = rng.normal(size=(3, dates)) * rng.random((3, 1))
            values = (0.1 * slope.cumsum() + level).cumsum() + noise
            y = pd.Series(values, pd.period_range("1950", periods=dates, freq="M"))
            findings = (
                structural.Request.of(y, structural.Model("linear")).searched().problem.findings
            )
            found.append(
                [len(findings.dates) > 0, bool(findings.volatility)] if findings else [0, 0]
            )
        print(f"{dates} dates: shares with an unusual date, and drift: {np.mean(found, axis=0)}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (coverage, fits, seasons, alarms)}
    checks[sys.argv[1]](sys.argv[2:] or MONTHLY)
