"""The Kalman gradient beside statsmodels and pymc-extras, and automatic ETS beside R.

PYMC_EXTRAS_PYTHON names the Python of an environment with pymc-extras, and RSCRIPT an Rscript with
the forecast package. A peer that isn't named is skipped.
"""

import io
import os
import subprocess

import numpy as np
from common import afresh, median_seconds
from statsmodels.tsa.statespace.structural import UnobservedComponents

from modelkit import data, ets, structural
from modelkit.inference.density import Density
from modelkit.inference.progress import silent

EXTRAS = """
import sys, time, numpy as np, pandas as pd, pymc as pm, pytensor.tensor as pt
from pymc_extras.statespace import structural as st
y = pd.DataFrame({"data": np.loadtxt(sys.stdin)}, pd.date_range("1954-07", periods=800, freq="MS"))
trend = getattr(st, "LevelTrend", None) or st.LevelTrendComponent
parts = trend(order=3, innovations_order=3, name="trend") + st.MeasurementError(name="obs")
space = parts.build(verbose=False)
with pm.Model(coords=space.coords) as model:
    pm.Deterministic("P0", pt.eye(3) * 10)
    pm.Deterministic("initial_trend", pt.zeros(3))
    pm.HalfNormal("sigma_trend", shape=3)
    pm.HalfNormal("sigma_obs")
    space.build_statespace_graph(y)
function = model.logp_dlogp_function(ravel_inputs=True, mode="NUMBA")
function.set_extra_values({})
times = []
for _ in range(31):
    began = time.perf_counter()
    function(np.full(4, -1.0))
    times.append(time.perf_counter() - began)
print(np.median(times))
"""
R = """suppressMessages(library(forecast)); y <- ts(scan("stdin", quiet = TRUE), frequency = 12)
cat(median(replicate(3, system.time(ets(y))[["elapsed"]])))"""

INFLATION, RATE = data.load("CPIAUCSL", "pc1", "1954-07", "2021-02"), data.load("FEDFUNDS")
CYCLE = {"cycle": True, "stochastic_cycle": True, "damped_cycle": True}
MODELS = {
    "local level": (structural.Model(), {"level": "llevel"}),
    "linear trend + monthly season": (
        structural.Model("linear", "moving"),
        {"level": "lltrend", "seasonal": 12},
    ),
    "level + cycle": (structural.Model(cycle=True), {"level": "llevel", **CYCLE}),
    "level + AR(2) + predictor": (
        structural.Model(arima=(2, 0, 0), predictors=("FEDFUNDS",)),
        {
            "level": "llevel",
            "autoregressive": 2,
            "exog": RATE[INFLATION.index].to_numpy(),
            "mle_regression": False,
        },
    ),
}


def ours(model: structural.Model) -> float:
    """Seconds for the log posterior and its gradient, as the sampler calls it."""
    target = structural.Request.of(INFLATION, model, RATE).problem.target
    density, points = Density(target, silent), target.draw_prior(50, np.random.default_rng(0))
    return median_seconds(lambda: density.evaluate(points)) / 50


def peer(command: list[str], values: np.ndarray) -> float:
    text = io.StringIO()
    np.savetxt(text, values)
    done = subprocess.run(
        command, input=text.getvalue(), capture_output=True, text=True, check=True
    )
    return float(done.stdout.split()[-1])


def report(name: str, own: float, other: float, who: str) -> None:
    print(
        f"{name}: {own * 1e3:.3g} ms, {who} {other * 1e3:.3g} ms, ratio {other / own:.1f}",
        flush=True,
    )


def main() -> None:
    for name, (model, options) in MODELS.items():
        theirs = UnobservedComponents(INFLATION.to_numpy(), **options)
        at = np.array(theirs.start_params)
        report(
            name,
            ours(model),
            median_seconds(lambda m=theirs, p=at: (m.loglike(p), m.score(p))),
            "statsmodels",
        )
    if python := os.environ.get("PYMC_EXTRAS_PYTHON"):
        lecture = structural.Model("semilocal", dynamic=("FEDFUNDS",), priors="bsts")
        report(
            "three states",
            ours(lecture),
            peer([python, "-c", EXTRAS], INFLATION.to_numpy()),
            "pymc-extras",
        )
    if rscript := os.environ.get("RSCRIPT"):
        for y in (INFLATION, data.load("AirPassengers"), data.load("UNRATENSA")):
            own = median_seconds(lambda y=y: afresh(ets.Request.of(y, ets.Model())), 3)
            report(f"automatic ETS, {y.name}", own, peer([rscript, "-e", R], y.to_numpy()), "R")


if __name__ == "__main__":
    main()
