"""Chains of the No-U-Turn sampler, each from a start of our choosing."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np
import pyarrow as pa
from nutpie import _lib as rust

from modelkit.arrays import Array
from modelkit.inference import kernels
from modelkit.inference.density import Density
from modelkit.inference.progress import Progress
from modelkit.inference.student_t import MultivariateT

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    warm_up: int
    length: int
    target_accept: float


@dataclass(frozen=True)
class Start:
    """A chain samples z, where point = approx.centre + approx.root z. The posterior of z is roughly
    standard normal, so the warm-up can be short."""

    point: Array
    approx: MultivariateT


@dataclass(frozen=True)
class Draws:
    """Chains laid end to end."""

    points: Array
    log_density: Array
    diverging: Array
    energy: Array
    chain: Array

    @staticmethod
    def join(parts: Sequence["Draws"]) -> "Draws":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Draws(*(np.concatenate(column) for column in columns))


def run_chains(
    density: Density,
    starts: Sequence[Start],
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Draws:
    """One chain from each start. The draws depend on `rng` alone, not on the number of cores."""
    seeds = rng.integers(2**62, size=len(starts)).tolist()
    done, stop = np.zeros(len(starts)), Event()

    def run(i: int) -> Draws:
        def note(chains: Any) -> None:
            done[i] = chains[0].finished_draws / chains[0].total_draws

        sampler = _start_chain(density, starts[i], settings, seeds[i], note)
        while not stop.is_set():
            try:
                sampler.wait(0.1)
                return _unpack(sampler.take_results(), starts[i].approx, settings.length, seeds[i])
            except TimeoutError:
                continue
            except BaseException as error:
                if type(error).__name__ != "PanicException":  # Rust's, and can't be imported
                    raise
                return _failed_chain(density, starts[i].point, settings.length, seeds[i])
        sampler.abort()
        raise InterruptedError

    pool = ThreadPoolExecutor(CORES)
    try:
        chains = [pool.submit(run, i) for i in range(len(starts))]
        while True:
            finished, running = wait(chains, timeout=0.1, return_when=FIRST_EXCEPTION)
            if not running or any(chain.exception() for chain in finished):
                return Draws.join([chain.result() for chain in chains])
            progress(float(done.mean()), "Sampling")
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _failed_chain(density: Density, start: Array, length: int, chain: int) -> Draws:
    """A chain that nutpie gave up on, as it does deep in a funnel. Every draw of it diverged."""
    height = density.evaluate(start[None])[0]
    filled = (np.full(length, value) for value in (height, True, -height, chain))
    return Draws(np.tile(start, (length, 1)), *filled)


def _start_chain(
    density: Density, start: Start, settings: Settings, seed: int, report: Callable[[Any], None]
) -> Any:
    """nutpie's public functions would compile the model themselves, so this goes beneath them."""
    workspace, approx, size = density.workspace.copy(), start.approx, len(start.point)
    record = np.r_[0, 0, approx.root.ravel(), approx.centre, np.zeros(3 * size)]
    record[:2].view(np.int64)[:] = workspace.program.density, workspace.memory.ctypes.data
    kept_alive = workspace, record
    sizes: dict[str, int] = {}
    variables = rust.PyVariable.new_variables(["point"], ["float64"], [(size,)], sizes, {})
    model = rust.PyMcModel(
        rust.LogpFunc(kernels.standardised.address, record.ctypes.data, kept_alive),
        rust.ExpandFunc(size, size, workspace.program.copy, 0, kept_alive),
        variables,
        size,
        sizes,
        {},
        lambda _: np.linalg.solve(approx.root, start.point - approx.centre),
        None,
    )
    options = rust.PyNutsSettings.LowRank(seed)
    lengths = {"num_tune": settings.warm_up, "num_draws": settings.length, "num_chains": 1}
    options.update(lengths | {"target_accept": settings.target_accept})
    quiet, storage = rust.ProgressType.none(), rust.PyStorage.arrow()
    return rust.PySampler.from_pymc(options, 1, model, quiet, report, 100, storage)


def _unpack(trace: Any, approx: MultivariateT, length: int, chain: int) -> Draws:
    (draws,), (statistics,) = trace.get_arrow_trace()
    draws, statistics = (rows.slice(rows.num_rows - length) for rows in (draws, statistics))
    standardised = pa.array(draws["point"]).flatten().to_numpy().reshape(length, -1)
    return Draws(
        approx.centre + standardised @ approx.root.T,
        statistics["logp"].to_numpy(),
        statistics["diverging"].to_numpy(),
        statistics["energy"].to_numpy(),
        np.full(length, chain),
    )
