"""How soon a job's log starts, and how the Edge answers while jobs run into their limits.

Run it with `python -m benchmarks.ci`. MYELIN_RUNNER_SANDBOX chooses the back end.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.git import WorkTree
from tests.support.jobs import ENDED, Repository, job
from tests.support.people import Organisation
from tests.support.server import Server

PUSHES = 10
SETTINGS = {
    "MYELIN_RUNNER_JOBS": "2",
    "MYELIN_RUNNER_MEMORY_MB": "500",
    "MYELIN_RUNNER_PROCESSES": "100",
    "MYELIN_RUNNER_DISK_MB": "300",
    "MYELIN_RUNNER_SANDBOX": os.environ.get("MYELIN_RUNNER_SANDBOX", ""),
}
# Each would end by itself if its limit failed.
GREEDY = {
    "forks": "for _ in {1..300}; do sleep 20 & done; wait",
    "allocates": "dd if=/dev/zero bs=1G count=1 | sleep 20",
    "fills": "head -c 1G /dev/zero > big; sleep 20",
    "prints": "yes $(seq 30) | head -c 200M; sleep 20",
}


def summary(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms"


def starts(repository: Repository) -> None:
    first_lines, first_outputs = [], []
    for _ in range(PUSHES):
        run = repository.push(job("echo hello"))
        for times, wanted in ((first_lines, "\n"), (first_outputs, "\nhello\n")):
            while wanted not in run.log("test"):
                time.sleep(0.02)
            times.append(time.monotonic() - repository.pushed_at)
        back_end = run.succeeded()["test"]["sandbox"]
        time.sleep(1)
    print(f"From the start of `git push`, under {back_end}:")
    print(f"  to the first log line: {summary(first_lines)}")
    print(f"  to the first step's output: {summary(first_outputs)}")


def limits(repository: Repository) -> None:
    run = repository.push("".join(job(script, name=name) for name, script in GREEDY.items()))
    waits, status = [], ""
    while status not in ENDED:
        began = time.monotonic()
        status = run.view()["status"]
        waits.append(time.monotonic() - began)
        time.sleep(0.05)
    for name, ended in run.ended().items():
        print(f"{name}: {ended['reason']}")
    print(f"Meanwhile, {len(waits)} reads of the run: {summary(waits)}")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch, "data"), **SETTINGS) as server,
    ):
        repository = Repository(Organisation(server).admin, WorkTree.init(Path(scratch, "work")))
        starts(repository)
        limits(repository)
        runner = server.child("ci")
        busy, megabytes = runner.cpu_percent(interval=5), runner.memory_info().rss >> 20
        print(f"The idle runner: {busy:.1f}% of a core, {megabytes} MB")


if __name__ == "__main__":
    main()
