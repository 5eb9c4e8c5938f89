"""Hidden States: the home page."""

from modelkit.explorer import home

home.show()
