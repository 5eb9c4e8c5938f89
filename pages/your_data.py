"""Your data: bring a series from a file or from FRED."""

from modelkit.explorer.your_data import page

page.show()
