"""A cacheable request for a posterior, in any family of models."""

from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

from modelkit.data import Fingerprint
from modelkit.errors import random_seed, whole
from modelkit.inference.cache import Entry, Task
from modelkit.inference.keys import Family
from modelkit.inference.posterior import DRAWS_RANGE, Posterior
from modelkit.inference.progress import Progress
from modelkit.inference.target import Target


class Problem(Protocol):
    """A model with its data."""

    @property
    def model(self) -> object: ...

    @property
    def fingerprint(self) -> Fingerprint: ...

    @property
    def target(self) -> Target: ...


@dataclass(frozen=True, eq=False)
class Request[S: Problem, Result](Task[Result]):
    """Everything that decides a fit. A family adds what to keep from the draws, and its result."""

    problem: S
    seed: int
    draws: int  # per chain

    family: ClassVar[Family] = Family("model", version=1, models=())  # whose fits aren't cached

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", random_seed(self.seed))
        object.__setattr__(self, "draws", whole("draws", self.draws, *DRAWS_RANGE))

    @cached_property
    def key(self) -> str:
        settings = (getattr(self, field.name) for field in fields(self) if field.name != "problem")
        return self.family.key(self.problem.fingerprint.digest, *settings, model=self.problem.model)

    @property
    def public(self) -> bool:
        return self.family.owns(self.problem.model) and self.problem.fingerprint.public

    def about(self, problem: S) -> Self:
        """The same settings, for another model or other data."""
        return replace(self, problem=problem)

    def pymc_model(self) -> Any:
        from modelkit.inference import graph

        return graph.pymc_model(self.problem.target)

    def compute(self, progress: Progress) -> Entry:
        return self.summarise(self.sample(progress), progress)

    def sample(self, progress: Progress) -> Posterior:
        from modelkit.inference.sampler import sample

        return sample(self.problem.target, self.draws, self.seed, progress)

    @abstractmethod
    def summarise(self, posterior: Posterior, progress: Progress) -> Entry:
        """The posterior's own arrays, and what its draws say about the hidden states."""
