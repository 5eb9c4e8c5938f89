"""The compiler against PyMC's own, and its pieces against NumPy and finite differences."""

import gc
import weakref

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode
from scipy import special, stats
from support import finite_differences

from modelkit import InputError, data, dsge, regime, structural
from modelkit.compiler import Program
from modelkit.inference import density, kernels
from modelkit.inference import distributions as d
from modelkit.inference.density import Density
from modelkit.inference.graph import pymc_model
from modelkit.inference.progress import silent
from modelkit.inference.target import Target

GDP = data.load("GDPC1", "pch", "2005Q1", "2014Q3")
X = {name: data.load(name, frequency="Q") for name in ("SPREAD", "GS10")}
EVERY_PART = structural.Model(
    "semilocal", "moving", cycle=True, arima=(2, 1, 1), dynamic=("GS10",), reverting=("SPREAD",)
)
DRIVEN = regime.Switching(regimes=3, lags=1, drivers=("SPREAD",), errors="student")
REQUESTS = {
    "momentum": regime.Request.of(GDP, regime.Momentum()),
    "business cycle": regime.Request.of(
        data.leave_out(GDP, "2007", "2007"), regime.BusinessCycle()
    ),
    "switching": regime.Request.of(GDP, DRIVEN, X),
    "structural": structural.Request.of(GDP.cumsum(), EVERY_PART, X),
    "bsts": structural.Request.of(
        GDP, structural.Model("semilocal", dynamic=("GS10",), priors="bsts"), X
    ),
    "small DSGE": dsge.Request.of(dsge.SmallNK().data("2000Q1", "2007Q4"), dsge.SmallNK()),
    "Smets-Wouters": dsge.Request.of(dsge.SmetsWouters().data("1995Q1"), dsge.SmetsWouters()),
}


def run(model, points, **dated):
    workspace = Program(model, dated).workspace({v.name: v.get_value() for v in model.data_vars})
    address = workspace.memory.ctypes.data
    return kernels.evaluate(workspace.program.density, address, np.array(points, float, ndmin=2))


@pytest.mark.parametrize("name", REQUESTS)
def test_density_and_gradient_equal_pymcs(name):
    """PyTensor differentiates the graph itself, the scan included, and runs it in Python."""
    target = REQUESTS[name].problem.target
    model = pymc_model(target)
    total = pt.sum(pt.stack([term.sum() for term in model.logp(sum=False)]))
    theirs = model.compile_fn(
        [total, *pt.grad(total, model.value_vars)],
        inputs=model.value_vars,
        mode=Mode(linker="py", optimizer=None),
    )
    points = target.prior_points(
        np.random.default_rng(0).uniform(0.2, 0.8, (3, len(target.spread)))
    )
    ends = np.cumsum([np.prod(v.type.shape, dtype=int) for v in model.value_vars])
    for point, value, gradient in zip(
        points, *Density(target, silent).evaluate(points), strict=True
    ):
        parts = zip(model.value_vars, np.split(point, ends), strict=False)
        expected, *slopes = theirs({v.name: part.reshape(v.type.shape) for v, part in parts})
        assert value == pytest.approx(expected, rel=1e-12, abs=1e-9)
        np.testing.assert_allclose(gradient, np.hstack(slopes), rtol=1e-9, atol=1e-9)


POSITIVE, REAL = np.geomspace(1e-300, 1e300, 2001), np.linspace(-700, 700, 2001)


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [
        (pt.exp, np.exp, REAL),
        (pt.log, np.log, np.r_[POSITIVE, np.linspace(0.5, 2, 1001)]),
        (pt.log1p, np.log1p, np.r_[POSITIVE, -np.geomspace(1e-300, 0.999, 1001)]),
        (pt.sigmoid, special.expit, REAL),
        (pt.softplus, lambda x: np.logaddexp(0, x), REAL),
    ],
)
@pytest.mark.parametrize("by_date", [False, True])
def test_functions_are_exact_to_rounding_over_their_whole_range(ours, theirs, values, by_date):
    with pm.Model() as model:
        x = pm.Flat("x") * (pm.Data("ones", np.ones(1), shape=(None,)) if by_date else 1)
        pm.Potential("value", ours(x).sum())
    found = run(model, values[:, None], **{"ones": True} if by_date else {})[0]
    np.testing.assert_allclose(found, theirs(values), rtol=1e-15)


