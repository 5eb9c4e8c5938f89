"""State-space primer: one idea a step, with something to move."""

from modelkit.explorer import frame

frame.show("primer")
