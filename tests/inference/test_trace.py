"""Every family's trace, as ArviZ uses it, and its PyMC model."""

import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache

import arviz as az
import numpy as np
import pytest
from scipy import stats
from support import ROOT, dated

from modelkit import data, dsge, regime, structural
from modelkit.inference.posterior import CHAINS

GDP = data.load("GDPC1", "pch", "2000Q1", "2019Q3")
AIRLINE = data.load("AirPassengers", end="1953")
SMALL = dsge.SmallNK()
PAIRS = {
    "regime": (regime, GDP, regime.Momentum(), regime.BusinessCycle()),
    "structural": (
        structural,
        AIRLINE.mask(AIRLINE.index == "1951-03"),
        structural.Model("fixed", "fixed", log=True),
        structural.Model("level", "fixed", arima=(1, 0, 0)),
    ),
    "dsge": (dsge, SMALL.data("1998", "2007"), SMALL, dsge.SmallNK({"psi1": (2, 0.25)})),
}

pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape parameter of Pareto")


@cache
def fits(family):
    package, y, *models = PAIRS[family]
    return [package.fit(y, model) for model in models]


@pytest.mark.parametrize("family", PAIRS)
def test_arviz_cross_validates_compares_and_scales_the_priors(family):
    first, second = fits(family)
    loo = az.loo(first.trace)
    assert loo.n_data_points == len(first.y.dropna())
    assert 0 < loo.p < 2 * len(first.labels)
    table = az.compare({"first": first.trace, "second": second.trace})
    assert table["weight"].sum() == pytest.approx(1, abs=0.02)
    sensitivity = az.psense_summary(first.trace)
    assert sorted(sensitivity.index) == sorted(first.labels)
    assert (sensitivity[["prior", "likelihood"]].max() > 0).all()


@pytest.mark.parametrize("family", PAIRS)
def test_arviz_plots_the_energy_and_the_prior_beside_the_posterior(family):
    fit = fits(family)[1]
    assert "bfmi_points" in az.plot_energy(fit.trace, backend="none").viz
    drawn = az.plot_prior_posterior(fit.trace, backend="none").viz["dist"]
    assert set(drawn.data_vars) == set(fit.target.priors)


@pytest.mark.parametrize("family", PAIRS)
def test_the_file_has_the_whole_trace_with_replicates_in_the_units_of_y(family, tmp_path):
    fit = fits(family)[0]
    (tmp_path / "trace.nc").write_bytes(fit.to_netcdf())
    opened = az.from_netcdf(tmp_path / "trace.nc")
    assert "dealt by mode" in opened.attrs["chains"]
    assert set(opened.children) == set(fit.trace.children)
    scores = opened.log_likelihood["y"]
    np.testing.assert_array_equal(scores, fit.trace.log_likelihood["y"].sel(draw=scores.draw))
    y, made_up = opened.observed_data["y"], opened.posterior_predictive["y"]
    np.testing.assert_array_equal(y, fit.y.dropna())
    lower, upper = made_up.quantile([0.05, 0.95], ("chain", "draw"))
    assert ((lower < y) & (y < upper)).mean() > 0.75
    assert ((upper - lower).mean("date") < 8 * y.std("date")).all()


@pytest.mark.parametrize("family", PAIRS)
def test_the_pymc_model_has_the_names_and_dimensions_of_the_trace(family):
    package, y, _, model = PAIRS[family]
    graph = package.pymc_model(y, model)
    for name, draws in fits(family)[1].trace.posterior.items():
        assert tuple(graph.named_vars_to_dims.get(name, ())) == draws.dims[2:]
        assert name in graph.named_vars
        assert all(list(graph.coords[d]) == list(draws[d]) for d in draws.dims[2:])


def test_the_pymc_model_numbers_regimes_that_only_a_fit_can_name():
    graph = regime.pymc_model(GDP, regime.Switching(switching=("intercept",)))
    assert graph.coords == {"regime": ("regime 1", "regime 2")}
    assert graph["intercept"].ndim == 1 > graph["sigma"].ndim


