"""Every chart is valid Vega-Lite that renders, and a slider changes only its data."""

import io
import json
from functools import cache
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import vl_convert
from scipy import stats
from support import dated

from modelkit import data, dsge, ets, regime, structural
from modelkit.charts import (
    decomposition,
    diagram,
    outliers,
    palette,
    posterior,
    primer,
    priors,
    series,
)
from modelkit.charts import dsge as dsge_charts
from modelkit.charts import regime as regime_charts
from modelkit.charts.columns import Columns
from modelkit.primer import blocks, filtering, level
from modelkit.priors import StayPrior

HOSTILE = '=it\'s "a" \\ [b].c: <b>${x}</b>\x1a and a name so long that it must be wrapped'
SMALL = dsge.SmallNK()


@cache
def momentum(sticky=5):
    y = data.prepare(data.load("GDPC1"), "pch")["2010":"2019"]
    return regime.fit(y, regime.Momentum(sticky=sticky), seed=1)


@cache
def inflation(end="2019"):
    y = data.prepare(data.load("CPIAUCSL"), "pc1")["2012":end]
    model = structural.Model(dynamic=("FEDFUNDS",))
    return ets.fit(y), structural.fit(y, model, data.load("FEDFUNDS"), method="ml")


@cache
def estimated():
    return dsge.fit(SMALL.data(), SMALL, seed=1)


def economy(i):
    return SMALL.analyse({"psi1": 1.2 + i})


def smoothed(i):
    return inflation(str(2018 + i))[0]


def split(i):
    return inflation(str(2018 + i))[1]


def errors(i):
    return {"ETS": smoothed(i).residuals(), "Structural": split(i).residuals()}


def fit(i):
    return momentum(5 + 15 * i)


def built(i):
    return blocks.build(structural.Model("constant", arima=(1, 0, 0)), {"ar": [0.3 + i / 2]}, 1)


def scores(i):
    rows = pd.MultiIndex.from_product(
        [decomposition.COLOURS, [1, 2]], names=["forecaster", "ahead"]
    )
    return pd.DataFrame(0.5 + i / 4, rows, ["rmse", "crps", "coverage"])


def by_stickiness(i):
    names = ["sticky", "regime"]
    columns = pd.MultiIndex.from_product([[1, 2, 5, 10, 20, 50, 100], ["calm"]], names=names)
    return pd.DataFrame(0.3 + i / 2, fit(0).y.index, columns)


# Each takes a slider's position, 0 or 1.
CHARTS = {
    "probabilities": lambda i: regime_charts.probabilities(fit(i)),
    "stories": lambda i: regime_charts.stories(fit(i)),
    "paths": lambda i: regime_charts.paths(fit(i)),
    "comparison": lambda i: regime_charts.comparison({"A: 5": fit(0), f"B: {i}": fit(i)}),
    "sensitivity": lambda i: regime_charts.sensitivity(by_stickiness(i), data.About("y")),
    "forecast": lambda i: regime_charts.forecast(fit(0), 4 + 8 * i),
    "replicates": lambda i: regime_charts.replicates(fit(i)),
    "against_truth": lambda i: regime_charts.against_truth(fit(i), 1 * (fit(i).y > 0.5)),
    "chain": lambda i: diagram.chain(fit(i).transitions()),
    "series": lambda i: series.line(dated(np.sin(range(60)) + 9 * i), data.About("y")),
    "smoothing": lambda i: decomposition.smoothing(
        ets.fit(smoothed(i).y, ets.Model("A", "A", "N"))
    ),
    "components": lambda i: decomposition.components(split(i), "filtered"),
    "forecasts": lambda i: decomposition.forecasts(*inflation(), 2, {"FEDFUNDS": [i, i]}),
    "ets forecast": lambda i: decomposition.forecasts(smoothed(0), None, 6 + i),
    "residuals": lambda i: decomposition.residuals(errors(i), data.About("y", american=True)),
    "autocorrelations": lambda i: decomposition.autocorrelations(errors(i)),
    "backtest": lambda i: decomposition.backtest(scores(i)),
    "responses": lambda i: dsge_charts.responses(economy(i), "e_m"),
    "determinacy": lambda i: dsge_charts.determinacy(SMALL, SMALL.defaults | {"psi1": 4 * i}, 1),
    "variance": lambda i: dsge_charts.variance(economy(i), ("1 year", "long run")[i]),
    "hidden": lambda i: dsge_charts.hidden(economy(i)),
    "history": lambda i: dsge_charts.history(economy(i), "infl"),
    "fans": lambda i: dsge_charts.fans(economy(i)),
    "under_priors": lambda i: dsge_charts.under_priors({"own": fit(i)}, fit(i).draws.columns[-1]),
    "traces": lambda i: posterior.traces(fit(i), fit(i).draws.columns[:2]),
    "pairs": lambda i: posterior.pairs(fit(i), fit(i).draws.columns[:2]),
    "densities": lambda i: posterior.prior_and_posterior(fit(i), fit(i).draws.columns[:2]),
    "density": lambda i: priors.density(StayPrior(5 + i, 2)),
    "durations": lambda i: priors.durations(StayPrior(5 + i, 2)),
    "histories": lambda i: priors.histories(StayPrior(5, 2), i),
    "update": lambda i: priors.update(StayPrior(5, 2), 9 * i, 0),
    "two_equations": lambda i: primer.two_equations(i / 2, 0.7, 1),
    "so far": lambda i: primer.observed_so_far(filtering.kalman_step(3, 1, 9, i), 3 + i),
    "curves": lambda i: primer.three_densities(filtering.kalman_step(3 + i, 1, 99, 1), True),
    "bars": lambda i: primer.three_densities(filtering.chain_step(3 + i, 1, 99, 1), True),
    "local_level": lambda i: primer.local_level(0.1 + i),
    "coefficient": lambda i: primer.coefficient(blocks.track_coefficient("dynamic", 0.2 + i, 1)),
    "simulated": lambda i: primer.simulated(built(i)),
    "arma": lambda i: primer.arma(built(i)),
    "surface": lambda i: primer.likelihood_surface(level.surface(50 + 50 * i)),
    "plug_in": lambda i: primer.plug_in(level.surface(50 + 50 * i)),
    "as_of": lambda i: primer.as_of(1900 + 30 * i, True, "filtered"),
    "policy_tradeoff": lambda i: primer.policy_tradeoff((1.05, 3)[i]),
}


