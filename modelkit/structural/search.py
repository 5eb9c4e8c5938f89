"""The search for unusual dates and drifting volatility, which comes before a robust fit.

Each round fits the parameters, estimates the volatility from the one-step errors, and picks the
unusual dates afresh. It ends when they repeat, which for a calm series is at once.

For a shock at any date the smoother gives a score r and its variance N, so its estimate r / N and
the t-statistic r / sqrt(N) (de Jong and Penzer 1998). Dates are added and dropped by that
statistic, as in X-13ARIMA-SEATS, and each gets the extra variance that maximises the likelihood.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import ndimage, special

from modelkit import screening
from modelkit.arrays import Array
from modelkit.data.periods import periods_per_year
from modelkit.errors import InputError
from modelkit.filters import kalman
from modelkit.filters.system import System
from modelkit.inference.progress import Progress, silent
from modelkit.screening.unusual import filled
from modelkit.statespace.maximum import Likelihood
from modelkit.structural.problem import Problem
from modelkit.structural.unusual import BLIP, SHOCKS, STEP, TURN, Findings
from modelkit.structural.volatility import fit_volatility

FALSE_ALARMS = 0.02  # the chance that a Gaussian series shows any unusual date
MOST_UNUSUAL = 1 / 8  # as a share of the observations
MAX_ROUNDS = 6
MAX_PASSES = 60
# Where two kinds explain a date about as well, prefer the one that claims less about the future.
HANDICAPS = np.array([0, 1e-3, 2])  # in squared t-statistics


def search(given: Problem, progress: Progress = silent) -> Findings | None:
    """None if the textbook model will do. Both methods and any `flexibility` share one answer."""
    holidays = screening.find_holidays(given.y)
    on_holiday = (holidays.on(given.y.index) != 0) & given.y.notna().to_numpy()
    explained = (
        given.model.needs or given.model.event_columns(given.y.index)[on_holiday].any().any()
    )
    if explained or not on_holiday.any():
        return _rounds(given, progress)
    ordinary, none = replace(given, y=holidays.hide(given.y)), np.zeros((len(given.y), len(SHOCKS)))
    effects = given.modelled.to_numpy() - filled(ordinary.modelled.to_numpy())
    findings = _rounds(ordinary, progress) or Findings(none, none, _floor(ordinary.modelled))
    # However near its neighbours a holiday falls, the fit must not learn from it.
    least = np.abs(effects[on_holiday]).mean() / 4
    effects = np.copysign(np.maximum(np.abs(effects), least), effects)
    return replace(findings, holidays=np.where(on_holiday, effects, 0))


def _rounds(given: Problem, progress: Progress) -> Findings | None:
    if not (floor := _floor(given.modelled)):
        return None
    plain = replace(given, model=replace(given.model, flexibility=()), diffuse=False, findings=None)
    problem, tried = plain, [_outline(None)]
    for _ in range(MAX_ROUNDS):
        progress(0, "Looking for unusual dates")
        try:
            findings = _examine(problem, Likelihood(problem).rough_fit(), floor)
        except InputError:  # the filter lost its precision, so keep what is known
            break
        problem = replace(plain, findings=findings)
        if (outline := _outline(findings)) in tried:
            break
        tried.append(outline)
    return problem.findings


def _floor(y: pd.Series) -> float:
    """For `Findings.floor`. It is 0 for a series that mostly stands still but often doesn't, such
    as a count of rare events: its moves are the usual thing, however large."""
    changes = y.dropna().diff().dropna()
    departures = (changes - changes.median()).abs()
    moves = departures[departures > 1e-12 * y.abs().median()]
    if not len(moves) or max(4, len(changes) / 50) < len(moves) < len(changes) / 2:
        return 0
    return 1e-4 * float(moves.median())


def _outline(findings: Findings | None) -> tuple[list[int], bool]:
    if findings is None:
        return [], False
    return np.flatnonzero(findings.variances).tolist(), bool(findings.volatility)


def _examine(problem: Problem, usual: System, floor: float) -> Findings | None:
    """One round, given the last round's findings and the parameters that suit them."""
    y, seen = problem.observations, np.isfinite(problem.observations[:, 0])
    none = np.zeros((len(y), len(SHOCKS)))
    before = problem.findings or Findings(none, none)
    run = kalman.FilterRun(problem.sized(usual), y, keep=0)
    errors = before.factor * (np.abs(run.errors).clip(floor) / np.sqrt(run.variances))[:, 0]
    starts = sum(len(part.unknown_starts()) for part in problem.components)
    errors[~seen | (seen.cumsum() <= starts) | before.variances.any(axis=1)] = np.nan
    scale, volatility = fit_volatility(errors, periods_per_year(problem.y.index))

    rescaled = replace(
        usual, obs_variance=scale**2 * usual.obs_variance, state_cov=scale**2 * usual.state_cov
    )
    # An outlier distorts the first fit, so that round only names suspects, by a normal's tails.
    degrees = max(seen.sum() - starts - len(problem.target.spread), 3) if problem.findings else 1e6
    findings = _pick(problem, rescaled, Findings(none, none, floor, volatility), degrees)
    return findings if volatility or len(findings.dates) else None


