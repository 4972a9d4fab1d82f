"""An organisation whose owner can make a valid request for any operation that has a route.

The permission matrix, the tests of bad input and the timing of every operation all draw on it.
"""

import itertools
import json
from contextlib import contextmanager
from urllib.parse import quote

import msgspec

from domain.catalogue import OPERATIONS
from tests.catalogue.samples import SAMPLES
from tests.support.ci import Probe, simple
from tests.support.git import WorkTree
from tests.support.receivers import Receiver
from tests.support.server import Server
from tests.support.wedges import Wedge

ROUTED = {operation.name: operation for operation in OPERATIONS if operation.routes}
# Each text starts with this and the name of its area, so a leak is seen and traced.
MARK = "zephyr"

# A task saves a file and then waits at a gate. An automation's agent has neither tool.
_SCRIPT = [
    {"tool": "save_artifact", "arguments": {"name": "note.txt", "text": "A note"}},
    {
        "tool": "connections_call",
        "arguments": {"connection": "shop", "method": "POST", "path": "/pay", "body": {"n": 1}},
    },
    {"text": "{}"},
]
_TEXTS = ("name", "title", "body", "summary", "text", "task", "value", "secret")


@contextmanager
def installation(directory):
    """A server with a scripted model, and the only outside service that it can reach."""
    script = directory / "script.json"
    script.write_text(json.dumps(_SCRIPT))
    model = {"MYELIN_MODEL_PROVIDER": "scripted", "MYELIN_MODEL": str(script)}
    with (
        Receiver() as receiver,
        Server(directory / "data", MYELIN_EGRESS_ALLOW=receiver.address, **model) as server,
    ):
        yield server, receiver


def address_of(name, fields):
    """The method, the path, and the fields that the path does not hold."""
    routes = ROUTED[name].routes
    route = next(route for route in routes if set(route.parameters) <= set(fields))
    path = route.path.format_map({key: quote(str(fields[key]), safe="") for key in fields})
    return route.method, path, {key: fields[key] for key in fields if key not in route.parameters}


def send(person, name, fields):
    method, path, rest = address_of(name, fields)
    place = "params" if method == "GET" else "json"
    return person.http.request(method, f"/api/v1{path}", **{place: rest})


class Furnished:
    """A required field that a sample leaves out is a new text, or the attribute of its name."""

    project, repo, user, head, path = "DX", "app", "colleague", "topic", "README.md"
    collection, wedge, stage = "orders", "desk", "new"

    def __init__(self, org, receiver, work):
        self.owner, self.url, self.work = org.admin, receiver.url, work
        self.colleague = org.add(self.user, "writer")
        self._numbers = itertools.count(1)
        self._made = {}
        self.do("git.create_repository", name=self.repo)
        self.probe = Probe(self.owner)
        self._push()
        self.do("connections.add", name="shop")
        # Apart, so that its repository is small whatever history the other has.
        wedges = WorkTree.init(work.path.with_name(f"{work.path.name}-wedges"))
        Wedge(self.owner, wedges, connections=["shop"], stages=["new", "paid"])

    def _push(self):
        files = {self.path: f"# {self.text('git')}\n", **simple(on="workflow_dispatch")}
        self.commit = self.work.commit(files)
        self.work.git("push", self.owner.remote(self.repo), "main")
        self.do(
            "git.save_file", path=self.path, branch="main", new_branch=self.head, base=self.commit
        )

    def unique(self, stem):
        return f"{stem}{next(self._numbers)}"

    def text(self, area):
        return self.unique(f"{MARK}{area.replace('_', '')}")

    def sample(self, name, /, **given):
        """Valid fields for the operation. What a command would use up is made anew each time."""
        operation = ROUTED[name]
        fields = (SAMPLES[name](self) if name in SAMPLES else {}) | given
        declared = msgspec.structs.fields(operation.input)
        needed = [field.name for field in declared if field.required]
        for field in dict.fromkeys([*needed, *operation.routes[0].parameters]):
            if field not in fields:
                area = name.partition(".")[0]
                fields[field] = self.text(area) if field in _TEXTS else getattr(self, field)
        return fields

    def caller_of(self, name):
        """Who is meant to call it."""
        if name.startswith("runner."):
            return self.probe.runner
        if name == "tools.call":
            return self.owner.holding(self.do("runs.start", agent=self.agent)["token"])
        return self.owner

    def do(self, name, /, **given):
        return self.send(name, self.sample(name, **given))

    def send(self, name, fields):
        response = send(self.caller_of(name), name, fields)
        assert response.is_success, f"{name}: {response.text}"
        return response.json()

    def adopt(self, name, made):
        """Has the samples use this, in place of a new one from that operation."""
        self._made[name] = made

    def once(self, name):
        """What that operation made, the first time that this was asked."""
        if name not in self._made:
            self._made[name] = self.do(name)
        return self._made[name]

    @property
    def key(self):
        return self.once("issues.create")["key"]

    @property
    def ref(self):
        return self.once("issues.create")["ref"]

    @property
    def room(self):
        return self.once("chat.create_conversation")["id"]

    @property
    def message(self):
        return self.once("chat.post")["id"]

    @property
    def page(self):
        return self.once("knowledge.create_page")["id"]

    @property
    def number(self):
        return self.once("git.open_pr")["number"]

    @property
    def agent(self):
        return self.once("agents.create")["id"]

    @property
    def automation(self):
        return self.once("automations.create")["id"]

    @property
    def thread(self):
        return self.once("threads.start")["id"]

    @property
    def skill(self):
        return self.once("skills.promote")["id"]

    @property
    def webhook(self):
        return self.once("webhooks.add")["id"]
