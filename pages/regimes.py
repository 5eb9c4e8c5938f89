"""Regime switching: which hidden regime was each date in?"""

from modelkit.explorer import frame

frame.show("regimes")