def drawn(figure):
    """The SVG of the figure's export."""
    spec = figure.altair().to_dict(validate=False)
    return ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))


def words(figure):
    return [text.replace("\u200b", "") for text in drawn(figure).itertext()]


def tooltip(figure, row, name):
    """One entry of the tooltip at one row, as Vega works it out."""
    spec = figure.altair().to_dict(validate=False)
    rule = spec["vconcat"][0]["layer"][-1]
    entry = {"calculate": f"'' + datum._tip['{name}']", "as": "entry"}
    chart = alt.Chart(
        alt.InlineData([spec["datasets"]["values"][row]]), transform=[*rule["transform"], entry]
    )
    svg = vl_convert.vegalite_to_svg(chart.mark_text().encode(text="entry:N").to_dict())
    return "".join(ElementTree.fromstring(svg).itertext())


@pytest.mark.parametrize("name", CHARTS)
def test_a_slider_changes_the_data_and_not_the_specification(name):
    before, after = (figure.parts or [figure] for figure in map(CHARTS[name], (0, 1)))
    for one, other in zip(before, after, strict=True):
        assert one.spec is other.spec
        assert one.description == other.description
    assert before[0].for_browser["datasets"] != after[0].for_browser["datasets"]
    for part in after:
        sent = part.for_browser["datasets"]
        assert all(f'{{"name": "{name}"}}' in json.dumps(part.spec) for name in sent)
        first = pa.ipc.open_stream(next(iter(sent.values()))).read_pandas()
        assert list(first) == list(pd.read_csv(io.StringIO(part.to_csv())))


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_valid_and_renders(name):
    figure = CHARTS[name](1)
    alt.VConcatChart.validate((figure.parts or [figure])[0].spec)
    said = words(figure)
    assert figure.title in said
    assert not {"NaN", "null", "undefined"} & set(" ".join(said).split())


def test_the_altair_chart_is_the_users_to_edit():
    figure = primer.local_level(0.1)
    chart, spec = figure.altair(), json.dumps(figure.spec)
    chart.vconcat[0].layer[0].mark.color = "#123456"
    assert "#123456" in vl_convert.vegalite_to_svg(chart.to_dict(), allowed_base_urls=[])
    assert "#123456" not in figure.altair().to_json()
    assert json.dumps(figure.spec) == spec
    assert primer.policy_tradeoff(2)._repr_mimebundle_()


def test_panels_that_hold_data_are_refused_and_not_cached():
    y = dated(range(9))
    with pytest.raises(TypeError, match="labels and options, not a Series"):
        _ = Columns(y.index).figure("y", lambda: [alt.Chart(y.to_frame())]).spec


def test_a_users_text_stays_text_in_a_long_series():
    figure = series.line(dated(np.sin(range(6000)), "1500-01"), data.About(HOSTILE, credit=HOSTILE))
    assert "<b>${x}</b>" in "".join(ElementTree.fromstring(figure.to_svg()).itertext())
    assert figure.to_csv().split(",")[1].startswith("\"'=it's")
    assert len(figure.altair().datasets["values"]) == 6000


