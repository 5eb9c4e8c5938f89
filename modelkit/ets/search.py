"""Fitting each form that a model leaves open, and ranking them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from modelkit import screening
from modelkit.arrays import Array
from modelkit.errors import InputError
from modelkit.ets import estimation, optimiser
from modelkit.ets.model import LONGEST_SEASON, Model
from modelkit.ets.result import Fit
from modelkit.ets.sample import Sample
from modelkit.inference.progress import Progress
from modelkit.screening.positive import foreseeable, resting_near_zero
from modelkit.screening.seasons import SIGNIFICANCE, evidence

NO_SIGN_OF_A_SEASON = 0.1  # a p-value


def prepare(y: pd.Series, model: Model) -> tuple[Sample, list[Model]]:
    """The sample and the forms to try. A robust model has its unusual dates, holidays and any long
    season set aside. It leaves the season to AICc only if the test for one isn't clear."""
    if not model.robust:
        return Sample(y), model.candidates(y)
    holidays = screening.find_holidays(y) if model.season != "N" else screening.Holidays()
    screen = screening.screen(holidays.hide(y))
    pattern = screening.fit_pattern(screen, LONGEST_SEASON) if model.season != "N" else None
    sample = Sample(y, pattern=pattern, holidays=holidays).setting_aside(screen)
    p_value = evidence(screen).get(sample.period, np.nan)
    if model.season is None and p_value > NO_SIGN_OF_A_SEASON:
        model = replace(model, season="N")
    try:
        forms = model.candidates(pd.Series(sample.values, y.index).where(sample.counted))
    except InputError:  # too little would be left
        return Sample(y), model.candidates(y)
    if resting_near_zero(y):
        forms = [form for form in forms if form.error == "A"] or forms
    seasonal = [form for form in forms if form.season != "N"]
    return sample, seasonal if seasonal and p_value < SIGNIFICANCE else forms


def fit_form(sample: Sample, model: Model, drift: float | None = None) -> tuple[Fit, Array] | None:
    """The fit and its point, or None if a multiplicative model can't stay positive."""
    form = estimation.form_of(sample, model, drift)
    squares, point = estimation.estimate(form)
    if not np.isfinite(squares):
        return None
    fit = Fit(sample, model, *optimiser.unpack(form, point)[:2])
    try:
        fit.expected(1)
    except InputError:  # it breaks down at dates that the likelihood leaves out
        return None
    return fit, point


def search(sample: Sample, candidates: list[Model], progress: Progress) -> list[tuple[Fit, Array]]:
    """Fits with their points, by AICc. For a positive series, a robust search passes over any form
    whose forecasts soon reach zero, if another's don't."""
    found = []
    for i, candidate in enumerate(candidates):
        progress(i / len(candidates), f"Fitting {candidate.name}")
        found += [each] if (each := fit_form(sample, candidate)) else []
    if not found:
        raise InputError("That model's forecasts go below zero here: choose an additive one.")
    if candidates[0].robust and sample.y.min() > 0:
        horizon = foreseeable(sample.y)
        found = [each for each in found if each[0].expected(horizon).min() > 0] or found
    return sorted(found, key=lambda each: each[0].aicc)
