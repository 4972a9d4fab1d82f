"""A wedge, installed from a repository and driven through the API."""

import json
from dataclasses import replace
from unittest.mock import patch

import yaml

from commands.handlers import COMMAND_HANDLERS, CommandHandler, as_it_is
from commands.timers import KINDS
from domain.agents.run_operations import END_RUN
from domain.inputs import Input
from tests.support.server import eventually

OPEN_SCHEMA = {"type": "object"}


class Wedge:
    def __init__(self, maintainer, work, task="Do it.", texts=None, **declared):
        self.person, self.work = maintainer, work
        kind = {"instructions": task, "input": OPEN_SCHEMA, "output": OPEN_SCHEMA}
        kind |= {name: declared.pop(name) for name in ("input", "output") if name in declared}
        self.manifest = {"name": "desk", "budget": {"minor_units": 250_000}, "tasks": {"do": kind}}
        maintainer.post("/projects/DX/repos", name="ops")
        self.commit = self.push(texts, **declared)
        self.installed = self.install()

    def push(self, texts=None, **declared):
        self.manifest |= declared
        written = {"wedge.yaml": yaml.safe_dump(self.manifest), **(texts or {})}
        commit = self.work.commit({f"desk/{path}": text for path, text in written.items()})
        self.work.git("push", self.person.remote("ops"), "main")
        return commit

    def install(self):
        return self.person.post("/repos/ops/wedge", path="desk")

    def start(self, person=None, /, case=None, **given):
        person = person or self.person
        made = person.post("/projects/DX/tasks", wedge="desk", type="do", input=given, case=case)
        return Task(person, made["number"])

    def key(self, **fields):
        made = self.person.post("/projects/DX/keys", name="Front end", **fields)
        return self.person.holding(made["token"])


class Task:
    def __init__(self, person, number):
        self.person, self.number, self.path = person, number, f"/projects/DX/tasks/{number}"

    def show(self):
        return self.person.get(self.path)

    def reaches(self, status):
        def reached():
            task = self.show()
            assert task["status"] in (status, "running", "waiting"), self.history()
            return task["status"] == status and task

        return eventually(reached, 60)

    def history(self):
        return self.person.get(f"{self.path}/history")["items"]

    def events(self, after=None, edge=""):
        """From its stream, as they come."""
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        address = f"{edge}/api/v1{self.path}/events"
        with self.person.http.stream("GET", address, headers=headers) as response:
            response.raise_for_status()
            for line in response.iter_lines():
                if line.startswith("id: "):
                    identity = int(line.removeprefix("id: "))
                elif line.startswith("data: "):
                    event = json.loads(line.removeprefix("data: "))
                    assert event["id"] == identity
                    yield event


class _Hasten(Input, frozen=True):
    kind: str
    identity: str


_HASTEN = replace(END_RUN, name="test.hasten", input=_Hasten, output=bool)


async def _set_to_now(tx, _, request) -> bool:
    await KINDS[request.kind].set(tx, request.identity, tx.access.organisation.own_ref, tx.now)
    return True


async def hasten(core, org, kind, identity):
    """Brings a timer forward to now. Whichever runner holds the office then fires it."""
    with patch.dict(COMMAND_HANDLERS, {_HASTEN: CommandHandler(_set_to_now, as_it_is)}):
        await core.execute(await core.operate(org.id), _HASTEN, _Hasten(kind, identity))
