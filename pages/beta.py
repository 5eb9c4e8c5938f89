"""Beta priors: what does a prior on the chance of staying say about regimes?"""

from modelkit.explorer import frame

frame.show("beta")
