"""Recessions found by BusinessCycle and by statsmodels, and the coverage of Switching's
intervals."""

import numpy as np
import pandas as pd
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

from modelkit import data, regime
from modelkit.regime.scoring import score_recessions


def scores() -> None:
    for name in ("GDPC1", "INDPRO", "PAYEMS", "UNRATE", "GNP1989"):
        source = data.CATALOGUE[name]
        y = data.load(name, source.usual_units)
        growth = y.fillna(0) * (-1 if source.countercyclical else 1)  # statsmodels takes no gaps
        theirs = MarkovRegression(growth.to_numpy(), 2).fit(search_reps=20, rng=1)
        low = theirs.smoothed_marginal_probabilities[:, theirs.params[2:4].argmin()]
        ours = regime.fit(y, regime.BusinessCycle()).probabilities()["recession"]
        for who, chance in (("modelkit", ours), ("statsmodels", pd.Series(low, y.index))):
            s = score_recessions(chance)
            print(
                f"{name} {who}: AUC {s.auc:.3f}, Brier {s.brier:.3f}, found {len(s.found)} "
                f"of {len(s.found + s.missed)}, {len(s.false_alarms)} false alarms"
            )


def coverage(sets: int = 100) -> None:
    """Parameters from the prior, data from them, then a fit. The labels are arbitrary, so truth and
    draws alike are sorted by intercept."""
    model = regime.Switching(location=0, scale=1)
    template = regime.Request.of(data.load("GNP1989"), model).problem.target
    inside = []
    for seed, row in enumerate(template.table(template.draw_prior(sets, np.random.default_rng(0)))):
        truth = row.reshape(3, 2)
        y = regime.simulate(model, dict(zip(template.priors, truth, strict=True)), 150, seed=seed)[
            "y"
        ]
        draws = regime.fit(y, model, seed=seed, allow_trend=True).draws.to_numpy().reshape(-1, 3, 2)
        draws = np.take_along_axis(draws, draws[:, :1].argsort(), axis=-1)
        lower, upper = np.quantile(draws, [0.05, 0.95], axis=0)
        truth = truth[:, truth[0].argsort()]
        inside.append((lower <= truth) & (truth <= upper))
    print(
        f"90% intervals covered {np.mean(inside):.1%}; by parameter:",
        np.mean(inside, axis=0).ravel(),
    )


if __name__ == "__main__":
    scores()
    coverage()
