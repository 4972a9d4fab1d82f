"""How each interface's reads and writes are timed, and what stands for one that is not."""

import statistics
from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmarks.git import milliseconds

READS, WRITES = 20, 3
# What takes longer is timed once.
LONG_MS = 3000
LONGEST_SECONDS = 600


class Time(NamedTuple):
    first: float
    # The 95th percentile of a read's repeats, and the median of a write's.
    usual: float


class Untimed(Exception):
    """It says why."""


Times = dict[str, Time | Untimed]


def of_reads(times: list[float]) -> Time:
    return Time(times[0], statistics.quantiles(times[1:], n=20, method="inclusive")[-1])


def repeated(read: Callable[[], object]) -> Time:
    first = milliseconds(read)
    if first > LONG_MS:
        return Time(first, first)
    return of_reads([first, *(milliseconds(read) for _ in range(READS))])


def of_writes(next_time: Callable[[], float], repeats: int = WRITES) -> Time:
    times = [next_time()]
    if times[0] < LONG_MS:
        times += [next_time() for _ in range(repeats - 1)]
    return Time(times[0], statistics.median(times))


def each(names: Iterable[str], time_it: Callable[[str], Time]) -> Times:
    """One that is refused is reported, and does not cost the rest of a long run."""
    timed: Times = {}
    for name in names:
        try:
            timed[name] = time_it(name)
        except Untimed as cause:
            timed[name] = cause
    return timed
