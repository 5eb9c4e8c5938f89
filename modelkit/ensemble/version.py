"""Raise the version with any edit that changes this family's results. Its keys also hold those of
its structural and ETS members."""

from modelkit.inference.keys import Family

FAMILY = Family("ensemble", version=1, models=())