def _pick(problem: Problem, usual: System, findings: Findings, degrees: float) -> Findings:
    """Add and drop unusual dates until every one is significant and no other is."""
    possible = _possible(problem)
    tail = FALSE_ALARMS / 2 / max(possible.sum(), 1)
    most, dropped = MOST_UNUSUAL * problem.y.count(), np.zeros(possible.shape)
    for _ in range(MAX_PASSES):
        sizes, squares = _statistics(problem, usual, findings)
        chosen = findings.variances > 0
        # The k-th date may have k times the first's p-value (Benjamini and Hochberg 1995).
        to_stay, to_enter = special.stdtrit(degrees, tail * (chosen.sum() + np.arange(2))) ** 2
        free = possible & ~chosen.any(axis=1, keepdims=True) & (dropped < 2)  # or it might cycle
        strength = np.where(free & (squares > to_enter), squares - HANDICAPS, 0)
        if (weak := chosen & (squares <= to_stay)).any():
            change = _peaks(weak / (1 + squares))
            dropped += change
        else:
            change = _peaks(strength) & (len(findings.dates) + 1 <= most)
        chosen ^= change
        variances = np.where(chosen, sizes**2 * (1 - 1 / squares.clip(2)), 0)
        findings = replace(findings, sizes=np.where(chosen, sizes, 0), variances=variances)
        if not change.any():
            break
    if (last := problem.undecided(findings)) is not None:  # go by what its surprises usually do
        likelier = np.eye(len(SHOCKS))[BLIP if screening.screen(problem.y).noisy else STEP]
        for table in (findings.sizes, findings.variances):
            table[last] = table[last].sum() * likelier
    return findings


def _possible(problem: Problem) -> Array:
    """(T, 3): the shocks that the model has, at the dates where the data can tell them apart."""
    seen = problem.y.notna().to_numpy()
    earlier, later = seen.cumsum() - 1, seen.sum() - seen.cumsum()
    possible = {
        BLIP: seen & problem.model.noise,
        STEP: seen & (STEP in problem.movers) & (earlier >= 1),
        TURN: seen & (TURN in problem.movers) & (earlier >= 3) & (later >= 2),
    }
    return np.column_stack(list(possible.values()))


def _statistics(problem: Problem, usual: System, findings: Findings) -> tuple[Array, Array]:
    """(T, 3) each: every shock's estimate and squared t-statistic, given all the other findings."""
    system = findings.shock_sizes(problem.movers).applied(usual, problem.states)
    run = kalman.FilterRun(system, problem.observations, keep=0)
    scores, information = np.zeros((2, *findings.sizes.shape))
    slope, precision = run.curvature()
    scores[:, BLIP], information[:, BLIP] = -slope[:, 0], precision[:, 0, 0]
    r, N = run.backward(keep=True)
    for kind, state in problem.movers.items():  # r[t] is for the shock that leads to date t
        i, struck = problem.states.index(state), slice(1, len(r) + 1 - kind)
        scores[kind:, kind], information[kind:, kind] = r[struck, i], N[struck, i, i]
    # Taking a shock's own extra variance out again divides both r and N by this.
    own = (1 - findings.variances * information).clip(1e-12)
    sizes = scores / np.where(information > 0, information, np.inf)
    return sizes, sizes * scores / own


def _peaks(strength: Array) -> Array:
    """The strongest entry, and any others that are nearly as strong and too far off to be the same
    event. Taking those together saves passes over a long series."""
    nearby = ndimage.maximum_filter1d(strength.max(axis=1), 49)[:, None]
    return (strength == nearby) & (strength > strength.max() / 2)
