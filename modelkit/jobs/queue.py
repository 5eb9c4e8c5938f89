"""The queue of fits: which viewers wait for each, and which the worker runs next."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import count
from threading import Event, RLock
from typing import Any

from modelkit.inference import cache
from modelkit.inference.cache import Entry, Task
from modelkit.jobs.process import Worker

MAX_JOBS = 100


@dataclass(frozen=True)
class Lane:
    """Jobs of up to `seconds` of CPU, `width` at a time. Slower lanes yield the cores."""

    seconds: float
    width: int
    niceness: int


LANES = (Lane(1.5, 2, 1), Lane(60, 1, 7), Lane(float("inf"), 1, 13))
# A job that runs this many times its lane's limit moves to the next, which has places to spare.
OVERRUN = 3
SPARE_PLACES = 3


class JobError(Exception):
    """A job that ended without a result. The message is fit for a viewer."""


@dataclass(eq=False)
class Job:
    number: int
    task: Task[Any]
    wanted_by: set[tuple[Hashable, str]] = field(default_factory=set)
    lane: Lane | None = None  # once it is running
    began: float = 0
    share: float = 0
    activity: str = "Starting"
    finished: Event = field(default_factory=Event)
    outcome: Entry | str = "The fit was cancelled."

    def entry(self) -> Entry:
        if isinstance(self.outcome, str):
            raise JobError(self.outcome)
        return self.outcome


class Queue:
    """Equal tasks share one job. A viewer holds one job in each *slot* (a page), so asking for
    another drops the last. A job that nobody holds is cancelled."""

    def __init__(self, on_start: Sequence[Task[Any]] = ()) -> None:
        """`on_start` gets each new worker ready for viewers, one task after another."""
        self._on_start = on_start
        self._lock = RLock()
        self._numbers = count()
        self._jobs: dict[int, Job] = {}  # in order of arrival
        self.worker: Worker | None = None

    def start(self) -> Worker:
        with self._lock:
            if self.worker is None:
                self.worker = Worker(self._on_report)
                self._warm_up(0)
            return self.worker

    def _warm_up(self, step: int) -> None:
        for task in self._on_start[step : step + 1]:
            self.submit(task, viewer=self, slot="warm-up")

    def close(self) -> None:
        with self._lock:
            if self.worker:
                self.worker.stop()
            self._abandon("The server is shutting down.")

    def submit(self, task: Task[Any], viewer: Hashable, slot: str) -> Job:
        with self._lock:
            job = next((job for job in self._jobs.values() if job.task.key == task.key), None)
            self.release(viewer, slot, keep=job)
            if job is None:
                if len(self._jobs) >= MAX_JOBS:
                    raise JobError("The server has too many fits waiting: try again in a minute.")
                job = Job(next(self._numbers), task)
                if (entry := cache.get(task.key)) is not None:  # it finished a moment ago
                    job.outcome = entry
                    job.finished.set()
                    return job
                self._jobs[job.number] = job
            job.wanted_by.add((viewer, slot))
            self._dispatch()
            return job

    def release(self, viewer: Hashable, slot: str | None = None, keep: Job | None = None) -> None:
        """The viewer no longer waits in `slot`, or with None, in any."""
        with self._lock:
            for job in list(self._jobs.values()):
                gone = {(v, s) for v, s in job.wanted_by if v == viewer and slot in (None, s)}
                if job is keep or not gone:
                    continue
                job.wanted_by -= gone
                if job.wanted_by:
                    continue
                # Its place is free at once, even if the worker takes a moment to notice.
                self._jobs.pop(job.number).finished.set()
                if job.lane and self.worker:
                    self.worker.send("cancel", job.number)
            self._dispatch()

    def place(self, job: Job) -> int:
        """1 for the next job to start in its lane, and 0 once it has started."""
        with self._lock:
            line = self._line(self._lane(job))
            return line.index(job) + 1 if job in line else 0

    def _lane(self, job: Job) -> Lane:
        return next(lane for lane in LANES if job.task.seconds <= lane.seconds)

    def _line(self, lane: Lane) -> list[Job]:
        """First come, first served, but after everyone who has nothing running."""
        served = {viewer for job in self._jobs.values() if job.lane for viewer, _ in job.wanted_by}
        line = [job for job in self._jobs.values() if not job.lane and self._lane(job) is lane]
        return sorted(line, key=lambda job: all(viewer in served for viewer, _ in job.wanted_by))

    def _running(self, lane: Lane) -> int:
        return sum(job.lane is lane for job in self._jobs.values())

    def _demote_if_overrunning(self, job: Job, worker: Worker) -> None:
        """A fit that needs retries can take a hundred times the guess."""
        if job.lane and time.monotonic() - job.began > OVERRUN * job.lane.seconds:
            slower = LANES[LANES.index(job.lane) + 1]
            if self._running(slower) < slower.width + SPARE_PLACES:
                job.lane = slower
                worker.send("yield", job.number, slower.niceness)
                self._dispatch()

    def _dispatch(self) -> None:
        for lane in LANES:
            while self._running(lane) < lane.width and (line := self._line(lane)):
                if self.worker is None:
                    self.start()
                    continue
                job = line[0]
                job.lane, job.began = lane, time.monotonic()
                self.worker.send("run", job.number, job.task, lane.niceness)

    def _on_report(self, worker: Worker, report: Any) -> None:
        with self._lock:
            if worker is not self.worker:
                return
            if report is None:
                self._abandon("The fitting process stopped, perhaps out of memory: try again.")
                self._dispatch()
                return
            kind, number, detail = report
            if number not in self._jobs:  # it was cancelled
                return
            if kind == "progress":
                self._jobs[number].share, self._jobs[number].activity = detail
                self._demote_if_overrunning(self._jobs[number], worker)
                return
            job = self._jobs.pop(number)
            job.outcome = detail
            job.finished.set()
            if job.task in self._on_start:
                self._warm_up(self._on_start.index(job.task) + 1)
            elif kind == "done":
                cache.remember(job.task.key, detail)
            self._dispatch()

    def _abandon(self, message: str) -> None:
        """End the running jobs. Those that viewers still wait for go to the next worker."""
        self.worker = None
        for job in [j for j in self._jobs.values() if j.lane or j.task in self._on_start]:
            job.outcome = message
            self._jobs.pop(job.number).finished.set()
