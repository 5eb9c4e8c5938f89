"""Cache keys.

A key names a family, that family's version, and a hash of the inputs. The version stands for the
code: raise it with any edit that changes the family's results, and tests/test_versions.py fails
until you do. Other edits leave every stored fit usable.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from hashlib import sha256
from uuid import uuid4


@dataclass(frozen=True)
class Family:
    name: str
    version: int
    models: tuple[type, ...]  # the classes that the version vouches for

    def owns(self, model: object) -> bool:
        """False for a subclass too, since it may change any equation."""
        return type(model) in self.models

    def structure(self, model: object, shape: Hashable) -> tuple[type, Hashable] | None:
        """For `Target.structure`, given what tells the graphs of one of our classes apart."""
        return (type(model), shape) if self.owns(model) else None

    def key(self, *inputs: object, model: object = None) -> str:
        """Nothing tells us when someone edits a model class of their own, or a value that it reads.
        So each request for such a model gets a key that was never used before."""
        if model is not None and not self.owns(model):
            return f"{self.name}-own-{uuid4().hex}"
        digest = sha256(repr((inputs, model)).encode()).hexdigest()
        return f"{self.name}-v{self.version}-{digest[:24]}"