def test_log_gamma_and_its_slope():
    with pm.Model() as model:
        pm.Potential("value", pt.gammaln(pm.Flat("x")))
    x = np.geomspace(1e-6, 1e9, 500)
    values, slopes = run(model, x[:, None])
    np.testing.assert_allclose(values, special.gammaln(x), rtol=1e-13, atol=1e-13)
    np.testing.assert_allclose(slopes[:, 0], special.digamma(x), rtol=1e-12, atol=1e-13)


def test_a_point_with_no_density_is_refused_and_an_unknown_operation_is_named():
    with pm.Model() as model:
        pm.Potential("value", pt.log(x := pm.Flat("x")) + pt.exp(x))
    assert run(model, [[-1], [0], [800], [np.nan]])[0].tolist() == [-np.inf] * 4
    with model:
        pm.Potential("other", pt.arctan(x))
    with pytest.raises(InputError, match="ArcTan"):
        run(model, [1])


@pytest.mark.parametrize("dates", [12, 15, 16, 17, 200])
def test_one_program_serves_any_dates_and_priors(dates):
    y = data.load("GDPC1", "pch")[-dates:]
    model = regime.Momentum(sticky=dates)
    target = regime.Request.of(y, model).problem.target
    ours, point = Density(target, silent), target.draw_prior(1, np.random.default_rng(dates))
    assert (
        ours.workspace.program
        is Density(REQUESTS["momentum"].problem.target, silent).workspace.program
    )

    def by_numpy(point):
        prior = sum(np.sum(density) for density in target.log_prior(point).values())
        widths = np.diag(finite_differences_of(target, point))
        return regime.at(y, model, target.parameters(point)).loglik + prior + np.log(widths).sum()

    value, gradient = ours.evaluate(point)
    assert value[0] == pytest.approx(by_numpy(point), abs=1e-6)
    numeric = finite_differences(lambda p: ours.evaluate(p)[0][0], point)
    np.testing.assert_allclose(gradient, numeric, 1e-5, 1e-5)


def finite_differences_of(target, point):
    steps = 1e-6 * np.eye(point.shape[1])
    return (target.table(point + steps) - target.table(point - steps)) / 2e-6


@pytest.mark.parametrize(
    "prior",
    [
        d.Normal(1, 2),
        d.PositiveNormal(1, 2),
        d.HalfNormal(2),
        d.LogNormal(2, 0.5),
        d.HalfCauchy(2),
        d.Gamma(3, 2),
        d.Beta(3, 2),
        d.InverseGammaSd(3, 2),
        d.Within.of(d.Gamma(3, 2), 0.5, 3),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_a_priors_quantiles_and_both_its_densities_agree(prior):
    target = Target(None, {"x": prior}, {}, {}, lambda q, _: q, lambda q, _: 0 * q["x"])
    probs = np.array([0.1, 0.5, 0.9])
    values, step = prior.quantile(probs), 1e-6
    slopes = (prior.quantile(probs + step) - prior.quantile(probs - step)) / (2 * step)
    np.testing.assert_allclose(prior.log_pdf(stats, values), -np.log(slopes), atol=1e-6)
    points = prior.unconstrain(values)
    widths = (prior.constrain(points + step) - prior.constrain(points - step)) / (2 * step)
    sampled = Density(target, silent).evaluate(points[:, None])[0]
    np.testing.assert_allclose(sampled, np.log(widths / slopes), atol=1e-6)


def test_a_program_is_freed_once_it_leaves_the_cache():
    program = weakref.ref(Density(REQUESTS["momentum"].problem.target, silent).workspace.program)
    density._programs.clear()
    gc.collect()
    assert program() is None
