"""The process that samples. It reads pickled orders on stdin and writes reports on stdout.

    orders    ("run", number, task, niceness)    ("yield", number, niceness)    ("cancel", number)
    reports   ("progress", number, (share, activity))    ("done", number, entry)
              ("failed", number, message)

Each task gets a thread. nutpie and the Numba kernels release the GIL, so tasks run side by side.
"""

import logging
import os
import pickle
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any, BinaryIO

from modelkit.errors import InputError
from modelkit.inference.cache import Task

REPORT_EVERY = 0.1  # seconds


class CancelledError(Exception):
    pass


@dataclass
class Control:
    """The latest orders for one task."""

    niceness: int
    cancelled: bool = False

    def obey(self) -> None:
        """Raise if cancelled, or else apply the niceness. Call it from the task's own thread."""
        if self.cancelled:
            raise CancelledError
        if sys.platform == "linux":  # where this is per thread, and passed on to new threads
            os.nice(max(self.niceness - os.nice(0), 0))


class Server:
    def __init__(self, reports: BinaryIO) -> None:
        self._reports, self._writing = reports, threading.Lock()
        self._running: dict[int, Control] = {}

    def serve(self, orders: BinaryIO) -> None:
        while True:
            try:
                order, number, *details = pickle.load(orders)
            except (EOFError, pickle.UnpicklingError):  # the web server has gone
                return
            if order == "run":
                task, niceness = details
                self._running[number] = Control(niceness)
                threading.Thread(target=self._run, args=(number, task), daemon=True).start()
            elif control := self._running.get(number):
                if order == "cancel":
                    control.cancelled = True
                else:
                    (control.niceness,) = details

    def _report(self, *message: Any) -> None:
        with self._writing:
            pickle.dump(message, self._reports)
            self._reports.flush()

    def _run(self, number: int, task: Task[Any]) -> None:
        control, last = self._running[number], 0.0

        def progress(share: float, activity: str) -> None:
            nonlocal last
            control.obey()
            if time.monotonic() - last > REPORT_EVERY:
                last = time.monotonic()
                self._report("progress", number, (share, activity))

        try:
            control.obey()
            self._report("done", number, task.entry(progress))
        except CancelledError:
            pass
        except InputError as error:
            self._report("failed", number, str(error))
        except BaseException:  # even a panic in Rust, or its viewer would wait for ever
            logging.getLogger(__name__).exception("A task failed")
            self._report("failed", number, "The fit broke down on these settings: try others.")
        finally:
            del self._running[number]


def main() -> None:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the reports
    sys.setswitchinterval(0.0005)  # or a task that is running Python stalls the short fits
    Server(reports).serve(sys.stdin.buffer)
    os._exit(0)  # without waiting for tasks that nobody will hear from


if __name__ == "__main__":
    main()
