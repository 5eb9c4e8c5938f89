"""Charts of a combined forecast, and of what would have happened without an event."""

from modelkit import ensemble, structural
from modelkit.charts import palette
from modelkit.charts.columns import Columns, after_history, fan_table
from modelkit.charts.figure import Figure, Panels
from modelkit.charts.layers import INK, banded, clipped, fan, level, line, panel
from modelkit.data import About, about


def combined(fit: ensemble.Fit, horizon: int, info: About | None = None) -> Figure:
    info = info or about(fit.y)
    tables = {"Combined": fan_table(fit.outlook(horizon), fit.y)}
    columns = after_history(fit.y, tables, info.heading)

    def panels() -> Panels:
        yield panel(info.heading, 270, *clipped("Data"), *fan("Combined", palette.COMBINED))

    description = "The latest data, then the combined forecast with 50% and 90% bands."
    return columns.figure(
        "Combined forecast", panels, description, info.credit, now=fit.y.index[-1]
    )


def members(fit: ensemble.Fit, horizon: int, info: About | None = None) -> Figure:
    """Each member's forecast, inside the combination's 90% band."""
    info, names = info or about(fit.y), list(fit.members)
    tables = {"Combined": fan_table(fit.outlook(horizon), fit.y)[["mean", "lower", "upper"]]}
    tables |= {
        name: fan_table(each, fit.y)[["mean"]] for name, each in fit.outlooks(horizon).items()
    }
    columns = after_history(fit.y, tables, info.heading)

    def panels() -> Panels:
        each = (line(name, palette.FORECASTERS[name], 1.6, strokeDash=[5, 3]) for name in names)
        yield panel(
            info.heading, 240, *clipped("Data"), *banded("Combined", palette.COMBINED, 3), *each
        )

    description = "The latest data, then each member's forecast and their combination."
    return columns.figure(
        "The members' forecasts", panels, description, info.credit, now=fit.y.index[-1]
    )


def impact(result: structural.Impact, info: About | None = None) -> Figure:
    """The data against the counterfactual, their gap by date, and its running total."""
    info, effects = info or about(result.y), result.effects()
    y = result.y.iloc[-len(effects) - max(3 * len(effects), 24) :]
    columns = Columns(y.index, info.heading, {"Data": y})
    names = {
        "counterfactual": "Without the event",
        "effect": "Effect",
        "cumulative": "Total effect",
    }
    for column, name in names.items():
        ends = {end: effects[f"{column}_{end}"] for end in ("lower", "upper")}
        columns.add(name, {"mean": effects[column], **ends})

    def panels() -> Panels:
        yield panel(info.heading, 150, line("Data", INK, 1.4), *banded("Without the event"))
        yield panel(
            "Effect: the gap between those lines", 75, *banded("Effect", palette.RED), level(0)
        )
        yield panel("Total effect so far", 75, *banded("Total effect", palette.RED), level(0))

    description = "The series and its counterfactual, above the effect by date and in total."
    last_before = y.index[-len(effects) - 1]
    return columns.figure(
        "What would have happened", panels, description, info.credit, now=last_before
    )