def test_each_draws_densities_are_those_of_its_own_parameters():
    fit = fits("regime")[1]
    draw = {"chain": 2, "draw": 17}
    params = {name: values.to_numpy() for name, values in fit.trace.posterior.sel(draw).items()}
    without = regime.at(GDP.mask(GDP.index == "2008Q4"), fit.model, params).loglik
    assert fit.trace.log_likelihood["y"].sel(draw).sel(date="2008Q4") == pytest.approx(
        regime.at(GDP, fit.model, params).loglik - without, rel=1e-5
    )
    trace = fits("dsge")[0].trace
    stated = stats.gamma(36, scale=1 / 24)  # not that of the distance above its floor
    np.testing.assert_allclose(trace.log_prior["psi1"], stated.logpdf(trace.posterior["psi1"]))
    assert stats.kstest(trace.prior["psi1"][0], stated.cdf).statistic < 0.002


def test_a_model_in_logs_is_scored_in_the_units_of_y():
    fit = fits("structural")[0]
    of_logs = structural.Request.of(np.log(fit.y), replace(fit.model, log=False))
    same_draws = of_logs.result(fit._entry).trace.log_likelihood["y"]
    expected = same_draws - np.log(fit.trace.observed_data["y"])
    np.testing.assert_allclose(fit.trace.log_likelihood["y"], expected, atol=1e-4)


def test_dealing_draws_by_mode_doesnt_hide_a_sticky_energy():
    fit, rng = fits("regime")[0], np.random.default_rng(0)
    mode = rng.integers(2, size=(CHAINS, fit.draws_per_chain))
    energy = np.empty(mode.shape)
    for row, modes in zip(energy, mode, strict=True):
        for k in (0, 1):  # each mode has its own run, which creeps, at its own height
            row[modes == k] = 20 * k + np.sin(np.arange(np.sum(modes == k)) / 10)
    dealt = {"mode": mode.ravel(), "chain": mode.ravel(), "energy": energy.ravel()}
    trace = regime.Fit(fit.problem, 1, {**fit._entry, **dealt}).trace
    assert az.bfmi(trace)["energy"].max() < 0.02
    np.testing.assert_array_equal(trace.sample_stats["draw_energy"], energy)
    np.testing.assert_array_equal(trace.sample_stats["source_chain"], mode)


def test_a_long_series_keeps_every_parameter_draw_and_fewer_at_each_date():
    fit = fits("regime")[1]
    y = dated(np.resize(GDP.to_numpy(), 20_000), "1950-01-01")
    long = regime.Fit(replace(fit.problem, y=y, x=y.to_frame()[[]]), 1, fit._entry)
    assert long.trace.posterior.sizes["draw"] == fit.draws_per_chain
    assert long.trace.log_likelihood["y"].size <= 10_000_000
    assert len(long.to_netcdf()) < 45e6
    thinned = fit._trace(seconds=60, values=400 * len(GDP))
    assert thinned.log_likelihood.equals(
        fit.trace.log_likelihood.sel(draw=thinned.log_likelihood.draw)
    )
    assert len(az.psense_summary(thinned.sel(draw=thinned.log_likelihood.draw))) == len(fit.labels)


def test_the_densities_wait_until_they_are_read_and_survive_pickling(monkeypatch):
    first = fits("regime")[0]
    fit, calls = regime.Fit(first.problem, 1, first._entry), []
    exact = fit._leave_one_out
    monkeypatch.setattr(fit, "_leave_one_out", lambda q: calls.append(q) or exact(q))
    az.summary(fit.trace)
    assert not calls
    assert pickle.loads(pickle.dumps(fit.trace)).log_likelihood.equals(first.trace.log_likelihood)


def test_traces_and_maximum_likelihood_need_no_pymc(tmp_path):
    records = [(type(f), f.problem, f._entry) for f in (fits(family)[0] for family in PAIRS)]
    (tmp_path / "fits").write_bytes(pickle.dumps(records))
    script = """
import pickle, sys
from modelkit import data, dsge, regime, structural
for kind, sample, entry in pickle.load(open(sys.argv[1], "rb")):
    second = sample.target.parameters(entry["used"]) if kind is dsge.Fit else 1
    kind(sample, second, entry).to_netcdf()
structural.fit(2 * data.load("Nile"), method="ml").forecast()
assert not {"pymc", "pytensor"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "fits"], cwd=ROOT, check=True)
