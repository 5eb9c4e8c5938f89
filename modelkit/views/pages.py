"""Every page that has settings, in the order of the menu."""

from modelkit.views.beta import BetaView
from modelkit.views.regime import RegimeView
from modelkit.views.sandbox import SandboxView
from modelkit.views.view import View

PAGES: dict[str, type[View]] = {view.path: view for view in (RegimeView, BetaView, SandboxView)}
