"""State-space primer: one idea a step, with something to move."""
