"""A figure that a lab sets out to keep under a limit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    case: str
    aim: str
    measured: float
    limit: float
    unit: str

    @property
    def met(self) -> bool:
        return self.measured <= self.limit
