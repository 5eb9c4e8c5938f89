"""DSGE models: what does a central bank's model say is moving the economy?"""

from modelkit.explorer import frame

frame.show("dsge")
