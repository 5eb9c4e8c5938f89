"""The prior that the regime page and the Beta page share."""

from modelkit.explorer.shell.settings import Number
from modelkit.explorer.shell.view import View
from modelkit.priors import StayPrior
from modelkit.regime.model import SHAPE_RANGE

STOPS = (0.5, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200)


class StickyView(View):
    sticky = Number(
        "Stickiness",
        5,
        *SHAPE_RANGE,
        stops=STOPS,
        help="$a$ in the Beta($a$, $b$) prior on the chance of staying in a regime: as if this "
        "many stays had already been seen.",
    )
    leave = Number(
        "Restlessness",
        2,
        *SHAPE_RANGE,
        stops=STOPS,
        help="$b$ in the same prior: as if this many switches had already been seen.",
    )

    @property
    def prior(self) -> StayPrior:
        return StayPrior(self.sticky, self.leave)
