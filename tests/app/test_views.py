"""Links, lessons and exports, without a browser."""

import io
import runpy
from urllib.parse import parse_qs

import arviz
import pandas as pd
import pytest
from support import reference
from support.app import script_of

from modelkit import InputError, data
from modelkit.charts import Figure, series
from modelkit.explorer.lessons import lessons
from modelkit.explorer.menu import PAGES
from modelkit.explorer.prepared import prepared_tasks
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.shell.library import Library
from modelkit.explorer.shell.text import literal
from modelkit.explorer.shell.uploads import Upload
from modelkit.inference import cache

LESSONS = lessons()
OPENINGS = [page(tab=tab) for page in PAGES.values() for tab in page.tab.options]
HOSTILE = '=cmd|\' "a" \\ ![x](http://a.b) :red[$1$] <b>'


def test_the_shipped_fits_are_just_those_that_the_pages_ask_for():
    shipped = {file.name for file in cache.SHIPPED.iterdir()}
    assert shipped == set(prepared_tasks()), "run `modelkit warm --ship`"
    assert all(getattr(task.run(), "converged", True) is True for task in prepared_tasks().values())


def test_a_kept_result_depends_on_every_argument():
    kept, table = RegimeView().memo.call, pd.DataFrame({"a": [1.0, 2.0]})
    assert [kept(len, items) for items in ([1], [1, 2, 3], {"a": 1, "b": 2})] == [1, 3, 2]
    assert [kept(each.sum)["a"] for each in (table, 2 * table)] == [3, 6]
    assert [kept(lambda n=n: n) for n in (1, 2)] == [1, 2]
    assert kept(pd.DataFrame.describe, table) is kept(pd.DataFrame.describe, table.copy())


def test_a_link_reproduces_its_view():
    for view in (*OPENINGS, *(lesson.view for lesson in LESSONS.values())):
        for spelt_out in ((), view.settings()):
            assert view.from_text(view.link(*spelt_out)).values == view.values


def test_links_already_shared_keep_their_meaning():
    """A link leaves defaults out, so they are part of its format. Add to this file; never edit
    it."""
    for name, link in reference("links").items():
        path = name.split()[0]
        stored = parse_qs(link, keep_blank_values=True)
        opened = PAGES[path].parse({"v": stored.pop("v"), "series": stored.get("series", [])})[0]
        now = opened.query(*stored)
        assert {setting: now[setting] for setting in stored} == stored


def test_values_in_a_link_are_bounded_like_the_widgets():
    query = {
        "sticky": ["1e9"],
        "regimes": ["99"],
        "model": ["x"],
        "seed": ["nan"],
        "lags": ["2"],
        "other": ["1"],
    }
    view, refused = RegimeView.parse(query)
    assert (view.values, len(refused)) == ({"lags": 2}, 4)


def run_script(view, folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "view.py").write_text(script_of(view), encoding="utf-8")
    return runpy.run_path("view.py")


@pytest.mark.parametrize(
    "view",
    [
        *(view for view in OPENINGS if view.tab != "maths"),
        *(each.view for each in LESSONS.values()),
    ],
    ids=lambda v: f"{v.path}-{v.lesson or v.tab}",
)
def test_the_script_makes_the_pages_charts_from_the_same_cached_fits(
    view, headless, tmp_path, monkeypatch
):
    text, asked, get = script_of(view), set(), cache.get
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Figure, "to_svg", lambda figure: figure.title)
    monkeypatch.setattr(
        cache, "get", lambda key: asked.add(key) or get(key) or pytest.fail("a refit")
    )
    exec(text, made := {})
    assert "explorer" not in text
    assert {task.key for task in view.tasks()} <= asked
    scripted = {each.title: each.to_csv() for each in made.values() if isinstance(each, Figure)}
    assert scripted == {figure.title: figure.to_csv() for figure in headless}
    assert {file.read_text("utf-8") for file in tmp_path.glob("*.svg")} == set(scripted)
    for figure in headless:
        figure.altair().to_dict()  # raises unless the specification is valid Vega-Lite


def test_names_from_a_file_stay_text_in_scripts_charts_markdown_and_spreadsheets(
    headless, tmp_path, monkeypatch
):
    data.load("GDPC1", start="2009Q4", end="2019Q3").rename(HOSTILE).to_csv(tmp_path / "it's.csv")
    library = Library((Upload.read("it's.csv", (tmp_path / "it's.csv").read_bytes()),))
    view = RegimeView(library, series=f"file:{HOSTILE}")
    assert not view.request.public
    made = run_script(view, tmp_path, monkeypatch)
    pd.testing.assert_series_equal(made["y"], view.y)
    assert f"'{HOSTILE}, percent change: Data" in pd.read_csv(io.StringIO(made["figure"].to_csv()))
    assert (tmp_path / "figure.svg").read_text("utf-8").count("<path") > 5
    figure = series.line(view.y, data.About(HOSTILE))
    assert "<b>" not in figure.to_svg()
    assert pd.read_csv(io.StringIO(figure.to_csv())).columns[1].startswith(f"'{HOSTILE}")
    assert not any(mark in literal(HOSTILE) for mark in ("![", "](", "http://", "$1$", "<b>"))
    with pytest.raises(InputError, match="uploaded file"):
        _ = RegimeView(series=f"file:{HOSTILE}").y


def test_the_trace_opens_in_arviz(tmp_path):
    fit = RegimeView().request.run()
    (tmp_path / "trace.nc").write_bytes(fit.to_netcdf())
    opened = arviz.from_netcdf(tmp_path / "trace.nc")
    assert (opened.posterior["sigma"].values == fit.trace.posterior["sigma"].values).all()
