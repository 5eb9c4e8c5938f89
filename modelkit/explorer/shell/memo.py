"""Results that are worked out once for each view."""

import pickle
from collections.abc import Callable, Hashable, Mapping
from hashlib import sha256
from threading import RLock
from types import MethodType
from typing import Any

from cachetools import LRUCache


class Memo:
    def __init__(self) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(maxsize=48)
        self._lock = RLock()

    def get[T](self, inputs: Any, compute: Callable[[], T]) -> T:
        key = _as_key(inputs)
        with self._lock:
            if key not in self._results:
                self._results[key] = compute()
            return self._results[key]

    def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(*arguments)`, reusing the result of an earlier call with equal arguments."""
        return self.get((function, arguments), lambda: function(*arguments))


def _as_key(value: Any) -> Any:
    """Fits count as equal only to themselves. Tables and arrays are compared by their contents."""
    match value:
        case MethodType():
            return value.__func__, _as_key(value.__self__)
        case list() | tuple():
            return type(value), *map(_as_key, value)
        case Mapping():
            return type(value), *map(_as_key, value.items())
    try:
        hash(value)
    except TypeError:
        return sha256(pickle.dumps(value)).digest()
    return type(value), value
