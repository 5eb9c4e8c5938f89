"""Raise the version with any edit that changes this family's results."""

from modelkit.ets.model import Model
from modelkit.inference.keys import Family

FAMILY = Family("ets", version=3, models=(Model,))
