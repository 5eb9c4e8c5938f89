"""A chart with no axes, as a few hundred bytes of SVG that a browser draws at once."""

from collections.abc import Sequence

import numpy as np

from modelkit.arrays import Array
from modelkit.charts import palette
from modelkit.charts.marks import Band, Mark

WIDTH, HEIGHT = 300, 110


def thumbnail(marks: Sequence[Mark]) -> str:
    """Bands are filled and everything else is drawn as a line. All have values at the same x."""
    curves = [
        np.array(
            np.broadcast_arrays(m.lower, m.upper) if isinstance(m, Band) else [m.values],
            dtype=float,
        )
        for m in marks
    ]
    low, high = min(map(np.nanmin, curves)), max(map(np.nanmax, curves))
    shapes = []
    for mark, values in zip(marks, curves, strict=True):
        x = np.linspace(2, WIDTH - 2, values.shape[1])
        y = HEIGHT - 3 - (HEIGHT - 6) * (values - low) / (high - low)
        colour = palette.GREY if mark.colour == palette.INK else mark.colour
        if isinstance(mark, Band):
            outline = _path(np.r_[x, x[::-1]], np.r_[y[0], y[1, ::-1]])
            shapes.append(f'<path d="{outline}" fill="{colour}" opacity="0.28"/>')
        else:
            style = f'fill="none" stroke="{colour}" stroke-width="1.8" stroke-linejoin="round"'
            shapes.append(f'<path d="{_path(x, y[0])}" {style}/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} '
        f'{HEIGHT}">{"".join(shapes)}</svg>'
    )


def _path(x: Array, y: Array) -> str:
    follows = np.r_[False, ~np.isnan(y[:-1])]
    points = zip(x, y, follows, strict=True)
    return "".join(
        f"{'L' if joined else 'M'}{a:.1f} {b:.1f}" for a, b, joined in points if not np.isnan(b)
    )
