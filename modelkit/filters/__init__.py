"""Recursions over time. Arrays in, arrays out: nothing here knows a model or a calendar."""
