"""Numbers that change whenever a family's cached results would.

`python -m support.versions`, run in tests/, freezes them for each family whose version has moved.
The sampler is replaced by fixed draws, since its own differ from one processor to another.
"""

import json
from contextlib import ExitStack
from importlib import import_module
from unittest.mock import patch

import numpy as np

from modelkit import data, dsge, ensemble, ets, regime, structural
from modelkit.inference.cache import Task
from modelkit.inference.density import Density
from modelkit.inference.posterior import Posterior
from modelkit.inference.progress import silent
from support import ROOT

FOLDER = ROOT / "tests" / "reference" / "versions"


def regime_tasks():
    y = data.load("GDPC1", "pch", "2005Q1", "2014Q4")
    x = {"SPREAD": data.load("SPREAD", frequency="Q")}
    rich = regime.Switching(
        regimes=3, lags=1, predictors=("SPREAD",), drivers=("SPREAD",), errors="student"
    )
    models = {"momentum": regime.Momentum(), "cycle": regime.BusinessCycle(), "switching": rich}
    fits = {name: regime.Request.of(y, model, x) for name, model in models.items()}
    jobless = regime.Request.of(data.load("UNRATE", "chg", "2007", "2010"), models["cycle"])
    return fits | {
        "unemployment": jobless,
        "comparison": regime.Comparison(fits),
        "sensitivity": regime.Sensitivity(fits["momentum"]),
    }


def structural_tasks():
    y, x = data.load("CPIAUCSL", "pc1", "1970", "1974"), data.load("FEDFUNDS").to_frame()
    models = {
        "bsts": structural.Model("semilocal", dynamic=("FEDFUNDS",), priors="bsts"),
        "every part": structural.Model(
            "linear", "moving", 4, True, (1, 1, 1), reverting=("FEDFUNDS",), events={"e": "1973"}
        ),
    }
    models["semilocal"] = structural.Model("semilocal")
    fits = {name: structural.Request.of(y, model, x) for name, model in models.items()}
    airline = data.load("AirPassengers", end="1953")
    in_logs = structural.Model("linear", "moving", log=True)
    fits["logs"] = structural.Request.of(airline.mask(airline.index.month == 8), in_logs)
    ml = structural.Request.of(data.load("Nile"), structural.Model(), method="ml")
    jobs = data.load("PAYEMS", start="2012")
    fits["robust"] = structural.Request.of(jobs, structural.Model("damped"), method="ml")
    fits["harmonics"] = structural.Request.of(
        airline, structural.Model("drift", "moving", harmonics=2)
    )
    return fits | {"ml": ml, "backtest": structural.Backtest(ml, ets.Model("A", "N", "N"), 2, 3)}


def ets_tasks():
    airline, fixed = data.load("AirPassengers"), ets.Model("M", "N", "M", alpha=0.5, gamma=0.1)
    return {
        "search": ets.Request.of(data.load("Nile"), ets.Model()),
        "no August": ets.Request.of(airline.mask(airline.index.month == 8), fixed),
        "seasonal": ets.Request.of(airline, fixed),
        "robust": ets.Request.of(data.load("UNRATE", start="2012"), ets.Model("A", "N", "N")),
    }


def ensemble_tasks():
    return {"nile": ensemble.Request.of(data.load("Nile"))}


def dsge_tasks():
    small, large = dsge.SmallNK(), dsge.SmetsWouters()
    return {
        "small": dsge.Request.of(small.data("2005Q1", "2026Q1"), small),
        "large": dsge.Request.of(large.data("1995Q1"), large),
    }


TASKS = {
    "regime": regime_tasks,
    "structural": structural_tasks,
    "ets": ets_tasks,
    "ensemble": ensemble_tasks,
    "dsge": dsge_tasks,
}


def version(family):
    return import_module(f"modelkit.{family}.version").FAMILY.version


def fixed_points(target):
    probs = np.random.default_rng(0).uniform(0.35, 0.65, (8, len(target.spread)))
    return target.prior_points(probs)


def fixed_posterior(target, draws, seed, progress):
    points = fixed_points(target)
    zeros, ones = np.zeros(len(points), int), np.ones(points.shape[1])
    evidence = sum(map(np.sum, target.series.values())) + points.sum()  # follows data and priors
    return Posterior(points, zeros, zeros > 0, zeros, zeros, 1000 * ones, ones, evidence, 0, 1)


def log_densities(target):
    return Density(target, silent).evaluate(fixed_points(target)[:2])[0].tolist()


def checksum(name, array):
    """The size, and a mean that notices a change of order or sign."""
    if array.dtype.kind == "U":
        return " ".join(array.ravel())
    if name in ("last", "fan"):  # they rest on a matrix square root, whose signs are arbitrary
        array = (array**2).sum(axis=-1) if name == "last" else array[0]
    values = np.nan_to_num(array.astype(float), posinf=0, neginf=0).ravel()
    return [values.size, float(values @ np.linspace(1, 2, values.size) / max(values.size, 1))]


def measure(family):
    numbers = {}
    with ExitStack() as stack:
        stack.enter_context(patch("modelkit.inference.sampler.sample", fixed_posterior))
        stack.enter_context(patch.object(Task, "entry", lambda task, *_: task.compute(silent)))
        for name, task in TASKS[family]().items():
            entry = task.entry()
            numbers |= {f"{name}: {k}": checksum(k, v) for k, v in entry.items()}
            if "points" in entry:
                numbers[f"{name}: log density"] = log_densities(task.problem.target)
    return numbers


def frozen(family):
    file = FOLDER / f"{family}.json"
    return json.loads(file.read_text()) if file.exists() else {"version": 0}


if __name__ == "__main__":
    for family in TASKS:
        if version(family) > frozen(family)["version"]:
            record = {"version": version(family), **measure(family)}
            lines = (f" {json.dumps(k)}: {json.dumps(v)}" for k, v in record.items())
            (FOLDER / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print(f"Froze version {version(family)} of {family}.")
