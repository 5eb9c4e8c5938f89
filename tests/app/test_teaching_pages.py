"""The primer, the Beta page and the sandbox: what they export, and what the sandbox says."""

import io
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.app import script_of

from modelkit.charts import Figure
from modelkit.charts import primer as primer_charts
from modelkit.charts import priors as prior_charts
from modelkit.explorer.beta.tabs import BetaView
from modelkit.explorer.primer.steps import PrimerView
from modelkit.explorer.sandbox.tabs import SandboxView, headline
from modelkit.explorer.shell.diagnostics import DETAILS
from modelkit.primer import filtering, level
from modelkit.priors import StayPrior

PRIMER = PrimerView(
    seed=4,
    persistence=0.5,
    noise=2,
    date=9,
    particles=30,
    ratio=0.01,
    coefficient="reverting",
    drift=0.5,
    pieces=("cycle", "x", "holiday"),
    block_p=2,
    q=3,
    years=50,
    year=1920,
    gap=True,
    kind="filtered",
    hawk=2,
)
BETA = BetaView(sticky=12, leave=3, stays=7, switches=4, seed=5)
VIEWS = [
    *(view.replace(tab=tab) for view in (PRIMER, BETA) for tab in type(view).tab.options),
    PRIMER.replace(tab="filtering", state="chain"),
    SandboxView(),
    *(SandboxView(tab="diagnostics", detail=detail) for detail in list(DETAILS)[1:]),
]


def csv(figure):
    return pd.read_csv(io.StringIO(figure.to_csv()))


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: f"{view.path}-{view.tab}")
def test_the_script_makes_every_chart_on_the_page(view, headless, tmp_path, monkeypatch):
    text, drawn = script_of(view), headless
    monkeypatch.chdir(tmp_path)
    exec(text, made := {})
    scripted = {each.title: each.to_csv() for each in made.values() if isinstance(each, Figure)}
    assert scripted == {figure.title: figure.to_csv() for figure in drawn}
    assert len(list(tmp_path.glob("*.svg"))) == len(drawn)
    for heading in (heading for figure in drawn for heading in csv(figure)):
        assert not re.search(r"continued|[Aa]rea (lower|upper)|shading|^\d+$|Unnamed", heading)


def test_a_chains_table_has_a_row_for_each_state():
    step = filtering.chain_step(9, 2, 30, 4)
    table = csv(primer_charts.three_densities(step, particles=True))
    assert table["Hidden state"].tolist() == [-1, 1]
    np.testing.assert_allclose(table.filter(like="chance").sum(), [1, 1, 1])


def test_the_likelihoods_table_has_units_and_its_maximum():
    table = csv(primer_charts.likelihood_surface(level.surface(100)))
    best = table.loc[table["Log-likelihood"].idxmax()]
    assert best["Point"] == "Maximum"
    assert best["sd of the noise, 100 million m³ a year"] == pytest.approx(122.88, abs=0.01)
    assert table["Posterior probability of the cell"].sum() == pytest.approx(1)


def test_each_column_of_an_update_is_a_density():
    table = csv(prior_charts.update(StayPrior(5, 2), 18, 2)).filter(like="Density")
    np.testing.assert_allclose(table.mean(), [1, 1, 1], atol=0.005)


def sandbox_says(**settings):
    """Of a fit that is wrong in the first period alone."""
    view = SandboxView(**settings)
    in_a = view.simulated["regime"] == 0
    in_a.iloc[0] = not in_a.iloc[0]
    fit = SimpleNamespace(matching=lambda _: ["a", "b"], probabilities=lambda: {"a": 1.0 * in_a})
    return headline(view, fit)


def test_the_sandbox_claims_a_find_only_where_there_is_something_to_find():
    assert "right regime in **99.9%**" in sandbox_says(periods=1000)
    assert "nothing to find" in sandbox_says(gap=0)
    assert "right regime" in sandbox_says(gap=0, ratio=2)
    assert "never leaves regime B" in sandbox_says(periods=30, stay_a=0.99, stay_b=0.99)
    assert "never leaves regime A" in sandbox_says(periods=30, stay_a=0.99, stay_b=0.5, seed=3)


@pytest.mark.parametrize("seed", range(4))
def test_closing_the_sandboxs_gap_keeps_the_regimes_and_the_noise(seed):
    wide, closed = (SandboxView(gap=gap, ratio=2, seed=seed).simulated for gap in (5, 0))
    np.testing.assert_allclose(wide["y"] - 5 * wide["regime"], closed["y"], atol=2e-6)
