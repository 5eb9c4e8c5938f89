"""How to caption a series."""

from dataclasses import dataclass

import pandas as pd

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
        return cls(source.title, unit, f"Source: {source.publisher}.", source.american)


def about(series: pd.Series) -> About:
    """The caption of a series from `load`. Any other is called by its name."""
    series_id, units, *_ = series.attrs.get("bundled") or ("", "")
    if series_id in CATALOGUE:
        return About.of(CATALOGUE[series_id], units)
    return About(str(series.name or "Series"))
