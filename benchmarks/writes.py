"""Creating and commenting beside Gitea, in several rounds, since one round's ratio is noisy."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks import forges, gitea, issues
from benchmarks.measure import Measure

SECONDS = 10


def measure(start: Callable[[Path], AbstractContextManager[forges.Forge]]) -> list[Measure]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory, start(Path(directory)) as forge:
        creating, created = issues.create(forge, SECONDS)
        return [creating, issues.comment(forge, SECONDS, created)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks.writes", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    ratios: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(parser.parse_args().rounds):
        # Gitea writes faster on SQLite than on PostgreSQL.
        for ours, theirs in zip(measure(forges.myelin), measure(gitea.on_sqlite), strict=True):
            ratios[ours.work].append(ratio := ours.times_better_than(theirs))
            print(f"{ours.work}: {ours} against {theirs}, {ratio:.1f}x", flush=True)
    for work, found in ratios.items():
        middle = statistics.median(found)
        print(f"{work}: median {middle:.1f}x, from {min(found):.1f}x to {max(found):.1f}x")


main()
