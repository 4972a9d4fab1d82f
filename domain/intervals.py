"""Stretches of a line of numbers, each a start and an end."""

from collections.abc import Iterable

Interval = tuple[int, int]


def joined(intervals: Iterable[Interval]) -> list[Interval]:
    """In order, with those that overlap or touch made one."""
    kept: list[Interval] = []
    for start, end in sorted(intervals):
        if kept and start <= kept[-1][1]:
            kept[-1] = (kept[-1][0], max(end, kept[-1][1]))
        else:
            kept.append((start, end))
    return kept
