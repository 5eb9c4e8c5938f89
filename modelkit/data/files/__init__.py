"""Finding the dated series in a file, as agencies publish them and as people save them."""

from modelkit.data.files.reader import Reading, inspect, read

__all__ = ["Reading", "inspect", "read"]
