"""Pictures and tables taken away from a page."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import dated
from support.app import show

from modelkit import InputError, data
from modelkit.charts import render, series
from modelkit.explorer.decomposition.tabs import DecompositionView
from modelkit.explorer.lessons import lessons
from modelkit.explorer.menu import PAGES
from modelkit.explorer.regimes.tabs import RegimeView

EVERY_ODD_CHARACTER = "".join(map(chr, [*range(0xA1), 0x2028, 0xFFFE, 0xFFFF, 0x1F600]))


def csv(figure):
    return pd.read_csv(io.StringIO(figure.to_csv()), index_col=0)


def chart_named(name):
    return series.line(dated(range(20)), data.About(name, name, name))


def test_no_text_can_spoil_a_picture():
    figure = chart_named(f"Sales{EVERY_ODD_CHARACTER} index")
    assert "Sales" in "".join(ElementTree.fromstring(figure.to_svg()).itertext())
    assert figure.to_png().startswith(b"\x89PNG")


def test_a_control_character_in_a_pin_still_exports(headless):
    show(RegimeView(tab="compare", pins=["skip_from=%1A"]))
    assert "leave out from" in headless[0].to_svg()


def test_a_renderer_that_aborts_takes_only_its_own_process(monkeypatch):
    monkeypatch.setattr(render, "PROGRAM", "import os; os.abort()")
    with pytest.raises(InputError, match="couldn't be made into a picture"):
        chart_named("y").to_svg()


def test_decomposition_tables_hold_what_their_headings_say(headless):
    show(view := DecompositionView())
    parts, smoothed = map(csv, headless)
    heading = "US consumer prices, percent change from a year ago"
    for table in (smoothed, parts):
        assert [name for name in table if np.allclose(table[name], view.y)] == [heading]
    np.testing.assert_allclose(
        smoothed[f"ETS(A,Ad,N) ({heading}): Level"], view.ets_fit.task.run().states()["level"]
    )
    trend = parts.filter(
        regex=r"^Structural trend, with Federal funds rate at its mean.*[Ss]moothed$"
    )
    np.testing.assert_allclose(trend.squeeze(), view.request.run().components()["trend"])


def test_a_forecasts_table_has_its_units_and_its_scenario(headless):
    show(lessons()["fed-funds"].view)
    table = csv(headless[0])
    assert "Labor Statistics; Federal Reserve Board" in headless[0].source
    assert table["Federal funds rate, percent: Scenario"].iloc[-6:].tolist() == [
        0.5,
        0.5,
        1,
        1,
        2,
        2,
    ]
    assert table["US consumer prices, percent change from a year ago: Structural"].count() == 6


@pytest.mark.parametrize(
    "view",
    [page(tab=tab) for page in PAGES.values() for tab in page.tab.options],
    ids=lambda view: f"{view.path}-{view.tab}",
)
def test_a_charts_own_download_is_its_table_with_real_headings(view, headless):
    app = show(view)
    parts = [part for figure in headless for part in figure.parts or [figure]]
    for part, drawn in zip(parts, app.get("vega_lite_chart"), strict=True):
        first = pa.ipc.open_stream(drawn.proto.datasets[0].data.data).read_pandas()
        assert list(first) == list(pd.read_csv(io.StringIO(part.to_csv())))
    for figure in (*headless, *parts):
        for heading in pd.read_csv(io.StringIO(figure.to_csv())):
            assert not re.search(r"^(x|at|y\d*|index|chart)$|Unnamed|continued", heading), heading


def test_a_transformed_series_isnt_captioned_as_its_level():
    own = data.load("GDPC1").rename("Sales")
    own.attrs = {}
    assert data.about(data.prepare(own, "pch")).heading == "Sales, percent change"
    assert data.about(data.prepare(data.load("GDPC1"), "pch")).unit == "percent change"
    assert data.about(data.load("GDPC1").diff()).unit == ""
