"""What `myelin up` costs while nobody uses it, and how soon it is ready after a restart."""

import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.git import milliseconds
from tests.support.people import Organisation
from tests.support.server import Server

SETTLING_SECONDS, WATCHED_SECONDS, RESTARTS = 15, 60, 5


def _part_of(process: psutil.Process) -> str:
    modules = [word for word in process.cmdline() if word.startswith("deploy.processes.")]
    return modules[0].rpartition(".")[2] if modules else process.name()


def _usage(server: Server) -> tuple[Counter[str], Counter[str]]:
    """By part: megabytes (PSS), and seconds on a core so far."""
    memory, seconds = Counter[str](), Counter[str]()
    for process in server.processes():
        memory[_part_of(process)] += process.memory_full_info().pss / 1e6
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            # In nanoseconds, where the usual figure counts hundredths of a second.
            seconds[_part_of(process)] += int((thread / "schedstat").read_text().split()[0]) / 1e9
    return memory, seconds


def main() -> None:
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as directory,
        Server(Path(directory, "data"), MYELIN_RUNNER_JOBS="") as server,
    ):
        admin = Organisation(server).admin
        assert admin.myelin("demo").returncode == 0
        time.sleep(SETTLING_SECONDS)
        _, before = _usage(server)
        time.sleep(WATCHED_SECONDS)
        memory, after = _usage(server)
        share = Counter(
            {part: 100 * (after[part] - before[part]) / WATCHED_SECONDS for part in after}
        )
        print("| Part | Memory | Of a core |\n|---|--:|--:|")
        for part, megabytes in memory.most_common():
            print(f"| {part} | {megabytes:.0f} MB | {share[part]:.2f}% |")
        print(f"| All | {memory.total():.0f} MB | {share.total():.2f}% |\n")

        for how, end in (("SIGTERM", server.stop), ("SIGKILL of all", server.kill_everything)):
            times = []
            for _ in range(RESTARTS):
                end()
                times.append(milliseconds(server.start) / 1000)
            median = statistics.median(times)
            print(f"Ready after {how}: median {median:.1f} s, worst {max(times):.1f} s")


if __name__ == "__main__":
    main()
