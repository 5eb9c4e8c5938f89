"""What users stored with the first release. Add to these files; never edit them."""

import json
from urllib.parse import parse_qs

import arviz
import pytest
from support import ROOT
from support.app import follow, home

from modelkit.explorer.lessons import course
from modelkit.explorer.regimes.tabs import RegimeView

FOLDER = ROOT / "tests" / "reference" / "released"
LINKS = json.loads((FOLDER / "links.json").read_text())


@pytest.mark.parametrize("name", LINKS)
def test_a_link_opens_whole(name, headless):
    path, query = LINKS[name].split("?")
    app = follow(home(), path, **parse_qs(query, keep_blank_values=True))
    assert (len(app.error), len(app.warning)) == (0, 0)
    assert headless


def test_a_lesson_file_opens_whole(monkeypatch):
    monkeypatch.setenv("MODELKIT_LESSONS", str(FOLDER / "course.toml"))
    assert not course().faults
    assert course().lessons["payrolls"].view.series == "PAYEMS"
    assert [v.sticky for v in course().lessons["two-priors"].view.compared.values()] == [5, 20]
    assert course().lessons["hike"].view.future["FEDFUNDS"].tolist() == [0.08] * 2 + [1] * 4


def test_a_trace_opens_with_the_names_that_a_new_one_has():
    then, now = arviz.from_netcdf(FOLDER / "trace.nc"), RegimeView().request.run().trace
    for name, draws in then.posterior.items():
        assert draws.dims == now.posterior[name].dims
        assert abs(draws.median() - now.posterior[name].median()) < 0.05
