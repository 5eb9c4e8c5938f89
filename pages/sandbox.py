"""Regime sandbox: when can two regimes be told apart?"""

from modelkit.explorer import frame

frame.show("sandbox")
