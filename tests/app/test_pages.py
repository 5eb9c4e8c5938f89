"""Every page run headless, from the entry point."""

import random
import re

import numpy as np
import pytest
import streamlit as st
from support.app import show as run

from modelkit import data
from modelkit.explorer.lessons import lessons
from modelkit.explorer.menu import PAGES
from modelkit.explorer.shell import waiting
from modelkit.explorer.shell.diagnostics import DETAILS
from modelkit.explorer.shell.series import SeriesView
from modelkit.explorer.shell.settings import Choice, Flag, Number, Several, Whole
from modelkit.inference import cache

pytestmark = pytest.mark.usefixtures("headless")


@pytest.fixture
def shipped_only(headless, monkeypatch):
    def shipped(task, *context):
        return cache.get(task.key) or pytest.fail("a fit that isn't shipped")

    monkeypatch.setattr(waiting, "entry", shipped)


def views():
    for page in PAGES.values():
        yield from (page(tab=tab) for tab in page.tab.options)
    for lesson in lessons().values():
        yield lesson.view
        yield from (
            lesson.view.replace(tab=tab)
            for tab in ("forecast", "hidden", "variance", "checks")
            if tab in type(lesson.view).tab.options
            and lesson.name != "taylor"  # it has no solution
        )
    yield from (PAGES["regimes"](tab="diagnostics", detail=detail) for detail in DETAILS)
    yield from (PAGES["beta"](form=form) for form in ("mean", "belief"))
    yield from (PAGES["dsge"](model="sw", tab=tab) for tab in PAGES["dsge"].tab.options)


@pytest.mark.parametrize("view", list(views()), ids=lambda view: f"{view.path}?{view.link()[:70]}")
def test_every_opening_view_and_lesson_draws_without_sampling(view, shipped_only):
    app = run(view)
    assert not app.error
    assert view.path in app.session_state["viewer"].drawn


def at_random(page, rng):
    values = {}
    for name, setting in page.settings().items():
        match setting:
            case Number() | Whole():
                values[name] = rng.choice([setting.low, setting.high, setting.default])
            case Flag():
                values[name] = rng.random() < 0.5
            case Choice():
                values[name] = rng.choice(list(setting.options))
            case Several() if setting.options:
                values[name] = tuple(rng.sample(list(setting.options), rng.randrange(5)))
    return page(**{name: value for name, value in values.items() if rng.random() < 0.7})


def draws_or_says_why(view, figures):
    """With real fits. Gives whether the tab was drawn to its end."""
    figures.clear()
    app = run(view)
    drawn = view.path in app.session_state["viewer"].drawn
    assert drawn or app.error or app.warning, view.link()
    for figure in figures:
        assert figure.table.notna().any().any(), figure.title
        assert not np.isinf(figure.table.select_dtypes("number")).any().any(), figure.title
    for text in (*app.markdown, *app.caption):
        assert not re.search(r"\b(nan|inf)\b|-0%|\b(\w{3,}) \2\b", text.value), text.value
    return drawn


# Settings that keep a fit short, whatever the others are.
QUICK = {
    "regimes": {"regimes": 2, "frequency": "", "pins": ()},
    "sandbox": {"periods": 30},
    "decomposition": {
        "method": "ml",
        "start": "2008",
        "frequency": "",
        "origins": 6,
        "ar": 1,
        "ma": 0,
    },
    "dsge": {"estimated": False},
}


@pytest.mark.parametrize("page", PAGES.values())
def test_controls_at_their_ends_draw_or_say_why_not(page, headless):
    rng, quick = random.Random(page.path), QUICK.get(page.path, {})
    tabs = [tab for tab in page.tab.options if tab not in ("posterior", "sensitivity", "maths")]
    views = [at_random(page, rng).replace(tab=tab, **quick) for tab in tabs]
    assert np.mean([draws_or_says_why(view, headless) for view in views]) >= 0.5


def with_any_series(view, rng):
    if not isinstance(view, SeriesView):
        return view
    view = view.changed("series", rng.choice(list(data.CATALOGUE)))
    settings = ["trend", "cycle", "seasonal"] if "trend" in view.settings() else []
    years = sorted(rng.sample(range(1945, 2030), 2))
    return view.replace(
        **dict(zip(("start", "end"), map(str, years), strict=True)) if rng.random() < 0.5 else {},
        **{name: getattr(at_random(type(view), rng), name) for name in settings},
        predictors=tuple(rng.sample(list(data.CATALOGUE), rng.choice([0, 0, 1]))),
        units=rng.choice(["", "", *data.UNITS]),
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("page", PAGES.values())
def test_random_settings_get_a_picture_or_a_reason(page, seed, headless, monkeypatch):
    """With real fits, but for those that would take long."""

    def computed(task, *context):
        if task.seconds > 15 and cache.get(task.key) is None:
            st.warning("Too long a fit for a test.")
            raise waiting.Halt
        return task.entry()

    rng = random.Random(f"{page.path} {seed}")
    monkeypatch.setattr(waiting, "entry", computed)
    draws_or_says_why(with_any_series(at_random(page, rng), rng), headless)


def test_a_trending_series_prompts_a_transform():
    app = run(PAGES["regimes"](units="lin"))
    assert "trends" in app.warning[0].value
    next(button for button in app.button if button.label == "Use the percent change").click().run()
    assert "momentum is likelier" in "".join(text.value for text in app.markdown)


def test_an_outlier_regime_is_pointed_out_with_the_model_that_copes():
    app = run(lessons()["pandemic"].view)
    assert "2020" in app.info[0].value
    next(button for button in app.button if "business-cycle" in button.label).click().run()
    assert app.query_params["model"] in ("cycle", ["cycle"])


def test_an_indeterminate_rule_is_explained_and_draws_no_responses():
    app = run(PAGES["dsge"](params=(("psi1", 0.9),)))
    assert "many stable solutions" in app.warning[0].value
    assert not app.get("vega_lite_chart")


def test_a_failed_fit_shows_its_diagnostics_and_no_result(monkeypatch):
    view = PAGES["regimes"](seed=77)
    entry = cache.get(PAGES["regimes"]().request.key)
    monkeypatch.setattr(waiting, "entry", lambda *_: {**entry, "r_hat": entry["r_hat"] + 0.5})
    app = run(view)
    assert "chains disagree" in app.error[0].value
    assert not app.get("vega_lite_chart")
