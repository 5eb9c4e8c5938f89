"""Effective draws per CPU second on the small model, beside Dynare under Octave.

Dynare's model file is written out from modelkit's own equations and priors. Both sides' times
cover the search for the mode and the draws. modelkit's leaves out compiling.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from arviz_stats.base import array_stats
from common import afresh, child_cpu
from scipy.io import loadmat, savemat

from modelkit import dsge
from modelkit.dsge.linear import Linear, Variables

MODEL = dsge.SmallNK()
FAMILIES = {"normal": "normal", "gamma": "gamma", "beta": "beta", "invgamma": "inv_gamma"}


class Formula(str):
    """Arithmetic that writes itself down."""


for name, sign in {"add": "+", "sub": "-", "mul": "*", "truediv": "/"}.items():
    setattr(Formula, f"__{name}__", lambda a, b, s=sign: Formula(f"({a}{s}({b}))"))
    setattr(Formula, f"__r{name}__", lambda a, b, s=sign: Formula(f"(({b}){s}{a})"))


def written(expression: Linear) -> str:
    terms = (
        f"({c})*{v}({at:+d})" if at else f"({c})*{v or 1}"
        for (v, at), c in expression.terms.items()
    )
    return " + ".join(terms)


def model_file(draws: int) -> str:
    p, v = SimpleNamespace(**{name: Formula(name) for name in MODEL.parameters}), Variables()
    measured = {name: MODEL.measurements(p, v)[name] for name in MODEL.observed}
    plain = {name: value for name, value in MODEL.defaults.items() if not name.startswith("sd_")}
    lines = [
        f"var {' '.join([*MODEL.matrices(MODEL.defaults).variables, *measured])};",
        f"varexo {' '.join(MODEL.shocks)}; parameters {' '.join(plain)};",
        *(f"{name} = {value};" for name, value in plain.items()),
        "model(linear);",
        *(f"{written(left)} = {written(right)};" for left, right in MODEL.equations(p, v)),
        *(f"{name} = {written(right)};" for name, right in measured.items()),
        "end; steady_state_model;",
        *(f"{name} = {right.terms['', 0]};" for name, right in measured.items()),
        "end; estimated_params;",
        *(
            f"{name.replace('sd_', 'stderr e_')}, {q.value}, {FAMILIES[q.family]}_pdf, "
            f"{q.mean}, {q.sd};"
            for name, q in MODEL.parameters.items()
        ),
        f"end; varobs {' '.join(measured)};",
        f"estimation(datafile='us.mat', mode_compute=4, mh_replic={draws}, mh_nblocks=2,",
        "mh_jscale=0.5, mh_drop=0.1, nodiagnostic, nograph, plot_priors=0);",
    ]
    return "\n".join(lines)


def dynare(draws: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nk.mod").write_text(model_file(draws))
        savemat(Path(folder, "us.mat"), MODEL.data().to_dict("list"), oned_as="column")
        script = "addpath /usr/lib/dynare/matlab; save_default_options('-mat7-binary'); dynare nk"
        before = child_cpu()
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        subprocess.run(
            ["octave-cli", "--eval", script],
            cwd=folder,
            check=True,
            capture_output=True,
            env=environment,
        )
        seconds = child_cpu() - before
        chains = [
            loadmat(file)["x2"][draws // 10 :].T
            for file in Path(folder).glob("nk/metropolis/*_mh1_blck*.mat")
        ]
    return seconds, array_stats.ess(np.stack(chains, axis=1)).min()


def modelkit(seed: int) -> tuple[float, float]:
    before = time.process_time()
    fit = afresh(dsge.Request.of(MODEL.data(), MODEL, seed=seed))
    return time.process_time() - before, fit.posterior.ess_bulk.min()


def main() -> None:
    seconds, ess = dynare(int(sys.argv[1]) if sys.argv[1:] else 20_000)
    print(f"Dynare: {seconds:.0f} CPU s, ESS {ess:.0f}, {ess / seconds:.3f} a second", flush=True)
    runs = np.array([modelkit(seed) for seed in range(4)][1:])
    rate = np.median(runs[:, 1] / runs[:, 0])
    print(
        f"modelkit: {np.median(runs[:, 0]):.1f} CPU s, {rate:.0f} a second, ratio "
        f"{rate * seconds / ess:.0f}"
    )


if __name__ == "__main__":
    main()
