"""A Markov chain as circles and arrows."""

import altair as alt
import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.charts import palette
from modelkit.charts.figure import Figure, Panels
from modelkit.charts.layers import INK, colours, panel

RADIUS = 46  # all lengths are in pixels from the centre, so circles stay round at any width


def chain(transitions: pd.DataFrame) -> Figure:
    """`transitions` has a row for each regime moved from, and a column for each moved to."""
    names, count = list(transitions.index), len(transitions)
    turn = np.pi + (np.pi / 4 if count == 4 else np.pi / 6 if count == 3 else 0)
    angles = turn + 2 * np.pi * np.arange(count) / count
    centres = (92 if count < 3 else 128) * np.exp(1j * angles)
    height, points, heads, texts = 200 if count < 3 else 360, [], [], []
    for (i, j), chance in np.ndenumerate(transitions.to_numpy()):
        curve, label = _loop(centres[i], count) if i == j else _arc(centres[i], centres[j])
        points += [(z.real, z.imag, f"{i} {j}", float(k), names[i]) for k, z in enumerate(curve)]
        heading = np.degrees(np.angle(curve[-1] - curve[-2])) + 90
        heads.append((curve[-1].real, curve[-1].imag, heading % 360, names[i]))
        spoken = f"From {names[i]} to {names[j]}: {chance:.0%}"
        texts.append((label.real, label.imag, f"{chance:.0%}", spoken))
    datasets = {"values": pd.DataFrame({"x": centres.real, "y": centres.imag, "regime": names})}
    datasets["curves"] = pd.DataFrame(points, columns=["x", "y", "curve", "step", "regime"])
    datasets["heads"] = pd.DataFrame(heads, columns=["x", "y", "angle", "regime"])
    datasets["texts"] = pd.DataFrame(texts, columns=["x", "y", "text", "spoken"])
    layers = list(datasets)

    def panels() -> Panels:
        drop = {3: -15, 4: 0}.get(count, 22)
        x, y = alt.ExprRef("room / 2 + datum.x"), alt.ExprRef(f"{height / 2 + drop} + datum.y")
        at = {"x": alt.value(x), "y": alt.value(y)}
        nodes, curves, tips, chances = (alt.Chart(alt.NamedData(n)).encode(**at) for n in layers)
        colour = colours("regime", palette.of_regimes(names)).legend(None)
        circles = nodes.mark_circle(size=(2 * RADIUS) ** 2, opacity=0.25).encode(colour)
        words = nodes.mark_text(color=INK).encode(text="regime:N")
        curves = curves.mark_line(strokeWidth=2).encode(colour, detail="curve:N", order="step:Q")
        tips = tips.mark_point(shape="triangle", filled=True, size=110)
        tips = tips.encode(colour, alt.Angle("angle:Q", scale=None))
        chances = chances.mark_text(color=INK, fontWeight="bold", aria=True)
        chances = chances.encode(text="text:N", description="spoken:N")
        yield panel("", height, circles, words, curves, tips, chances)

    description = "Arrows between the regimes, with the chance of each move."
    table = transitions.add_prefix("Chance of moving to ").rename_axis(index="From")
    return Figure("Chance of each move in one period", description, panels, datasets, table)


def _arc(start: complex, end: complex) -> tuple[Array, complex]:
    """Points, as complex numbers, on a bowed arrow between two circles, and its label's place."""
    along = (end - start) / abs(end - start)
    share = np.linspace(0, 1, 60)
    curve = start + (end - start) * share - 1j * along * 24 * np.sin(np.pi * share)
    clear = curve[(abs(curve - start) > RADIUS + 2) & (abs(curve - end) > RADIUS + 6)]
    crosses_centre = abs(start + end) < 1 and abs(start) > 100
    return clear, clear[len(clear) // (6 if crosses_centre else 2)] - 1j * along * 15


def _loop(centre: complex, count: int) -> tuple[Array, complex]:
    outward = -1j if count < 3 else 1j * np.sign(centre.imag)
    ring = centre + outward * (RADIUS + 8 + 20 * np.exp(1j * np.linspace(-2.2, 2.2, 40)))
    return ring[abs(ring - centre) > RADIUS + 4], centre + outward * (RADIUS + 40)
