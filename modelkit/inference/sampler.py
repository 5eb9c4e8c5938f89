"""NUTS for a posterior that may have several modes, with retries until the diagnostics pass."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, softmax

from modelkit.arrays import Array
from modelkit.errors import InputError
from modelkit.inference import pooling, regions
from modelkit.inference.density import Density
from modelkit.inference.nuts import Draws, Settings, Start, run_chains
from modelkit.inference.peaks import Peak, add_peaks, find_peaks
from modelkit.inference.posterior import CHAINS, MAX_UNSAMPLED, Posterior
from modelkit.inference.progress import Progress
from modelkit.inference.student_t import MultivariateT
from modelkit.inference.target import Target

MAX_ATTEMPTS = 5
MAX_TOP_UPS = 3
MAX_LENGTH = 9000  # to which chains grow by themselves
BRIEF, BRIEF_CHAINS, BRIEF_CLIMBS = Settings(warm_up=50, length=100, target_accept=0.8), 2, 5


def sample(target: Target, draws: int, seed: int, progress: Progress) -> Posterior:
    """CHAINS x `draws` draws from `target`. Check `converged` on the result."""
    rng = np.random.default_rng(seed)
    density = Density(target, progress)
    peaks = find_peaks(density, rng, progress) if target.search else [_prior_centre(density)]
    settings = Settings(150 if target.search else 400, draws, target.target_accept)
    runs: list[Draws] = []
    report = progress
    for attempt in range(1, MAX_ATTEMPTS + 1):
        posterior = _attempt(density, peaks, runs, settings, draws, rng, report)
        if posterior.converged or attempt == MAX_ATTEMPTS:
            break
        if target.search:  # the chains may have found a peak that it missed
            peaks = add_peaks(density, peaks, rng.choice(posterior.points, 24), report)
        # A near miss needs only more of the same. Otherwise the chains so far are suspect.
        more_draws = not posterior.diverged and (attempt == 1 or settings.length < MAX_LENGTH)
        if attempt > 1 or posterior.diverged:
            settings, runs = _for_retry(settings, posterior), []
        report = _retrying(progress, posterior, more_draws, attempt + 1)
    return replace(posterior, attempts=attempt)


def sample_briefly(target: Target, seed: int, progress: Progress) -> Posterior:
    """A few short chains, with one attempt and no diagnostics: too few draws to describe the
    parameters, but enough for a forecast, in which their uncertainty is the smaller part. Modes get
    chains in proportion to their Laplace masses."""
    rng, density = np.random.default_rng(seed), Density(target, progress)
    starts = np.vstack([target.centre, target.draw_prior(BRIEF_CLIMBS * target.search, rng)])
    peaks = add_peaks(density, [], starts, progress)
    chains = pooling.apportion(softmax([peak.log_mass for peak in peaks]), BRIEF_CHAINS)
    chosen = np.repeat(range(len(peaks)), chains)
    draws = run_chains(
        density, [_start(density, peaks[i], rng) for i in chosen], BRIEF, rng, progress
    )
    unknown = np.full(len(target.spread), np.nan)
    return Posterior(
        points=_rounded(draws.points),
        mode=np.zeros(len(draws.points), np.int8),
        diverging=draws.diverging,
        chain=np.unique(draws.chain, return_inverse=True)[1].astype(np.int16),
        energy=draws.energy,
        ess_bulk=unknown,
        r_hat=unknown,
        log_evidence=np.nan,
        unsampled=0,
        attempts=1,
    )


def _prior_centre(density: Density) -> Peak:
    """Stands in for a peak when there is no search."""
    target = density.target
    height = density.evaluate(target.centre[None])[0][0]
    if not np.isfinite(height):
        raise InputError("The model can't produce these data at its priors' medians: change them.")
    return Peak(MultivariateT(target.centre, np.diag(0.3 * target.spread)), height)


def _retrying(progress: Progress, failed: Posterior, more_draws: bool, attempt: int) -> Progress:
    why = "The chains disagreed" if failed.disagreed else "There were too few useful draws"
    why = "Some of the sampler's steps went astray" if failed.diverged else why
    cure = "more draws" if more_draws else "smaller steps"
    activity = f"{why}, so trying again with {cure} (try {attempt} of {MAX_ATTEMPTS})"
    return lambda share, _: progress(share, activity)


def _for_retry(settings: Settings, failed: Posterior) -> Settings:
    """Divergences call for smaller steps. Anything else calls for longer chains as well."""
    accept = min(1 - (1 - settings.target_accept) / (4 if failed.diverged else 1.5), 0.998)
    only_divergences = failed.diverged and failed.mixed
    longer = max(settings.length, min(3 * settings.length, MAX_LENGTH))
    return Settings(settings.warm_up + 200, settings.length if only_divergences else longer, accept)


def _attempt(
    density: Density,
    peaks: list[Peak],
    runs: list[Draws],
    settings: Settings,
    length: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Posterior:
    """Add chains on every peak to `runs`, weigh the regions, and top up any that are short."""
    shares = softmax([peak.log_mass for peak in peaks])
    chains = np.maximum(pooling.apportion(shares, CHAINS), shares > 0.01)
    if len(peaks) > 1:  # some to spare, since no split of the chains will match the weights
        settings = replace(settings, length=settings.length * 11 // 10)
    for turn in range(1 + MAX_TOP_UPS):
        starts = [_start(density, peaks[i], rng) for i in np.repeat(range(len(peaks)), chains)]
        runs.append(run_chains(density, starts, settings, rng, progress))
        progress(1, "Weighing the modes")
        layout, draws, region = regions.divide(peaks, density.target.symmetries, Draws.join(runs))
        log_masses = np.full(1, np.nan)
        if density.target.search:
            log_masses = regions.log_masses(density, layout, draws, region, rng)
        weights = softmax(np.nan_to_num(log_masses))
        chosen, unsampled = pooling.select(region, weights, length)
        if unsampled <= MAX_UNSAMPLED:
            break
        wanted = weights * CHAINS * length - np.bincount(region, minlength=len(peaks))
        worth_a_chain = wanted >= min(wanted.max(), MAX_UNSAMPLED * length)
        # A long chain may drain out of a small mode early on, so top up with many short ones.
        settings = replace(settings, warm_up=100, length=max(100, int(wanted.max()) // 8))
        needed = np.ceil(2 ** (turn + 1) * wanted.clip(1) / settings.length).astype(int)
        chains = needed * worth_a_chain

    values = density.target.table(draws.points[chosen.ravel()]).reshape(*chosen.shape, -1)
    ess_bulk, r_hat = pooling.diagnose(values, region[chosen])
    chosen = pooling.interleave(chosen, region, rng).ravel()
    mode = regions.modes(layout, draws, region)[region[chosen]]
    rank = np.argsort(np.argsort(-np.bincount(mode), kind="stable"))
    return Posterior(
        points=_rounded(draws.points[chosen]),
        mode=rank[mode].astype(np.int8),
        diverging=draws.diverging[chosen],
        chain=np.unique(draws.chain[chosen], return_inverse=True)[1].astype(np.int16),
        energy=_rounded(draws.energy[chosen]),
        ess_bulk=ess_bulk,
        r_hat=r_hat,
        log_evidence=float(logsumexp(log_masses)),
        unsampled=unsampled,
        attempts=1,
    )


def _start(density: Density, peak: Peak, rng: np.random.Generator) -> Start:
    """A point on the side of a peak, so that its chains start apart."""
    centre = peak.approx.centre
    # Ever closer, but never at the top itself: nutpie can't start where a derivative is zero.
    reach = np.r_[np.ones(8), 0.3 ** np.arange(1, 25)][:, None]
    points = centre + reach * (peak.approx.draw(len(reach), rng) - centre)
    plausible = density.evaluate(points)[0] > peak.log_density - 3 * len(centre)
    return Start(points[plausible.argmax()], peak.approx)


def _rounded(points: Array) -> Array:
    """To about a millionth of a posterior sd, which halves a compressed cache entry."""
    unit = 2.0 ** np.floor(np.log2(points.std(axis=0).clip(1e-200)) - 19)
    return np.round(points / unit) * unit
