"""A runner played by the test, through the protocol alone."""

import base64
import textwrap
from datetime import UTC, datetime
from urllib.parse import quote

from tests.support.server import eventually


def workflow(text, name="ci", folder=".github"):
    """Files for a commit. `runs-on: probe` keeps the built-in runner away from its jobs."""
    return {f"{folder}/workflows/{name}.yml": textwrap.dedent(text).lstrip("\n")}


def simple(on="push", name="ci", job="test", step="run: make"):
    text = f"on: {on}\njobs:\n  {job}:\n    runs-on: probe\n    steps:\n      - {step}\n"
    return workflow(text, name)


class Lease:
    def __init__(self, runner, assignment):
        self.runner, self.given = runner, assignment
        self.name, self.contexts = assignment["name"], assignment["contexts"]
        self.path = f"/runner/leases/{quote(assignment['lease'], safe='')}"
        self.as_job = runner.holding(assignment["token"])
        self.offset = 0

    def attempt(self, verb, **fields):
        return self.runner.request("POST", f"{self.path}/{verb}", **fields)

    def append(self, offset, content):
        return self.attempt("log", offset=offset, content=base64.b64encode(content).decode())

    def say(self, text):
        assert self.append(self.offset, text.encode()).is_success
        self.offset += len(text.encode())

    def step(self, number, name, status, output=""):
        now = datetime.now(UTC).isoformat()
        step = {"number": number, "name": name, "status": status, "log_offset": self.offset}
        step |= {"started_at": now, "finished_at": None if status == "running" else now}
        self.runner.post(f"{self.path}/steps", steps=[step], sandbox="gvisor")
        self.say(output)

    def finish(self, result="succeeded", **fields):
        self.runner.post(f"{self.path}/finish", result=result, **fields)

    def is_cancelled(self, seconds=10):
        return self.runner.get(self.path, seconds=seconds)["is_cancelled"]

    def put(self, place, content, **parameters):
        address = f"/api/v1{self.path}/{place}"
        return self.runner.http.put(address, content=content, params=parameters)

    def get(self, place, **parameters):
        return self.runner.http.get(f"/api/v1{self.path}/{place}", params=parameters)

    def cached(self, *keys):
        entry = self.get("caches", version="ab", key=list(keys)).json()["entry"]
        return entry and self.get("caches/ab", key=entry["name"]).text


class Probe:
    """For the repository `app`."""

    def __init__(self, admin):
        self.admin = admin
        self.runner = admin.holding(admin.post("/runners", name="probe", label=["probe"])["token"])

    def claim(self, **fields):
        assert self.runner.get("/runner/work", seconds=20)["is_ready"], self.runs()
        return Lease(self.runner, self.runner.post("/runner/leases", **fields)["assignment"])

    def is_idle(self):
        return self.runner.post("/runner/leases")["assignment"] is None

    def runs(self, **filters):
        """Oldest first."""
        return self.admin.get("/repos/app/runs", **filters)["items"][::-1]

    def await_runs(self, count, **filters):
        eventually(lambda: len(self.runs(**filters)) >= count)
        return self.runs(**filters)

    def view(self, number=1):
        return self.admin.get(f"/runs/app:{number}")

    def jobs(self, number=1):
        return {job["name"]: job["status"] for job in self.view(number)["jobs"]}

    def checks(self, commit):
        statuses = self.admin.get(f"/repos/app/statuses/{commit}")["items"]
        return {status["context"]: status["state"] for status in statuses}
