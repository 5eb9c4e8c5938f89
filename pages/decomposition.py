"""Trends and forecasts: what is a series made of, and where is it going?"""

from modelkit.explorer import frame

frame.show("decomposition")
