"""Every page that has settings, in the order of the menu."""

from modelkit.explorer.beta.tabs import BetaView
from modelkit.explorer.decomposition.tabs import DecompositionView
from modelkit.explorer.dsge.tabs import DsgeView
from modelkit.explorer.primer.steps import PrimerView
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.sandbox.tabs import SandboxView
from modelkit.explorer.shell.view import View

PAGES: dict[str, type[View]] = {
    view.path: view
    for view in (RegimeView, BetaView, SandboxView, DecompositionView, PrimerView, DsgeView)
}
