"""The CPU time of a Bayesian backtest of core inflation, and of an impact analysis, with nothing
cached but the compiled filter."""

import os
import tempfile
import time

from modelkit import data, ensemble, structural


def timed(name, work):
    began = time.process_time()
    result = work()
    print(f"{name}: {time.process_time() - began:.1f} CPU seconds")
    return result


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MODELKIT_CACHE_DIR"]:
        y, x = data.load("CPILFESL", "pc1"), data.load("FEDFUNDS")
        model = structural.Model("semilocal", dynamic=("FEDFUNDS",))
        scores = timed("Backtest", lambda: ensemble.backtest(y, model, x, method="nuts"))
        print(scores.groupby("forecaster").mean().round(3))

        # With seed 1 this would be the lesson's fit, which is shipped.
        drivers, rear = data.load("UKDrivers"), data.load("UKRearSeats")
        law = timed("Impact", lambda: structural.impact(drivers, "1983-02", rear, seed=2))
        timed("Its placebos", law.placebo)
        print(law.summary().round(3))
