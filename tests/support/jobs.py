"""A repository whose pushes run on a real runner."""

import time
from textwrap import dedent, indent

from tests.support.server import eventually

ENDED = ("succeeded", "failed", "cancelled")


def job(script, label="ubuntu-latest", name="test"):
    return f"{name}:\n  runs-on: {label}\n  steps:\n    - run: {script}\n"


def workflow(jobs, top=""):
    return f"on: push\n{dedent(top)}\njobs:\n{indent(dedent(jobs), '  ')}"


class Repository:
    def __init__(self, person, work, name="app"):
        self.person, self.work, self.name = person, work, name
        person.post("/projects/DX/repos", name=name)

    def set_secret(self, name, value):
        self.person.call("PUT", f"/repos/{self.name}/secrets/{name}", value=value)

    def runs(self, **filters):
        return self.person.get(f"/repos/{self.name}/runs", **filters)["items"]

    def push(self, jobs, top="", files=None):
        commit = self.work.commit(
            {".myelin/workflows/ci.yml": workflow(jobs, top), **(files or {})}
        )
        self.pushed_at = time.monotonic()
        self.work.git("push", self.person.remote(self.name), "main")
        return Run(self.person, eventually(lambda: self.runs(commit=commit))[0]["id"])


class Run:
    def __init__(self, person, identity):
        self.person, self.path = person, f"/runs/{identity}"

    def view(self):
        return self.person.get(self.path)

    def ended(self, seconds=120):
        """Its jobs, by their ids."""
        eventually(lambda: self.view()["status"] in ENDED, seconds)
        return {each["key"]: each for each in self.view()["jobs"]}

    def log(self, job, offset=0):
        got = self.person.request(
            "GET", f"{self.path}/jobs/{job}/log", offset=offset, limit=1 << 20
        )
        return got.json()["text"] if got.is_success else ""

    def has_printed(self, job, line):
        return eventually(lambda: line in self.log(job).splitlines(), seconds=60)

    def succeeded(self, seconds=120):
        jobs = self.ended(seconds)
        for key, ended in jobs.items():
            assert ended["status"] == "succeeded", f"{key}: {ended['reason']}\n{self.log(key)}"
        return jobs
