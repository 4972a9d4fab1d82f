"""Strikes a new installation with faults while mixed clients work, then checks its promises.

It mounts a file system to fill, so run it under `unshare --mount`, as `make faults` does.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tests.faults.harness import Harness


def main():
    parser = argparse.ArgumentParser(prog="tests.faults", description=__doc__)
    parser.add_argument("--faults", type=int, default=500, help="how many (default: 500)")
    parser.add_argument("--seed", type=int, default=1, help="it fixes their order and lengths")
    parser.add_argument("--longest", type=float, default=7, help="seconds of a pause (default: 7)")
    parser.add_argument(
        "--overlap",
        type=float,
        default=0.25,
        help="the share of faults that the next follows before recovery (default: 0.25)",
    )
    parser.add_argument("--only", action="append", help="a kind of fault, such as 'kill edge'")
    parser.add_argument("--plant", help="a bug from planted/sitecustomize.py to put in first")
    parser.add_argument("--ci", action="store_true", help="also run CI jobs, and strike its runner")
    arguments = parser.parse_args()

    directory = Path(tempfile.mkdtemp(prefix="myelin-faults-"))
    harness = Harness(directory, arguments.seed, arguments.plant, arguments.ci)
    harness.run(arguments.faults, arguments.longest, arguments.only, arguments.overlap)
    report(harness)
    if harness.violations:
        sys.exit(f"The server's logs are in {directory / 'logs'}")
    shutil.rmtree(directory)


def report(harness):
    print("| Fault | Times | Median recovery | Worst |\n|---|--:|--:|--:|")
    for kind, seconds in sorted(harness.recoveries.items()):
        median, worst = statistics.median(seconds), max(seconds)
        print(f"| {kind} | {harness.struck[kind]} | {median:.1f} s | {worst:.1f} s |")
    writes, reads = harness.acts["write"], harness.acts["read"]
    print(f"\n{harness.struck.total()} faults, {writes:,} rounds of writes, {reads:,} of reads")
    print("\n".join(harness.violations) or "Every promise held")


main()
