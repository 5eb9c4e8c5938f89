"""Your data: bring a series from a file or from FRED."""
