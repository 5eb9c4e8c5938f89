"""A thread-safe cache with expiry, which makes one request for concurrent equal calls."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Any

from cachetools import TTLCache


class Answers:
    """Keeps up to `most` answers, each for `seconds`.

    A thread whose question is already being asked waits for that outcome. A failure reaches all
    who waited, so that they don't sit through a timeout each in turn, and is then forgotten.
    """

    def __init__(self, most: int, seconds: float) -> None:
        self._outcomes: TTLCache[Hashable, Future[Any]] = TTLCache(most, seconds)
        self._lock = Lock()

    def get[T](self, question: Hashable, ask: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        with self._lock:
            outcome: Future[T] = self._outcomes.setdefault(question, mine)
        if outcome is mine:
            try:
                mine.set_result(ask())
            except BaseException as error:  # an interrupt too, or the others would wait for ever
                with self._lock:
                    self._outcomes.pop(question, None)
                mine.set_exception(error)
        return outcome.result()
