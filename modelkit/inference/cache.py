"""A cache of finished fits, in memory and on disk, under the keys of `keys.py`."""

import os
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache
from platformdirs import user_cache_path

from modelkit.arrays import Array
from modelkit.errors import ConvergenceWarning
from modelkit.inference.progress import Progress, part, silent

type Entry = Mapping[str, Array]

PACKAGE = Path(__file__).parent.parent
SHIPPED = PACKAGE / "shipped"
MEMORY_BYTES = 64 * 2**20
DISK_BYTES = 256 * 2**20


class Task[Result](ABC):
    """A piece of work that can be cached, or sent to another process."""

    @property
    @abstractmethod
    def key(self) -> str: ...

    @property
    @abstractmethod
    def public(self) -> bool:
        """Whether it uses bundled data only. Nothing else is written to disk."""

    @property
    @abstractmethod
    def seconds(self) -> float:
        """A rough guess at the CPU time, so that short jobs can go first."""

    @abstractmethod
    def compute(self, progress: Progress) -> Entry: ...

    @abstractmethod
    def result(self, entry: Entry) -> Result: ...

    def entry(self, progress: Progress = silent) -> Entry:
        if (entry := get(self.key)) is None:
            entry = self.compute(progress)
            remember(self.key, entry)
            if self.public:
                with suppress(OSError):  # a full or read-only disk costs only the next refit
                    write(folder() / f"{self.key}.npz", self.key, entry)
                    _trim(folder())
        return entry

    def estimate(self, progress: Progress = silent) -> Result:
        """`run`, with a warning if the result is a fit that didn't converge."""
        result = self.run(progress)
        if not getattr(result, "converged", True):
            warnings.warn(getattr(result, "verdict", ""), ConvergenceWarning, stacklevel=3)
        return result

    def run(self, progress: Progress = silent) -> Result:
        return self.result(self.entry(progress))


def run_all[R](
    tasks: Sequence[Task[R]], progress: Progress, executor: Executor | None = None
) -> list[R]:
    """The tasks' results, worked out here or on any `concurrent.futures` executor."""
    count = len(tasks)
    steps = [part(progress, i, count, f"Fit {i + 1} of {count}") for i in range(count)]
    if executor is None:
        return [task.run(step) for task, step in zip(tasks, steps, strict=True)]
    futures = [executor.submit(task.entry) for task in tasks]
    try:
        for future, step in zip(futures, steps, strict=True):
            step(0, "Waiting for the executor")
            future.result()
    finally:
        for future in futures:
            future.cancel()
    return [task.result(future.result()) for task, future in zip(tasks, futures, strict=True)]


def _size(entry: Entry) -> int:
    return 1000 + sum(array.nbytes for array in entry.values())


_memory: LRUCache[str, Entry] = LRUCache(MEMORY_BYTES, getsizeof=_size)
_memory_lock = Lock()


def folder() -> Path:
    return Path(os.environ.get("MODELKIT_CACHE_DIR") or user_cache_path("modelkit")) / "traces"


def get(key: str) -> Entry | None:
    with _memory_lock:
        entry = _memory.get(key)
    if entry is None and (entry := _read(_shipped().get(key) or folder() / f"{key}.npz", key)):
        remember(key, entry)
        with suppress(OSError):
            os.utime(folder() / f"{key}.npz")
    return entry


@cache
def _shipped() -> dict[str, Path]:
    """The fits that come with the package, by key. Their files are named view.key.npz."""
    return {file.name.split(".")[-2]: file for file in SHIPPED.glob("*.*.npz")}


def remember(key: str, entry: Entry) -> None:
    for array in entry.values():
        array.flags.writeable = False  # every caller is handed these same arrays
    if _size(entry) <= _memory.maxsize:
        with _memory_lock:
            _memory[key] = entry


def _read(path: Path, key: str) -> Entry | None:
    try:
        with path.open("rb") as file, np.load(file) as archive:
            entry = dict(archive)
        return entry if entry.pop("contents").tolist() == [key, *entry] else None
    except Exception:  # absent, or damaged in any of the ways that zip and NumPy can report
        return None


def write(path: Path, key: str, entry: Entry) -> None:
    """Readers, in any process, see the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent.parent) as scratch:
        draft = Path(scratch) / path.name
        np.savez_compressed(draft, allow_pickle=False, contents=[key, *entry], **entry)
        draft.replace(path)


def _trim(directory: Path) -> None:
    """Delete the least recently used files that are over the limit."""
    files, used = [(file.stat(), file) for file in directory.glob("*.npz")], 0
    for status, file in sorted(files, key=lambda each: -each[0].st_mtime_ns):
        used += status.st_size
        if used > DISK_BYTES:
            file.unlink(missing_ok=True)
