"""CI runs in real sandboxes, as one more job for the harness."""

import sys

from tests.faults.caller import persist, require
from tests.faults.jobs import Job, require_each_once

LEASE_SECONDS = 15
WORKFLOW = """on: workflow_dispatch
jobs:
  count:
    runs-on: ubuntu-latest
    steps:
      - run: for line in 1 2 3 4 5; do echo "line $line"; sleep 0.3; done
"""


class Building(Job):
    """A job may fail because its runner died. It may not run twice, or succeed with output lost."""

    pause_seconds = 6
    shows_recovery = False

    def set_up(self):
        self.caller.post(f"{self.project}/repos", name="built")
        path = ".myelin/workflows/count.yml"
        self.caller.call("PUT", "/repos/built/contents", path=path, text=WORKFLOW)

    def write(self):
        self.acknowledged.append(self.caller.post("/repos/built/runs", workflow="count.yml")["id"])

    def read(self):
        last = self.acknowledged[-1:]
        listed = [run["id"] for run in self.caller.get("/repos/built/runs")["items"]]
        require(set(last) <= set(listed), "stale: a list of runs")

    def verify(self):
        runs = persist(self._ended_runs, "runs were unfinished")
        require_each_once(self.acknowledged, [run["id"] for run in runs], "runs")
        for run in runs:
            (job,) = self.caller.get(f"/runs/{run['id']}")["jobs"]
            log = self.caller.get(f"/runs/{run['id']}/jobs/{job['number']}/log")["text"]
            lines = [line for line in log.splitlines() if line.startswith("line ")]
            expected = 5 if run["status"] == "succeeded" else len(lines)
            require_each_once([f"line {n + 1}" for n in range(expected)], lines, "lines of a log")
            if run["status"] != "succeeded":
                print(f"Run {run['number']} {run['status']}: {job['reason']}", file=sys.stderr)
        succeeded = sum(run["status"] == "succeeded" for run in runs)
        print(f"{succeeded} of {len(runs)} CI runs succeeded", file=sys.stderr)
        require(succeeded, "lost: every CI run")

    def _ended_runs(self):
        runs = self.org.admin.every("/repos/built/runs")[::-1]
        return runs if all(run["finished_at"] for run in runs) else None
