"""What the tests and benchmarks share: outside results, a mock FRED, a server and a browser."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[2]


def reference(name):
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


def dated(values, start="1950Q1", name="y"):
    return pd.Series(
        values, pd.period_range(pd.Period(start), periods=len(values)), dtype=float, name=name
    )


def finite_differences(function, point, step=1e-6):
    point = np.array(point, dtype=float)
    gradient = np.empty(point.shape)
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = step
        gradient[index] = (function(point + nudge) - function(point - nudge)) / (2 * step)
    return gradient


def sample_file(name, **corrections):
    from modelkit import data

    return data.read(ROOT / "tests" / "data" / "samples" / name, **corrections)
