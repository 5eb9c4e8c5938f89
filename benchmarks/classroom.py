"""A class on one server: real sessions over the websocket on loopback, and the memory they take.

Everyone opens a lesson at once, then acts every 10 seconds. A quarter of them ask for a regime fit
that nobody has asked for before, and the rest for views whose fits are cached.
"""

import argparse
import asyncio
import random
import tempfile
import time

import common  # noqa: F401 (for `support`)
import numpy as np
import psutil
from support.server import serving
from support.session import session

from modelkit.explorer.lessons import lessons

PAUSE = 10
TOUR = ("recessions", "hamilton", "spread", "shocks", "airline", "after-2021", "smets-wouters")
VIEWS = [(lesson.view.path, f"lesson={name}") for name, lesson in lessons().items()]


def megabytes(server) -> float:
    process = psutil.Process(server.pid)
    return sum(p.memory_full_info().pss for p in (process, *process.children())) / 2**20


def new_fit(rng: random.Random) -> tuple[str, str]:
    return "regimes", f"sticky={rng.uniform(2, 40):.4f}&v=1"


async def lesson(url: str, viewers: int, seconds: float) -> None:
    times = {"open": [], "cached": [], "new fit": []}

    async def viewer(number: int) -> None:
        rng, began = random.Random(f"{viewers} {number}"), time.perf_counter()
        async with session(url) as show:
            await show("regimes", "lesson=pandemic")
            times["open"].append(time.perf_counter() - began)
            for moment in np.arange(2 + rng.uniform(0, PAUSE), seconds, PAUSE):
                await asyncio.sleep(began + moment - time.perf_counter())
                kind = "cached" if number % 4 else "new fit"
                times[kind].append(await show(*(rng.choice(VIEWS) if number % 4 else new_fit(rng))))

    await asyncio.gather(*map(viewer, range(viewers)))
    figures = (
        f"{kind} {np.median(t):.2f} / {np.quantile(t, 0.95):.2f} / {max(t):.2f}"
        for kind, t in times.items()
    )
    print(f"{viewers} viewers (median / 95% / slowest, s):", "; ".join(figures), flush=True)


async def soak(server, fits: int, reruns: int) -> None:
    rng = random.Random(0)
    async with session(server.url) as show:
        for half in (1, 2):
            for _ in range(fits // 2):
                await show(*new_fit(rng))
            for _ in range(reruns // 2):
                await show("beta", f"sticky={rng.uniform(2, 40):.3f}&v=1")
            print(
                f"after {half * fits // 2} fits and {half * reruns // 2} reruns: "
                f"{megabytes(server):.0f} MB",
                flush=True,
            )


async def tour(server) -> None:
    """A new fit of each model, watching the peak, while another viewer asks for short ones."""
    rng, peak = random.Random(2), 0
    async with session(server.url) as show, session(server.url) as other:

        async def meanwhile(waits: list[float]) -> None:
            while True:
                await asyncio.sleep(PAUSE)
                waits.append(await other(*new_fit(rng)))

        waits: list[float] = []
        neighbour = asyncio.create_task(meanwhile(waits))
        for name in TOUR:
            view, before = lessons()[name].view.replace(seed=2), len(waits)
            fit = asyncio.create_task(show(view.path, view.link()))
            while not (await asyncio.wait([fit], timeout=0.5))[0]:
                peak = max(peak, megabytes(server))
            short = np.round(np.quantile(waits[before:] or np.nan, [0.5, 1]), 1)
            print(f"{name}: {fit.result():.0f} s; short fits meanwhile, median and slowest {short}")
        neighbour.cancel()
    await asyncio.sleep(20)
    print(f"through every model: peak {peak:.0f} MB, settling at {megabytes(server):.0f} MB")


async def main(server, options: argparse.Namespace) -> None:
    async with session(server.url) as show:
        for view in (new_fit(random.Random(1)), *VIEWS):
            await show(*view)
    await asyncio.sleep(5)
    for viewers in options.viewers:
        await lesson(server.url, min(viewers, 300), min(options.seconds, 1800))
    print(f"memory: {megabytes(server):.0f} MB", flush=True)
    if options.soak:
        await soak(server, *options.soak)
    if options.tour:
        await tour(server)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--viewers", type=int, nargs="*", default=[40])
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--soak", type=int, nargs=2, metavar=("FITS", "RERUNS"))
    parser.add_argument("--tour", action="store_true")
    with tempfile.TemporaryDirectory() as folder, serving(MODELKIT_CACHE_DIR=folder) as process:
        asyncio.run(main(process, parser.parse_args()))
