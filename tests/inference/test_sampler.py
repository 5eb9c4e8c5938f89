"""The sampler on posteriors whose answers are known, with no regime model in sight."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from modelkit.inference import pooling, sampler
from modelkit.inference.distributions import Normal
from modelkit.inference.progress import part, silent
from modelkit.inference.student_t import MultivariateT
from modelkit.inference.target import Target


def target(log_likelihood, **constants):
    return Target(
        log_likelihood.__name__,
        {"x": [Normal(0, 5)] * 2},
        {},
        constants,
        lambda q, _: q,
        log_likelihood,
    )


def hills(q, data):
    import pytensor.tensor as pt

    def hill(centre, sd):
        return sum(
            -0.5 * ((x - centre) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)) for x in q["x"]
        )

    return pt.logaddexp(
        pt.log(data["weight"]) + hill(-4, 0.1), pt.log(1 - data["weight"]) + hill(4, 0.6)
    )


def funnel(q, data):
    import pytensor.tensor as pt

    log_sd = data["depth"] * q["x"][0]
    return -0.5 * (q["x"][1] / pt.exp(log_sd)) ** 2 - log_sd


@pytest.mark.parametrize("weight", [0.1, 0.5, 0.8])
def test_a_narrow_hill_and_a_wide_one_are_weighed_by_mass(weight):
    masses = [
        w * stats.norm.pdf(4, 0, np.hypot(5, sd)) ** 2
        for w, sd in ((weight, 0.1), (1 - weight, 0.6))
    ]
    posterior = sampler.sample(target(hills, weight=weight), 1000, 1, silent)
    assert posterior.converged
    assert (posterior.points[:, 0] < 0).mean() == pytest.approx(masses[0] / sum(masses), abs=0.02)
    assert posterior.log_evidence == pytest.approx(np.log(sum(masses)), abs=0.05)
    assert len(posterior.mode_shares) == 2


def test_it_tries_harder_within_a_bound_and_then_says_why_it_failed(monkeypatch):
    monkeypatch.setattr(sampler, "MAX_LENGTH", 600)
    hopeless = sampler.sample(target(funnel, depth=2), 250, 1, silent)
    assert not hopeless.converged
    assert hopeless.attempts == sampler.MAX_ATTEMPTS
    assert "failed" in hopeless.verdict
    assert "try" in hopeless.verdict


def test_a_fit_that_falls_short_carries_on_by_itself():
    posterior = sampler.sample(target(funnel, depth=0.2), 250, 1, silent)
    assert posterior.attempts > 1
    assert posterior.converged


@pytest.mark.parametrize(
    ("fault", "why", "cures"),
    [
        ({"r_hat": np.array([1.2])}, "The chains disagreed", "more more smaller smaller"),
        (
            {"ess_bulk": np.array([90])},
            "There were too few useful draws",
            "more more smaller smaller",
        ),
        ({"unsampled": 0.2}, "There were too few useful draws", "more more smaller smaller"),
        ({"diverging": np.ones(9)}, "Some of the sampler's steps went astray", "smaller " * 4),
    ],
)
def test_a_retry_says_why_what_changes_and_how_many_are_left(monkeypatch, fault, why, cures):
    easy = target(funnel, depth=0)
    failed, said = replace(sampler.sample(easy, 1000, 1, silent), **fault), []

    def attempt(*arguments):
        arguments[-1](0.5, "Sampling")
        return failed

    monkeypatch.setattr(sampler, "_attempt", attempt)
    sampler.sample(easy, 3000, 1, lambda share, activity: share and said.append(activity))
    words = {"more": "more draws", "smaller": "smaller steps"}
    assert said == ["Sampling"] + [
        f"{why}, so trying again with {words[cure]} (try {number} of 5)"
        for number, cure in enumerate(cures.split(), start=2)
    ]


def test_a_steps_progress_keeps_the_capitals_of_names():
    said = []
    step = part(lambda share, activity: said.append(activity), 0, 2, "Fit 1 of 2")
    for activity in ("Fitting ETS(M,A,M)", "ARIMA shocks", "R-hat"):
        step(0, activity)
    assert said == [f"Fit 1 of 2: {s}" for s in ("fitting ETS(M,A,M)", "ARIMA shocks", "R-hat")]


def test_the_student_t_takes_parameters_of_any_mix_of_sizes():
    root = np.array([[1, 0], [0.5, 2]])
    points, sizes = np.random.default_rng(0).normal(size=(5, 2)), np.array([1e8, 1e-8])
    expected = stats.multivariate_t([0, 0], root @ root.T, df=7).logpdf(points)
    scaled = MultivariateT(np.zeros(2), sizes[:, None] * root)
    for count in (0, 1, 5):
        found = scaled.log_density(points[:count] * sizes)
        np.testing.assert_allclose(found, expected[:count], strict=True)


def test_a_target_with_many_coordinates_can_skip_the_search(monkeypatch):
    monkeypatch.setattr(sampler, "find_peaks", None)
    sds = np.geomspace(0.01, 3, 80)

    def independent(q, data):
        return sum(-0.5 * ((x - 1) / sd) ** 2 for x, sd in zip(q["x"], sds, strict=True))

    wide = replace(target(independent), priors={"x": [Normal(0, 5)] * 80}, search=False)
    posterior = sampler.sample(wide, 1000, 1, silent)
    assert posterior.converged
    assert np.isnan(posterior.log_evidence)
    np.testing.assert_allclose(posterior.points.std(axis=0), (sds**-2 + 1 / 25) ** -0.5, rtol=0.1)


def test_no_draw_is_kept_twice_and_a_shortfall_is_reported():
    region = np.repeat([0, 1], [3000, 1400])
    kept, short = pooling.select(region, np.array([0.7, 0.3]), 1000)
    assert (len(np.unique(kept)), region[kept].mean(), short) == (4000, 0.3, 0)
    kept, short = pooling.select(region, np.array([0.5, 0.5]), 1000)
    assert (len(np.unique(kept)), short) == (4000, 0.15)


def test_the_gap_between_modes_does_not_hide_disagreement_inside_one():
    region = np.tile(np.repeat([0, 1], 500), (4, 1))
    values = np.random.default_rng(0).normal(size=(4, 1000)) + 100 * region
    assert pooling.diagnose(values[..., None], region)[1] < 1.01
    values[0, :500] += 1
    assert pooling.diagnose(values[..., None], region)[1] > 1.01
