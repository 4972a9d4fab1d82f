"""Runs the same work against Myelin and Gitea, one after the other, and prints the ratios."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import code, forges, git, gitea, issues, mixed, pulls
from benchmarks.measure import Measure, Setting

WORKLOADS = {
    "issues": issues.run,
    "git": git.run,
    "code": code.run,
    "pulls": pulls.run,
    "mixed": mixed.run,
}
SERVERS = (forges.myelin, gitea.on_sqlite, gitea.on_postgres)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=WORKLOADS, help="a group to run")
    parser.add_argument("--seconds", type=float, default=10, help="for each rate (default: 10)")
    parser.add_argument("--repository", type=Path, help="a real git repository to work with")
    arguments = parser.parse_args()
    repository = arguments.repository and arguments.repository.resolve()

    results: list[list[Measure]] = []
    for start in SERVERS:
        results.append([])
        # /tmp is often in memory, where a flush costs nothing.
        with (
            tempfile.TemporaryDirectory(dir="/var/tmp") as directory,
            start(Path(directory)) as forge,
        ):
            for name, run in WORKLOADS.items():
                if name in (arguments.only or WORKLOADS):
                    scratch = Path(tempfile.mkdtemp(dir=directory))
                    for measure in run(forge, Setting(arguments.seconds, scratch, repository)):
                        print(f"{forge.name}: {measure.work}: {measure}", file=sys.stderr)
                        results[-1].append(measure)

    print(f"\n{gitea.GITEA}, {os.cpu_count()} cores shared by the server and the client\n")
    print("| Work | Myelin | Gitea, SQLite | Gitea, PostgreSQL | Ratio to the faster |")
    print("|---|--:|--:|--:|--:|")
    for ours, *theirs in zip(*results, strict=True):
        ratio = min(map(ours.times_better_than, theirs))
        print(f"| {ours.work} | {ours} | {' | '.join(map(str, theirs))} | {ratio:.1f}x |")


main()
