"""The DSGE page keeps its controls through an error, and its sentences and exports are true."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.app import click, script_of, show
from support.app import text as words

from modelkit import InputError, dsge
from modelkit.charts import dsge as charts
from modelkit.explorer.dsge import sentences as text
from modelkit.explorer.dsge.model import slider_range
from modelkit.explorer.dsge.tabs import DsgeView
from modelkit.explorer.lessons import lessons

SMALL, LARGE = dsge.SmallNK(), dsge.SmetsWouters()


@pytest.fixture
def run(headless):
    return lambda **settings: show(DsgeView(**settings))


def exported(figure):
    return pd.read_csv(io.StringIO(figure.to_csv()))


@pytest.mark.parametrize("estimated", [False, True])
@pytest.mark.parametrize(
    ("dates", "reason"),
    [
        ({"start": "2005Q1"}, "widen it"),
        ({"start": "soon"}, "a date"),
        ({"start": "2000Q1", "end": "1990Q1"}, "comes after"),
        ({"start": "2100", "end": "2110"}, "widen it"),
    ],
)
def test_a_bad_sample_keeps_the_slider_that_cures_it(run, dates, reason, estimated):
    app = run(estimated=estimated, **dates)
    assert reason in app.error[0].value
    assert app.tabs
    app.select_slider[0].set_range("1984 Q1", "2007 Q4").run()
    assert not app.error
    assert app.get("vega_lite_chart")


def test_a_bad_prior_keeps_every_control(run):
    app = run(estimated=True, prior_means=(("rho_u", 2),))
    assert "between 0 and 1" in app.error[0].value
    assert [slider.label for slider in app.select_slider] == ["Sample"]
    assert app.tabs
    app.session_state["edit-priors"] = True
    click(app.run(), "Back to the usual priors")
    assert not app.error


def test_the_script_needs_no_setting_that_its_picture_doesnt(headless, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    view = DsgeView(tab="determinacy", start="soon", prior_means=(("rho_u", 2),))
    made = {}
    exec(script_of(view), made)
    assert made["figure"].title == "Determinacy"


def test_a_link_past_the_data_opens_and_says_where_they_end(run):
    app = run(model="sw", end="2026Q2")
    assert not app.error
    assert "cover only 1947 Q3 to 2004 Q4" in words(app)


def test_the_gap_is_said_to_be_the_models_and_the_bound_to_be_unknown_to_it(run):
    said = words(run(tab="hidden", end="2026Q2"))
    gap = SMALL.analyse({}, SMALL.data(end="2026Q2")).smoothed("gap")["mean"]
    assert "not the Congressional Budget Office's" in said
    assert f"averages {gap['2009':'2015'].mean():+.1f}%" in said
    assert "knows no lower bound" in said
    assert "October 2025" in said
    assert "shadow" not in said
    assert not re.search("averages|lower bound|October", words(run(tab="hidden")))


def test_unobserved_dates_are_marked_and_not_called_data():
    y = SMALL.data()
    y.loc["2006", "ffr"] = np.nan
    analysis = SMALL.analyse({}, y)
    for figure in (
        charts.hidden(analysis),
        charts.history(analysis, "ffr"),
        charts.fans(analysis).parts[2],
    ):
        assert "ot observed" in str(figure.spec)
    assert charts.hidden(analysis).table.filter(like="not observed").count().tolist() == [4, 4]
    assert "ot observed" not in str(charts.history(analysis, "infl").spec)
    exact = [name for name in SMALL.reported if "data exactly" in text.adding_up(analysis, name)]
    assert exact == ["infl", "ygr"]


def sliders(model, *names):
    ends = {name: [round(100 * end) for end in slider_range(model, name)] for name in names}
    return st.fixed_dictionaries({n: st.integers(*ends[n]).map(lambda k: k / 100) for n in names})


@given(sliders(SMALL, "psi1", "psi2", "kappa", "rbar"))
@example({"psi1": 0, "psi2": 1.5, "kappa": 0.01, "rbar": 7})
@example({"psi1": 1, "psi2": 0.01})
@example({"psi1": 0.98, "psi2": 0.6})
@example({"psi1": 0.9, "psi2": 1.01, "kappa": 0.1, "rbar": 4})
def test_the_numbers_in_the_determinacy_sentence_bear_out_its_verdict(params):
    sentence = text.determinacy(SMALL, SMALL.checked(params))
    unique = SMALL.verdict(params) == "unique"
    assert ("one stable solution" in sentence) == unique
    given, *needed = map(float, re.findall(r"\*\*([\d.]+)\*\*", sentence))
    if needed:
        assert (given > needed[0]) == unique
        assert given != needed[0]
    else:
        assert ("any answer would do" if unique else "exactly on the line") in sentence


def test_no_map_is_drawn_where_the_taylor_principle_fails(run):
    extreme = {"r_pi": 3, "r_y": 0.01, "r_dy": 0.01, "rho": 0.92, "xi_p": 0.35, "xi_w": 0.21}
    extreme |= {"h": 0.99, "sigma_c": 0.25, "iota_p": 0.8, "psi": 0.01, "phi_p": 1.68}
    extreme |= {"beta_rate": 0.01, "gamma_bar": 0.5}
    app = run(model="sw", tab="determinacy", params=tuple(extreme.items()))
    assert "no longer says" in words(app)
    assert "needs more than" not in words(app)
    assert not app.get("vega_lite_chart")


def test_parameters_that_rounding_defeats_are_refused(monkeypatch):
    from modelkit.statespace import estimates

    exact = estimates.mixture
    monkeypatch.setattr(estimates, "mixture", lambda *moments: exact(*moments) + 0.1)
    with pytest.raises(InputError, match="too extreme"):
        SMALL.analyse({})


def test_a_peak_below_the_steady_state_is_called_below():
    sentence = text.history(SMALL.analyse({}, SMALL.data("2009", "2015")), "ffr")
    assert "below the model's steady state of 5.00" in sentence
    assert re.search(r"push down, \*\*-", sentence)


@pytest.mark.parametrize("model", [SMALL, LARGE])
def test_the_responses_headline_gives_the_peaks_that_are_drawn(model):
    analysis, shock = model.analyse({}), model.policy_shock
    drawn = charts.responses(analysis, shock).table.filter(like="Policy rate").max().item()
    assert f"policy rate by **{drawn:+.2f}**" in text.responses(analysis, shock)
    assert 0.3 < drawn < 1  # at an annual rate in both


def test_a_series_that_a_shock_leaves_alone_is_said_not_to_move():
    assert text.responses(SMALL.analyse({"rho_z": 0}), "e_z").count("not at all") == 3


def test_the_priors_part_is_computed_from_two_fits_of_the_sample(run):
    said = words(run(tab="posterior"))
    usual, loose = (view.fit.task.run() for view in DsgeView().rivals.values())
    for fit in (usual, loose):
        assert f" {fit.draws['kappa'].median():.3f} (90%" in said
    assert "largely the prior's doing" in said
    assert "roughly agree" in text.under_priors({"these": usual, "those": usual})
    assert "prior's doing" not in words(run(tab="posterior", model="sw"))


def test_the_rival_fit_differs_only_in_the_contested_priors():
    view = DsgeView(start="1990Q1", prior_means=(("kappa", 0.3), ("tau", 3)))
    assert list(view.rivals) == ["your priors", "the usual priors"]
    rival = view.rivals["the usual priors"]
    assert rival.spec == dsge.SmallNK({"tau": (3, 0.5)})
    assert rival.y.equals(view.y)
    assert next(iter(lessons()["loose-priors"].view.rivals)) == "the looser priors"


@pytest.mark.parametrize("model", [SMALL, LARGE])
def test_exports_name_what_they_hold_and_its_units(model):
    analysis, inflation = model.analyse({}), list(model.reported)[1]
    title, table = model.reported[inflation], exported(charts.history(analysis, inflation))
    assert all(heading.startswith(title) for heading in table.columns[1:])
    np.testing.assert_allclose(table[f"{title}: data"], model.data()[inflation])
    parts = table.filter(regex="due to|steady state")
    np.testing.assert_allclose(parts.sum(axis=1), table[f"{title}: total"])

    responses = charts.responses(analysis, next(iter(model.shocks))).to_csv()
    assert "Inflation, percentage points, annual rate" in responses
    assert "band" not in responses  # the parameters are known
    past = charts.fans(analysis).parts[1].table.loc[model.data().index[-1]].dropna()
    assert past.tolist() == [model.data()[inflation].iloc[-1]]
    assert "Forecast" not in past.index[0]

    edges = exported(charts.determinacy(model, model.defaults, 1))
    assert edges.shape[1] == 3
    assert edges.iloc[0].tolist()[:2] == pytest.approx([0, 1])


def test_the_posterior_tabs_script_draws_the_posterior(headless, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = {}
    exec(script_of(DsgeView(tab="posterior")), made)
    assert made["figure_2"].title == "Prior and posterior"
    assert made["figure"].table.sum().tolist() == pytest.approx([1, 1], abs=0.01)
