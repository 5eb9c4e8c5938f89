"""Every page that has settings, in the order of the menu."""

from modelkit.views.beta import BetaView
from modelkit.views.decomposition import DecompositionView
from modelkit.views.dsge import DsgeView
from modelkit.views.primer import PrimerView
from modelkit.views.regime import RegimeView
from modelkit.views.sandbox import SandboxView
from modelkit.views.view import View

PAGES: dict[str, type[View]] = {
    view.path: view
    for view in (RegimeView, BetaView, SandboxView, DecompositionView, PrimerView, DsgeView)
}
