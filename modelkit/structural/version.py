"""Raise the version with any edit that changes this family's results."""

from modelkit.inference.keys import Family
from modelkit.structural.model import Model

FAMILY = Family("structural", version=4, models=(Model,))
