"""What this process has done, as plain numbers that cost next to nothing until they are read."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field

LATENCY_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0)


@dataclass(slots=True)
class Appends:
    events: int = 0
    # Batches that were decided again because another process had appended.
    conflicts: int = 0


@dataclass(slots=True)
class Answers:
    statuses: Counter[int] = field(default_factory=Counter)
    # One for each bound, and one for all that is slower.
    buckets: list[int] = field(default_factory=lambda: [0] * (len(LATENCY_BOUNDS) + 1))
    seconds: float = 0.0

    def count(self, status: int, seconds: float) -> None:
        self.statuses[status] += 1
        self.buckets[bisect_left(LATENCY_BOUNDS, seconds)] += 1
        self.seconds += seconds


APPENDS = Appends()
# By method and route template. Both are None for a request that no route took.
ANSWERS: defaultdict[tuple[str | None, str | None], Answers] = defaultdict(Answers)