def test_a_predictor_is_called_by_its_title_whatever_that_holds():
    assert "Part due to Federal funds rate" in words(decomposition.components(split(1)))
    x = data.load("FEDFUNDS").rename(name := "rate [1.5] it's").copy()
    x.attrs = {}
    model = structural.Model(dynamic=(name,))
    figure = decomposition.components(structural.fit(split(1).y, model, x, method="ml"))
    lines = [path.get("d") for path in drawn(figure).iterfind(".//*[@stroke-width='1.3']")]
    assert len(lines) >= 3
    assert all(path.count("L") == len(figure.table) - 1 for path in lines)


def test_a_tooltip_gives_bands_and_leaves_out_what_is_missing():
    figure = decomposition.forecasts(*inflation(), 2)
    mean, lower, upper = inflation()[1].forecast(2).iloc[-1][["mean", "lower", "upper"]]
    assert tooltip(figure, -1, "Structural") == f"{mean:.3g} (90%: {lower:.3g} to {upper:.3g})"
    assert tooltip(figure, -1, "Date") == "Feb 2020"
    assert tooltip(figure, -1, "Data") == "undefined"  # which is how an entry is left out


def test_april_2020_is_cut_short_with_its_number_and_kept_in_the_table():
    y = data.prepare(data.load("PAYEMS"), "pch")
    figure = series.line(y, data.about(y))
    assert figure.datasets["values"]["_Data clipped"].abs().max() < 2
    assert "\u221213.6" in words(figure)
    np.testing.assert_array_equal(figure.table.squeeze(), y)


@pytest.mark.parametrize(
    "values",
    [
        np.exp(np.arange(200) / 4),
        np.r_[np.sin(range(200)), 20, 40, 80],
        np.r_[np.sin(range(200)), np.full(7, 30), np.sin(range(50))],
        np.r_[np.zeros(99), 1, np.zeros(99)],
        data.load("CPIAUCSL").to_numpy(),
        data.load("UNRATE").to_numpy(),
    ],
    ids=["growth", "take-off", "plateau", "dummy", "prices", "unemployment"],
)
def test_a_series_that_trends_or_stays_far_out_is_drawn_whole(values):
    assert outliers.bulk(values, np.array([])) == (-np.inf, np.inf)


def test_a_compared_fit_keeps_its_letters_colour_and_its_whole_label():
    label = "C: momentum, from 1990 Q1 to 2019 Q4, leaving out 2008 Q4 to 2009 Q2, stickiness 20"
    figure = regime_charts.comparison({label: fit(1), "A: stickiness 5": fit(0)})
    svg = drawn(figure)
    swatches = svg.findall(".//*[@class='mark-symbol role-legend-symbol']/*")
    assert [each.get("fill") for each in swatches] == [palette.FITS["A"], palette.FITS["C"]]
    assert [text for text in words(figure) if text[1:2] == ":"] == ["A: stickiness 5", label]
    bands = svg.findall(".//*[@opacity='0.22']")
    assert {band.get("fill") for band in bands} - {palette.GREY} == {palette.FITS["A"]}
    assert not set(palette.FITS.values()) & set(palette.of_regimes(list("abcd")).values())


def test_smoothed_keeps_its_colour_beside_filtered():
    for kind in ("smoothed", "filtered"):
        trend = decomposition.components(split(1), kind).altair().vconcat[0]
        colours = {str(layer.description): layer.mark["color"] for layer in trend.layer}
        assert colours["Smoothed trend"] == palette.KINDS["smoothed"]


def test_variance_shares_add_up_and_have_intervals_once_estimated():
    table = dsge_charts.variance(economy(0), "1 year").table
    np.testing.assert_allclose(table, economy(0).variance_shares("1 year"), atol=1e-12)
    figure = dsge_charts.variance(estimated(), "1 year")
    upper = estimated().variance_shares("1 year", "upper")
    np.testing.assert_allclose(figure.table.filter(like="upper"), upper)
    bars = figure.datasets["values"]
    np.testing.assert_allclose(bars.groupby("Series")["end"].max(), 1, atol=1e-5)
    assert bars["Share"].str.contains("90%: ").all()


def test_the_policy_tradeoff_keeps_its_scales():
    dove, hawk = primer.policy_tradeoff(1.05), primer.policy_tradeoff(3)
    assert words(dove) == words(hawk)  # the axes' labels among them
    assert "percentage points, annual rate" in words(hawk)
    gap, prices = (
        f"{name}: This rule"
        for name in ("Output gap, percentage points", "Inflation, percentage points, annual rate")
    )
    assert hawk.table[gap].min() < 2 * dove.table[gap].min()
    assert hawk.table[prices].max() < dove.table[prices].max()


def test_a_density_is_right_at_its_bound():
    draws, edges = abs(np.random.default_rng(1).normal(size=40_000)), np.linspace(0, 3, 81)
    exact = stats.halfnorm.pdf((edges[1:] + edges[:-1]) / 2)
    np.testing.assert_allclose(posterior._density(draws, edges), exact, atol=0.03)
