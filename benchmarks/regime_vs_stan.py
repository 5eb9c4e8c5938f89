"""Effective draws per CPU second for the momentum model: modelkit beside CmdStan, in one run.

    micromamba create -p stan -c conda-forge cmdstan
    micromamba run -p stan .venv/bin/python benchmarks/regime_vs_stan.py

Stan runs four chains at its defaults. Both sides are timed with warm-up and without compiling.
modelkit's time also covers its mode search, diagnostics, retries and regime probabilities.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from common import afresh, child_cpu

from modelkit import data, regime

SEEDS = range(1, 8)


def series() -> dict[str, pd.Series]:
    truth = {
        "alpha": [0.1, 0],
        "rho": 0.9,
        "p": [0.8, 0.9],
        "sigma": [0.8, 0.3],
        "x0": 0.5,
        "y0": 0,
    }
    return {
        "GDP 2010Q1-2019Q3": data.load("GDPC1", "pch", "2010Q1", "2019Q3"),
        "GDP 2010Q1-2026Q2": data.load("GDPC1", "pch", "2010Q1", "2026Q2"),
        "GDP 1969Q2-2019Q3": data.load("GDPC1", "pch", "1969Q2", "2019Q3"),
        "GDP 1947Q2-2026Q2": data.load("GDPC1", "pch", "1947Q2", "2026Q2"),
        "simulated": regime.simulate(regime.Momentum(), truth, 808)["y"],
    }


def build_stan(folder: Path) -> Path:
    shutil.copy(Path(__file__).with_name("momentum.stan"), folder)
    command = ["make", "-C", os.environ["CMDSTAN"], str(folder / "momentum")]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "momentum"


def run_stan(program: Path, y: pd.Series, seed: int) -> tuple[float, float]:
    """CPU seconds and the smallest bulk ESS. Where Stan's chains settle in different modes, its
    pooled ESS is near zero, so it is credited with the sum over chains if that is more."""
    (program.parent / "y.json").write_text(json.dumps({"T": len(y), "y": list(y), "sticky": 5}))
    command = (
        f"sample num_chains=4 data file=y.json random seed={seed} output file=out.csv refresh=0"
    )
    before = child_cpu()
    subprocess.run([program, *command.split()], cwd=program.parent, check=True, capture_output=True)
    seconds = child_cpu() - before
    chains = [pd.read_csv(file, comment="#") for file in program.parent.glob("out_*.csv")]
    draws = np.array([chain.filter(regex="[^_]$").T for chain in chains]).swapaxes(0, 1)
    pooled = array_stats.ess(draws).min()
    if array_stats.rhat(draws).max() > 1.05:
        return seconds, max(pooled, array_stats.ess(draws[:, :, None]).sum(axis=1).min())
    return seconds, pooled


def run_modelkit(y: pd.Series, seed: int) -> tuple[float, float]:
    """The ESS is the lower of the fit's own figure and ArviZ's on the trace it returns."""
    before = time.process_time()
    fit = afresh(regime.Request.of(y, regime.Momentum(), seed=seed))
    seconds = time.process_time() - before
    assert fit.converged, fit.verdict
    on_trace = array_stats.ess(fit.draws.to_numpy().T.reshape(len(fit.labels), 4, -1))
    return seconds, min(fit.posterior.ess_bulk.min(), on_trace.min())


def main() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        program = build_stan(Path(folder))
        run_modelkit(data.load("GDPC1", "pch", "2000Q1"), 0)
        for name, y in series().items():
            runs = np.array([(*run_stan(program, y, s), *run_modelkit(y, s)) for s in SEEDS])
            stan, ours = np.median(runs[:, 1::2] / runs[:, ::2], axis=0)
            rows[name] = {
                "T": len(y),
                "Stan CPU s": np.median(runs[:, 0]),
                "Stan ESS/s": stan,
                "modelkit CPU s": np.median(runs[:, 2]),
                "modelkit ESS/s": ours,
                "ratio": ours / stan,
            }
    print(pd.DataFrame(rows).T.round(2).to_string())


if __name__ == "__main__":
    main()
