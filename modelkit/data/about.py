"""How to caption a series."""

from dataclasses import dataclass, replace

import pandas as pd

from modelkit.data.bundled import fingerprint
from modelkit.data.catalogue import CATALOGUE, Source
from modelkit.data.transforms import UNITS


@dataclass(frozen=True)
class About:
    title: str
    unit: str = ""
    credit: str = ""
    american: bool = False  # whether US recessions belong on its chart

    @property
    def heading(self) -> str:
        return f"{self.title}, {self.unit}" if self.unit else self.title

    @classmethod
    def of(cls, source: Source, units: str) -> "About":
        unit = source.unit if units == "lin" else UNITS[units].lower()
        if units in ("chg", "ch1") and source.unit:
            unit += ", percentage points" if source.unit == "percent" else f", {source.unit}"
        return cls(source.title, unit, f"Source: {source.publisher}.", source.american)


def is_change(series: pd.Series) -> bool:
    """Whether it is known to have been through a transform that takes a change."""
    _, loaded_as, *_ = series.attrs.get("bundled") or ("", "lin")
    return series.attrs.get("units", loaded_as) not in ("lin", "log")


def about(series: pd.Series) -> About:
    """The caption of a series from `load`. Any other is called by its name, with the last transform
    that it went through."""
    series_id, loaded_as, *_ = series.attrs.get("bundled") or ("", "")
    units = series.attrs.get("units")
    if series_id not in CATALOGUE:
        return About(str(series.name or "Series"), UNITS[units].lower() if units else "")
    caption = About.of(CATALOGUE[series_id], units or loaded_as)
    # pandas carries `attrs` through the user's own arithmetic, which leaves the units unknown.
    return caption if units or fingerprint(series).public else replace(caption, unit="")
